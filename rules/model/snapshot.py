"""A tree listing, and as much of its content as has been fetched."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

# Linux gives up on a path after this many links.
MAX_LINKS = 40


class Mode(StrEnum):
    FILE = "file"
    LINK = "link"  # the blob holds the target
    SUBMODULE = "submodule"  # a folder whose content is not in the snapshot


class Entry(NamedTuple):
    path: str
    mode: Mode
    oid: str  # equal ids mean equal content
    size: int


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
    """Content by id, shared by the snapshots of one audit.

    Asking for a blob that is not here notes it in `missing`. The reader fetches what is noted
    and audits again, so loaders and rules never have to say in advance what they will read.
    """

    def __init__(self) -> None:
        self.known: dict[str, bytes | str] = {}  # a string is the reason why it cannot be read
        self.missing: dict[str, Entry] = {}

    def get(self, entry: Entry) -> bytes:
        content = self.known.get(entry.oid)
        if content is None:
            self.missing[entry.oid] = entry
            raise Unreadable("it has not been fetched")
        if isinstance(content, str):
            raise Unreadable(content)
        return content

    def add(self, path: str, data: bytes, mode: Mode = Mode.FILE) -> Entry:
        oid = blob_id(data)
        self.known[oid] = data
        return Entry(path, mode, oid, len(data))


def blob_id(data: bytes) -> str:
    """The id that git gives this content."""
    import hashlib  # late: it loads OpenSSL, and files on disk are not hashed

    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


class Snapshot:
    """Paths are relative and use `/`. The root folder is the empty string."""

    def __init__(self, entries: Iterable[Entry], blobs: Blobs) -> None:
        self.entries = {entry.path: entry for entry in entries}
        self.blobs = blobs
        self._resolved: dict[str, str | None] = {}

    @cached_property
    def folders(self) -> Mapping[str, list[str]]:
        """The sorted names in each folder. Links are not followed."""
        names: dict[str, list[str]] = defaultdict(list, {"": []})
        for path in self.entries:
            while True:
                path, _, name = path.rpartition("/")
                known = path in names
                names[path].append(name)
                if known:
                    break
        return {folder: sorted(set(found)) for folder, found in names.items()}

    @cached_property
    def holders(self) -> Mapping[str, list[str]]:
        """For each file or folder name, the folders that hold one."""
        found = defaultdict(list)
        for folder, names in self.folders.items():
            for name in names:
                found[name].append(folder)
        return dict(found)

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

    def changed(self, changes: Mapping[str, Entry | None]) -> "Snapshot":
        """A copy with entries replaced, added or, for None, removed."""
        merged = {**self.entries, **changes}
        return Snapshot((entry for entry in merged.values() if entry), self.blobs)

    def edited(self, files: Mapping[str, bytes]) -> "Snapshot":
        new = self.changed({path: self.blobs.add(path, data) for path, data in files.items()})
        if all(path in self.entries and self.entries[path].mode is Mode.FILE for path in files):
            # No name and no link has changed.
            new.folders, new.holders, new._resolved = self.folders, self.holders, self._resolved
        return new

    def changes_to(self, other: "Snapshot") -> dict[str, Entry | None]:
        """What `changed` must be given to turn this snapshot into `other`."""
        removed: dict[str, Entry | None] = dict.fromkeys(self.entries.keys() - other.entries.keys())
        ours = self.entries
        return removed | {p: entry for p, entry in other.entries.items() if ours.get(p) != entry}


def _step(folder: str, part: str) -> str:
    if part == "..":
        return posixpath.dirname(folder)
    return folder if part in ("", ".") else posixpath.join(folder, part)


def _dead_end(link: str, cause: Literal["dangling", "outside"]) -> str | None:
    if link:
        raise BrokenLink(link, cause)
    return None
