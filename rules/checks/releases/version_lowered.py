from collections.abc import Iterator
from functools import partial

from rules.analysis.releases.versions import is_lower, is_same
from rules.checks.releases.examples import plugin
from rules.checks.releases.statements import earlier_plugins, restate
from rules.model.finding import Hit, Severity
from rules.model.plugin import Stated
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code


@rule(
    "version-lowered",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A change lowers a plugin's version.",
    why="It is most often a stale branch or a bad merge. The old number may have been released "
    "with other content, and copies that still have it get no update.",
    before=plugin("garden", version="1.2.0"),
    bad=plugin("garden", version="1.1.0"),
    good=plugin("garden", version="1.3.0"),
    fix="Restores the version.",
)
def check(view: View) -> Iterator[Hit]:
    if view.before is None:
        return
    earlier = earlier_plugins(view)
    for each in view.fleet.plugins:
        if old := earlier.get((each.host, each.name)):
            yield from _lowered(view, each.name, old.version, each.version)
    installed = {each.entry: each.version for each in view.fleet.plugins}
    offered = {
        (market.path, entry.name.text): entry.version
        for market in view.before.fleet.marketplaces
        for entry in market.entries
    }
    for market in view.fleet.marketplaces:
        for entry in market.entries:
            own, name = installed.get(entry), entry.name.text
            # An entry that comes down to its manifest's version only tells the truth.
            if not (own and entry.version and is_same(own.text, entry.version.text)):
                yield from _lowered(view, name, offered.get((market.path, name)), entry.version)


def _lowered(view: View, name: str, old: Stated | None, new: Stated | None) -> Iterator[Hit]:
    if old and new and is_lower(new.text, than=old.text):
        message = (
            f"This change takes {code(name)} back from {code(old.text)} to {code(new.text)}. "
            "Restore the version, or give it a higher one."
        )
        fixes = partial(restate, view, new, old.text)
        yield Hit(new.path, new.line, new.line, message, name, fixes=fixes)
