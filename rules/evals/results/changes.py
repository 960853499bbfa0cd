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
    """The inputs of the suite's results that the change edits, and those that are stale.

    The change is read as well as the fingerprints, because those miss an added file, and older
    results have none.
    """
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
        if name is None:
            definition += paths
        else:
            others += paths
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
    path_before = (base and base.target) or view.old_path(head.target)
    hash_before = hash_of(before.sources.project, path_before)
    return hash_before is not None and hash_before != hash_of(
        view.fleet.sources.project, head.target
    )


def changed_files(
    view: View, before: Fleet, folder_before: InputFolder, folder_after: InputFolder
) -> list[str]:
    """The paths inside a folder, which may have moved, whose content the change alters."""
    if folder_before.path and folder_before.path not in before.sources.project.folders:
        return []  # all of it is new
    prefixes = {
        f"{folder.path}/" if folder.path else "" for folder in (folder_before, folder_after)
    }
    inside = {p.removeprefix(s) for s in prefixes for p in view.changed if p.startswith(s)}
    inners = sorted(filter(folder_after.counts, inside))
    if len(inners) > MOST_COMPARED and folder_before.path == folder_after.path:
        return inners
    projects = before.sources.project, view.fleet.sources.project
    return [
        inner
        for inner in inners
        if not _are_alike(
            *projects, join(folder_before.path, inner), join(folder_after.path, inner)
        )
    ]


def _are_alike(before: Snapshot, after: Snapshot, path_before: str, path_after: str) -> bool:
    with suppress(Unreadable):
        entry_before, entry_after = before.entry(path_before), after.entry(path_after)
        if (
            entry_before.oid == entry_after.oid
            or max(entry_before.size, entry_after.size) > LARGEST_FILE
        ):
            return entry_before.oid == entry_after.oid
        return before.parsed(path_before, file_id) == after.parsed(path_after, file_id)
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
    rivals_before = rivals_of(before, base.target if base else head.target, head.suite.host)
    rivals_after = rivals_of(view.fleet, head.target, head.suite.host)
    ids_before, ids_after = description_ids(rivals_before), description_ids(rivals_after)
    inputs = head.results.inputs if head.results else None
    for name, rival in {
        listed_name(rival): rival for rival in (*rivals_before, *rivals_after)
    }.items():
        if ids_before.get(name) != ids_after.get(name):
            yield rival, inputs.neighbours.get(name) == ids_after.get(name) if inputs else None
