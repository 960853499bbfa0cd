"""A plugin's hooks and MCP servers: in their own files, in its manifest, or in its entry."""

import posixpath
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from rules.formats.placed import Placed
from rules.hosts.claude import CLAUDE, servers
from rules.hosts.claude.hook_parts import dialect, in_plugin, read_hooks, read_hooks_file
from rules.hosts.claude.places import PLUGIN
from rules.hosts.claude.stray_parts import stray_file
from rules.hosts.hook_tables import unreadable_file
from rules.hosts.part_source import PartSource, read_json
from rules.hosts.server_tables import server_part
from rules.hosts.tree import File, Tree
from rules.model.definition import Fault
from rules.model.parts import Owner, PartFault, PartKind, Parts
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.words import code

DROPPED = "does not load this plugin at all"
DEFAULTS = {"hooks": "hooks/hooks.json", servers.KEY: ".mcp.json"}
KINDS = {"hooks": PartKind.HOOK, servers.KEY: PartKind.SERVER}

LANGUAGE_SERVERS, MONITORS = ".lsp.json", "monitors/monitors.json"


@dataclass
class PluginParts:
    parts: Parts = field(default_factory=Parts)
    refusals: list[PartFault] = field(default_factory=list)  # with these, nothing of it loads
    named: list[tuple[str, PartSource, Placed]] = field(default_factory=list)  # files, by key

    def take(self, parts: Parts, is_fatal: bool = False) -> None:
        if is_fatal:
            self.refusals += parts.faults
        else:
            self.parts.add(parts)

    def join(self, other: "PluginParts") -> None:
        self.parts.add(other.parts)
        self.refusals += other.refusals
        self.named += other.named


def read_plugin(
    tree: Tree, owner: Owner, marketplace: tuple[str, str] | None = None
) -> PluginParts:
    """`marketplace` is the path of one that lists the plugin, and the name of its entry there."""
    result = PluginParts()
    for path, entry in [(join(owner.root, PLUGIN), None), *([marketplace] if marketplace else ())]:
        with suppress(Unreadable):
            if file := tree.file(path):
                result.join(file.parsed(_read_manifest, file.own_path, owner, entry))
    for key, file in dict.fromkeys(_files(tree, owner, result)):
        with suppress(Unreadable):
            result.join(file.parsed(_read_file, file.own_path, owner, key))
    return result


def plugin_parts(tree: Tree, owner: Owner, marketplace: tuple[str, str] | None) -> Parts:
    result = read_plugin(tree, owner, marketplace)
    if result.refusals:
        return Parts(faults=result.refusals)
    for name in (LANGUAGE_SERVERS, MONITORS):
        with suppress(Unreadable):
            if file := tree.file(join(owner.root, name)):
                result.parts.add(file.parsed(_read_programs, file.own_path, owner))
    result.parts.faults += _misplaced(tree, owner, result)
    return result.parts


def _misplaced(tree: Tree, owner: Owner, result: PluginParts) -> Iterator[PartFault]:
    """Files of hooks or servers in the wrong folder, in a plugin that has no others."""
    present = {part.kind for part in result.parts.found}
    present |= {fault.kind for fault in result.parts.faults}
    present |= {KINDS[key] for key, _, _ in result.named}
    folder = posixpath.dirname(PLUGIN)
    for key, default in DEFAULTS.items():
        kind, proper = KINDS[key], join(owner.root, default)
        if kind in present or tree.has(proper):
            continue
        for name in dict.fromkeys((default, posixpath.basename(default))):
            if tree.has(path := join(owner.root, f"{folder}/{name}")):
                reason = f"it lies in {code(folder + '/')}, where only the manifest is read"
                remedy, outcome = f"Move it to {code(proper)}.", f"loads no {kind} of this file"
                fault = Fault("misplaced", reason, remedy=remedy, outcome=outcome)
                yield PartFault(kind, CLAUDE, path, fault)
        if kind is PartKind.HOOK and not _has_other_manifest(tree, owner.root):
            yield from stray_file(tree, kind, join(owner.root, "hooks.json"), proper)


def _has_other_manifest(tree: Tree, root: str) -> bool:
    """Whether the plugin is also for another tool, which may read other files of it."""
    names = set(tree.names(root)) - {posixpath.dirname(PLUGIN)}
    return any(name.endswith(("-plugin", ".plugin", "plugin.json")) for name in names)


def _read_programs(data: bytes, path: str, owner: Owner) -> Parts:
    """Its language servers or its monitors, which the host starts by itself."""
    setting = in_plugin(owner.root)._replace(is_observed=False)
    source, parts = PartSource(CLAUDE, owner, path, data, setting), Parts()
    # Monitors stand in a list, and only an object can be read.
    top = read_json(b'{"all":' + data.removeprefix(BOM_UTF8) + b"}", allows_bom=True)[0].get("all")
    for name, server in top.items():
        part = server_part(source, name, server, is_unasked=True)
        phrase = f"the language server {code(name)}"
        parts.found.append(replace(part, phrase=phrase))
    for monitor in top.entries():
        launch = setting._replace(script=monitor.get("command").text)
        part = source.part(PartKind.HOOK, monitor, "monitor", launch=launch, is_unasked=True)
        parts.found.append(replace(part, phrase=f"the monitor {code(monitor.get('name').text)}"))
    return parts


def _files(tree: Tree, owner: Owner, result: PluginParts) -> Iterator[tuple[str, File]]:
    """The default files and those that the manifest names, each with the key that says its use."""
    for key, default in DEFAULTS.items():
        if file := tree.file(join(owner.root, default)):
            yield key, file
    for key, source, name in result.named:
        path = posixpath.normpath(posixpath.join(owner.root, name.text))
        tree.note_named(path, source.path)
        if file := tree.file(path):
            yield key, file
        elif not tree.has(path):
            kind = KINDS[key]
            fault = Fault(
                f"missing-path:{name.text}",
                f"the {code(key)} path {code(name.text)} does not exist",
                name.line,
                name.line,
                remedy="Correct the path, or remove it.",
                outcome=f"loads no {kind} from this path",
            )
            result.parts.faults.append(source.fault(kind, fault))


def _read_file(data: bytes, path: str, owner: Owner, key: str) -> PluginParts:
    source = PartSource(CLAUDE, owner, path, data, in_plugin(owner.root))
    kind = KINDS[key]
    top, fault = read_json(data, allows_bom=kind is PartKind.SERVER)
    result = PluginParts()
    if fault:
        result.take(unreadable_file(source, kind, fault, f"loads no {kind} of this file"))
    elif kind is PartKind.HOOK:
        result.take(*read_hooks_file(source, top, DROPPED))
    else:
        result.take(servers.read_servers_file(source, top, lambda _: True, may_be_bare=True))
    return result


def _read_manifest(data: bytes, path: str, owner: Owner, entry: str | None) -> PluginParts:
    """Of `plugin.json`, or of one entry of a marketplace."""
    result = PluginParts()
    if not any(f'"{key}"'.encode() in data for key in DEFAULTS):
        return result
    source = PartSource(CLAUDE, owner, path, data, in_plugin(owner.root))
    top = read_json(data, allows_bom=True)[0]
    if entry is not None:
        entries = top.get("plugins").entries()
        top = next((each for each in entries if each.get("name").value == entry), Placed({}, 1))
    for key in DEFAULTS:
        declared = top.get(key)
        for item in declared.entries() if isinstance(declared.value, list) else [declared]:
            if item.text.startswith("./") and item.text.endswith(".json"):
                result.named.append((key, source, item))
            elif isinstance(item.value, dict) and key == "hooks":
                result.take(*_inline_hooks(source, item))
            elif isinstance(item.value, dict):
                result.take(*_inline_servers(source, item))
    return result


def _inline_hooks(source: PartSource, events: Placed) -> tuple[Parts, bool]:
    parts, is_fatal = read_hooks(source, events, DROPPED)
    inner = events.get("hooks")
    if not is_fatal and any(event in dialect().events for event, _ in inner.items()):
        fault = Fault(
            "wrapped-twice",
            "in a manifest, the events stand directly under the first `hooks`",
            inner.line,
            inner.line,
            remedy="Remove this second level.",
            outcome="runs none of these hooks",
        )
        parts.faults.append(source.fault(PartKind.HOOK, fault))
    return parts, is_fatal


def _inline_servers(source: PartSource, table: Placed) -> tuple[Parts, bool]:
    parts = servers.read_servers(source, table, lambda _: True)
    first = next((each for each in parts.faults if each.is_certain), None)
    if first is None:
        return parts, False
    reason = f"of the MCP server {code(first.fault.cause.partition(':')[2])}, {first.fault.reason}"
    fault = replace(first.fault, reason=reason, outcome=DROPPED)
    return Parts(faults=[first._replace(fault=fault)]), True
