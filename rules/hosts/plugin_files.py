"""The hooks and servers of a plugin whose host reads them from much the same places as others."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rules.formats.placed import Placed
from rules.hosts.part_source import PartSource, read_json
from rules.hosts.places import plugin_manifests
from rules.hosts.server_tables import server_parts
from rules.hosts.tree import Tree
from rules.model.parts import Launch, Owner, Parts
from rules.model.paths import join
from rules.model.plugin import Plugin
from rules.model.snapshot import Unreadable

SERVERS = "mcpServers"
PORTABLE_MANIFEST, PORTABLE_SERVERS = "plugin.json", "mcp.json"  # of the format that hosts share


class PluginReader(NamedTuple):
    """How one host reads them."""

    manifest: str  # its own; it reads other hosts' too
    hook_files: Sequence[str]  # read unless the manifest names others
    setting: Callable[[str], Launch]  # for the plugin's folder
    hooks_file: Callable[[PartSource], Parts]
    inline_hooks: Callable[[PartSource, Placed], Parts]
    servers: Callable[[PartSource, Placed], Parts]


def is_shared(tree: Tree, root: str, manifest: str) -> bool:
    """Whether the folder is another host's plugin too. `manifest` is the asking host's."""
    others = (name for name in plugin_manifests() if not f"/{manifest}".endswith(f"/{name}"))
    return any(tree.has(join(root, name)) for name in others)


def plugin_parts(tree: Tree, plugin: Plugin, reader: PluginReader) -> Parts:
    """A fault in a plugin that serves several hosts may be meant, so it is not certain."""
    parts = Parts()
    for source, inline in _sources(tree, plugin, reader, "hooks", reader.hook_files):
        parts.add(reader.inline_hooks(source, inline) if inline else reader.hooks_file(source))
    for source, inline in _sources(tree, plugin, reader, SERVERS, [".mcp.json"]):
        top = inline or read_json(source.data, allows_bom=True)[0]
        parts.add(reader.servers(source, top.get(SERVERS) if SERVERS in top.value else top))
    is_portable = plugin.manifest == join(plugin.root, PORTABLE_MANIFEST)
    if is_portable and (own := _open(tree, plugin, reader, join(plugin.root, PORTABLE_SERVERS))):
        source = replace(own, setting=own.setting._replace(is_observed=False))
        servers = read_json(source.data, allows_bom=True)[0].get(SERVERS)
        parts.found += server_parts(source, servers, is_unasked=True)
    is_own = plugin.manifest == join(plugin.root, reader.manifest)
    if parts.faults and (not is_own or is_shared(tree, plugin.root, reader.manifest)):
        parts.faults = [fault._replace(is_certain=False) for fault in parts.faults]
    return parts


def _sources(
    tree: Tree, plugin: Plugin, reader: PluginReader, key: str, defaults: Sequence[str]
) -> Iterator[tuple[PartSource, Placed | None]]:
    """Each file that is read for this key, or the manifest with the table that it holds itself."""
    manifest = _open(tree, plugin, reader, plugin.manifest) if plugin.manifest else None
    declared = Placed(list(defaults), 1)
    if manifest and f'"{key}"'.encode() in manifest.data:
        written = read_json(manifest.data, allows_bom=True)[0].get(key)
        declared = declared if written.value is None else written
    for item in declared.entries() if isinstance(declared.value, list) else [declared]:
        if manifest and isinstance(item.value, dict):
            yield manifest, item
        elif item.text:
            path = posixpath.normpath(posixpath.join(plugin.root, item.text))
            if source := _open(tree, plugin, reader, path):
                yield source, None


def _open(tree: Tree, plugin: Plugin, reader: PluginReader, path: str) -> PartSource | None:
    with suppress(Unreadable):
        if file := tree.file(path):
            owner, setting = Owner.plugin(plugin.name, plugin.root), reader.setting(plugin.root)
            return PartSource(plugin.host, owner, file.own_path, file.read(), setting)
    return None
