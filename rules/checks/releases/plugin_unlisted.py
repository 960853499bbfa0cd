import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from rules.analysis.releases.unlisted import Unlisted, unlisted_plugins
from rules.checks.releases.examples import marketplace, plugin
from rules.formats import json, json_spans
from rules.formats.frontmatter import BOM
from rules.hosts.registry import host_title
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix, apply_fixes, decode, fix_between
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code, series

PLUGINS = plugin("garden") | plugin("trees")
MOST_APART = 2
COPIED = ("policy",)  # what an entry says of how it is installed, and not of its own plugin


@rule(
    "plugin-unlisted",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A plugin lies beside those that a marketplace offers, and has no entry in it.",
    why="Nobody can install it from the marketplace. A folder whose name marks it as a template, "
    "an example or a draft is passed over, and so is a marketplace that offers only a selection, "
    "unless the change takes the entry out.",
    bad=marketplace("garden") | PLUGINS,
    good=marketplace("garden", "trees") | PLUGINS,
    fix="Adds an entry like its sibling's.",
)
def check(view: View) -> Iterator[Hit]:
    earlier = view.before.fleet.marketplaces if view.before else ()
    offered = {(market.path, entry.root) for market in earlier for entry in market.entries}
    by_marketplace = defaultdict(list)
    for unlisted in view.fact(unlisted_plugins):
        path = unlisted.marketplace.path
        if not unlisted.is_passed_over or (path, unlisted.root) in offered:
            by_marketplace[path].append(unlisted)
    for path, found in by_marketplace.items():
        for unlisted in found:
            host, sibling = host_title(unlisted.marketplace.host), unlisted.sibling.name
            message = (
                f"{host} cannot install {code(unlisted.root)} from this marketplace: it has no "
                f"entry, unlike {code(sibling.text)} beside it. Add one."
            )
            # Each proof of an edit to a marketplace is a whole audit, so many share one edit.
            fixes = partial(_add_entries, view, found if len(found) > MOST_APART else [unlisted])
            yield Hit(path, sibling.line, sibling.line, message, unlisted.root, fixes=fixes)


def _add_entries(view: View, found: list[Unlisted]) -> list[Fix]:
    """For plugins that one marketplace leaves out."""
    project, path = view.fleet.sources.project, found[0].sibling.name.path
    original = data = project.read(path)
    spans = project.parsed(path, json_spans.value_spans)
    placed = [(spans[unlisted.sibling.name.route[:-1]], unlisted) for unlisted in found]
    placed.sort(key=lambda pair: pair[0])
    title = f"Add an entry for {series([code(unlisted.name) for unlisted in found])}"
    # From the end, so that the places of the earlier siblings stay as they are.
    for span, unlisted in reversed(placed):
        model = json.parse_json(decode(original)[span.start : span.end].removeprefix(BOM))
        if "source" not in model:
            return []  # the sibling is broken itself
        entry = {"name": unlisted.name, "source": _beside(model["source"], unlisted.root)}
        entry |= {key: model[key] for key in COPIED if key in model}
        data = apply_fixes(data, json_spans.add_after(data, span, entry, title))
    fix = fix_between(title, original, data)
    return [fix] if fix else []


def _beside(source: Any, root: str) -> Any:
    """A sibling's source, with this plugin's folder in place of its own."""
    if isinstance(source, dict):
        return source | {key: _beside(source[key], root) for key in source.keys() & {"path", "url"}}
    return posixpath.join(posixpath.dirname(str(source).rstrip("/")), posixpath.basename(root))
