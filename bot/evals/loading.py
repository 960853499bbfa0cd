"""Find and read the suite that a command names."""

import sys
from dataclasses import dataclass
from pathlib import Path

from bot.errors import CannotRun
from rules.evals.suites.suite import RESULTS_SUFFIX, Routing, Suite, Task, beside
from rules.evals.suites.suite_file import parse_suite
from rules.hosts.places import top_folders
from rules.model.words import code, visible


@dataclass(frozen=True)
class LoadedSuite:
    suite: Suite
    path: Path  # as the user wrote it
    root: Path  # the repository's, absolute
    data: bytes
    has_bad_patterns: bool = False

    @property
    def target_path(self) -> Path:
        """Where the target would be. It need not exist, as scoring a run does not read it."""
        return self.root / self.suite.target

    @property
    def results_path(self) -> Path:
        return self.path.with_name(beside(self.path.name, RESULTS_SUFFIX))

    def require_patterns(self) -> None:
        """Raise CannotRun if a pattern is unusable, so that a dead check never ends in success."""
        if self.has_bad_patterns:
            raise CannotRun(f"{self.path} has a regular expression that cannot be used. Mend it.")

    def fixture(self, item: Task | Routing) -> Path | None:
        """The folder that a run starts from. Raises CannotRun."""
        if item.fixture is None:
            return None
        folder = (self.path.parent / item.fixture).resolve()
        where = f"{self.path}:{item.line}: the fixture {code(item.fixture)}"
        if not folder.is_relative_to(self.root):
            raise CannotRun(f"{where} lies outside the repository.")
        if not folder.is_dir():
            raise CannotRun(f"{where} is not a folder beside the suite.")
        return folder


def load_suite(name: str | Path) -> LoadedSuite:
    """The suite in this file. Raises CannotRun, with the file and line of every problem.

    An unusable regular expression is only reported, as the rest of the suite still works.
    """
    path = Path(name)
    if not path.is_file():
        what = "is not a file" if path.exists() else "does not exist"
        raise CannotRun(f"the suite {path} {what}. `reaudit eval init TARGET` writes one.")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from None
    parsed = parse_suite(data)
    if parsed.faults:
        raise CannotRun("\n".join(f"{path}:{line}: {text}" for line, text in parsed.problems))
    for line, text in parsed.problems:
        print(visible(f"reaudit: {path}:{line}: {text}"), file=sys.stderr)
    root = find_root(path.parent, parsed.suite.target)
    return LoadedSuite(parsed.suite, path, root, data, bool(parsed.bad_patterns))


def find_root(start: Path, target: str = "") -> Path:
    """The checkout that holds `start`, or a folder on the way there in which `target` exists.

    Outside a checkout, the nearest folder that has a host's files or is the working directory.
    """
    start = start.resolve()
    above = [start, *start.parents]
    checkout = next((folder for folder in above if _is_checkout(folder)), None)
    if checkout:
        above = [checkout, *above[: above.index(checkout)]]
    holder = next((folder for folder in above if target and _is_file(folder / target)), None)
    if found := holder or checkout:
        return found
    projects = [folder for folder in above if not Path.home().is_relative_to(folder)]
    return next((p for p in projects if p == Path.cwd() or _has_host_files(p)), start)


# A host's sandbox can leave an empty `.git` or `.codex` in a folder that is no project.
def _is_checkout(folder: Path) -> bool:
    return _is_file(folder / ".git") or _is_file(folder / ".git/HEAD")


def _has_host_files(folder: Path) -> bool:
    return any(any(folder.glob(f"{name}/*")) for name in top_folders())


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # such as a name that is too long
        return False
