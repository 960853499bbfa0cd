"""Tell a file that a generator fills in from one that people install."""

from dataclasses import replace

from rules.formats.patterns import late
from rules.model.definition import Definition, Fault
from rules.model.fix import decode, split_lines
from rules.model.fleet import Fleet
from rules.model.paths import upwards
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code

NAME = late(r'"name"\s*:\s*"?([^"\n]{0,200})')
PLACEHOLDER = late(r"\{\{.*\}\}|\$\{\w+\}|<%.*%>|<[\w -]+>")
UNFILLED = late(r"""(name|description): *["']?(\{\{[^{}]*\}\}|\$\{\w+\}|<%[^%]*%>)["']?""")


def unfilled(definition: Definition, fault: Fault) -> Fault | None:
    """The fault reworded, if it lies on a field that is only a template's variable.

    It has no fix: a quoted variable is no better a name, and any other would spoil the template.
    """
    lines = split_lines(decode(definition.document.data))
    field = UNFILLED.fullmatch("".join(lines[fault.line - 1 : fault.line]).strip())
    if not field:
        return None
    reason = f"{code(field[1])} is still a template's {code(field[2])}"
    remedy = "Fill it in. If this file is the template, list it under `ignore` in the config."
    return replace(fault, reason=reason, remedy=remedy, fixes=None)


def is_template(view: View, path: str) -> bool:
    """Whether its name is a placeholder and always was, and no real marketplace offers it."""
    fleet = view.fleet
    if not _has_placeholder(fleet, path):
        return False
    before = view.before.fleet if view.before else fleet
    if path in before.sources.project.entries and not _has_placeholder(before, path):
        return False
    # It lies in its plugin's root, or in a hidden folder there.
    folders = upwards(path)[1:]
    root = folders[1] if folders[0].rpartition("/")[2].startswith(".") else folders[0]
    markets = (each for each in fleet.marketplaces if not _has_placeholder(fleet, each.path))
    return not any(entry.root == root for market in markets for entry in market.entries)


def _has_placeholder(fleet: Fleet, path: str) -> bool:
    try:
        name = NAME.search(decode(fleet.sources.read(path)))
    except Unreadable:
        return False
    return bool(name and PLACEHOLDER.search(name[1]))
