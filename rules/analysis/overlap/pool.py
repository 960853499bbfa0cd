"""A fleet's descriptions, and the verdicts among them, each judged when it is first asked for."""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from rules.analysis.overlap.index import Index
from rules.analysis.overlap.members import Contender, contenders
from rules.analysis.overlap.pair import PairVerdict, judge
from rules.analysis.overlap.profile import Profile
from rules.analysis.overlap.quotes import shared_claims
from rules.model.definition import Scope
from rules.model.fleet import Fleet

# A description stops looking after this many warnings. It is in their cluster by then, and a
# thousand copies of one file would otherwise make half a million pairs.
ENOUGH = 12
# Past this many with one description, each further one is paired with one of them only.
CROWD = 8
# Changed descriptions get a small index of their own, until there are so many.
MOST_STALE = 128
PLACE = attrgetter("place")


@dataclass(frozen=True, eq=False)
class Match:
    later: Contender
    earlier: Contender
    verdict: PairVerdict

    @property
    def by_path(self) -> tuple[Contender, Contender]:
        if self.earlier.path < self.later.path:
            return self.earlier, self.later
        return self.later, self.earlier

    @property
    def is_one_definition(self) -> bool:
        """One name twice, which is a collision, or one definition that a plugin ships again."""
        a, b = self.later, self.earlier
        if a.label == b.label:
            return True
        if not self.verdict.is_copy or Scope.PLUGIN not in (a.scope, b.scope):
            return False
        is_elsewhere = (a.scope, a.root) != (b.scope, b.root)
        is_namesake = a.profile.short_name == b.profile.short_name
        return is_elsewhere and (is_namesake or a.file_name == b.file_name)

    @cached_property
    def shared(self) -> tuple[str, ...]:
        """A request that both claim."""
        first, second = self.by_path
        return shared_claims(first.profile, second.profile)


class Judged(NamedTuple):
    other: Contender
    verdict: PairVerdict


class _Indexed:
    """Descriptions in their order, of which one integer holds any subset."""

    def __init__(self, members: Iterable[Contender]) -> None:
        self.members = sorted(members, key=PLACE)
        self._index = Index([member.profile for member in self.members])
        # By member: those that it may overlap, and those that were then found not to.
        self._near: dict[Profile, int] = {}
        self._apart: dict[Profile, int] = defaultdict(int)
        self._bits = {member.profile: 1 << at for at, member in enumerate(self.members)}

    def judged(self, one: Contender, earlier: bool) -> Iterator[Judged]:
        """In order, those on one side of `one` that are listed with it and overlap it."""
        if not self.members:
            return
        profile = one.profile
        before = (1 << bisect_left(self.members, one.place, key=PLACE)) - 1
        chosen = self._candidates(profile) & (before if earlier else ~before)
        while chosen:
            lowest = chosen & -chosen
            chosen ^= lowest
            other = self.members[lowest.bit_length() - 1]
            if other.path == one.path or other.audiences.isdisjoint(one.audiences):
                continue
            if verdict := judge(profile, other.profile):
                yield Judged(other, verdict)
            elif profile in self._bits:
                self._apart[profile] |= lowest
                self._apart[other.profile] |= self._bits[profile]

    def _candidates(self, profile: Profile) -> int:
        if profile not in self._bits:  # nothing is kept of an outsider, or it would never go
            return self._index.near(profile)
        if profile not in self._near:
            self._near[profile] = self._index.near(profile)
        return self._near[profile] & ~self._apart[profile]


class OverlapPool:
    """It is never changed: `changed` gives another, which shares this one's index."""

    def __init__(
        self,
        by_path: Mapping[str, tuple[Contender, ...]],
        indexed: _Indexed | None = None,
        stale: frozenset[str] = frozenset(),
    ) -> None:
        """What `indexed` holds for the `stale` paths no longer counts."""
        self.by_path, self._stale = by_path, stale
        self._indexed = indexed or _Indexed(self.members())
        self._fresh = _Indexed(self.members(stale))
        self._rows: dict[Contender, list[Match]] = {}
        self._arounds: dict[Contender, list[Match]] = {}

    @classmethod
    def of(cls, fleet: Fleet) -> "OverlapPool":
        found = {path: contenders(readings) for path, readings in fleet.by_path.items()}
        return cls({path: members for path, members in found.items() if members})

    def changed(self, fleet: Fleet, paths: Iterable[str]) -> "OverlapPool":
        """The pool of a fleet that differs from this one's only at `paths`."""
        found = {path: contenders(fleet.by_path.get(path, ())) for path in paths}
        changes = {path: new for path, new in found.items() if new != self.by_path.get(path, ())}
        if not changes:
            return self
        by_path = {**self.by_path, **changes}
        for path in (path for path, members in changes.items() if not members):
            del by_path[path]
        stale = self._stale.union(changes)
        if len(stale) > MOST_STALE:
            return OverlapPool(by_path)
        return OverlapPool(by_path, self._indexed, stale)

    def members(self, paths: Iterable[str] | None = None) -> list[Contender]:
        wanted = self.by_path if paths is None else paths
        return [member for path in wanted for member in self.by_path.get(path, ())]

    def matches(self, paths: Collection[str] | None = None) -> list[Match]:
        """Those with a member at one of these paths, or else all."""
        if paths is None or len(paths) * 2 > len(self.by_path):
            found = (match for one in self.members() for match in self._row(one))
            if paths is None:
                return list(found)
            return [m for m in found if m.later.path in paths or m.earlier.path in paths]
        return list(dict.fromkeys(m for one in self.members(paths) for m in self._around(one)))

    def _around(self, one: Contender) -> list[Match]:
        """Its matches on either side."""
        if one not in self._arounds:
            self._arounds[one] = [*self._row(one), *self._column(one)]
        return self._arounds[one]

    def _column(self, one: Contender) -> Iterator[Match]:
        """Its matches with those that come after it."""
        for other, _ in self._judged(one, earlier=False):
            yield from (match for match in self._row(other) if match.earlier == one)

    def _row(self, one: Contender) -> list[Match]:
        """Its matches with those that come before it."""
        if one not in self._rows:
            row, warnings = [], 0
            for other, verdict in self._judged(one, earlier=True):
                row.append(Match(one, other, verdict))
                if verdict.level == "warning":
                    warnings += 1
                if warnings == ENOUGH:
                    break
            same = [match for match in row if match.earlier.description == one.description]
            if len(same) >= CROWD:
                row = [min(same, key=lambda match: match.is_one_definition)]
            self._rows[one] = row
        return self._rows[one]

    def _judged(self, one: Contender, earlier: bool) -> Iterator[Judged]:
        """In order, those on one side of `one` that are listed with it and overlap it."""
        indexed = self._indexed.judged(one, earlier)
        if not self._stale:
            return indexed
        kept = (each for each in indexed if each.other.path not in self._stale)
        fresh = self._fresh.judged(one, earlier)
        return heapq.merge(kept, fresh, key=lambda each: each.other.place)
