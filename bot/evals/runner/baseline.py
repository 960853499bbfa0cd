"""The target as another git revision has it, for `--base`."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bot.errors import CannotRun
from bot.evals.loading import LoadedSuite
from bot.evals.runner.target import Target, find_target
from bot.readers.git import HOOK_VARIABLES, Git
from rules.evals.suites.suite_file import parse_suite


@contextmanager
def base_target(loaded: LoadedSuite, ref: str) -> Iterator[Target | None]:
    """The target at `ref`, with its files and neighbours there. None if no host loaded it then.

    Raises CannotRun. Its files last as long as the context.
    """
    git = Git(loaded.root)
    commit = git.commit(ref)
    prefix = os.fsdecode(git.run("rev-parse", "--show-prefix")).removesuffix("\n")
    with tempfile.TemporaryDirectory(prefix="reaudit-base-") as name:
        folder = Path(name).resolve()
        _check_out(git, commit, folder)
        root = folder / "tree" / prefix
        suite = replace(loaded.suite, target=_earlier_path(loaded, git, commit, root))
        try:
            target = find_target(replace(loaded, suite=suite, root=root))
        except CannotRun:
            target = None
        yield target


def _check_out(git: Git, commit: str, folder: Path) -> None:
    """Write the commit's files under `tree`. `git archive` would obey `export-ignore`."""
    top = os.fsdecode(git.run("rev-parse", "--show-toplevel")).removesuffix("\n")
    env = {key: value for key, value in os.environ.items() if key not in HOOK_VARIABLES}
    env |= {"GIT_INDEX_FILE": str(folder / "index"), "GIT_LFS_SKIP_SMUDGE": "1"}
    for arguments in (
        ["read-tree", commit],
        ["checkout-index", "--all", f"--prefix={folder}/tree/"],
    ):
        command = ["git", "-c", "core.sparseCheckout=false", *arguments]
        done = subprocess.run(command, cwd=top, env=env, capture_output=True)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise CannotRun(f"cannot check out {commit[:12]}: {cause}")


def _earlier_path(loaded: LoadedSuite, git: Git, commit: str, root: Path) -> str:
    """The target's path in the commit.

    If it has moved since, that is the path in the commit's suite, or the one that git renamed.
    """
    target = loaded.suite.target
    if (root / target).is_file():
        return target
    suite_before = root / os.path.relpath(loaded.path.resolve(), loaded.root)
    if suite_before.is_file():
        return parse_suite(suite_before.read_bytes()).suite.target or target
    renames = git.run("diff", "-zM", "--name-status", "--diff-filter=R", "--relative", commit, "--")
    fields = os.fsdecode(renames).split("\0")
    paths_before, paths_after = fields[1::3], fields[2::3]
    return dict(zip(paths_after, paths_before, strict=False)).get(target, target)
