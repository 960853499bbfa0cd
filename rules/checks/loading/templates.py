"""Tell a manifest that a generator fills in from one that people install."""

from rules.formats.patterns import late
from rules.model.fix import decode
from rules.model.fleet import Fleet
from rules.model.paths import upwards
from rules.model.snapshot import Unreadable
from rules.model.view import View

NAME = late(r'"name"\s*:\s*"?([^"\n]{0,200})')
PLACEHOLDER = late(r"\{\{.*\}\}|\$\{\w+\}|<%.*%>|<[\w -]+>")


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
