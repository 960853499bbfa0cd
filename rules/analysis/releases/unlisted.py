"""Plugins that lie beside those of a marketplace, and that it does not offer."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rules.formats.patterns import late
from rules.model.definition import Kind
from rules.model.fleet import Fleet
from rules.model.paths import join, lies_in
from rules.model.plugin import MarketEntry, Marketplace
from rules.model.view import View

NOT_FOR_RELEASE = late(
    r"(?i)^[._]|(?:^|[-_])(?:archived?|common|demo|deprecated|drafts?|examples?|experimental"
    r"|internal|samples?|shared|skeleton|templates?|wip)(?:$|[-_])"
)


class Unlisted(NamedTuple):
    marketplace: Marketplace
    name: str
    root: str
    sibling: MarketEntry  # the last of those beside it
    is_passed_over: bool = False  # most are left out, so the marketplace is a selection


def unlisted_plugins(view: View) -> list[Unlisted]:
    found = []
    for market in view.fleet.marketplaces:
        left = list(_left_out(view.fleet, market))
        is_a_selection = len(left) > sum(entry.root is not None for entry in market.entries)
        found += [each._replace(is_passed_over=is_a_selection) for each in left]
    return found


def _left_out(fleet: Fleet, market: Marketplace) -> Iterator[Unlisted]:
    own = {plugin.root: plugin for plugin in fleet.plugins if plugin.host == market.host}
    offered = {plugin.root for plugin in own.values() if plugin.entry}
    offered |= {entry.root for entry in market.entries if entry.root is not None}
    names = {entry.name.text for entry in market.entries}
    claimed = {plugin.root for plugin in fleet.plugins}
    by_parent = defaultdict(list)
    for entry in market.entries:
        if entry.root and entry.root != market.home:
            by_parent[posixpath.dirname(entry.root)].append(entry)
    for parent, siblings in by_parent.items():
        for folder in fleet.sources.project.folders.get(parent, ()):
            root = join(parent, folder)
            name = own[root].name if root in own else folder
            # An entry that has its name and a wrong source is another rule's finding.
            if root in offered or not names.isdisjoint((name, folder)):
                continue
            is_bare = parent != market.home and root not in claimed and _holds_parts(fleet, root)
            if (root in own or is_bare) and _is_for_release(fleet, root, offered):
                yield Unlisted(market, name, root, siblings[-1])


def _holds_parts(fleet: Fleet, root: str) -> bool:
    folders = fleet.sources.project.folders
    return any(join(root, f"{kind}s") in folders for kind in Kind)


def _is_for_release(fleet: Fleet, root: str, offered: set[str]) -> bool:
    if NOT_FOR_RELEASE.search(posixpath.basename(root)) or fleet.config.ignores(root + "/"):
        return False
    return not any(lies_in(other, root) for other in offered)  # it only groups others
