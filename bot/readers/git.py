"""Snapshots of a local git repository's revisions.

Nothing here writes to it, except that a partial clone stores the files that it has to fetch.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path

from bot.errors import CannotRun
from rules.model.limits import MAX_FILE_BYTES, TOO_LARGE
from rules.model.paths import lies_in
from rules.model.snapshot import Changes, Entry, Mode, Snapshot

MODES = {"120000": Mode.LINK, "160000": Mode.SUBMODULE}
EXECUTABLE, NO_FILE = "100755", "000000"
TRACKED = re.compile(rb"(?<![^\0])\w (\d+) \w+ 0\t([^\0]+)")
# In `ls-files -zts`: an entry that a sparse checkout skips, or a submodule.
NOT_CHECKED_OUT = re.compile(rb"(?<![^\0])(?:S |H (?=160000))(\d+) (\w+) 0\t([^\0]+)")
# The last one, because `.gitmodules` could otherwise hide a change to a submodule.
DIFF_OPTIONS = (
    "-z",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--relative",
    "--ignore-submodules=none",
)
# A git hook sets these for its own repository, which need not be the one that is audited.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class Git:
    """Paths are relative to `folder`, which may lie below the repository's root."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._known_sizes: dict[str, int] = {}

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
        return _split(self.run(*args))

    def commit(self, ref: str) -> str:
        try:
            found = self.run("rev-parse", "--verify", "--end-of-options", ref + "^{commit}")
        except CannotRun:
            self.run("rev-parse", "--git-dir")  # outside a repository, git's message is the best
            raise CannotRun(
                f"{ref} is not a branch, tag or commit in {self.folder}. "
                f"Fetch it first, or try origin/{ref}."
            ) from None
        return found.decode().strip()

    def merge_base(self, ref: str) -> str:
        try:
            return self.run("merge-base", "--end-of-options", ref, "HEAD").decode().strip()
        except CannotRun:
            for side in (ref, "HEAD"):
                self.commit(side)  # which says so if that is what is missing
            raise CannotRun(
                f"{ref} and HEAD share no history. In a shallow clone, run `git fetch --unshallow`."
            ) from None

    def _listing(self, *args: str) -> bytes:
        """What the command prints, or nothing outside a repository."""
        if not any((place / ".git").exists() for place in (self.folder, *self.folder.parents)):
            return b""
        try:
            return self.run(*args)
        except CannotRun:
            return b""

    def ignored_folders(self) -> set[str]:
        """The folders that git ignores. There are none outside a repository."""
        names = _split(self._listing("ls-files", "-zoi", "--exclude-standard", "--directory"))
        folders = {name[:-1] for name in names if name.endswith("/")}
        # git also lists a folder that merely holds nothing but ignored ones, such as `.claude`.
        return folders - {name.rstrip("/").rpartition("/")[0] for name in names}

    def completed(self, working: Snapshot, is_likely_read: Callable[[str], bool]) -> Snapshot:
        """`working`, with what git tracks and has not checked out.

        That is the files outside a sparse checkout, and the submodules that were never fetched.
        A partial clone must fetch a file to know its size, so one that is unlikely to be read is
        given a size of 0 there.
        """
        absent = []
        for mode, oid, name in NOT_CHECKED_OUT.findall(self._listing("ls-files", "-zts")):
            path = os.fsdecode(name)
            if path not in working.entries and path not in working.folders:
                absent.append(_entry(path, mode.decode(), oid.decode()))
        if not absent:
            return working
        worth_sizing = [e for e in absent if not self._is_partial or is_likely_read(e.path)]
        return working.changed({e.path: e for e in (*absent, *self._sized(worth_sizing))})

    def with_modes(self, working: Snapshot) -> Snapshot:
        """`working`, with git's own executable bits where those on disk mean nothing."""
        if self._listing("config", "--type=bool", "core.fileMode").strip() != b"false":
            return working
        tracked = TRACKED.findall(self._listing("ls-files", "-zts"))
        bits = {os.fsdecode(name): mode.decode() == EXECUTABLE for mode, name in tracked}
        entries = (e._replace(is_executable=bits.get(e.path)) for e in working.entries.values())
        return Snapshot(entries, working.blobs)

    def snapshot(self, commit: str, working: Snapshot) -> Snapshot:
        """`working`, with what git sees as changed since `commit` put back.

        The rest keep their entries, so line-ending conversion and ignored files are no change.
        """
        fields = self._names("diff", *DIFF_OPTIONS, commit, "--")
        added = self._names("ls-files", "-zo", "--exclude-standard")
        earlier = []
        for details, path in zip(fields[::2], fields[1::2], strict=True):
            mode, _, oid, *_ = details.removeprefix(":").split()
            if mode == NO_FILE:
                added.append(path)
            else:
                earlier.append(_entry(path, mode, oid))
        changes = dict.fromkeys(added) | {e.path: e for e in self._sized(earlier)}
        return working.changed({**changes, **_closed_again(working, changes)})

    def blobs(self, oids: Sequence[str]) -> dict[str, bytes | str]:
        """The content of each object, or the reason why it is not read."""
        sizes = self._sizes(oids)
        found: dict[str, bytes | str] = dict.fromkeys(oids, TOO_LARGE)
        wanted = [oid for oid in found if sizes[oid] <= MAX_FILE_BYTES]
        output = BytesIO(self.run("cat-file", "--batch=", stdin=_lines(wanted)))
        for oid in wanted:
            output.readline()  # the empty header
            found[oid] = output.read(sizes[oid])
            output.readline()
        return found

    def _sized(self, entries: Sequence[Entry]) -> list[Entry]:
        sizes = self._sizes([e.oid for e in entries if e.mode is not Mode.SUBMODULE])
        return [entry._replace(size=sizes.get(entry.oid, 0)) for entry in entries]

    def _sizes(self, oids: Sequence[str]) -> Mapping[str, int]:
        """The sizes of these objects, among others. Afterwards the objects are at hand."""
        if unknown := [oid for oid in dict.fromkeys(oids) if oid not in self._known_sizes]:
            if self._is_partial:
                self._fetch(unknown)
            rows = self.run("cat-file", "--batch-check", stdin=_lines(unknown)).decode()
            for oid, *_, size in map(str.split, rows.splitlines()):
                if not size.isdigit():
                    raise CannotRun(
                        f"git object {oid} is missing from {self.folder}. Fetch it first."
                    )
                self._known_sizes[oid] = int(size)
        return self._known_sizes

    @cached_property
    def _is_partial(self) -> bool:
        """Whether the clone fetches files only when something asks for them."""
        settings = self._names("config", "-z", "--list", "--name-only")
        return any(name.endswith((".promisor", ".partialclone")) for name in settings)

    def _fetch(self, oids: Sequence[str]) -> None:
        """`cat-file` would fetch what is missing one by one. Packing it fetches it all at once."""
        try:
            self.run("pack-objects", "--stdout", "-q", "--window=0", stdin=_lines(oids))
        except CannotRun as error:
            raise CannotRun(
                f"{error}\nThis is a partial clone, and the files that it lacks could not be "
                "fetched. Give git access to the remote, or clone without --filter."
            ) from None


def _closed_again(working: Snapshot, changes: Changes) -> Changes:
    """The changes that take out the files of each submodule that has changed.

    Its earlier files are in another repository, so all that were read count as new.
    """
    closed: dict[str, Entry | None] = {}
    for path, entry in changes.items():
        if path in working.folders and (entry is None or entry.mode is Mode.SUBMODULE):
            closed |= {inner: None for inner in working.entries if lies_in(inner, path)}
            closed[path] = entry and entry._replace(oid="")
    return closed


def _split(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def _entry(path: str, mode: str, oid: str) -> Entry:
    return Entry(path, MODES.get(mode, Mode.FILE), oid, size=0, is_executable=mode == EXECUTABLE)


def _lines(oids: Sequence[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in oids).encode()
