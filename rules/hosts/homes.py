"""Turn a dotfiles repository into the home folder that it installs: plain, stow or chezmoi."""

import re
from collections.abc import Iterable
from functools import cache

from rules.hosts.places import user_paths
from rules.hosts.site import is_fixture
from rules.model.paths import lies_in, upwards
from rules.model.snapshot import Entry, Mode

CHEZMOI = re.compile(
    r"(?P<flags>(?:(?:create|modify|remove|encrypted|exact|external|private|readonly|empty"
    r"|executable|symlink)_)*)(?P<dot>dot_)?(?:literal_)?(?P<name>.*?)(?:\.literal|\.tmpl)?",
    re.DOTALL,
)
# What chezmoi installs from these is not their content.
UNUSABLE = ("modify_", "remove_", "encrypted_")


def is_defining(path: str) -> bool:
    """Whether a host reads this path of a home folder, or it may be a link to such a place."""
    return path in _home_folders() or any(lies_in(path, place) for place in user_paths())


@cache
def _home_folders() -> set[str]:
    above = (folder for place in user_paths() for folder in upwards(place)[1:-1])
    return set(above)


def home_entries(entries: Iterable[Entry]) -> dict[str, Entry]:
    """By path below the home folder. Empty when no definition can be among them."""
    entries = list(entries)
    # A stow package, or chezmoi's source folder, is one level down.
    roots = {root for entry in entries if (root := _root(entry.path)) is not None}
    home: dict[str, Entry] = {}
    for root in sorted(roots, key=lambda root: (bool(root), root)):
        # All of it, because a link in a host's folder can lead anywhere beside it.
        for entry in (entry for entry in entries if entry.path.startswith(root)):
            if installed := _installed(entry, entry.path.removeprefix(root)):
                home.setdefault(installed.path, installed)
    return home if any(map(is_defining, home)) else {}


def _root(path: str) -> str | None:
    first, *rest = path.split("/", 2)
    if _name(first, first) in _home_folders():
        return ""
    is_package = rest and _name(rest[0], rest[0]) in _home_folders() and not is_fixture(first)
    return first + "/" if is_package else None


def _name(part: str, top: str) -> str:
    """`top`, the path's first part, shows whose spelling is in use."""
    if "dot_" in top and (match := CHEZMOI.fullmatch(part)):
        return ("." if match["dot"] else "") + (match["name"] or "_")
    return re.sub(r"^dot-(?=\w)", ".", part) if top.startswith("dot-") else part


def _installed(entry: Entry, path: str) -> Entry | None:
    parts = path.split("/")
    match = CHEZMOI.fullmatch(parts[-1]) if "dot_" in parts[0] else None
    flags = match["flags"] if match else ""
    if any(flag in flags for flag in UNUSABLE):
        return None
    mode = Mode.LINK if "symlink_" in flags else entry.mode
    return entry._replace(path="/".join(_name(part, parts[0]) for part in parts), mode=mode)
