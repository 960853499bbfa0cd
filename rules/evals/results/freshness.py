"""What has changed since results were recorded, as far as their own fingerprints tell."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from rules.evals.results.file import RecordedInputs, Results
from rules.evals.results.fingerprints import (
    cases_hash,
    content_hash,
    description_id,
    file_id,
    is_fixture_file,
    is_supporting_file,
    text_hash,
)
from rules.evals.suites.neighbours import listed_name, rivals_of
from rules.evals.suites.suite import Suite
from rules.evals.suites.suite_file import parse_suite
from rules.formats.own_files.text import decode
from rules.model.definition import SKILL_FILE
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.snapshot import Snapshot, Unreadable

MOST_COMMENTS = 200
_COMMENTS = re.compile(r"(?:^[ \t]*#.*\n?)+|[ \t]+#.*", re.MULTILINE)
_LARGE_FILE_POINTER = b"version https://git-lfs"


class InputFolder(NamedTuple):
    """A fixture, or a skill's own folder."""

    path: str  # with links followed
    counts: Callable[[str], bool]  # whether a path inside it belongs to it
    recorded: Mapping[str, str] | None  # each file's id; None if the results hold none


def input_folders(
    fleet: Fleet, path: str, suite: Suite, target: str | None, inputs: RecordedInputs | None
) -> dict[str | None, InputFolder]:
    """The folders that the suite at `path` rests on, by the name of the fixture.

    A skill's own folder is under None.
    """
    found: dict[str | None, InputFolder] = {}
    folder, _, name = (target or "").rpartition("/")
    if name.lower() == SKILL_FILE.lower():
        recorded = inputs.supporting_files if inputs else None
        found[None] = InputFolder(folder, is_supporting_file, recorded)
    for fixture in suite.fixtures():
        place = posixpath.normpath(posixpath.join(posixpath.dirname(path), fixture))
        recorded = inputs.fixtures.get(fixture) if inputs else None
        real = "" if place == "." else fleet.real(place)
        found[fixture] = InputFolder(real, is_fixture_file, recorded)
    return found


def stale_paths(
    fleet: Fleet, path: str, suite: Suite, target: str | None, results: Results
) -> tuple[str, ...]:
    """The paths that have changed since the results were recorded.

    They come in this order: the target, the suite, supporting files, fixtures and neighbours.
    """
    project, stale = fleet.sources.project, []
    if target is None or hash_of(project, target) != results.target_hash:
        stale.append(suite.target)
    if not _is_same_suite(project, path, suite, results):
        stale.append(path)
    for folder in input_folders(fleet, path, suite, target, results.inputs).values():
        files = ((join(folder.path, inner), id) for inner, id in (folder.recorded or {}).items())
        stale += (file for file, id in files if _differs(project, file, id))
    if results.inputs and results.routing:
        recorded = results.inputs.neighbours
        for rival in rivals_of(fleet, target, suite.host):
            current_id = description_id(rival.description)
            if recorded.get(listed_name(rival), current_id) != current_id:
                stale.append(rival.path)
    return tuple(dict.fromkeys(stale))


def hash_of(project: Snapshot, path: str) -> str | None:
    with suppress(Unreadable):
        return project.parsed(path, content_hash)
    return None


def _differs(project: Snapshot, path: str, id: str) -> bool:
    """Whether the file is gone or has another id. It is False where the snapshot cannot tell."""
    if not project.exists(path):
        return True
    with suppress(Unreadable):
        if not project.entry(path).oid.startswith(id):
            is_pointer = project.read(path).startswith(_LARGE_FILE_POINTER)
            return not is_pointer and project.parsed(path, file_id) != id
    return False


def _is_same_suite(project: Snapshot, path: str, suite: Suite, results: Results) -> bool:
    if hash_of(project, path) == results.suite_hash:
        return True
    if results.inputs:
        return cases_hash(suite) == results.inputs.cases
    return project.parsed(path, _gained_only_comments, results.suite_hash)


def _gained_only_comments(data: bytes, recorded_hash: str) -> bool:
    """Whether the suite is the recorded one with comments added.

    This is for results of version 0.1, which hold only a hash of the suite's text.
    """
    texts = _with_fewer_comments(decode(data))
    earlier = next((text for text in texts if text_hash(text) == recorded_hash), None)
    if earlier is None:
        return False
    return parse_suite(earlier.encode(errors="replace")).suite == parse_suite(data).suite


def _with_fewer_comments(text: str) -> Iterator[str]:
    """The text without any comment, and without the whole, start or end of each one."""
    yield _COMMENTS.sub("", text)
    for comment in islice(_COMMENTS.finditer(text), MOST_COMMENTS):
        start, end = comment.span()
        yield text[:start] + text[end:]
        for line_end in islice(re.compile("\n").finditer(text, start, end - 1), 5):
            yield text[:start] + text[line_end.end() :]
            yield text[: line_end.end()] + text[end:]
