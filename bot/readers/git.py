"""Snapshots of a local git repository's revisions. Nothing here writes to it."""

import os
from collections.abc import Sequence
from pathlib import Path

from bot.errors import CannotRun
from rules.model.snapshot import Entry, Mode, Snapshot

MODES = {"120000": Mode.LINK, "160000": Mode.SUBMODULE}
# A git hook sets these for its own repository, which need not be the one that is audited.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class Git:
    """Paths are relative to `folder`, which may lie below the repository's root."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        import subprocess  # late: a folder need not be a repository

        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *args]
        env = {key: value for key, value in os.environ.items() if key not in HOOK_VARIABLES}
        try:
            done = subprocess.run(
                command, cwd=self.folder, env=env, input=stdin, capture_output=True, check=False
            )
        except FileNotFoundError:
            raise CannotRun("git is not installed, or not on PATH") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            raise CannotRun(f"git {args[0]} failed in {self.folder}: {cause}")
        return done.stdout

    def _names(self, *args: str) -> list[str]:
        return [os.fsdecode(name) for name in self.run(*args).split(b"\0") if name]

    def commit(self, ref: str) -> str:
        self.run("rev-parse", "--git-dir")  # outside a repository, git's own message is the best
        try:
            found = self.run("rev-parse", "--verify", "--end-of-options", ref + "^{commit}")
        except CannotRun:
            raise CannotRun(
                f"{ref} is not a branch, tag or commit in {self.folder}. "
                f"Fetch it first, or try origin/{ref}."
            ) from None
        return found.decode().strip()

    def merge_base(self, ref: str) -> str:
        base, head = self.commit(ref), self.commit("HEAD")
        try:
            return self.run("merge-base", base, head).decode().strip()
        except CannotRun:
            raise CannotRun(
                f"{ref} and HEAD share no history. In a shallow clone, run `git fetch --unshallow`."
            ) from None

    def ignored_folders(self) -> set[str]:
        """Empty outside a repository."""
        if not any((place / ".git").exists() for place in (self.folder, *self.folder.parents)):
            return set()
        try:
            names = self._names("ls-files", "-zoi", "--exclude-standard", "--directory")
        except CannotRun:
            return set()
        folders = {name[:-1] for name in names if name.endswith("/")}
        # git also lists a folder that merely holds nothing but ignored ones, such as `.claude`.
        return folders - {name.rstrip("/").rpartition("/")[0] for name in names}

    def snapshot(self, commit: str, working: Snapshot) -> Snapshot:
        """`working`, with what git sees as changed since `commit` put back.

        The rest keep their entries, so line-ending conversion and ignored files are no change.
        """
        changed = self._names(
            "diff", "-z", "--name-only", "--no-renames", "--relative", commit, "--"
        )
        changed += self._names("ls-files", "-zo", "--exclude-standard")
        tree = self._tree(commit)
        return working.changed({path: tree.get(path) for path in changed})

    def _tree(self, commit: str) -> dict[str, Entry]:
        entries = {}
        for row in self._names("ls-tree", "-zrl", commit):
            details, _, path = row.partition("\t")
            mode, _, oid, size = details.split()
            length = int(size) if size.isdigit() else 0
            entries[path] = Entry(path, MODES.get(mode, Mode.FILE), oid, length)
        return entries

    def blobs(self, oids: Sequence[str]) -> dict[str, bytes | str]:
        output = self.run("cat-file", "--batch", stdin="".join(f"{o}\n" for o in oids).encode())
        found: dict[str, bytes | str] = {}
        at = 0
        for oid in oids:
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            if not size.isdigit():
                raise CannotRun(f"git object {oid} is missing from {self.folder}. Fetch it first.")
            found[oid] = output[start : start + int(size)]
            at = start + int(size) + 1
        return found
