"""Pick the pairs that are worth judging, and lose none that would get a verdict.

A set of descriptions is an integer with one bit for each, so one operation tests thousands. A
number for each description is kept in binary, as a set for each digit, lowest first. Each filter
is a condition that a verdict of `rules.analysis.overlap.pair` needs.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache, reduce
from operator import or_

from rules.analysis.overlap.copies import fewest_kept
from rules.analysis.overlap.lexicon import rarity
from rules.analysis.overlap.profile import Profile
from rules.analysis.overlap.signs import FLOOR

STEPS = 16  # to a unit of weight. Rounding is always in a pair's favour, so this only sets the cost
DIGITS = 12  # enough for a length of 1,400; a description is cut long before that


class Index:
    def __init__(self, members: Sequence[Profile]) -> None:
        self.members = members
        self.using = _sets(member.known for member in members)
        # For a term and a number from 2 up, those that use the term at least so often.
        self.repeating = _sets(map(_repeats, members))
        self.anchored = _sets(map(_anchors, members))
        self.texts = _sets([member.text] for member in members)
        self.templates = _sets([member.template] for member in members)
        self.sequences = _sets([member.sequence] for member in members)
        # Each starts as far below 2**DIGITS as it is from the floor, so a carry says it is reached.
        starts = (2**DIGITS - max(int(FLOOR * member.length * STEPS), 1) for member in members)
        by_digit = _sets(map(_ones, starts))
        self._everyone = (1 << len(members)) - 1
        self._starts = [by_digit[place] for place in range(DIGITS)]

    def near(self, one: Profile) -> int:
        """The members that a description may overlap."""
        alike = (self._touching(one) & self._close(one)) | self._copying(one)
        return (alike & ~self._siblings(one)) | self.texts[one.text]

    def _touching(self, one: Profile) -> int:
        """Those that use one of its anchors, or have one that it uses.

        For any other, the signs that are left cannot add up to a verdict. A test holds that.
        """
        if not one.subject:
            return self._everyone
        found = self.anchored.get("", 0)
        for word in (*one.subject, one.head):
            found |= self.using.get(word, 0)
        anchors: list[Hashable] = [*one.known, *one.triggers]
        for anchor in anchors:
            found |= self.anchored.get(anchor, 0)
        return found

    def _close(self, one: Profile) -> int:
        """Those whose cosine with it may reach the floor."""
        columns = [[digit] for digit in self._starts]
        for word, weight in one.vector.items():
            share = weight * rarity(word) * STEPS
            chosen, count, given = self.using.get(word), 1, 0
            while chosen:
                due = math.ceil(share * count**0.5)
                for place in _ones(due - given):
                    columns[place].append(chosen)
                count, given = count + 1, due
                chosen = self.repeating.get((word, count))
        return _overflowing(columns)

    def _copying(self, one: Profile) -> int:
        """Those that use enough of its terms to be a copy."""
        least = fewest_kept(len(one.claimed))
        columns: list[list[int]] = [[] for _ in range(least.bit_length())]
        for place in _ones(2 ** len(columns) - least):
            columns[place].append(self._everyone)
        columns[0] += [self.using.get(word, 0) for word in one.claimed]
        return _overflowing(columns)

    def _siblings(self, one: Profile) -> int:
        """Those cast from the same template, with other words in its blanks."""
        return self.templates[one.template] & ~self.sequences[one.sequence]


def _overflowing(columns: list[list[int]]) -> int:
    """The members whose sum needs more digits than there are columns.

    Each set in a column adds that digit's worth to its members. They are added two at a time.
    """
    carries: list[int] = []
    for column in columns:
        sets, carries = column + carries, []
        digit = sets.pop() if len(sets) % 2 else 0
        while sets:
            one, other = sets.pop(), sets.pop()
            either = one ^ other
            carries.append((one & other) | (either & digit))
            digit ^= either
    return reduce(or_, carries, 0)


@lru_cache(maxsize=4096)
def _ones(number: int) -> list[int]:
    """The places of its binary ones."""
    return [place for place in range(number.bit_length()) if number >> place & 1]


def _anchors(one: Profile) -> list[Hashable]:
    """The triggers that it quotes, and the terms that its name is about: "" if there is none."""
    return [*one.subject, one.head, *one.triggers]


def _repeats(one: Profile) -> list[tuple[str, int]]:
    return [
        (word, n) for word, count in one.counts.items() if count > 1 for n in range(2, count + 1)
    ]


def _sets(keys_of_each: Iterable[Iterable[Hashable]]) -> dict[Hashable, int]:
    """For each key, the members that have it."""
    found: dict[Hashable, int] = defaultdict(int)
    for at, keys in enumerate(keys_of_each):
        bit = 1 << at
        for key in keys:
            found[key] |= bit
    return found
