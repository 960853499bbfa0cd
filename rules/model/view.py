"""All that a rule sees."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from rules.model.definition import Definition, Kind
from rules.model.fleet import Clash, Fleet
from rules.model.tallies import Count, K, Tallies

T = TypeVar("T")


def fact_key(compute: Callable[..., object], *args: Hashable) -> Hashable:
    """Where `View.facts` keeps a fact."""
    return compute, args


def tallies(view: "View") -> Tallies:
    """For `View.fact`. An index that follows from another brings its own."""
    return Tallies(view.fleet)


@dataclass(frozen=True, eq=False)
class View:
    """A slice of a fleet to judge, and the change that is under review, if any.

    A rule reports on `definitions`, `by_path` and `clashes`, which hold only what the change can
    reach. It may look anything up in `fleet`, within the reach that it declares.
    """

    fleet: Fleet
    paths: frozenset[str] | None = None  # of the slice; None is everything
    kinds: frozenset[Kind] = frozenset(Kind)
    before: "View | None" = None  # the same slice without the change
    changed: frozenset[str] = frozenset()  # added, edited and removed paths
    # The same paths, known to both sides of a review. None where no change is under review.
    differing: frozenset[str] | None = None
    renames: Mapping[str, str] = field(default_factory=dict)  # old path to new
    facts: dict[Hashable, Any] = field(default_factory=dict, repr=False)  # shared by its fleet

    @cached_property
    def by_path(self) -> Mapping[str, Sequence[Definition]]:
        """The slice's files in order, each with its readings of the wanted kinds."""
        everything = self.fleet.by_path
        paths = everything if self.paths is None else sorted(everything.keys() & self.paths)
        found = {path: [d for d in everything[path] if d.kind in self.kinds] for path in paths}
        return {path: readings for path, readings in found.items() if readings}

    @cached_property
    def definitions(self) -> Sequence[Definition]:
        return [definition for readings in self.by_path.values() for definition in readings]

    @cached_property
    def clashes(self) -> Sequence[Clash]:
        """The clashes with a member in the slice."""
        clashes = (clash for clash in self.fleet.clashes if clash.kind in self.kinds)
        return [clash for clash in clashes if any(map(self.holds, clash.paths))]

    def holds(self, path: str) -> bool:
        return self.paths is None or path in self.paths

    def sound(self, kind: Kind | None = None) -> list[Definition]:
        """The slice's definitions that are not skipped, of one kind if it is given."""
        return [d for d in self.definitions if d.is_sound and kind in (None, d.kind)]

    def fact(self, compute: Callable[..., T], *args: Hashable) -> T:
        """`compute(view, *args)`, worked out once for the fleet however many rules ask.

        It is given a view of everything and of no change, so it holds for any slice and any
        later review. Never change the result.
        """
        key = fact_key(compute, *args)
        if key not in self.facts:
            self.facts[key] = compute(self._everything, *args)
        result: T = self.facts[key]
        return result

    def tally(self, count: Count[K]) -> Counter[K]:
        """What `count` gives for each file of the fleet, added up by key.

        Unlike a fact, it is not worked out anew after a change. Never change the result.
        """
        return self.fact(tallies).of(count)

    @cached_property
    def _everything(self) -> "View":
        return View(self.fleet, facts=self.facts)

    def old_path(self, path: str) -> str:
        """Where a file lay before the change."""
        return self._old_paths.get(path, path)

    @cached_property
    def _old_paths(self) -> Mapping[str, str]:
        return {new: old for old, new in self.renames.items()}

    def earlier(self, definition: Definition) -> Definition | None:
        """The same definition before the change."""
        if self.before is None:
            return None
        by_path = self.before.fleet.by_path
        found = by_path.get(definition.path) or by_path.get(self.old_path(definition.path), ())
        kind = definition.kind.traits.listed_with  # a command may have become a skill
        same = [d for d in found if (d.host, d.kind.traits.listed_with) == (definition.host, kind)]
        # One settings file can declare several.
        named = (d for d in same if d.name == definition.name)
        return next(named, same[0] if len(same) == 1 else None)
