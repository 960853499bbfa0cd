"""Whether a path leads anywhere, and where its file may have gone."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping

from rules.model.fleet import Fleet
from rules.model.snapshot import Mode, Snapshot, Unreadable


def locate(folder: str, path: str) -> str | None:
    """`path` from the repository's root, or None if it leaves the repository."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return None if joined.split("/")[0] == ".." else joined


def may_exist(project: Snapshot, path: str) -> bool:
    """What lies in a submodule, or behind a link that cannot be followed, cannot be seen."""
    try:
        if project.resolve(path) is not None:
            return True
    except Unreadable:
        return True
    return project.in_submodule(path)


def _by_name(project: Snapshot) -> Mapping[str, list[str]]:
    found = defaultdict(list)
    real = (path for path, entry in project.entries.items() if entry.mode is not Mode.LINK)
    for path in sorted((*real, *project.folders)):
        found[path.rpartition("/")[2].lower()].append(path)
    return dict(found)


def namesakes(fleet: Fleet, path: str) -> list[str]:
    """The files and folders that have this path's last name, in any case."""
    name = path.rstrip("/").rpartition("/")[2].lower()
    return fleet.sources.project.from_names(_by_name).get(name, [])


def with_tail(fleet: Fleet, path: str) -> list[str]:
    """The files that end in the whole path, its leading `../` aside."""
    tail = "/" + "/".join(part for part in path.lower().split("/") if part not in ("", ".", ".."))
    return [found for found in namesakes(fleet, path) if f"/{found.lower()}".endswith(tail)]


def closest(folder: str, paths: list[str]) -> str | None:
    """The one path that shares most of its folders with `folder`."""
    ranks = defaultdict(list)
    for path in paths:
        ranks[len(posixpath.commonprefix([folder.split("/"), path.split("/")]))].append(path)
    best = ranks[max(ranks)] if ranks else []
    return best[0] if len(best) == 1 else None


def relative(path: str, folder: str, like: str) -> str:
    """`path` as seen from `folder`, in the style of the path `like`."""
    text = posixpath.relpath(f"/{path}", f"/{folder}")
    text = text.replace(" ", "%20") if " " not in like else text
    start = "./" if like.startswith("./") and not text.startswith("../") else ""
    return start + text + ("/" if like.endswith("/") else "")
