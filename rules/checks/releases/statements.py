"""What the rules about versions share."""

from collections.abc import Mapping

from rules.formats import json_spans
from rules.model.fix import Fix
from rules.model.plugin import Plugin, Stated
from rules.model.view import View
from rules.model.words import code


def earlier_plugins(view: View) -> Mapping[tuple[str, str], Plugin]:
    """By host and name, the plugins before the change. Namesakes cannot be told apart."""
    plugins = view.before.fleet.plugins if view.before else ()
    found = {(plugin.host, plugin.name): plugin for plugin in plugins}
    twins = {(p.host, p.name) for p in plugins if found[p.host, p.name].root != p.root}
    return {key: plugin for key, plugin in found.items() if key not in twins}


def restate(view: View, stated: Stated, text: str) -> list[Fix]:
    """The edit that gives a manifest's value this text."""
    project = view.fleet.sources.project
    span = project.parsed(stated.path, json_spans.value_spans)[stated.route]
    return json_spans.replace_value(project.read(stated.path), span, text, f"Write {code(text)}")
