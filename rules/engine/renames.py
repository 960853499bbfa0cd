"""Follow files that a change has moved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import pairwise, product

from rules.engine.index import Difference
from rules.engine.relevance import likely_read
from rules.model.definition import Definition
from rules.model.fleet import Fleet
from rules.model.snapshot import Unreadable
from rules.model.words import pair_off

MAX_COMPARED = 262_144  # bytes
MAX_PAIRS = 2_500  # of files, compared word by word
MIN_SHARED = 0.6  # of two files' word pairs; agents written from one template share less


def find_renames(difference: Difference) -> dict[str, str]:
    """Old path to new, for files that moved, whether or not they were edited on the way."""
    before, after = difference.before.fleet, difference.after.fleet
    old, new = before.sources.project.entries, after.sources.project.entries
    renames: dict[str, str] = {}

    def pair(gone: Mapping[str, Hashable], come: Mapping[str, Hashable]) -> None:
        taken = set(renames.values())
        waiting = defaultdict(list)
        for path in sorted(gone.keys() - renames.keys()):
            waiting[gone[path]].append(path)
        for path in sorted(come.keys() - taken):
            if come[path] and waiting[come[path]]:
                renames[waiting[come[path]].pop(0)] = path

    gone = {p: before.by_path[p][0] for p in difference.touched if p not in after.by_path}
    come = {p: after.by_path[p][0] for p in difference.touched if p not in before.by_path}
    # An old link that now leads nowhere is no file's new place.
    come = {p: d for p, d in come.items() if d.document.data or p not in old}
    likenesses: list[Callable[[Definition], Hashable]] = [
        lambda d: d.document.data and (d.host, d.document.data),
        lambda d: (d.host, d.kind.traits.listed_with, d.label),
        lambda d: d.description and (d.host, d.kind.traits.listed_with, d.description),
        lambda d: d.document.body.strip() and (d.host, d.kind.traits.listed_with, d.document.body),
    ]
    for like in likenesses:
        pair({p: like(d) for p, d in gone.items()}, {p: like(d) for p, d in come.items()})
    # Other files carry findings too. A file that moves into a host's folder is a new definition.
    paths = difference.changes
    removed = [old[p] for p in paths if p in old and p not in new and p not in before.by_path]
    added = [new[p] for p in paths if p in new and p not in old and p not in after.by_path]
    pair({e.path: e.oid for e in removed}, {e.path: e.oid for e in added})
    # A file on disk has no id to compare with git's, so where the sizes agree its content decides.
    removed = [entry for entry in removed if entry.path not in renames]
    sizes = {e.size for e in removed if e.size <= MAX_COMPARED} & {e.size for e in added}
    pair(
        _contents(before, (e.path for e in removed if e.size in sizes)),
        _contents(after, (e.path for e in added if e.size in sizes)),
    )
    # What is left was edited on the way.
    others = {e.path for e in removed}, {e.path for e in added}
    for sources, targets in ((set(gone), set(come)), others):
        for match in (partial(_with_their_folders, renames), partial(_most_alike, before, after)):
            renames |= match(sources - renames.keys(), targets - {*renames.values()})
    return renames


def _with_their_folders(
    renames: Mapping[str, str], gone: set[str], come: set[str]
) -> dict[str, str]:
    """Files that went the same way as their neighbours."""
    moves = {}
    for old, new in renames.items() if gone and come else ():
        source, target = old.split("/"), new.split("/")
        while source and target and source[-1] == target[-1]:
            del source[-1], target[-1]
        moves[tuple(source)] = target
    found = {}
    for path in sorted(gone):
        parts = tuple(path.split("/"))
        depths = (n for n in range(len(parts)) if parts[:n] in moves)
        for place in ("/".join((*moves[parts[:n]], *parts[n:])) for n in depths):
            if place in come:
                found[place] = path
    return {old: new for new, old in found.items()}


def _most_alike(before: Fleet, after: Fleet, gone: set[str], come: set[str]) -> dict[str, str]:
    """Files that have most of their wording in common."""

    def read(fleet: Fleet, paths: set[str]) -> list[str]:
        return [path for path in paths if path in fleet.by_path or likely_read(path, fleet.config)]

    def phrases(fleet: Fleet, paths: list[str]) -> dict[str, set[tuple[bytes, bytes]]]:
        found = _contents(fleet, paths).items()
        return {path: set(pairwise(data[:MAX_COMPARED].split())) for path, data in found}

    sources, targets = read(before, gone), read(after, come)
    if not 0 < len(sources) * len(targets) <= MAX_PAIRS:
        return {}
    pairs = product(phrases(before, sources).items(), phrases(after, targets).items())
    scores = ((len(a & b) / (len(a | b) or 1), old, new) for (old, a), (new, b) in pairs)
    return pair_off(scores, MIN_SHARED)


def _contents(fleet: Fleet, paths: Iterable[str]) -> dict[str, bytes]:
    found = {}
    for path in (path for path in paths if not fleet.config.ignores(path)):
        with suppress(Unreadable):
            found[path] = fleet.sources.read(path)
    return found
