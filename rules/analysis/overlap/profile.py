"""What is worth knowing about one name and description, worked out once."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

from rules.analysis.overlap.clauses import split_claims
from rules.analysis.overlap.lexicon import lexicon, rarity, term, terms, weigh, words
from rules.analysis.overlap.requests import Claim, clauses_and_items, quoted_triggers

PROPER_NOUN = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
VERSION = re.compile(r"\d+(?![a-z\d])")
OPENING = 5  # terms; a description opens with what it is mainly for
FILE_NAME = re.compile(r"\w\.(?:md|json|ya?ml|toml|txt)\b")
STEP = re.compile(r"\b(?:after|before|based on|input|output|phase|step)\b")

Choices = dict[str, frozenset[str]]  # a family of rivals, to those of it that are picked


class Profile:
    """Compared by identity. Few pairs need the lazy parts."""

    def __init__(self, name: str, description: str, prefix: str = "") -> None:
        """`prefix` is a start of the name that says nothing about the job, such as a plugin's."""
        self.name = name
        self.short_name = name.removeprefix(prefix) or name
        self.text = " ".join(description.lower().split())
        self.claims, self.refusals = split_claims(description)
        self.words = words(" ".join(self.claims))
        self.sequence = tuple(filter(None, map(term, self.words)))
        self.claimed = frozenset(self.sequence)
        self.name_words = words(self.short_name[:200])
        self.named = _name_terms(self.name_words)
        # The rest of a name is a prefix or a brand, unless there is nothing else to go by.
        self.subject = (self.named & self.claimed) or self.named
        self.counts = Counter([*self.sequence, *self.named])
        weights = {word: rarity(word) * count**0.5 for word, count in self.counts.items()}
        self.length = math.hypot(*sorted(weights.values()))
        self.vector = {word: weight / self.length for word, weight in weights.items()}
        self.known = self.claimed | self.named
        # The description with its own name blanked out. Siblings are cast from one.
        blanks = frozenset(map(term, self.name_words))
        self.template = " ".join(["_" if t in blanks else t for t in self.sequence])

    @cached_property
    def opening(self) -> frozenset[str]:
        return frozenset(self.sequence[:OPENING])

    @cached_property
    def weight(self) -> float:
        """The rarity of its terms, added up."""
        return weigh(self.known)

    @cached_property
    def head(self) -> str:
        """The last term of the name, if it has any."""
        return next((t for t in map(term, reversed(self.name_words)) if t in self.named), "")

    @cached_property
    def requests(self) -> list[Claim]:
        return quoted_triggers(self.claims) + clauses_and_items(self.claims)

    @cached_property
    def triggers(self) -> frozenset[frozenset[str]]:
        """The terms of each request that it quotes."""
        return frozenset(claim.terms for claim in quoted_triggers(self.claims))

    @cached_property
    def names_a_file(self) -> bool:
        return bool(FILE_NAME.search(" ".join(self.claims)))

    @cached_property
    def is_a_step(self) -> bool:
        return bool(STEP.search(" ".join(self.words)))

    @cached_property
    def refused(self) -> frozenset[str]:
        return frozenset(terms(" ".join(self.refusals)))

    @cached_property
    def products(self) -> frozenset[str]:
        """The languages, frameworks and the like in the name."""
        return frozenset(lexicon().rivals.keys() & self.named)

    @cached_property
    def marks(self) -> frozenset[str]:
        """What a template would have had filled in: name words, products and proper nouns."""
        proper = terms(" ".join(PROPER_NOUN.findall(" ".join(self.claims))))
        listed = lexicon().rivals.keys() & self.claimed
        return self.claimed & {*map(term, self.name_words), *proper, *listed}

    @cached_property
    def phrasing(self) -> frozenset[int]:
        """Each run of three words, filler included."""
        return frozenset(map(hash, zip(self.words, self.words[1:], self.words[2:], strict=False)))

    @cached_property
    def choices(self) -> Choices:
        """The rivals that the name picks, or else the first sentence."""
        known = lexicon()
        picked = _choices(terms(self.claims[0]) if self.claims else (), known.rivals)
        picked |= _choices(self.named, known.rivals) | _choices(self.named, known.name_rivals)
        # The 2 of `reviewer-2` is no version, unless the description has it too.
        if versions := {n for n in VERSION.findall(self.short_name.lower()) if n in self.text}:
            picked["version"] = frozenset(versions)
        if "to" in self.name_words[1:-1]:
            at = self.name_words.index("to", 1)
            picked["from"] = frozenset([term(self.name_words[at - 1])])
            picked["to"] = frozenset([term(self.name_words[at + 1])])
        return picked


def _name_terms(name: list[str]) -> frozenset[str]:
    roles = lexicon().roles
    kept = [word for word in name if word.removesuffix("s") not in roles]
    # In `skill-writer` the role word is the subject.
    if len(name) > 1 and name[0] in ("agent", "skill", "tool"):
        kept.append(name[0])
    return frozenset(filter(None, map(term, kept)))


def _choices(found: Iterable[str], rivals: Mapping[str, list[tuple[str, str]]]) -> Choices:
    picked: Choices = {}
    for word in rivals.keys() & found:
        for family, choice in rivals[word]:
            picked[family] = picked.get(family, frozenset()) | {choice}
    return picked
