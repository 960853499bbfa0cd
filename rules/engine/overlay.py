"""Lay a change over today's base, to catch a clash with something that was merged since."""

from collections.abc import Callable

from rules.engine.index import FleetIndex
from rules.engine.relevance import is_relevant
from rules.engine.renames import find_renames
from rules.model.config import Config
from rules.model.snapshot import Changes, Snapshot


def laid_over(
    base: Snapshot,
    merge_base: Snapshot,
    head: Snapshot,
    config: Config,
    index_of: Callable[[Snapshot], FleetIndex],
) -> tuple[Snapshot, Changes]:
    """The tree to judge the change against, and the changes to that tree."""
    changes = merge_base.changes_to(head)
    gone = {path for path in changes if path in merge_base.entries and path not in base.entries}
    if gone and is_relevant(merge_base, gone, (), config):
        since = merge_base.changes_to(base)
        difference = index_of(merge_base).changed(since)
        moves = find_renames(difference)
        agreed = {path for path in gone if changes[path] is None and path not in moves}
        if gone - agreed:
            # A file means nothing without its folder and its manifest, which the base has moved or
            # removed. So the layout is the one that the author saw, with what is really new added.
            defined = difference.after.fleet.by_path
            kept = {path for path in since if path not in merge_base.entries or path in defined}
            base = merge_base.changed({p: since[p] for p in (kept - {*moves.values()}) | agreed})
    changes = {path: entry for path, entry in changes.items() if base.entries.get(path) != entry}
    # The head's copy of a file lacks what the base has since done to it, so both sides must.
    edited = changes.keys() & merge_base.entries.keys()
    return base.changed({path: merge_base.entries[path] for path in edited}), changes
