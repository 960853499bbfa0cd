from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from rules.analysis.releases.versions import is_same, next_patch
from rules.checks.releases.examples import plugin, skill
from rules.checks.releases.statements import earlier_plugins, restate
from rules.hosts.registry import host_title
from rules.model.finding import Hit, Severity
from rules.model.paths import upwards
from rules.model.plugin import Plugin
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code, series

EDITED = skill("water", "Use to plan the watering of beds and pots.")


@rule(
    "version-not-raised",
    Severity.NOTICE,
    reach=Reach.TREE,
    what="A change edits what a plugin ships, and leaves its pinned version as it is.",
    why="The host finds no update, so installed copies keep the old content. Many teams raise "
    "versions when they release; if yours does so in each change, make this rule a warning. "
    "Claude Code goes by the manifest's version, or else the entry's, and with neither it updates "
    "on every commit. Codex, Copilot and Gemini CLI update whatever the version.",
    before=plugin("garden", version="1.0.0") | skill("water", "Use to plan the watering of beds."),
    bad=plugin("garden", version="1.0.0") | EDITED,
    good=plugin("garden", version="1.0.1") | EDITED,
    fix="Raises the last number of the version.",
)
def check(view: View) -> Iterator[Hit]:
    earlier = earlier_plugins(view)
    if not earlier:
        return
    edits = defaultdict(list)
    for path in sorted(view.changed):
        for place in upwards(path):
            edits[place].append(path)
    said = set()
    for each in view.fleet.plugins:
        pin, old = each.pin, earlier.get((each.host, each.name))
        if not (pin and old and old.pin and old.pin.text == pin.text) or _is_half_raised(each, old):
            continue
        edited = sorted(
            {path for part in (*each.parts, *old.parts) for path in edits.get(part, ())}
        )
        if not edited or each.root != old.root or pin in said:
            continue
        said.add(pin)
        message = (
            f"{host_title(each.host)} will not update installed copies of {code(each.name)}: this "
            f"change edits {series([*map(code, edited)], limit=2)}, and the version stays "
            f"{code(pin.text)}. Raise it now, or when you release."
        )
        raised = next_patch(pin.text)
        fixes = partial(restate, view, pin, raised) if raised else None
        yield Hit(pin.path, pin.line, pin.line, message, each.name, fixes=fixes)


def _is_half_raised(plugin: Plugin, earlier: Plugin) -> bool:
    """Whether the change moves the entry's version alone, which version-mismatch reports."""
    new, old = (each.entry and each.entry.version for each in (plugin, earlier))
    return bool(new and old and not is_same(new.text, old.text))
