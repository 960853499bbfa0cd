"""The descriptions' own words: what both claim, and what only one does."""

import math
import re
from functools import cache, lru_cache

from rules.analysis.overlap.lexicon import lexicon, rarity, terms
from rules.analysis.overlap.profile import Profile
from rules.formats.patterns import late
from rules.model.words import shorten

MOST_QUOTES = 3
LONGEST_QUOTE = 80
WORTH_QUOTING = 3.0  # in rarity: more than one everyday word
LONGEST_GAP = 3  # filler words within a quote
PUNCTUATION = ".,;:!?\"'`*()[]"
LIST_ITEM = late(r"(?<=, )(?:(?:and|or) )?([\w /+#-]+)(?=,|\.?$)")
# Two or three words that can follow "For": a noun last, and no verb first.
TOPIC = late(
    r"(?!\d+ |\w*(?:[^s]s|ify|i[sz]e|ate) )\S+(?: \S+)? \S*(?:ion|ment|ing|ity|[ae]nce|ure|age|s)"
)
VERBS = (
    "add build create design find fix handle implement manage plan review run see set test write"
)


@cache
def _chunk() -> re.Pattern[str]:
    """A word as written, or several that count as one, such as `pull request`."""
    phrases = "|".join(re.escape(phrase) for phrase in lexicon().spellings if " " in phrase)
    return re.compile(rf"(?:{phrases})\S*|\S+", re.I)


@lru_cache(maxsize=16_384)
def _terms(word: str) -> frozenset[str]:
    return frozenset(terms(word))


def shared_claims(one: Profile, other: Profile) -> tuple[str, ...]:
    """The weightiest stretches of one description whose every term the other has too."""
    runs = [run for sentence in one.claims for run in _runs(sentence, other.known)]
    left = one.claimed & other.known
    chosen: list[str] = []
    while runs and len(chosen) < MOST_QUOTES:
        weight, text, found = max([(_weight(found & left), text, found) for text, found in runs])
        if not weight or (chosen and weight < WORTH_QUOTING):
            break
        if not chosen or not (text.isalpha() and text.islower()):  # one plain word says nothing
            chosen.append(text.replace('"', ""))
        left -= found
    return tuple(shorten(text, LONGEST_QUOTE) for text in chosen or one.claims[:1])


def _weight(found: frozenset[str]) -> float:
    return math.fsum(map(rarity, found))


@lru_cache(maxsize=2048)
def _read(sentence: str) -> tuple[list[str], list[frozenset[str]]]:
    """Its words, and the terms of each."""
    words = _chunk().findall(sentence)
    return words, [_terms(word[:100]) for word in words]


def _runs(sentence: str, known: frozenset[str]) -> list[tuple[str, frozenset[str]]]:
    words, found = _read(sentence)
    stretches: list[list[int]] = [[]]
    for at, these in enumerate(found):
        if not these <= known:
            if stretches[-1]:
                stretches.append([])
        elif these and stretches[-1] and at - stretches[-1][-1] > LONGEST_GAP + 1:
            stretches.append([at])
        elif these:
            stretches[-1].append(at)
    return [
        (
            " ".join(words[stretch[0] : stretch[-1] + 1]).strip(PUNCTUATION),
            frozenset().union(*(found[at] for at in stretch)),
        )
        for stretch in stretches
        if stretch
    ]


def own_claims(one: Profile, other: Profile) -> list[str]:
    """Up to two items of a list in one description that the other does not touch."""
    items = [item for sentence in one.claims for item in LIST_ITEM.findall(sentence)]
    topics = [item for item in dict.fromkeys(items) if _is_topic(item)]
    return [topic for topic in topics if other.known.isdisjoint(terms(topic))][:2]


def _is_topic(item: str) -> bool:
    words = item.split()
    is_plain = all(_terms(word) for word in words)
    return bool(TOPIC.fullmatch(item)) and is_plain and words[0].lower() not in VERBS.split()
