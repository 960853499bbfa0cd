"""One tree's fleet, kept so that a change to it costs only what the change touches."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from rules.analysis.overlap.pool import OverlapPool
from rules.analysis.overlap.search import overlap_pool
from rules.hosts.load import FleetLoad, load_part, load_whole
from rules.model.config import Config
from rules.model.definition import Definition
from rules.model.snapshot import Changes, Mode
from rules.model.sources import Sources
from rules.model.tallies import Tallies
from rules.model.view import View, fact_key, tallies

MOST_RELOADED = 1000  # files; past this, loading everything is as quick
MOST_KEPT = 2  # a repository is audited with and without an author's own files


class Difference(NamedTuple):
    before: "FleetIndex"
    after: "FleetIndex"
    changes: Changes
    touched: frozenset[str]  # the paths of which some host makes something else


class FleetIndex:
    """It is never changed: `changed` gives another, which shares all that it can."""

    def __init__(self, load: FleetLoad, overlaps: OverlapPool, totals: Tallies) -> None:
        self.fleet, self.consulted = load.fleet, load.consulted
        self._load, self._overlaps, self._totals = load, overlaps, totals
        self._facts: dict[Hashable, Any] = {}
        self.forget_facts()

    @classmethod
    def of(cls, sources: Sources, config: Config) -> "FleetIndex":
        load = load_whole(sources, config)
        return cls(load, OverlapPool.of(load.fleet), Tallies(load.fleet))

    def view(self) -> View:
        """Of everything, and of no change."""
        return View(self.fleet, facts=self._facts)

    def forget_facts(self) -> None:
        """For when some were worked out while a blob was missing."""
        self._facts = {fact_key(overlap_pool): self._overlaps, fact_key(tallies): self._totals}

    def changed(self, changes: Changes) -> Difference:
        """What these changes to the project make of the fleet."""
        old = self.fleet
        sources = replace(old.sources, project=old.sources.project.changed(changes))
        if part := self._load_part(sources, changes):
            load, paths = part
        else:
            load = load_whole(sources, old.config)
            paths = frozenset(old.by_path.keys() | load.fleet.by_path.keys())
        new = load.fleet
        touched = frozenset(
            path
            for path in paths
            if not _are_same(old.by_path.get(path, ()), new.by_path.get(path, ()))
        )
        overlaps, totals = self._overlaps.changed(new, touched), self._totals.changed(new, touched)
        after = FleetIndex(load, overlaps, totals)
        return Difference(self, after, changes, touched)

    def _load_part(
        self, sources: Sources, changes: Changes
    ) -> tuple[FleetLoad, frozenset[str]] | None:
        """A load that judged only the changed files and their namesakes, and which those were.

        None when the change may reach further.
        """
        before, after = self.fleet.sources.project, sources.project
        entries = (*changes.values(), *map(before.entries.get, changes))
        if len(changes) > MOST_RELOADED or any(e and e.mode is not Mode.FILE for e in entries):
            return None
        by_path = self.fleet.by_path
        own = {p for p in changes if p in by_path and not any(d.role for d in by_path[p])}
        if self.consulted.is_upset(before, after, changes, own):
            return None
        paths = frozenset(changes) | self._namesakes(by_path, changes)
        while load := load_part(self._load, sources, paths):
            wanted = self._namesakes(by_path, paths) | self._namesakes(load.fleet.by_path, paths)
            if wanted <= paths:
                return load, paths
            paths |= wanted
        return None

    def _namesakes(
        self, by_path: Mapping[str, Sequence[Definition]], paths: Iterable[str]
    ) -> set[str]:
        """The files of this fleet that compete for a name with those at `paths`."""
        claims = {claim for path in paths for d in by_path.get(path, ()) for claim in d.claims}
        return {path for claim in claims for path in self._claimants.get(claim, ())}

    @cached_property
    def _claimants(self) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for definition in self.fleet.definitions:
            for claim in definition.claims:
                found[claim].append(definition.path)
        return found


def _are_same(old: Sequence[Definition], new: Sequence[Definition]) -> bool:
    return len(old) == len(new) and all(map(Definition.is_same_as, old, new))


class KeptIndexes:
    """The last base trees of one repository. All their snapshots share one `Blobs`."""

    def __init__(self) -> None:
        self.indexes: list[FleetIndex] = []

    def of(self, sources: Sources, config: Config) -> FleetIndex:
        """The index of these sources, made from a kept one if that has the same surroundings."""
        kept = next((i for i in self.indexes if _is_alike(i, sources, config)), None)
        if kept is None:
            index = FleetIndex.of(sources, config)
        elif changes := kept.fleet.sources.project.changes_to(sources.project):
            index = kept.changed(changes).after
        else:
            index = kept
        if not sources.project.blobs.missing:
            others = [other for other in self.indexes if other is not kept]
            self.indexes = [index, *others][:MOST_KEPT]
        return index

    def forget_facts(self) -> None:
        for index in self.indexes:
            index.forget_facts()


def _is_alike(index: FleetIndex, sources: Sources, config: Config) -> bool:
    """Whether they differ in nothing but the project's files."""

    def surroundings(of: Sources) -> tuple[object, ...]:
        scopes = (scope and scope.entries for scope in (of.user, of.managed))
        return of.project.blobs, of.origins, of.cwd, of.name, of.today, *scopes

    fleet = index.fleet
    return fleet.config == config and surroundings(fleet.sources) == surroundings(sources)
