"""Snapshots of folders on disk. Nothing is read until the audit asks for it."""

import os
import stat
from collections.abc import Container, Iterator
from io import FileIO
from pathlib import Path

from bot.errors import CannotRun
from rules.hosts.places import top_folders, user_paths
from rules.model.snapshot import Blobs, Entry, Mode, Snapshot

# A file on disk is known by its place, so that listing a folder hashes nothing.
DISK = "disk:"
# Never a project's own definitions, and often most of its files.
INSTALLED = frozenset({"node_modules", ".venv", ".tox", "__pycache__", ".mypy_cache"})


def read_folder(root: Path, blobs: Blobs, ignored: Container[str] = ()) -> Snapshot:
    """Links are listed, never followed. `ignored` folders stay closed unless a host reads them."""
    return Snapshot(_walk(root, ignored), blobs)


def read_place(root: Path, path: str) -> list[Entry]:
    """The file or the folder's files at `path`. Nothing if a link lies on the way there."""
    place = root / path
    if place.resolve() != place:
        return []
    if place.is_dir():
        return [entry._replace(path=f"{path}/{entry.path}") for entry in _walk(place, ignored=())]
    named = (item for item in _list(str(place.parent), must=False) if item.name == place.name)
    return [entry for item in named for entry in _file(item, path)]


def _walk(root: Path, ignored: Container[str]) -> list[Entry]:
    entries = []
    pending = [("", str(root), False)]
    while pending:
        prefix, folder, hosted = pending.pop()
        items = _list(folder, must=hosted or not prefix)
        # A checkout inside the project is another project, unless it is an installed skill.
        if prefix and "/skills/" not in prefix and any(item.name == ".git" for item in items):
            entries.append(Entry(prefix[:-1], Mode.SUBMODULE, DISK + folder, 0))
            continue
        for item in items:
            path = prefix + item.name
            if item.name == ".git":
                continue
            if not item.is_dir(follow_symlinks=False):
                entries += _file(item, path)
            elif hosted or item.name in top_folders():
                pending.append((path + "/", item.path, True))
            elif item.name in INSTALLED or path in ignored:
                entries.append(Entry(path, Mode.SUBMODULE, oid="", size=0))
            else:
                pending.append((path + "/", item.path, False))
    return entries


def read_home(home: Path, blobs: Blobs) -> Snapshot:
    """Links are followed: people link these folders into a dotfiles checkout."""
    return Snapshot((e for path in user_paths() for e in _follow(home / path, path, ())), blobs)


def _follow(place: Path, path: str, above: tuple[Path, ...]) -> Iterator[Entry]:
    try:
        if place.is_file():
            yield Entry(path, Mode.FILE, DISK + str(place.resolve()), place.stat().st_size)
        elif place.is_dir() and (real := place.resolve()) not in above:
            for name in sorted(item.name for item in place.iterdir()):
                if name != ".git" and name not in INSTALLED:
                    yield from _follow(place / name, f"{path}/{name}", (*above, real))
    except OSError:
        return  # the host cannot read it either


def _list(folder: str, must: bool) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return list(items)
    except OSError as error:
        if must:
            raise CannotRun(f"cannot list {folder}: {error.strerror}") from None
        return []


def _file(item: os.DirEntry[str], path: str) -> list[Entry]:
    """Nothing for a pipe, a socket or a device, which reading could hang on."""
    try:
        if item.is_symlink() or item.is_file():
            mode = Mode.LINK if item.is_symlink() else Mode.FILE
            status = item.stat(follow_symlinks=False)
            is_executable = None if os.name == "nt" else bool(status.st_mode & stat.S_IXUSR)
            return [Entry(path, mode, DISK + item.path, status.st_size, is_executable)]
    except FileNotFoundError:
        pass  # removed since the listing
    return []


def fetch_from_disk(entry: Entry) -> bytes | str:
    """The content, or the reason why there is none."""
    place = entry.oid.removeprefix(DISK)
    try:
        if entry.mode is Mode.LINK:
            return os.fsencode(Path(place).readlink())
        with FileIO(place) as file:  # twice as quick as `Path.read_bytes`
            return file.readall()
    except OSError as error:
        return (error.strerror or "it cannot be read").lower()
