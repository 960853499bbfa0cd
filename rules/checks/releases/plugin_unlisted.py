import posixpath
from collections.abc import Iterator
from functools import partial
from typing import Any

from rules.analysis.releases.unlisted import Unlisted, unlisted_plugins
from rules.checks.releases.examples import marketplace, plugin
from rules.formats.frontmatter import BOM
from rules.formats.json import parse_json
from rules.formats.json_spans import add_after, value_spans
from rules.hosts.registry import host_title
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix, decode
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code

PLUGINS = plugin("garden") | plugin("trees")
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
    for unlisted in view.fact(unlisted_plugins):
        market, sibling = unlisted.marketplace, unlisted.sibling.name
        if unlisted.is_passed_over and (market.path, unlisted.root) not in offered:
            continue
        message = (
            f"{host_title(market.host)} cannot install {code(unlisted.root)} from this "
            f"marketplace: it has no entry, unlike {code(sibling.text)} beside it. Add one."
        )
        fixes = partial(_add_entry, view, unlisted)
        yield Hit(market.path, sibling.line, sibling.line, message, unlisted.root, fixes=fixes)


def _add_entry(view: View, unlisted: Unlisted) -> list[Fix]:
    project, sibling = view.fleet.sources.project, unlisted.sibling
    data = project.read(sibling.name.path)
    span = project.parsed(sibling.name.path, value_spans)[sibling.name.route[:-1]]
    model = parse_json(decode(data)[span.start : span.end].removeprefix(BOM))
    if "source" not in model:
        return []  # the sibling is broken itself
    entry = {"name": unlisted.name, "source": _beside(model["source"], unlisted.root)}
    entry |= {key: model[key] for key in COPIED if key in model}
    return add_after(data, span, entry, f"Add an entry for {code(unlisted.name)}")


def _beside(source: Any, root: str) -> Any:
    """A sibling's source, with this plugin's folder in place of its own."""
    if isinstance(source, dict):
        return source | {key: _beside(source[key], root) for key in source.keys() & {"path", "url"}}
    return posixpath.join(posixpath.dirname(str(source).rstrip("/")), posixpath.basename(root))
