"""Running totals over a fleet, of which a change counts again only its own files."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from rules.model.definition import Definition
from rules.model.fleet import Fleet

K = TypeVar("K", bound=Hashable)
# What one file adds to each total. It may look at nothing but the file's readings.
Count = Callable[[Sequence[Definition]], Iterable[tuple[K, int]]]


class Tallies:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._known: dict[Count[Any], Counter[Any]] = {}
        self._origin: tuple[Tallies, frozenset[str]] | None = None  # with the paths that differ

    def of(self, count: Count[K]) -> Counter[K]:
        """The totals that are not zero, in no particular order. Never change the result."""
        if count not in self._known:
            if self._origin:
                self._known[count] = self._shifted(count, *self._origin)
            else:
                self._known[count] = _added_up(count, self._fleet, self._fleet.by_path)
        return self._known[count]

    def changed(self, fleet: Fleet, paths: frozenset[str]) -> "Tallies":
        """The tallies of a fleet that differs from this one's only at `paths`."""
        if self._origin:
            # Take over what the origin knows and let it go, or every earlier fleet would be kept.
            for count in self._origin[0]._known:
                self.of(count)
            self._origin = None
        tallies = Tallies(fleet)
        tallies._origin = self, paths
        return tallies

    def _shifted(self, count: Count[K], origin: "Tallies", paths: frozenset[str]) -> Counter[K]:
        shift = _added_up(count, self._fleet, paths)
        shift.subtract(_added_up(count, origin._fleet, paths))
        totals = origin.of(count).copy()
        for key, amount in shift.items():
            totals[key] += amount
            if not totals[key]:
                del totals[key]
        return totals


def _added_up(count: Count[K], fleet: Fleet, paths: Iterable[str]) -> Counter[K]:
    totals: Counter[K] = Counter()
    for readings in filter(None, map(fleet.by_path.get, paths)):
        for key, amount in count(readings):
            totals[key] += amount
    return totals
