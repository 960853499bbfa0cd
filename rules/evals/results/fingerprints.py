"""Hashes of what a recording rests on. Stored results hold them, so none may ever change."""

import hashlib
import json
from dataclasses import fields, is_dataclass, replace

from rules.evals.suites.paths import is_suite
from rules.evals.suites.suite import DESIGN_SUFFIX, RESULTS_SUFFIX, Suite
from rules.formats.own_files.text import decode
from rules.model.definition import SKILL_FILE
from rules.model.snapshot import blob_id

MOST_FILES = 1000  # of one folder
LARGEST_FILE = 256 * 1024
SHORT = 16  # hexadecimal digits
NO_INPUTS = frozenset(
    {".git", ".reaudit", ".DS_Store", "node_modules", ".venv", ".tox", "__pycache__", ".mypy_cache"}
)


def content_hash(data: bytes) -> str:
    """A hash of the file's text, which is the same whatever its line endings."""
    return text_hash(decode(data))


def text_hash(text: str) -> str:
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()


def file_id(data: bytes) -> str:
    """The start of git's own id for the file with LF endings, so the App need seldom fetch it."""
    return blob_id(data.replace(b"\r\n", b"\n"))[:SHORT]


def description_id(description: str | None) -> str:
    return text_hash(" ".join((description or "").split()))[-SHORT:]


def cases_hash(suite: Suite) -> str:
    """A hash of all in a suite that can alter a run or its score.

    That leaves out comments, layout, order, labels, the target's path and the metrics' bounds.
    """
    tasks = [replace(task, category="happy", source="designed") for task in suite.tasks]
    meaning = [
        suite.host,
        suite.max_steps,
        *(sorted(json.dumps(_plain(each)) for each in part) for part in (suite.forbidden, tasks)),
        sorted(json.dumps(_plain(case)) for case in suite.routing),
    ]
    return text_hash(json.dumps(meaning))


def _plain(value: object) -> object:
    """The value as JSON data, without line numbers and defaults.

    Leaving defaults out means that a field which is added later alters no stored hash.
    """
    if is_dataclass(value):
        given = ((each, getattr(value, each.name)) for each in fields(value) if each.compare)
        return sorted((each.name, _plain(own)) for each, own in given if own != each.default)
    return list(map(_plain, value)) if isinstance(value, tuple) else value


def is_fixture_file(inner: str) -> bool:
    """Whether a path inside a fixture counts as part of it."""
    is_ours = is_suite(inner) or inner.endswith((RESULTS_SUFFIX, DESIGN_SUFFIX))
    return not is_ours and NO_INPUTS.isdisjoint(inner.split("/"))


def is_supporting_file(inner: str) -> bool:
    """Whether a path inside a skill's folder counts as part of the skill.

    The folder may be a whole repository, so its dotfiles do not count.
    """
    is_apart = inner.lower() == SKILL_FILE.lower() or inner.startswith((".", "evals/"))
    return is_fixture_file(inner) and not is_apart
