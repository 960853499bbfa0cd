"""Tell the `ignore` patterns that were written for what a host loads from those that happen to fit.

`.claude/agents/old/` leaves agents out on purpose. `examples/` was written for something else,
and fits an agent only once somebody moves it into a folder of that name.
"""

from functools import lru_cache

from rules.hosts.places import homes, in_host_folder, top_folders
from rules.model.config import Config, matcher
from rules.model.definition import Kind
from rules.model.paths import lies_in, upwards

HOME_NAMES = frozenset(("plugins", *(f"{kind}s" for kind in Kind)))


def is_ignored_in_a_hosts_folder(config: Config, path: str) -> bool:
    """Whether hosts load from the path's folder, and a pattern that names one of theirs fits it."""
    entrance = in_host_folder().search(path)
    inside = path[entrance.start() :].lstrip("/") if entrance else ""
    if not any(lies_in(inside, home) for kind in Kind for home in homes(kind)):
        return False
    return matcher(_naming_a_hosts_folder(config.ignore))(path)


def is_ignored_on_purpose(config: Config, path: str) -> bool:
    """Whether a pattern that fits names a host's folder, a folder of definitions, or this path."""
    anchored = [pattern for pattern in config.ignore if _is_anchored(pattern)]
    if any(pattern.strip("/") == path.rstrip("/") for pattern in anchored):
        return True
    naming_a_home = tuple(
        pattern for pattern in anchored if HOME_NAMES.intersection(_names(pattern))
    )
    return matcher(naming_a_home)(path) or is_ignored_in_a_hosts_folder(config, path)


def ignored_place(config: Config, path: str) -> str:
    """The outermost ignored folder above a path, or else the path itself."""
    folders = reversed(upwards(path.rstrip("/"))[1:-1])
    return next((folder for folder in folders if config.ignores(f"{folder}/")), path)


@lru_cache(maxsize=256)
def _naming_a_hosts_folder(patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(pattern for pattern in patterns if not top_folders().isdisjoint(_names(pattern)))


def _names(pattern: str) -> list[str]:
    """The names in a pattern. One that takes paths back in has none."""
    if pattern.startswith("!"):
        return []
    return [name for name in pattern.split("/") if name not in ("", "**")]


def _is_anchored(pattern: str) -> bool:
    """Whether it speaks of one place, and not of a name wherever that occurs."""
    if pattern.startswith("**/"):
        return len(_names(pattern)) > 1
    return "/" in pattern.rstrip("/")
