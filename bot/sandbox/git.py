"""The git objects of one repository and its forks.

Objects are built in memory and reach the disk only when git needs them, so a commit costs no
subprocess. Diffs and text merges are left to git itself.
"""

import hashlib
import os
import subprocess
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

# Git's modes.
FILE = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"
TREE = "040000"
AUTHOR_NAME, AUTHOR_EMAIL = "Sandbox", "sandbox@example.invalid"
FIRST_COMMIT_TIME = 1_750_000_000


@dataclass(frozen=True)
class Symlink:
    target: str


@dataclass(frozen=True)
class Submodule:
    sha: str = "5" * 40


@dataclass(frozen=True)
class Script:
    """A file whose executable bit is stated."""

    content: str | bytes
    is_executable: bool = True


Files = Mapping[str, str | bytes | Script | Symlink | Submodule | None]


class TreeItem(NamedTuple):
    mode: str
    sha: str

    @property
    def kind(self) -> str:
        return {TREE: "tree", SUBMODULE: "commit"}.get(self.mode, "blob")


class Commit(NamedTuple):
    tree: str
    parents: tuple[str, ...]
    time: int
    message: str


def blob_id(data: bytes, object_format: str = "sha1") -> str:
    return hashlib.new(object_format, _framed("blob", data)).hexdigest()


class ObjectStore:
    def __init__(self, path: Path, object_format: str = "sha1") -> None:
        self.path, self.object_format = path, object_format
        self._id_bytes = hashlib.new(object_format).digest_size
        self._objects: dict[str, tuple[str, bytes]] = {}
        self._unwritten: list[str] = []
        self._trees: dict[str, dict[str, TreeItem]] = {}
        self._commits: dict[str, Commit] = {}
        self._sizes: dict[str, int] = {}
        self._readers: dict[str, subprocess.Popen[bytes]] = {}
        self._borrows = False
        # Nothing of the user's reaches git: no config, attributes, hooks or GIT_* variables.
        self._env = {
            **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ},
            "HOME": str(path),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_NO_LAZY_FETCH": "1",
            "LC_ALL": "C",
        }
        (path / "objects/info").mkdir(parents=True)
        (path / "refs").mkdir()
        (path / "HEAD").write_text("ref: refs/heads/main\n")
        config = "[core]\n\tbare = true\n"
        if object_format != "sha1":
            config += "\trepositoryformatversion = 1\n"
            config += f"[extensions]\n\tobjectformat = {object_format}\n"
        (path / "config").write_text(config)

    def is_id(self, text: str) -> bool:
        return len(text) == 2 * self._id_bytes and not text.strip("0123456789abcdef")

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].communicate()

    def git(self, *args: str, cwd: Path | None = None) -> bytes:
        """Run git on this store, or in the repository at `cwd`."""
        self._flush()
        where = ["-C", str(cwd)] if cwd else ["--git-dir", str(self.path)]
        done = subprocess.run(["git", *where, *args], env=self._env, capture_output=True)
        if done.returncode:
            raise ValueError(done.stderr.decode(errors="replace").strip() or "git failed")
        return done.stdout

    def borrow(self, source: Path, refs: Mapping[str, str]) -> dict[str, str]:
        """Read another repository's objects in place, and resolve its refs to commits."""
        objects = self.git("rev-parse", "--git-path", "objects", cwd=source).removesuffix(b"\n")
        folder = (source / os.fsdecode(objects)).resolve()
        (self.path / "objects/info/alternates").write_bytes(os.fsencode(folder) + b"\n")
        self._borrows = True
        return {name: self._resolve(source, ref) for name, ref in refs.items()}

    def _resolve(self, source: Path, ref: str) -> str:
        try:
            args = ("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
            sha = self.git(*args, cwd=source).decode().strip()
        except ValueError:
            raise ValueError(f"{ref!r} is not a commit in {source}") from None
        if not self.is_id(sha):
            raise ValueError(f"{source} does not use {self.object_format} object ids")
        return sha

    def _flush(self) -> None:
        while self._unwritten:
            sha = self._unwritten.pop()
            kind, data = self._objects[sha]
            folder = self.path / "objects" / sha[:2]
            folder.mkdir(exist_ok=True)
            (folder / sha[2:]).write_bytes(zlib.compress(_framed(kind, data), 1))

    def _ask(self, mode: str, sha: str) -> tuple[str, int, bytes] | None:
        """Look up a borrowed object through a long-lived `git cat-file`."""
        if not self._borrows or not self.is_id(sha):
            return None
        if mode not in self._readers:
            command = ["git", "--git-dir", str(self.path), "cat-file", mode]
            pipe = subprocess.PIPE
            self._readers[mode] = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=self._env)
        reader = self._readers[mode]
        assert reader.stdin and reader.stdout
        reader.stdin.write(sha.encode() + b"\n")
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if len(header) != 3:
            return None
        size = int(header[2])
        data = reader.stdout.read(size + 1)[:-1] if mode == "--batch" else b""
        return header[1].decode(), size, data

    def kind(self, sha: str) -> str | None:
        if sha not in self._objects and (found := self._ask("--batch", sha)):
            self._objects[sha] = found[0], found[2]
        return self._objects[sha][0] if sha in self._objects else None

    def read(self, sha: str) -> bytes:
        if self.kind(sha) is None:
            raise ValueError(f"git object {sha} is missing")
        return self._objects[sha][1]

    def size(self, sha: str) -> int:
        if sha in self._objects:
            return len(self._objects[sha][1])
        if sha not in self._sizes:
            found = self._ask("--batch-check", sha)
            self._sizes[sha] = found[1] if found else 0
        return self._sizes[sha]

    def write(self, kind: str, data: bytes) -> str:
        sha = hashlib.new(self.object_format, _framed(kind, data)).hexdigest()
        if sha not in self._objects:
            self._objects[sha] = kind, data
            self._unwritten.append(sha)
        return sha

    def tree(self, sha: str) -> Mapping[str, TreeItem]:
        if sha not in self._trees:
            data = self.read(sha)
            entries = {}
            at = 0
            while at < len(data):
                end = data.index(b"\0", at)
                mode, name = data[at:end].decode(errors="surrogateescape").split(" ", 1)
                at = end + 1 + self._id_bytes
                entries[name] = TreeItem(mode.zfill(6), data[end + 1 : at].hex())
            self._trees[sha] = entries
        return self._trees[sha]

    def walk(self, tree: str, prefix: str = "") -> Iterator[tuple[str, TreeItem]]:
        for name, entry in self.tree(tree).items():
            yield prefix + name, entry
            if entry.mode == TREE:
                yield from self.walk(entry.sha, f"{prefix}{name}/")

    def find(self, tree: str, path: str) -> TreeItem | None:
        """The entry at `path`. Like git, this follows no symlink."""
        entry: TreeItem | None = TreeItem(TREE, tree)
        for name in filter(None, path.split("/")):
            entry = self.tree(entry.sha).get(name) if entry and entry.mode == TREE else None
        return entry

    def commit(self, sha: str) -> Commit:
        if sha not in self._commits:
            header, _, message = self.read(sha).decode(errors="replace").partition("\n\n")
            rows = [line.split(" ") for line in header.split("\n")]
            # A shallow clone names parents that it does not have.
            parents = tuple(row[1] for row in rows if row[0] == "parent" and self.kind(row[1]))
            time = next(int(row[-2]) for row in rows if row[0] == "committer")
            self._commits[sha] = Commit(rows[0][1], parents, time, message.rstrip("\n"))
        return self._commits[sha]

    def entries(self, files: Files, parent: str | None) -> dict[str, TreeItem | None]:
        """Store the contents of `files`. An executable file stays executable."""
        entries: dict[str, TreeItem | None] = {}
        for path, value in files.items():
            if {"", ".", "..", ".git"} & set(path.split("/")) or "\0" in path:
                raise ValueError(f"git cannot store the path {path!r}")
            if value is None:
                entries[path] = None
            elif isinstance(value, Submodule):
                entries[path] = TreeItem(SUBMODULE, value.sha)
            elif isinstance(value, Symlink):
                entries[path] = TreeItem(SYMLINK, self.write("blob", value.target.encode()))
            elif isinstance(value, Script):
                data = value.content.encode() if isinstance(value.content, str) else value.content
                mode = EXECUTABLE if value.is_executable else FILE
                entries[path] = TreeItem(mode, self.write("blob", data))
            else:
                before = self.find(self.commit(parent).tree, path) if parent else None
                mode = before.mode if before and before.mode.startswith("100") else FILE
                data = value.encode() if isinstance(value, str) else value
                entries[path] = TreeItem(mode, self.write("blob", data))
        return entries

    def write_commit(
        self, parents: list[str], changes: Mapping[str, TreeItem | None], message: str
    ) -> str:
        """Commit the first parent's tree with `changes` laid over it."""
        tree = self._edit(self.commit(parents[0]).tree if parents else None, changes)
        who = f"{AUTHOR_NAME} <{AUTHOR_EMAIL}> {FIRST_COMMIT_TIME + len(self._objects)} +0000"
        lines = [f"tree {tree}", *(f"parent {sha}" for sha in parents)]
        lines += [f"author {who}", f"committer {who}", "", message, ""]
        return self.write("commit", "\n".join(lines).encode())

    def _edit(self, tree: str | None, changes: Mapping[str, TreeItem | None]) -> str:
        entries = dict(self.tree(tree)) if tree else {}
        nested: dict[str, dict[str, TreeItem | None]] = {}
        for path, entry in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                nested.setdefault(name, {})[rest] = entry
            elif entry:
                entries[name] = entry
            else:
                entries.pop(name, None)
        for name, inner in nested.items():
            before = entries.get(name)
            folder = before.sha if before and before.mode == TREE else None
            sha = self._edit(folder, inner)
            if self.tree(sha):
                entries[name] = TreeItem(TREE, sha)
            elif folder:
                del entries[name]
        return self._write_tree(entries)

    def _write_tree(self, entries: dict[str, TreeItem]) -> str:
        def raw(name: str) -> bytes:
            return name.encode(errors="surrogateescape")

        def sort_key(name: str) -> bytes:
            """The name as git sorts it: a folder's ends in a slash."""
            return raw(f"{name}/" if entries[name].mode == TREE else name)

        ordered = [(name, entries[name]) for name in sorted(entries, key=sort_key)]
        rows = (
            b"%s %s\0%s" % (mode.lstrip("0").encode(), raw(name), bytes.fromhex(sha))
            for name, (mode, sha) in ordered
        )
        sha = self.write("tree", b"".join(rows))
        self._trees[sha] = dict(ordered)
        return sha


def _framed(kind: str, data: bytes) -> bytes:
    return b"%s %d\0" % (kind.encode(), len(data)) + data
