"""What a change alters of the things that a suite's results rest on."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rules.evals.results.fingerprints import LARGEST_FILE, MOST_FILES, cases_hash, file_id
from rules.evals.results.freshness import InputFolder, hash_of
from rules.evals.suites.catalog import ListedSuite
from rules.evals.suites.neighbours import description_ids, listed_name, rivals_of
from rules.model.definition import Definition
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.snapshot import Mode, Snapshot, Unreadable
from rules.model.view import View

MOST_COMPARED = 50  # changed files of one folder; past this they are not read


class InputChanges(NamedTuple):
    definition: tuple[str, ...]  # the target and its supporting files that the change edits
    edited: tuple[str, ...]  # those, and the suite's cases, its fixtures and its neighbours
    stale: tuple[str, ...]  # all that has changed since the head's results, in the change or not


def input_changes(view: View, base: ListedSuite | None, head: ListedSuite) -> InputChanges:
    """Fingerprints miss an added file, and older results have none. The change shows both."""
    if view.before is None:
        return InputChanges(definition=(), edited=(), stale=head.stale)
    before, after = view.before.fleet, view.fleet
    is_kept = base is not None and base.results == head.results  # not recorded again
    definition = [head.suite.target] if _edits_target(view, before, base, head) else []
    others: list[str] = []
    unrecorded: list[str] = []
    folders_before = base.input_folders(before) if base else {}
    for name, folder in head.input_folders(after).items():
        inners = changed_files(view, before, folders_before.get(name, folder), folder)
        paths = [join(folder.path, inner) for inner in inners]
        (definition if name is None else others).extend(paths)
        missed = (inner for inner in inners if _is_unrecorded(after, folder, inner, is_kept))
        unrecorded += (join(folder.path, inner) for inner in missed)
    if head.results and head.results.routing:
        for rival, is_recorded in _changed_rivals(view, before, base, head):
            others.append(rival.path)
            if is_recorded is False or (is_recorded is None and is_kept):
                unrecorded.append(rival.path)
    stale = [*head.stale, *unrecorded] if head.results else []
    if base and cases_hash(base.suite) != cases_hash(head.suite):
        others.append(head.path)
    elif base and is_kept and base.path not in base.stale and head.path in stale:
        stale.remove(head.path)  # only its comments, layout or limits changed
    return InputChanges(
        definition=tuple(definition),
        edited=(*definition, *others),
        stale=tuple(dict.fromkeys(stale)),
    )


def _edits_target(view: View, before: Fleet, base: ListedSuite | None, head: ListedSuite) -> bool:
    if head.target is None:
        return False
    earlier = (base and base.target) or view.old_path(head.target)
    old_hash = hash_of(before.sources.project, earlier)
    return old_hash is not None and old_hash != hash_of(view.fleet.sources.project, head.target)


def changed_files(view: View, before: Fleet, old: InputFolder, new: InputFolder) -> list[str]:
    """The paths inside a folder, which may have moved, whose content the change alters."""
    if old.path and old.path not in before.sources.project.folders:
        return []  # all of it is new
    prefixes = {f"{folder.path}/" if folder.path else "" for folder in (old, new)}
    inside = {p.removeprefix(s) for s in prefixes for p in view.changed if p.startswith(s)}
    inners = sorted(filter(new.counts, inside))
    if len(inners) > MOST_COMPARED and old.path == new.path:
        return inners
    projects = before.sources.project, view.fleet.sources.project
    return [
        inner
        for inner in inners
        if not _are_alike(*projects, join(old.path, inner), join(new.path, inner))
    ]


def _are_alike(before: Snapshot, after: Snapshot, old_path: str, new_path: str) -> bool:
    with suppress(Unreadable):
        old, new = before.entry(old_path), after.entry(new_path)
        if old.oid == new.oid or max(old.size, new.size) > LARGEST_FILE:
            return old.oid == new.oid
        return before.parsed(old_path, file_id) == after.parsed(new_path, file_id)
    return False


def _is_unrecorded(after: Fleet, folder: InputFolder, inner: str, is_kept: bool) -> bool:
    """Whether the results predate a changed file of which they hold no id."""
    if folder.recorded is None:
        return is_kept
    if inner in folder.recorded:
        return False
    entry = after.sources.project.entries.get(join(folder.path, inner))
    would_be_recorded = entry and entry.mode is Mode.FILE and entry.size <= LARGEST_FILE
    return is_kept or bool(would_be_recorded and len(folder.recorded) < MOST_FILES)


def _changed_rivals(
    view: View, before: Fleet, base: ListedSuite | None, head: ListedSuite
) -> Iterator[tuple[Definition, bool | None]]:
    """Each neighbour that came, went or is described anew, and whether the results know that."""
    if not any(path in fleet.by_path for path in view.changed for fleet in (before, view.fleet)):
        return
    old = rivals_of(before, base.target if base else head.target, head.suite.host)
    new = rivals_of(view.fleet, head.target, head.suite.host)
    ids_before, ids_after = description_ids(old), description_ids(new)
    inputs = head.results.inputs if head.results else None
    for name, rival in {listed_name(rival): rival for rival in (*old, *new)}.items():
        if ids_before.get(name) != ids_after.get(name):
            yield rival, inputs.neighbours.get(name) == ids_after.get(name) if inputs else None
