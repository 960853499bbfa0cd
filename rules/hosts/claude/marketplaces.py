"""A marketplace: what stops Claude Code adding it, and the plugins that it offers."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rules.formats.json_spans import remove_item
from rules.hosts.claude import CLAUDE, facts
from rules.hosts.claude.places import MARKETPLACE, PLUGIN
from rules.hosts.claude.schema import refusals, type_refusals
from rules.hosts.manifests import Manifest, read_manifest, written
from rules.hosts.marketplaces import (
    OTHER_REPOSITORY,
    Offer,
    describe_marketplace,
    hyphenated,
    inside,
    is_audited,
    is_gone,
    offers_in,
    source_gone,
    source_outside,
)
from rules.hosts.site import Site
from rules.model.definition import Fault
from rules.model.fleet import Loaded, ManifestFault
from rules.model.paths import join
from rules.model.words import code

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
REPEATED = "entry-repeated"  # an earlier entry installs the same plugin, so nothing is lost


class Listing(NamedTuple):
    """A plugin that a marketplace offers from its own repository."""

    offer: Offer
    root: str
    is_whole: bool  # the plugin is the marketplace's own folder
    refusals: tuple[Fault, ...]


def find_listings(site: Site) -> tuple[list[Listing], Loaded]:
    """The listed plugins, and the marketplaces themselves with their faults."""
    listings, result = [], Loaded()
    for home in site.holders(MARKETPLACE):
        if not (file := site.project.file(join(home, MARKETPLACE))):
            continue
        market = read_manifest(file)
        shared, entries = market.fact(_judged, home)
        faults = list(shared)
        for offer, own in entries:
            if (root := offer.root) is not None:
                site.project.note_named(root, market.path)
            if own and own[-1].cause.startswith(REPEATED):
                result.manifest_faults.append(
                    ManifestFault(CLAUDE, market.path, own[-1], is_mild=True)
                )
            elif root is None or (is_gone(site, root) and "source" not in offer.fields):
                faults += own
            elif is_gone(site, root):
                faults.append(source_gone(site, offer, home, root, [PLUGIN]))
            elif is_audited(site, root):
                listings.append(Listing(offer, root, root == home, (*shared, *own)))
        result.manifest_faults += [ManifestFault(CLAUDE, market.path, fault) for fault in faults]
        offers = (offer for offer, _ in entries)
        result.marketplaces.append(describe_marketplace(CLAUDE, market, home, offers))
    return listings, result


def _judged(market: Manifest, home: str) -> tuple[list[Fault], list[tuple[Offer, list[Fault]]]]:
    """The faults of the whole, and each entry with its own, as far as the text alone shows."""
    entries = []
    firsts: dict[str, Offer] = {}
    for offer in offers_in(market):
        root, fault = _locate(offer, home)
        found = [*filter(None, [fault]), *refusals(market, offer.fields, is_entry=True)]
        own = [replace(each, outcome=f"cannot install {offer.label}") for each in found]
        if name := offer.stated("name"):
            first = firsts.setdefault(name.text, offer)
            if first is not offer:
                own.append(_name_taken(offer, first))
        entries.append((offer._replace(root=root), own))
    shared = [market.unread] if market.unread else _marketplace_refusals(market)
    return [replace(each, outcome="refuses this whole marketplace") for each in shared], entries


def _name_taken(offer: Offer, first: Offer) -> Fault:
    is_same = offer.fields.get("source") == first.fields.get("source")
    reason = f"the one on line {first.market.line(*first.route)} is also called {offer.label}"
    remedy = "Remove one." if is_same else "Rename or remove one."
    fault = offer.fault(("name",), "name-taken", reason, remedy)
    fault = replace(fault, outcome="passes over this entry")
    if not is_same:
        return fault
    market, title = offer.market, "Remove the second entry"
    remove = partial(remove_item, market.data, market.spans, offer.route, title)
    fixes = remove if offer.fields == first.fields else None
    return replace(fault, cause=f"{REPEATED}:{offer.fields['name']}", fixes=fixes)


def _marketplace_refusals(market: Manifest) -> Iterator[Fault]:
    name, owner = market.value.get("name"), market.value.get("owner")
    if not isinstance(name, str) or not name:
        yield market.fault_at(("name",), "marketplace-name", "it has no `name`", "Give it one.")
    elif not NAME.fullmatch(name):
        reason = f"its name, {code(name)}, may hold only ASCII letters, digits, `.`, `_` and `-`"
        to = hyphenated(name, "A-Za-z0-9._-")
        yield market.fault_at(("name",), "marketplace-name", reason, "Rename it.", to)
    elif _is_reserved(name) and "anthropic" not in written(owner).lower():
        reason = f"the name {code(name)} is reserved, or looks like an official one"
        yield market.fault_at(("name",), "reserved-name", reason, "Name it after its owner.")
    if not isinstance(owner, dict) or not isinstance(owner.get("name"), str) or not owner["name"]:
        reason = "the marketplace needs an `owner` with a `name`"
        named = {"name": owner} if owner and isinstance(owner, str) else None
        yield market.fault_at(("owner",), "marketplace-owner", reason, "Add one.", named)
    yield from type_refusals(market, market.value, {"version": "text"})
    if not isinstance(market.value.get("plugins"), list):
        reason = "`plugins` is not a list"
        yield market.fault_at(("plugins",), "marketplace-plugins", reason, "Make it one.")


def _is_reserved(name: str) -> bool:
    rules, lower = facts()["marketplace"], name.lower()
    return lower in rules["reserved-names"] or bool(re.search(rules["official-looking"], lower))


def _locate(offer: Offer, home: str) -> tuple[str | None, Fault | None]:
    """The project's folder that an entry means, if any, and what is wrong with its source."""
    source = offer.fields.get("source")
    if not isinstance(source, str):
        return _locate_other(offer, home)
    base = offer.market.get("metadata", "pluginRoot")
    is_bare = source != "." and not source.startswith("./")
    if is_bare and isinstance(base, str) and "/" not in source:
        return inside(home, posixpath.join(base, source)), None
    root = None if "://" in source else inside(home, source)
    if root is None:
        return None, source_outside(offer, ("source",))
    if not is_bare and ".." not in source.split("/"):
        return root, None
    meant = "./" + posixpath.normpath(source)
    reason = f"the source {code(source)} must start with `./` and hold no `..`"
    return root, offer.fault(("source",), "plugin-source", reason, f"Write {code(meant)}.", meant)


def _locate_other(offer: Offer, home: str) -> tuple[str | None, Fault | None]:
    """For a source that is no path: another repository, or a folder named in another way."""
    source, kinds = offer.fields.get("source"), facts()["marketplace"]["sources"]
    fields = source if isinstance(source, dict) else offer.fields
    kind = source.get("source") if isinstance(source, dict) else None
    if isinstance(kind, str) and kind in kinds:
        absent = next((key for key in kinds[kind] if not isinstance(fields.get(key), str)), None)
        if absent is None:
            return None, None
        reason = f"its source has no {code(absent)}"
        return None, offer.fault(("source",), "plugin-source", reason, "Add it.")
    reason = "it has no `source`" if source is None else "its `source` is of no known kind"
    path = fields.get("path")
    root = inside(home, path) if isinstance(path, str) else None
    if root is None:
        remedy = f'Give a folder as `"source": "./FOLDER"`. {OTHER_REPOSITORY}'
        return None, offer.fault(("source",), "plugin-source", reason, remedy)
    meant = "./" + posixpath.normpath(str(path))
    member = f'"source": {written(meant)}'
    remedy = f"For this repository's folder, write {code(member)}."
    if source is None:
        name = offer.fields.get("name")
        return root, offer.market.fault("plugin-source", reason, remedy, '"path"', '"source"', name)
    # Beside a repository, the path may be another's.
    is_ours = fields.keys().isdisjoint(("repo", "url"))
    fault = offer.fault(("source",), "plugin-source", reason, remedy, meant if is_ours else None)
    return root if is_ours else None, fault
