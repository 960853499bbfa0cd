"""Further checks of `hook-broken` and `server-broken`: what a change leaves without its start."""

import json
import posixpath
from collections.abc import Iterator
from contextlib import suppress

from rules.analysis.parts.inventory import configured_parts
from rules.analysis.parts.scripts import scripts_of
from rules.checks.parts import broken
from rules.formats.patterns import late
from rules.hosts.registry import host_named
from rules.model.finding import Hit, Severity
from rules.model.fix import decode
from rules.model.parts import Part, PartKind
from rules.model.paths import join, lies_in
from rules.model.rule import Reach, part_of
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code, nearest

NOUNS = {PartKind.HOOK: "hook", PartKind.SERVER: "MCP server"}
SWITCHED_OFF = late(r'(?i)disable|"enabled"|"[_$#]|(?<!:)//|/\*\s')
SCRIPT_WORD = late(r"(?<![\w./-])[\w][\w./-]{0,200}\.(?:sh|py|[cm]?js|ts)\b")


@part_of(broken.HOOK_BROKEN, reach=Reach.TREE)
def hooks(view: View) -> Iterator[Hit]:
    return _hits(view, PartKind.HOOK)


@part_of("server-broken", reach=Reach.TREE)
def servers(view: View) -> Iterator[Hit]:
    yield from _hits(view, PartKind.SERVER)
    yield from _still_named(view)


def _earlier(view: View, kind: PartKind) -> list[Part]:
    """The parts that stood in the files which the change edits or removes."""
    if view.before is None or not any(path.endswith(".json") for path in view.changed):
        return []
    found = view.before.fact(configured_parts).found
    return [p for p in found if p.kind is kind and p.path in view.changed and not p.is_mild]


def _faulty_files(view: View) -> set[str]:
    of_parts = {each.path for each in view.fact(configured_parts).faults}
    return of_parts | {each.path for each in view.fleet.manifest_faults}


def _hits(view: View, kind: PartKind) -> Iterator[Hit]:
    """One for each file. Where a host has a fault with it, that is the finding."""
    now = view.fact(configured_parts)
    told = _faulty_files(view)
    for part in _earlier(view, kind):
        if part.path in told or view.renames.get(part.path) in told:
            continue
        left = [p for p in now.found if p.kind is kind and p.owner.root == part.owner.root]
        if part.path in view.fleet.sources.project.entries:
            hit = _unread(view, part, left)
        else:
            hit = None if left else _moved(view, part) or _orphaned(view, part, told)
        if hit:
            told.add(part.path)
            yield hit._replace(severity=Severity.WARNING)


def _unread(view: View, part: Part, left: list[Part]) -> Hit | None:
    """It still stands in its file, as under a misspelt key, and nothing says that it is off."""
    script = part.launch.script if part.launch else ""
    if view.before is None or not script or not _is_in_use(view, part):
        return None
    if any(each.launch and script in each.launch.script for each in left):
        return None
    with suppress(Unreadable):
        old, new = (decode(v.fleet.sources.read(part.path)) for v in (view.before, view))
        written = json.dumps(script, ensure_ascii=False)
        is_off = len(SWITCHED_OFF.findall(new)) > len(SWITCHED_OFF.findall(old))
        if written in new and new.count(written) == old.count(written) and not is_off:
            line = new.count("\n", 0, new.index(written)) + 1
            message = (
                f"After this change, {host_named(part.host).label} no longer finds this "
                f"{code(part.name)} {NOUNS[part.kind]}. Check the keys above it."
            )
            return Hit(part.path, line, line, message, "unread")
    return None


def _is_in_use(view: View, part: Part) -> bool:
    """Whether its owner is still there for the same host."""
    plugins = ((each.host, each.root) for each in view.fleet.plugins)
    return part.owner.kind != "plugin" or (part.host, part.owner.root) in plugins


def _moved(view: View, part: Part) -> Hit | None:
    """Its file gets a name that just misses. Any other name is a way to switch it off."""
    new = view.renames.get(part.path)
    if not new or not _is_in_use(view, part):
        return None
    (old_folder, old_name), (folder, name) = posixpath.split(part.path), posixpath.split(new)
    is_near = name.endswith(".json") and nearest(name, [old_name], cutoff=0.9)
    if folder != old_folder or not is_near:
        return None
    message = (
        f"{host_named(part.host).label} reads {NOUNS[part.kind]}s from {code(part.path)}, and will "
        "not find them here. Move the file back."
    )
    return Hit(new, 1, 1, message, "moved")


def _orphaned(view: View, part: Part, told: set[str]) -> Hit | None:
    """A plugin loses its last hook or server with its file, and keeps the script as it was."""
    root, entries = part.owner.root, view.fleet.sources.project.entries
    plugins = (p for p in view.fleet.plugins if (p.host, p.root) == (part.host, root))
    manifest = next((plugin.manifest for plugin in plugins), None)
    # A change that also writes something of the plugin may give the script another use.
    is_reworked = any(
        path in entries and lies_in(path, root) and path != manifest and path.endswith(".json")
        for path in view.changed
    )
    if not manifest or not part.launch or is_reworked or manifest in told:
        return None
    named = (join(root, word) for word in SCRIPT_WORD.findall(part.launch.text))
    scripts = (*scripts_of(part.launch), *named)
    script = next((path for path in scripts if path in entries and path not in view.changed), None)
    if script is None or _is_in_a_prompt(view, root, script):
        return None
    message = (
        f"This change deletes {code(part.path)}, so the plugin still ships {code(script)} and no "
        f"{NOUNS[part.kind]} starts it. Restore the file, or delete the script too."
    )
    return Hit(manifest, 1, 1, message, f"deleted:{part.kind}")


def _is_in_a_prompt(view: View, root: str, script: str) -> bool:
    """Whether one of the plugin's definitions names the script, and so has a use for it."""
    name = posixpath.basename(script)
    return any(d.root == root and name in d.document.body for d in view.fleet.definitions)


def _still_named(view: View) -> Iterator[Hit]:
    """Definitions that name the tools of a server which the change removes or renames."""
    earlier = _earlier(view, PartKind.SERVER)
    if not earlier:
        return
    now = view.fact(configured_parts)
    kept = {host_named(p.host).tool_prefix(p) for p in now.found if p.kind is PartKind.SERVER}
    faulty = _faulty_files(view)
    for part in (part for part in earlier if part.path not in faulty):
        prefix = host_named(part.host).tool_prefix(part)
        if not prefix or prefix in kept:
            continue
        kept.add(prefix)
        ours = (d for d in view.fleet.definitions if d.host == part.host and in_project(d.path))
        users = {
            d.path: d.document.data
            for d in ours
            if d.root == part.owner.root and prefix.encode() in d.document.data
        }
        for path, data in users.items():
            line = data.count(b"\n", 0, data.index(prefix.encode())) + 1
            message = (
                f"This names a tool of the MCP server {code(part.name)}, which this change takes "
                f"out of {code(part.path)}. Keep the server, or change the tool's name here too."
            )
            yield Hit(path, line, line, message, f"gone:{part.name}", severity=Severity.WARNING)
