"""The folders of one run: a copy of the fixture, a home, and a place for temporary files."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bot.errors import CannotRun
from bot.evals.runner.copying import Folder
from bot.evals.runner.layout import lay_out, lay_out_plugin
from bot.evals.runner.target import Target

INHERITED = ("PATH", "LANG", "LC_ALL", "TZ")
GIT_CONFIG = """[user]
name = reaudit
email = reaudit@example.invalid
[init]
defaultBranch = main
[maintenance]
auto = false
"""


@dataclass
class Scratch:
    root: Path
    laid_out: list[Path] = field(default_factory=list)
    plugin: Path | None = None

    @property
    def repo(self) -> Path:
        return self.root / "repo"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def stdout(self) -> Path:
        return self.root / "stdout"

    @property
    def stderr(self) -> Path:
        return self.root / "stderr"

    @property
    def log(self) -> Path:
        """The log of the set-up commands and the `command` conditions."""
        return self.root / "checks"

    def environment(self) -> dict[str, str]:
        """What every process of a run gets. It holds no credentials."""
        own = {"HOME": str(self.home), "TMPDIR": str(self.root / "tmp")}
        return inherited() | own | {"GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}


def inherited() -> dict[str, str]:
    found = {name: os.environ[name] for name in INHERITED if name in os.environ}
    # A relative entry would come to mean a folder of the fixture.
    return found | {"PATH": os.pathsep.join(str(Path(p).absolute()) for p in os.get_exec_path())}


@contextmanager
def empty_scratch() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="reaudit-", ignore_cleanup_errors=True) as root:
        scratch = Scratch(Path(root).resolve())
        for folder in (scratch.repo, scratch.home, scratch.root / "tmp"):
            folder.mkdir()
        (scratch.home / ".gitconfig").write_text(GIT_CONFIG)
        yield scratch


def fill(scratch: Scratch, fixture: Folder | None, target: Target) -> None:
    if fixture:
        fixture.copy_to(scratch.repo)
    scratch.laid_out = lay_out(target, scratch.repo)
    if target.in_plugin:
        scratch.plugin = lay_out_plugin(target, scratch.root / "plugins")
    _git(scratch, "init", "--quiet", "--template=")
    _git(scratch, "add", "--all")
    _git(scratch, "commit", "--quiet", "--allow-empty", "--message=Start")


def _git(scratch: Scratch, *arguments: str) -> None:
    done = subprocess.run(
        ["git", *arguments],
        cwd=scratch.repo,
        env=scratch.environment(),
        capture_output=True,
        start_new_session=True,  # Ctrl-C is the runner's to handle
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise CannotRun(f"`git {arguments[0]}` failed in the scratch copy: {said}")
