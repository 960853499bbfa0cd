"""A tree listing, and as much of its content as has been fetched."""

import posixpath
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from rules.model.paths import upwards

T = TypeVar("T")

# Linux gives up on a path after this many links.
MAX_LINKS = 40
LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Mode(StrEnum):
    FILE = "file"
    LINK = "link"  # the blob holds the target
    # A folder whose content is not in the snapshot. One that git does not track has no id.
    SUBMODULE = "submodule"


class Entry(NamedTuple):
    path: str
    mode: Mode
    oid: str  # equal ids mean equal content
    size: int
    is_executable: bool | None = None  # None where the file system does not say


class Unreadable(Exception):
    """A path gives no content. The message says why."""


class BrokenLink(Unreadable):
    def __init__(self, link: str, cause: Literal["dangling", "loop", "outside"]) -> None:
        what = {
            "dangling": "points at nothing",
            "loop": "is part of a loop",
            "outside": "leaves the repository",
        }
        super().__init__(f"the symbolic link {what[cause]}")
        self.link, self.cause = link, cause


class Blobs:
    """Content by id, and what was parsed from it. The snapshots of one repository share it.

    Asking for a blob that is not here notes it in `missing`. The reader fetches what is noted
    and audits again, so loaders and rules never have to say in advance what they will read.
    """

    def __init__(self, at_hand: Callable[[Entry], bytes | str | None] | None = None) -> None:
        """`at_hand` gives the blobs that are as cheap to read one by one as together."""
        self.known: dict[str, bytes | str] = {}  # a string is the reason why it cannot be read
        self.missing: dict[str, Entry] = {}
        self._at_hand = at_hand
        self._parsed: dict[str, dict[Hashable, Any]] = {}

    def get(self, entry: Entry) -> bytes:
        """Raises Unreadable."""
        content = self.known.get(entry.oid)
        if content is None and self._at_hand and (content := self._at_hand(entry)) is not None:
            self.known[entry.oid] = content
        if content is None:
            self.missing[entry.oid] = entry
            raise Unreadable("it has not been fetched")
        if isinstance(content, str):
            raise Unreadable(content)
        if content.startswith(LFS_POINTER):
            raise Unreadable("git holds only a pointer to its content, which is in Git LFS")
        return content

    def parsed(self, entry: Entry, parse: Callable[..., T], *args: Hashable) -> T:
        """`parse(content, *args)`, kept for as long as the blob is. Raises Unreadable."""
        data = self.get(entry)
        results = self._parsed.setdefault(entry.oid, {})
        key = parse, args
        if key not in results:
            results[key] = parse(data, *args)
        result: T = results[key]
        return result

    def add(self, path: str, data: bytes, mode: Mode = Mode.FILE) -> Entry:
        oid = blob_id(data)
        self.known[oid] = data
        return Entry(path, mode, oid, len(data))

    def forget(self, oids: Iterable[str]) -> None:
        for oid in oids:
            self.known.pop(oid, None)
            self._parsed.pop(oid, None)


def blob_id(data: bytes) -> str:
    """The id that git gives this content."""
    import hashlib  # late: it loads OpenSSL, and files on disk are not hashed

    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


Changes = Mapping[str, Entry | None]  # by path, its new entry, or None where it is removed


class Snapshot:
    """Paths are relative and use `/`. The root folder is the empty string."""

    def __init__(self, entries: Iterable[Entry], blobs: Blobs) -> None:
        self.entries = {entry.path: entry for entry in entries}
        self.blobs = blobs
        # These two follow from names and links alone, so an edited copy shares them.
        self._resolved: dict[str, str | None] = {}
        self._by_names: dict[Hashable, Any] = {}
        self._origin: tuple[weakref.ref[Snapshot], Changes] | None = None  # of an edited copy

    def from_names(self, compute: "Callable[[Snapshot], T]") -> T:
        """`compute(self)`, kept across edits. It may look at paths and modes, not at content."""
        if compute not in self._by_names:
            self._by_names[compute] = compute(self)
        result: T = self._by_names[compute]
        return result

    def in_submodule(self, path: str) -> bool:
        """Whether the path is a submodule or lies in one."""
        above = (self.entries.get(folder) for folder in upwards(path))
        return any(entry and entry.mode is Mode.SUBMODULE for entry in above)

    @cached_property
    def folders(self) -> Mapping[str, list[str]]:
        """The sorted names in each folder. Links are not followed."""
        return self.from_names(_folders)

    @cached_property
    def holders(self) -> Mapping[str, list[str]]:
        """For each file or folder name, the folders that hold one."""
        return self.from_names(_holders)

    @property
    def links(self) -> Sequence[str]:
        return self.from_names(_links)

    def resolve(self, path: str) -> str | None:
        """The file or folder that `path` names once links are followed, or None if there is none.

        Raises BrokenLink for a link that cannot be followed inside the snapshot.
        """
        entry = self.entries.get(path)
        if (entry and entry.mode is not Mode.LINK) or path in self.folders:
            return path
        if path not in self._resolved:
            self._resolved[path] = self._follow(path)
        return self._resolved[path]

    def _follow(self, path: str) -> str | None:
        real, hops = "", 0
        # Each part remembers the link that it came from, to blame the right one.
        parts = [(part, "") for part in reversed(path.split("/"))]
        while parts:
            part, link = parts.pop()
            if part == ".." and not real:
                return _dead_end(link, "outside")
            step = _step(real, part)
            entry = self.entries.get(step)
            if entry is None and step not in self.folders:
                return _dead_end(link, "dangling")
            if entry is None or entry.mode is not Mode.LINK:
                real = step
                continue
            hops += 1
            target = self.blobs.get(entry).decode(errors="replace")
            if hops > MAX_LINKS or target.startswith("/"):
                raise BrokenLink(link or step, "loop" if hops > MAX_LINKS else "outside")
            parts += [(name, link or step) for name in reversed(target.split("/"))]
        return real

    def exists(self, path: str) -> bool:
        try:
            return self.resolve(path) is not None
        except Unreadable:
            return False

    def entry(self, path: str) -> Entry:
        """The file at `path`, links followed. Raises Unreadable."""
        real = self.resolve(path)
        if real is None:
            raise Unreadable("it does not exist")
        entry = self.entries.get(real)
        if entry is None or entry.mode is Mode.SUBMODULE:
            raise Unreadable("it is a folder")
        return entry

    def read(self, path: str) -> bytes:
        """The content at `path`, links followed. Raises Unreadable."""
        return self.blobs.get(self.entry(path))

    def parsed(self, path: str, parse: Callable[..., T], *args: Hashable) -> T:
        """`parse(content, *args)`, worked out once for each content. Raises Unreadable."""
        return self.blobs.parsed(self.entry(path), parse, *args)

    def changed(self, changes: Changes) -> "Snapshot":
        """A copy with entries replaced, added or, for None, removed."""
        copy = Snapshot((), self.blobs)
        copy.entries = self.entries.copy()
        copy._origin = weakref.ref(self), dict(changes)
        for path, entry in changes.items():
            if entry is None:
                copy.entries.pop(path, None)
            else:
                copy.entries[path] = entry
        if self.only_edits(changes):
            copy._resolved, copy._by_names = self._resolved, self._by_names
        return copy

    def only_edits(self, changes: Changes) -> bool:
        """Whether the changes leave every name and every link as it is."""
        pairs = ((self.entries.get(path), entry) for path, entry in changes.items())
        return all(old and new and old.mode is new.mode is Mode.FILE for old, new in pairs)

    def edits(self, files: Mapping[str, bytes]) -> Changes:
        """The changes that give existing files this content."""
        changes = {}
        for path, data in files.items():
            added = self.blobs.add(path, data)
            changes[path] = self.entries.get(path, added)._replace(oid=added.oid, size=added.size)
        return changes

    def changes_to(self, other: "Snapshot") -> dict[str, Entry | None]:
        """What `changed` must be given to turn this snapshot into `other`."""
        mine, theirs = self.entries, other.entries
        if mine == theirs:
            return {}
        paths = [path for path, entry in theirs.items() if mine.get(path) != entry]
        return {path: theirs.get(path) for path in sorted([*paths, *mine.keys() - theirs.keys()])}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as a change to its origin, which travels with it, or else as plain tuples."""
        if self._origin and (origin := self._origin[0]()):
            return Snapshot.changed, (origin, self._origin[1])
        return _restored, ([*map(tuple, self.entries.values())], self.blobs)


def _restored(rows: list[tuple[Any, ...]], blobs: Blobs) -> Snapshot:
    return Snapshot(map(Entry._make, rows), blobs)


def _folders(snapshot: Snapshot) -> dict[str, list[str]]:
    names: dict[str, list[str]] = defaultdict(list, {"": []})
    for path in snapshot.entries:
        while True:
            path, _, name = path.rpartition("/")
            known = path in names
            names[path].append(name)
            if known:
                break
    return {folder: sorted(set(found)) for folder, found in names.items()}


def _holders(snapshot: Snapshot) -> dict[str, list[str]]:
    found = defaultdict(list)
    for folder, names in sorted(snapshot.folders.items()):
        for name in names:
            found[name].append(folder)
    return dict(found)


def _links(snapshot: Snapshot) -> list[str]:
    return sorted(path for path, entry in snapshot.entries.items() if entry.mode is Mode.LINK)


def _step(folder: str, part: str) -> str:
    if part == "..":
        return posixpath.dirname(folder)
    return folder if part in ("", ".") else posixpath.join(folder, part)


def _dead_end(link: str, cause: Literal["dangling", "outside"]) -> str | None:
    if link:
        raise BrokenLink(link, cause)
    return None
