"""The descriptions' own words: a request that both claim, and topics that only one does."""

from functools import lru_cache
from itertools import dropwhile
from typing import NamedTuple

from rules.analysis.overlap.lexicon import lexicon, terms, terms_of_each, weigh
from rules.analysis.overlap.profile import Profile
from rules.analysis.overlap.requests import FEWEST_TERMS, Claim
from rules.analysis.overlap.signs import boilerplate
from rules.formats.patterns import late
from rules.model.words import shorten

LONGEST_QUOTE = 80
MOST_WORDS = 10
MOST_TRIED = 4  # of the requests, those that have most in common with the other description
ENOUGH_SAID = 12.0  # in rarity: about three telling words
PUNCTUATION = " .,;:!?\"'`*()-"
# How much more each form sounds like a person asking than a bare topic does.
TRIGGER, ORDER, TOPIC_ONLY, ABOUT_ITSELF = 3.0, 2.0, 1.0, 0.2
# What comes before it says who the agent is, and what comes after it what it is for.
INTRODUCTION = late(
    r"(?i)\b(?:(?:speciali[sz]\w+|expert\w*|focus\w*|toolkit) (?:in|on|for)|this (?:agent|skill)) "
)
SELF = late(r"(?i)\b(?:expert|specialist|engineer|developer|architect|assistant|toolkit)\b")
JOINT = late("with|using|through|for|to|across|by|that|from|in|when|via|requiring")
LIST_ITEM = late(r"(?<=, )(?:(?:and|or) )?([\w /+#-]+)(?=,|\.?$)")
# Two or three words that can follow "For": a noun last, and no verb first.
TOPIC = late(
    r"(?!\d+ |\w*(?:[^s]s|ify|i[sz]e|ate) )\S+(?: \S+)? \S*(?:ion|ment|ing|ity|[ae]nce|ure|age|s)"
)


class Phrase(NamedTuple):
    text: str
    terms: frozenset[str]
    weight: float
    form: float


def shared_claims(one: Profile, other: Profile) -> tuple[str, ...]:
    """The request that both claim most plainly, as a person would put it, in either's words."""
    shared = one.known & other.known
    claims = [
        claim for claim in one.requests + other.requests if not shared.isdisjoint(claim.terms)
    ]
    for sentence in boilerplate(one, other):
        claims = [claim for claim in claims if claim.text.strip() not in sentence]
    claims.sort(key=lambda claim: (_promise(claim, shared), claim.text), reverse=True)
    rated = [
        (_appeal(phrase, shared), phrase.text)
        for claim in claims[:MOST_TRIED]
        for phrase in _ways_to_say(claim)
    ]
    texts = [max(rated)[1]] if rated else one.claims[:1]
    return tuple(shorten(text, LONGEST_QUOTE) for text in texts)


def _promise(claim: Claim, shared: frozenset[str]) -> float:
    form = TRIGGER if claim.is_quoted else TOPIC_ONLY
    return form * weigh(claim.terms & shared) ** 2 / claim.weight


def _appeal(phrase: Phrase, shared: frozenset[str]) -> float:
    """Above all that both claim the whole of it, and then that it says much, in a good form."""
    covered = weigh(phrase.terms & shared) / phrase.weight
    return covered**3 * min(phrase.weight, ENOUGH_SAID) * phrase.form


@lru_cache(maxsize=16_384)
def _ways_to_say(claim: Claim) -> list[Phrase]:
    """The clause without its lead-in, whole and cut short before each preposition."""
    if claim.is_quoted:
        return [Phrase(claim.text.strip(PUNCTUATION), claim.terms, claim.weight, TRIGGER)]
    said = INTRODUCTION.split(claim.text)[-1].strip(PUNCTUATION).split()
    words = list(dropwhile(lambda word: not _terms(word), said))
    if not words:
        return []
    form = TOPIC_ONLY
    if verb := lexicon().verbs.get(words[0].lower()):
        words[0], form = verb, ORDER
    elif SELF.search(" ".join(words)):
        form = ABOUT_ITSELF
    ends = [at for at, word in enumerate(words) if JOINT.fullmatch(word)] + [len(words)]
    texts = [
        " ".join(words[:end]).strip(PUNCTUATION)
        for end in ends
        if FEWEST_TERMS <= end <= MOST_WORDS and _terms(words[end - 1])
    ]
    return [
        Phrase(text, found, weigh(found), form)
        for text, found in zip(texts, terms_of_each(texts), strict=True)
        if len(found) >= FEWEST_TERMS
    ]


@lru_cache(maxsize=16_384)
def _terms(word: str) -> frozenset[str]:
    return frozenset(terms(word[:100]))


def own_claims(one: Profile, other: Profile) -> list[str]:
    """Up to two items of a list in one description that the other does not touch."""
    items = [item for sentence in one.claims for item in LIST_ITEM.findall(sentence)]
    topics = [item for item in dict.fromkeys(items) if _is_topic(item)]
    return [topic for topic in topics if other.known.isdisjoint(terms(topic))][:2]


def _is_topic(item: str) -> bool:
    words = item.split()
    is_plain = all(_terms(word) for word in words)
    return bool(TOPIC.fullmatch(item)) and is_plain and not _is_order(words[0].lower())


def _is_order(word: str) -> bool:
    return word == "see" or lexicon().verbs.get(word) == word
