"""Where one `eval run` keeps its traces and results."""

import datetime
import os
import shutil
from itertools import count
from pathlib import Path

from bot.atomic import write_atomically
from bot.errors import CannotRun
from bot.evals.loading import LoadedSuite
from rules.evals.results.file import Results, read_results, write_results
from rules.evals.suites.suite import beside
from rules.formats.own_files.documents import InvalidFile

RUNS = ".reaudit/runs"


class RunStore:
    def __init__(self, loaded: LoadedSuite, runs: Path | None, output: Path | None) -> None:
        """Make the run's folder. A bad path raises CannotRun now, before any run is paid for."""
        self.output, self.is_chosen = output or loaded.results_path, output is not None
        if self.output.is_dir() or not os.access(self.output.parent, os.W_OK):
            raise CannotRun(f"cannot write {self.output}. Choose another file with --output.")
        if self.output.resolve() in (loaded.path.resolve(), loaded.target_path.resolve()):
            raise CannotRun(f"--output would overwrite {self.output}.")
        # Relative, because results name their traces and get committed.
        parent = Path(os.path.relpath(runs or loaded.root / RUNS))
        stamp = datetime.datetime.now(datetime.UTC).strftime("%Y%m%dT%H%M%SZ")
        self.folder = _new_folder(parent, f"{beside(loaded.path.name, '')}-{stamp}")
        (self.folder / ".gitignore").write_text("*\n")

    def trace_folder(self, name: str) -> Path:
        return _new_folder(self.folder / "traces", name)

    def save(self, results: Results) -> Path:
        """Write the results so far, and return where. Called after each run, so none is lost."""
        return _write(self.folder / "results.json", write_results(results))

    def publish(self, results: Results) -> Path:
        """Write the final results, and return where they are.

        Partial or scripted results do not replace whole or real ones, unless `--output` names the
        file. They then stay in the run's own folder.
        """
        own = self.save(results)
        if self.output.is_file():
            if not self.is_chosen and _outranks(self.output.read_bytes(), results):
                return own
            shutil.copyfile(self.output, self.folder / "replaced.json")
        return _write(self.output, write_results(results))


def _outranks(data: bytes, results: Results) -> bool:
    """Whether the results in `data` are worth more than these."""
    try:
        existing = read_results(data)
    except InvalidFile:
        return not results.complete
    return (existing.complete and not results.complete) or (
        results.scripted and not existing.scripted
    )


def _new_folder(parent: Path, name: str) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir(mode=0o700)
        except FileExistsError:
            continue
        break
    return folder


def _write(path: Path, data: bytes) -> Path:
    if path.exists() and not path.is_file():  # such as /dev/null, which must stay what it is
        path.write_bytes(data)
    else:
        write_atomically(path, data)
    return path
