"""The hooks and servers of a plugin whose host reads them from Claude Code's places.

What such a host does with a faulty one has not been seen, so no fault of shape is reported.
"""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rules.formats.placed import Placed
from rules.hosts.hook_tables import HookDialect, HookTable
from rules.hosts.part_source import PartSource, read_json
from rules.hosts.server_tables import server_parts
from rules.hosts.tree import Tree
from rules.model.parts import Launch, Owner, Parts
from rules.model.plugin import Plugin
from rules.model.snapshot import Unreadable

VARIABLES = ("PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT")


def plugin_parts(
    tree: Tree, plugin: Plugin, dialect: HookDialect, hook_files: Sequence[str]
) -> Parts:
    """`hook_files` are read unless the manifest says otherwise."""
    parts = Parts()
    for source, table in _tables(tree, plugin, "hooks", hook_files):
        parts.found += HookTable(source, dialect).read(table).parts.found
    for source, table in _tables(tree, plugin, "mcpServers", [".mcp.json"]):
        parts.found += server_parts(source, table, is_unasked=True)
    return parts


def _tables(
    tree: Tree, plugin: Plugin, key: str, defaults: Sequence[str]
) -> Iterator[tuple[PartSource, Placed]]:
    manifest = _open(tree, plugin, plugin.manifest) if plugin.manifest else None
    declared = manifest[1].get(key) if manifest else Placed(None, 1)
    if declared.value is None:
        declared = Placed(list(defaults), 1)
    for item in declared.entries() if isinstance(declared.value, list) else [declared]:
        found = manifest and (manifest[0], item)
        if item.text:
            found = _open(tree, plugin, posixpath.normpath(posixpath.join(plugin.root, item.text)))
        if found:
            source, top = found
            yield source, top if top.get(key).value is None else top.get(key)


def _open(tree: Tree, plugin: Plugin, path: str) -> tuple[PartSource, Placed] | None:
    with suppress(Unreadable):
        if file := tree.file(path):
            setting = Launch(folders=dict.fromkeys(VARIABLES, plugin.root), is_observed=False)
            owner = Owner.plugin(plugin.name, plugin.root)
            source = PartSource(plugin.host, owner, file.own_path, file.read(), setting)
            return source, file.parsed(_placed)
    return None


def _placed(data: bytes) -> Placed:
    return read_json(data, allows_bom=True)[0]
