"""What the hosts' layouts come to, taken together."""

import re
from collections.abc import Iterable
from functools import cache

from rules.hosts.layout import Layout
from rules.hosts.registry import all_hosts
from rules.model.definition import Kind


def layouts() -> list[Layout]:
    return [host.layout for host in all_hosts().values()]


def _once(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(paths))


def any_of(texts: Iterable[str]) -> str:
    """A regular expression that matches any of these texts, and nothing if there are none."""
    return f"(?:{'|'.join(map(re.escape, texts)) or '(?!)'})"


@cache
def host_folders() -> tuple[str, ...]:
    """Every folder whose content concerns some host."""
    return _once(folder for layout in layouts() for folder in layout.folders)


@cache
def top_folders() -> frozenset[str]:
    """The first name of each of those."""
    return frozenset(folder.partition("/")[0] for folder in host_folders())


@cache
def plugin_folders() -> frozenset[str]:
    """The folders that hold a plugin's manifest."""
    return frozenset(filter(None, (path.rpartition("/")[0] for path in plugin_manifests())))


@cache
def plugin_manifests() -> tuple[str, ...]:
    return _once(path for layout in layouts() for path in layout.manifests)


@cache
def settings_files() -> tuple[str, ...]:
    return _once(path for layout in layouts() for path in layout.settings)


@cache
def user_paths() -> tuple[str, ...]:
    return _once(path for layout in layouts() for path in layout.user_paths)


@cache
def homes(kind: Kind) -> tuple[str, ...]:
    """Every folder from which some host loads this kind."""
    return _once(folder for layout in layouts() for folder in layout.homes.get(kind, ()))


@cache
def in_host_folder() -> re.Pattern[str]:
    """Matches where a path enters a host's folder. One for a plugin's manifest is none."""
    return re.compile(rf"(?:^|/){any_of(sorted(top_folders() - plugin_folders()))}/")
