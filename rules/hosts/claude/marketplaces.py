"""The plugins that a marketplace offers from its own repository."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from rules.hosts.claude import CLAUDE
from rules.hosts.claude.manifests import (
    MARKETPLACE,
    Json,
    Manifest,
    read_manifest,
    written,
)
from rules.hosts.claude.schema import refusals, type_refusals
from rules.hosts.site import Site, is_fixture
from rules.model.definition import Fault
from rules.model.fleet import ManifestFault
from rules.model.paths import join, upwards
from rules.model.snapshot import Mode
from rules.model.words import code


class MarketEntry(NamedTuple):
    marketplace: Manifest
    entry: Json
    root: str
    is_whole: bool  # the plugin is the marketplace's own folder
    refusals: tuple[Fault, ...]


def find_listings(site: Site) -> tuple[list[MarketEntry], list[ManifestFault]]:
    listings, faults = [], []
    for home in site.holders(MARKETPLACE):
        if not (file := site.project.file(join(home, MARKETPLACE))):
            continue
        market = read_manifest(file)
        shared = (market.unread,) if market.unread else tuple(_marketplace_refusals(market))
        faults += [ManifestFault(CLAUDE, market.path, fault) for fault in shared]
        entries = market.value.get("plugins")
        for entry in entries if isinstance(entries, list) else ():
            if not isinstance(entry, dict) or not isinstance(entry.get("source"), str):
                continue  # a plugin from another repository
            root, found = _source(market, home, entry)
            site.project.note_named(root, market.path)
            if site.project.folder(root) is None:
                if not in_submodule(site, root):
                    faults.append(ManifestFault(CLAUDE, market.path, _no_source(market, entry)))
            elif not site.config.ignores(root + "/") and not is_fixture(posixpath.dirname(root)):
                found = (*shared, *found, *refusals(market, entry, True))
                listings.append(MarketEntry(market, entry, root, root == home, found))
    return listings, faults


def _marketplace_refusals(market: Manifest) -> Iterator[Fault]:
    name, owner = market.value.get("name"), market.value.get("owner")
    if not isinstance(name, str) or not name or " " in name:
        reason = "the marketplace needs a `name` with no spaces"
        near, to = '"name"', ""
        if isinstance(name, str) and name.strip():
            near = market.pair("name", name)
            to = near.replace(written(name), written("-".join(name.split())))
        yield market.fault("marketplace-name", reason, "Give it one.", near, to)
    if not isinstance(owner, dict) or not isinstance(owner.get("name"), str) or not owner["name"]:
        reason = "the marketplace needs an `owner` with a `name`"
        yield market.fault("marketplace-owner", reason, "Add one.", '"owner"')
    yield from type_refusals(market, market.value, {"version": "text"})
    if not isinstance(market.value.get("plugins"), list):
        yield market.fault(
            "marketplace-plugins", "`plugins` is not a list", "Make it one.", '"plugins"'
        )


def _source(market: Manifest, home: str, entry: Json) -> tuple[str, tuple[Fault, ...]]:
    source, metadata = entry["source"], market.value.get("metadata")
    base = metadata.get("pluginRoot") if isinstance(metadata, dict) else None
    found: tuple[Fault, ...] = ()
    if source != "." and not source.startswith("./"):
        if isinstance(base, str) and "/" not in source:
            source = posixpath.join(base, source)
        else:
            reason = f"the source {code(source)} does not start with `./`"
            near = market.pair("source", source)
            to = near.removesuffix(written(source)) + written("./" + source)
            found = (
                market.fault(
                    "plugin-source", reason, "Start it with `./`.", near, to, entry.get("name")
                ),
            )
    root = posixpath.normpath(posixpath.join(home, source))
    return "" if root == "." else root, found


def _no_source(market: Manifest, entry: Json) -> Fault:
    source = entry["source"]
    reason = f"the source {code(source)} is not a folder in the repository"
    remedy = "Correct the path, or remove the entry."
    if "://" in source:
        remedy = 'Write another repository as `{"source": "url", "url": "..."}`.'
    return market.fault(f"missing-path:{source}", reason, remedy, market.pair("source", source))


def in_submodule(site: Site, path: str) -> bool:
    entries = (site.sources.project.entries.get(folder) for folder in upwards(path))
    return any(entry and entry.mode is Mode.SUBMODULE for entry in entries)
