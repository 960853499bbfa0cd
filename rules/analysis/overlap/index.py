"""Pick the pairs that are worth judging, and lose none that would get a verdict.

A set of descriptions is an integer with one bit for each, so one operation tests thousands. Each
filter is a condition that `rules.analysis.overlap.pair` itself requires.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from rules.analysis.overlap.pair import FLOOR, fewest_kept, fewest_shared
from rules.analysis.overlap.profile import Profile


class Index:
    def __init__(self, members: Sequence[Profile]) -> None:
        self.members = members
        self.using = _sets(member.known for member in members)
        # Two words stand for a whole subject: whoever lacks one cannot have them all.
        self.about = _sets([max(member.subject, default="")] for member in members)
        self.also_about = _sets([min(member.subject, default="")] for member in members)
        self.texts = _sets([member.text] for member in members)
        self.templates = _sets([member.template] for member in members)
        self.sequences = _sets([member.sequence] for member in members)

    def near(self, one: Profile) -> int:
        """The members that a member may overlap."""
        counts = _count(self.using[word] for word in one.known)
        competing = self._competing(one) & _at_least(counts, fewest_shared(len(one.known)))
        copying = _at_least(counts, fewest_kept(len(one.claimed)))
        return ((competing | copying) & ~self._siblings(one)) | self.texts[one.text]

    def _competing(self, one: Profile) -> int:
        """Those that use its whole subject, or whose subject it uses, and are like it."""
        covering, first, second = -1, self.about[""], self.about[""]
        for word in one.subject:
            covering &= self.using[word]
        telling, tail = 0, 0.0
        for word, weight in reversed(one.vector.items()):
            first |= self.about.get(word, 0)
            second |= self.also_about.get(word, 0)
            # A cosine is at most the length of the shared part, so the lightest terms fall short.
            tail += weight * weight
            if tail >= FLOOR * FLOOR * 0.999:
                telling |= self.using[word]
        return (covering | (first & second)) & telling

    def _siblings(self, one: Profile) -> int:
        """Those cast from the same template, with other words in its blanks."""
        return self.templates[one.template] & ~self.sequences[one.sequence]


def _count(sets: Iterable[int]) -> list[int]:
    """How many of the sets hold each member, in binary: a set for each digit, lowest first."""
    digits: list[int] = []
    for carry in sets:
        for place, digit in enumerate(digits):
            digits[place] = digit ^ carry
            carry &= digit
            if not carry:
                break
        else:
            digits.append(carry)
    return digits


def _at_least(digits: list[int], least: int) -> int:
    if least >> len(digits):
        return 0
    enough = -1
    for place, digit in enumerate(digits):
        enough = digit & enough if least >> place & 1 else digit | enough
    return enough


def _sets(keys_of_each: Iterable[Iterable[Hashable]]) -> dict[Hashable, int]:
    """For each key, the members that have it."""
    found: dict[Hashable, int] = defaultdict(int)
    for at, keys in enumerate(keys_of_each):
        bit = 1 << at
        for key in keys:
            found[key] |= bit
    return found
