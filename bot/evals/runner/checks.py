"""Set a task up in its scratch copy, and look at what the run left there."""

import glob
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bot.evals.runner.originals import Original, fingerprint, matching_files, read_original, swapped
from bot.evals.runner.process import ProcessLaunch, supervise
from bot.evals.runner.scratch import Scratch
from rules.evals.judging.verdict import EndState
from rules.evals.suites.checkers import checkers_of
from rules.evals.suites.suite import Task
from rules.model.words import code, series

Watch = Callable[[float], str | None]


def set_up(task: Task, scratch: Scratch, watch: Watch) -> str | None:
    """Run the task's set-up commands, and return the first that does not succeed, if any."""
    return next((each for each in task.setup if not _succeeds(each, scratch, watch)), None)


class Inspection:
    """Finds a task's end state. Make it before the run, so that it sees the files as they were."""

    def __init__(self, task: Task, scratch: Scratch) -> None:
        self._task, self._scratch = task, scratch
        repo = scratch.repo
        self._checkers = {
            each: checkers_of(each, task, self._read) for each in task.conditions("command")
        }
        restored = [path for each in self._checkers.values() for path in each.restored]
        subjects = [path for each in self._checkers.values() for path in each.subjects]
        patterns = [*task.conditions("unchanged"), *restored, *subjects]
        self._matched = {pattern: matching_files(repo, [pattern]) for pattern in set(patterns)}
        self._before = {path: fingerprint(repo / path) for path in self._files(patterns)}
        self._originals = {path: read_original(repo / path) for path in self._files(restored)}
        self._notes: list[str] = []

    def end_state(self, watch: Watch) -> EndState:
        task = self._task
        # Files first: a command may make or change some of its own.
        files = {each: _exists(each, self._scratch) for each in task.conditions("file_exists")}
        unchanged = {each: self._is_unchanged(each) for each in task.conditions("unchanged")}
        commands = {each: self._passes(each, watch) for each in task.conditions("command")}
        notes = tuple(dict.fromkeys(self._notes))
        return EndState(file_exists=files, command=commands, unchanged=unchanged, notes=notes)

    def _read(self, path: str) -> bytes | None:
        file = self._scratch.repo / path
        with suppress(OSError, ValueError):  # such as a name that is too long
            return file.read_bytes() if file.is_file() else None
        return None

    def _files(self, patterns: list[str]) -> list[Path]:
        return sorted({path for pattern in patterns for path in self._matched[pattern]})

    def _changed(self, patterns: list[str]) -> list[Path]:
        repo = self._scratch.repo
        return [p for p in self._files(patterns) if fingerprint(repo / p) != self._before[p]]

    def _is_unchanged(self, pattern: str) -> bool | None:
        if not self._matched[pattern]:
            self._notes.append(f"No file matched {code(f'unchanged: {pattern}')} before the run.")
            return None
        if changed := self._changed([pattern]):
            self._notes.append(f"The run changed {_names(changed)}.")
        return not changed

    def _passes(self, command: str, watch: Watch) -> bool | None:
        """Whether the command succeeds with its checkers as they were before the run."""
        repo, checkers = self._scratch.repo, self._checkers[command]
        if repo.is_symlink() or not repo.is_dir():
            _log(self._scratch, f"$ {command}\ncould not start: the run removed its own folder")
            return None
        swaps: dict[Path, Original | None] = {
            path: None
            for path in matching_files(repo, checkers.exclusive)
            if path not in self._originals
        }
        swaps |= {path: self._originals[path] for path in self._changed(checkers.restored)}
        if swaps:
            self._notes.append(
                f"The run changed {_names(list(swaps))}, which was undone for {code(command)}. "
                "If that is its work, list the task's `checkers`."
            )
        if subjects := self._changed(checkers.subjects):
            self._notes.append(
                f"{code(command)} ran {_names(subjects)} as the run left it. "
                "If that is a checker, list it in the task's `checkers`."
            )
        try:
            with swapped(repo, swaps):
                return _succeeds(command, self._scratch, watch)
        except OSError as error:
            _log(self._scratch, f"could not restore the checkers: {error}")
            return None


def _names(paths: list[Path]) -> str:
    return series([code(path) for path in paths])


def _exists(pattern: str, scratch: Scratch) -> bool | None:
    """Whether a file matches the pattern, or None if that cannot be told.

    A glob does not match what the runner itself put there, as that would prove nothing.
    """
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


def _succeeds(command: str, scratch: Scratch, watch: Watch) -> bool | None:
    """Whether the command ends with status 0, or None if it was stopped or could not start.

    It may run what the agent wrote, so it gets no credentials.
    """
    _log(scratch, f"$ {command}")
    launch = ProcessLaunch(["/bin/sh", "-c", command], scratch.environment())
    try:
        ended = supervise(launch, scratch.repo, scratch.log, scratch.log, watch)
    except (OSError, ValueError) as error:
        _log(scratch, f"could not start: {error}")
        return None
    _log(scratch, f"stopped by {ended.stopped}" if ended.stopped else f"status {ended.status}")
    return None if ended.stopped else ended.status == 0


def _log(scratch: Scratch, line: str) -> None:
    with scratch.log.open("ab") as file:
        file.write(line.encode(errors="replace") + b"\n")
