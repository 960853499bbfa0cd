"""Places from which a host may load definitions, and which no loader reads."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from rules.hosts.layout import Layout
from rules.hosts.places import layouts as all_layouts
from rules.hosts.site import is_fixture
from rules.model.definition import SKILL_FILE, Kind
from rules.model.paths import join, lies_in, upwards
from rules.model.snapshot import MAX_LINKS, Entry, Mode, Snapshot, Unreadable

PLUGIN_HOMES = {f"{kind}s": kind for kind in Kind}  # below a plugin's root


class InSubmodule(NamedTuple):
    path: str  # the submodule, or the link that leads into it
    target: str  # what a host loads: the submodule, or a path inside it
    submodule: Entry


class Miscased(NamedTuple):
    entry: Entry
    proper: str  # its path with the letter case that hosts look for


def in_submodules(project: Snapshot, layouts: Sequence[Layout]) -> list[InSubmodule]:
    """What these hosts load from submodules, as far as the snapshot lacks it."""
    entries = project.entries
    submodules = {path: entries[path] for path in project.from_names(_submodules)}
    if not submodules:
        return []
    found = [
        InSubmodule(path=path, target=path, submodule=entry)
        for path, entry in submodules.items()
        if _is_loaded(project, path, layouts)
    ]
    for link in (link for link in project.links if _is_loaded(project, link, layouts)):
        target = _target(project, link)
        for path, entry in submodules.items():
            if lies_in(target, path):
                if target == path or not project.exists(target):
                    found.append(InSubmodule(path=link, target=target, submodule=entry))
            elif lies_in(path, target) and _is_loaded(project, link + path[len(target) :], layouts):
                found.append(InSubmodule(path=path, target=path, submodule=entry))
    return found


def _submodules(project: Snapshot) -> list[str]:
    return [path for path, e in project.entries.items() if e.mode is Mode.SUBMODULE and e.oid]


def _target(project: Snapshot, link: str) -> str:
    """Where a link and any links that it names lead, whether or not anything is there."""
    path = link
    with suppress(Unreadable):
        for _ in range(MAX_LINKS):
            entry = project.entries.get(path)
            if entry is None or entry.mode is not Mode.LINK:
                break
            text = project.blobs.get(entry).decode(errors="replace")
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
    return path


def _is_loaded(project: Snapshot, path: str, layouts: Sequence[Layout]) -> bool:
    """Whether it is a host's folder, or lies where definitions do and is no part of a skill."""
    for root in upwards(path)[1:]:
        if is_fixture(root):
            continue
        below = path[len(root) :].lstrip("/")
        if any(below in layout.folders for layout in layouts):
            return True
        homes = (home for home, _ in _homes(project, root, layouts) if lies_in(below, home))
        if home := next(homes, None):
            inside = (f for f in upwards(path)[1:] if lies_in(f, join(root, home)))
            skills = (join(folder, SKILL_FILE) for folder in inside)
            return not any(skill != path and skill in project.entries for skill in skills)
    return False


def _homes(project: Snapshot, root: str, layouts: Sequence[Layout]) -> Iterator[tuple[str, Kind]]:
    """The folders below `root` that definitions are loaded from, each with its kind."""
    for layout in layouts:
        yield from ((home, kind) for kind, homes in layout.homes.items() for home in homes)
        if layout.manifests and join(root, layout.manifests[0]) in project.entries:
            yield from PLUGIN_HOMES.items()


def miscased(project: Snapshot, layouts: Sequence[Layout]) -> list[Miscased]:
    """The files that these hosts find only where the file system ignores letter case."""
    found = {}
    for root in project.from_names(_roots):
        for home, kind in dict.fromkeys(_homes(project, root, layouts)):
            proper = join(root, home)
            for folder in _other_spellings(project, root, home):
                for path in _files(project, folder):
                    if _may_define(project.entries[path], kind):
                        found[path] = proper + path[len(folder) :]
        for name in (name for layout in layouts for name in (*layout.manifests, *layout.settings)):
            found |= dict.fromkeys(_other_spellings(project, root, name), join(root, name))
    entries = project.entries
    return [Miscased(entries[path], proper) for path, proper in found.items() if path in entries]


def _roots(project: Snapshot) -> list[str]:
    """The folders in which a name that hosts look for may be spelt otherwise."""
    paths = [*PLUGIN_HOMES]
    for layout in all_layouts():
        paths += [*layout.manifests, *layout.settings]
        paths += (home for homes in layout.homes.values() for home in homes)
    names = {name.lower() for path in paths for name in path.split("/")}
    proper = {name for path in paths for name in path.split("/")}
    odd = (name for name in project.holders.keys() - proper if name.lower() in names)
    holders = (folder for name in odd for folder in project.holders[name])
    return sorted({root for folder in holders for root in upwards(folder) if not is_fixture(root)})


def _other_spellings(project: Snapshot, root: str, path: str) -> list[str]:
    """The paths that differ from `path` below `root` only in case. A link cuts one short."""
    found, ended = [root], []
    for part in path.lower().split("/"):
        names = ((folder, name) for folder in found for name in project.folders.get(folder, ()))
        found = [join(folder, name) for folder, name in names if name.lower() == part]
        ended += [each for each in found if each in project.entries]
    return [each for each in dict.fromkeys(ended + found) if not lies_in(join(root, path), each)]


def _files(project: Snapshot, path: str) -> Iterator[str]:
    pending = [path]
    while pending:
        path = pending.pop()
        if path in project.entries:
            yield path
        pending += (join(path, name) for name in project.folders.get(path, ()))


def _may_define(entry: Entry, kind: Kind) -> bool:
    if entry.mode is not Mode.FILE:
        return True
    name = posixpath.basename(entry.path)
    if kind.traits.is_folder:
        return name.lower() == SKILL_FILE.lower()
    return name.endswith((".md", ".toml"))
