"""Plugins and marketplaces, as far as releasing them is the same on every host."""

from typing import NamedTuple


class Stated(NamedTuple):
    """A text value in a manifest, and where it stands."""

    text: str
    path: str
    line: int
    route: tuple[str | int, ...] = ("version",)  # the keys and indexes that lead to it


class MarketEntry(NamedTuple):
    """One plugin that a marketplace offers."""

    name: Stated
    root: str | None  # the folder that its source names; None for another repository, or no source
    version: Stated | None = None
    description: Stated | None = None
    ref: Stated | None = None  # the tag or branch at which it takes another repository


class Marketplace(NamedTuple):
    host: str
    path: str
    home: str  # the folder that its sources start at
    entries: tuple[MarketEntry, ...]
    descriptions: tuple[Stated, ...] = ()


class Plugin(NamedTuple):
    """A folder of the project that a host installs as one: a plugin, or an extension."""

    host: str
    name: str
    root: str
    manifest: str | None  # its path, unless a marketplace's entry alone makes the plugin
    version: Stated | None = None  # the manifest's
    descriptions: tuple[Stated, ...] = ()  # the manifest's
    entry: MarketEntry | None = None  # a plugin that is offered twice is two plugins
    # The files and folders that the host loads from it, whether or not they exist.
    parts: tuple[str, ...] = ()
    # The version that must move before an installed copy is updated. None if any commit will do.
    pin: Stated | None = None
    can_list_skills: bool = True  # otherwise they have one fixed place
