"""The tools of a plugin's own MCP servers, whose names carry the plugin's."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from rules.hosts.claude.places import PLUGIN
from rules.hosts.claude.settings import parse_settings
from rules.hosts.claude.tool_faults import rewrite_tools
from rules.hosts.manifests import paths
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Definition, Document, Kind
from rules.model.finding import Hit, subjects
from rules.model.fleet import Fleet
from rules.model.parts import Part
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.words import code

EFFECTS = {
    "tools": "the agent starts without it",
    "disallowedTools": "the ban does not hold",
    "allowed-tools": "it is not approved",
    "disallowed-tools": "the ban does not hold",
}


def unprefixed_tools(fleet: Fleet, definition: Definition) -> Iterator[Hit]:
    document = definition.document
    for key, entries in document.fact(_server_entries, definition.kind).items():
        plugin = _as_in_tool_name(definition.label.partition(":")[0])
        servers = {_as_in_tool_name(name) for name in _servers(fleet, definition.root)}
        full = {
            entry: entry.replace("mcp__", f"mcp__plugin_{plugin}_", 1)
            for entry in entries
            if entry.split("__")[1] in servers
        }
        # With both names listed, the short one is for a user who has the server already.
        if wrong := {short: name for short, name in full.items() if name not in entries}:
            short, name = next(iter(wrong.items()))
            message = (
                f"The tools of a plugin's own MCP server carry its name, so {code(short)} matches "
                f"none and {EFFECTS[key]}. Write {code(name)}"
            )
            message += ", and likewise for the others." if len(wrong) > 1 else "."
            fixes = partial(rewrite_tools, document, key, wrong)
            yield Hit(definition.path, *document.span(key), message, subjects(wrong), fixes=fixes)


def tool_prefix(server: Part) -> str:
    owner = server.owner
    name = f"plugin_{owner.name}_{server.name}" if owner.kind == "plugin" else server.name
    return f"mcp__{_as_in_tool_name(name)}__"


def _server_entries(document: Document, kind: Kind) -> dict[str, list[str]]:
    keys = (
        ("tools", "disallowedTools")
        if kind is Kind.AGENT
        else ("allowed-tools", "disallowed-tools")
    )
    found = {k: [e for e in split_tools(document.get(k)) if e.startswith("mcp__")] for k in keys}
    return {key: entries for key, entries in found.items() if entries}


def _as_in_tool_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _servers(fleet: Fleet, root: str) -> set[str]:
    declared = _json(fleet, join(root, PLUGIN)).get("mcpServers")
    tables = list(declared) if isinstance(declared, list) else [declared]
    for path in (".mcp.json", *paths(declared)):
        values = _json(fleet, posixpath.normpath(join(root, path)))
        tables.append(values.get("mcpServers", values))
    return {name for table in tables if isinstance(table, dict) for name in table}


def _json(fleet: Fleet, path: str) -> dict[str, Any]:
    try:
        return fleet.sources.parsed(path, parse_settings)
    except Unreadable:
        return {}
