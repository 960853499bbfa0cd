"""Look at what a run left in its scratch copy."""

import glob
from collections.abc import Callable
from pathlib import Path

from bot.evals.runner.process import Launch, supervise
from bot.evals.runner.scratch import Scratch
from rules.evals.suites.suite import Task


def files_exist(task: Task, scratch: Scratch) -> dict[str, bool | None]:
    patterns = [each.value for each in task.success if each.kind == "file_exists"]
    return {pattern: _exists(pattern, scratch) for pattern in patterns}


def _exists(pattern: str, scratch: Scratch) -> bool | None:
    """What the runner itself put there proves nothing."""
    if Path(pattern).is_absolute() or ".." in Path(pattern).parts:
        return None
    ours = [*scratch.laid_out, scratch.repo / ".git"]
    is_literal = not glob.has_magic(pattern)
    try:
        # Brackets are common in file names, so the pattern counts as a name too.
        for path in (scratch.repo / pattern, *scratch.repo.glob(pattern)):
            is_inside = path.exists() and path.resolve().is_relative_to(scratch.repo)
            if is_inside and (is_literal or not any(map(path.is_relative_to, ours))):
                return True
    except (ValueError, OSError):
        return None
    return False


def commands_pass(
    task: Task, scratch: Scratch, log: Path, watch: Callable[[float], str | None]
) -> dict[str, bool | None]:
    """They run what the agent wrote, so they get no credentials. One that is stopped is unknown."""
    passed: dict[str, bool | None] = {}
    for command in dict.fromkeys(each.value for each in task.success if each.kind == "command"):
        _note(log, f"$ {command}")
        launch = Launch(["/bin/sh", "-c", command], scratch.environment())
        try:
            ended = supervise(launch, scratch.repo, log, log, watch)
        except (OSError, ValueError) as error:  # as when the run removed its own folder
            _note(log, f"could not start: {error}")
            passed[command] = None
            continue
        _note(log, f"stopped by {ended.stopped}" if ended.stopped else f"status {ended.status}")
        passed[command] = None if ended.stopped else ended.status == 0
    return passed


def _note(log: Path, line: str) -> None:
    with log.open("ab") as file:
        file.write(line.encode(errors="replace") + b"\n")
