"""What a change does to the fleet as a whole: to its paths, pairs, listings and folders."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from rules.analysis.listing import in_unit, listed_characters
from rules.analysis.overlap.model import Overlap
from rules.analysis.overlap.search import overlaps_at
from rules.analysis.suppressions import suppressions
from rules.engine.index import Difference
from rules.hosts.registry import host_of, runtimes
from rules.model.definition import Definition, Scope
from rules.model.fleet import Fleet
from rules.model.paths import join, lies_in
from rules.model.view import View
from rules.report.shifts import Shift, changed_folders, is_edited


class ListingShift(NamedTuple):
    """Estimated tokens of all the names and descriptions that a host can offer its model."""

    host: str
    before: int
    after: int


class OverlapsCompared(NamedTuple):
    introduced: tuple[Overlap, ...]
    existing: tuple[Overlap, ...]
    rivalled: frozenset[str]  # the paths that gain their first rival, or lose their last


def changed_paths(difference: Difference) -> frozenset[str]:
    """What the change adds, edits and removes, and the definitions that link to such files."""
    linked = set()
    for path in difference.touched:
        sides = [index.fleet.by_path.get(path) for index in (difference.before, difference.after)]
        old, new = (readings[0].document.data if readings else None for readings in sides)
        if old != new and any(readings and readings[0].real != path for readings in sides):
            linked.add(path)
    return frozenset(difference.changes) | linked


def alters_definitions(difference: Difference, changed: frozenset[str]) -> bool:
    """Whether the change edits a definition or a manifest, or alters a name or a status."""

    def standing(fleet: Fleet) -> set[object]:
        touched = (d for path in difference.touched for d in fleet.by_path.get(path, ()))
        return {(d.key, d.status, d.name) for d in touched}

    before, after = difference.before.fleet, difference.after.fleet
    is_edit = any(path in before.by_path or path in after.by_path for path in changed)
    manifests = {plugin.manifest for fleet in (before, after) for plugin in fleet.plugins}
    manifests |= {market.path for fleet in (before, after) for market in fleet.marketplaces}
    return is_edit or not manifests.isdisjoint(changed) or standing(before) != standing(after)


def edited(fleet: Fleet, paths: Iterable[str], changed: frozenset[str]) -> set[str]:
    """Those of these files that the change edits."""
    folders = changed_folders(changed)
    return {
        d.path for p in paths for d in fleet.by_path.get(p, ()) if is_edited(d, changed, folders)
    }


def compare_overlaps(after: View, before: View, paths: Collection[str] | None) -> OverlapsCompared:
    """The pairs with a member at `paths`, or for None all."""
    pairs_before, pairs_after = overlaps_at(before, paths), overlaps_at(after, paths)
    moved = after.renames
    levels = {frozenset((moved.get(o.a, o.a), moved.get(o.b, o.b))): o.level for o in pairs_before}

    def is_old(overlap: Overlap) -> bool:
        return levels.get(frozenset((overlap.a, overlap.b))) in (overlap.level, "warning")

    def rivalled(pairs: Iterable[Overlap]) -> frozenset[str]:
        return frozenset(path for o in pairs if o.level == "warning" for path in (o.a, o.b))

    return OverlapsCompared(
        introduced=tuple(overlap for overlap in pairs_after if not is_old(overlap)),
        existing=tuple(filter(is_old, pairs_after)),
        rivalled=rivalled(pairs_before) ^ rivalled(pairs_after),
    )


def find_listings(before: View, after: View) -> tuple[ListingShift, ...]:
    tokens_before, tokens_after = before.fact(_listed_tokens), after.fact(_listed_tokens)
    return tuple(
        ListingShift(host, tokens_before[host], tokens_after[host])
        for host in tokens_after
        if tokens_before[host] != tokens_after[host]
    )


def _listed_tokens(view: View) -> Mapping[str, int]:
    characters = view.tally(_count_characters)
    return {host.id: in_unit(characters[host.id]) for host in runtimes()}


def _count_characters(readings: Sequence[Definition]) -> list[tuple[str, int]]:
    return [(d.host, listed_characters(d)) for d in readings if d.starts]


def new_watched_folders(before: Fleet, shifts: Sequence[Shift]) -> dict[str, str]:
    """By new folder, the host that watches it only if it was there when the host started."""
    arrivals = (s.row.definitions for s in shifts if s.action in ("added", "renamed"))
    found = {}
    for definition in (d for readings in arrivals for d in readings if d.is_sound):
        watched = host_of(definition).layout.watched
        folder = join(definition.root, watched)
        is_watched = (
            watched and definition.scope is Scope.PROJECT and lies_in(definition.path, folder)
        )
        if is_watched and not before.sources.project.exists(folder):
            found[folder] = definition.host
    return dict(sorted(found.items()))


def new_suppressions(after: View, before: View) -> dict[str, tuple[str, ...]]:
    """By path, the rule ids that the change adds to `# reaudit: ignore[...]` comments."""
    found = {}
    for path in sorted(path for path in after.changed if path in after.fleet.by_path):
        named = suppressions(after.fleet, path)
        if named and (added := named - suppressions(before.fleet, after.old_path(path))):
            found[path] = tuple(sorted(added))
    return found
