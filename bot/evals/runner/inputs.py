"""Fingerprint what a recording rests on, before anything runs."""

import os
from collections.abc import Callable
from pathlib import Path

from bot.errors import CannotRun
from bot.evals.runner.copying import Folder
from bot.evals.runner.plan import Plan
from bot.readers.git import Git
from rules.evals.results.file import RecordedInputs
from rules.evals.results.fingerprints import (
    LARGEST_FILE,
    MOST_FILES,
    cases_hash,
    file_id,
    is_fixture_file,
    is_supporting_file,
)
from rules.evals.suites.neighbours import description_ids


def recorded_inputs(plan: Plan) -> RecordedInputs:
    target, suite = plan.driver.target, plan.loaded.suite
    shared = _shared_files(target.root)
    supporting = {}
    if target.is_skill:
        package = Folder(target.folder(target.definition).resolve(), reach=target.root)
        supporting = _file_ids(package, is_supporting_file, shared)
    fixtures = {job.case.fixture: job.fixture for job in plan.cases}
    return RecordedInputs(
        cases=cases_hash(suite),
        supporting_files=supporting,
        fixtures={
            name: _file_ids(folder, is_fixture_file, shared)
            for name, folder in fixtures.items()
            if name and folder
        },
        neighbours=description_ids(target.neighbours) if suite.routing else {},
    )


def _shared_files(root: Path) -> set[Path] | None:
    """The files that git has or would add, since a review sees no others. None without git."""
    try:
        names = Git(root).run("ls-files", "-zco", "--exclude-standard")
    except CannotRun:
        return None
    return {root / os.fsdecode(name) for name in names.split(b"\0")}


def _file_ids(
    folder: Folder, counts: Callable[[str], bool], shared: set[Path] | None
) -> dict[str, str]:
    found: dict[str, str] = {}
    for inner, real in folder.files():
        is_shared = shared is None or real in shared
        if counts(inner.as_posix()) and is_shared and real.stat().st_size <= LARGEST_FILE:
            found[inner.as_posix()] = file_id(real.read_bytes())
        if len(found) == MOST_FILES:
            break
    return found
