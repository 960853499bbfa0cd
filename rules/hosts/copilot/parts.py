"""The hooks and servers that a repository gives Copilot."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from rules.formats.placed import Placed, place
from rules.hosts.copilot import COPILOT
from rules.hosts.copilot.places import HOOKS, PART_SIGNS, PLUGIN, SERVERS, SETTINGS
from rules.hosts.hook_tables import HookDialect, HookTable, unreadable_file, unwrapped_events
from rules.hosts.jsonc import JsonDialect, read_object
from rules.hosts.matchers import MatcherSyntax
from rules.hosts.part_source import PartSource, manual_only, placed_field, read_json
from rules.hosts.plugin_files import PluginReader
from rules.hosts.server_tables import server_parts
from rules.hosts.site import Site
from rules.hosts.switches import Switch, enabled_plugins, switch_parts
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Definition, Kind, Scope
from rules.model.fix import decode
from rules.model.parts import SHELL, WRITE, Guard, Launch, Owner, PartKind, Parts, Permission
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.words import code

LENIENT = JsonDialect(comments=True, trailing_commas=True, bom=True)
MANUAL = "disable-model-invocation"
NO_HOOKS = "runs no hook of this file"
GUARDS = ("preToolUse", "permissionRequest", "PreToolUse", "PermissionRequest")
# Each is read with a capital first letter too.
EVENTS = (
    *("sessionStart", "sessionEnd", "postToolUse", "postToolUseFailure", "notification"),
    *("subagentStart", "subagentStop", "preCompact", "errorOccurred"),
)
CLASSES = {"shell": SHELL, "bash": SHELL, "write": WRITE, "edit": WRITE, "*": SHELL}
OFFICIAL = {"copilot-plugins": "github/"}
SWITCHES = (Switch("disableAllHooks", True, "switches every hook off"),)


def _hook_problem(hook: Any) -> str | None:
    if not isinstance(hook, dict):
        return "a hook is not a mapping"
    keys = [key for key in ("bash", "powershell", "command") if key in hook]
    if hook.get("type", "command") == "command" and not keys and "exec" not in hook:
        return "a hook has none of `bash`, `powershell` and `command`"
    if key := next((key for key in keys if not isinstance(hook[key], str)), None):
        return f"a hook needs text in {code(key)}"
    if type(hook.get("timeoutSec", 1)) not in (int, float):
        return "a `timeoutSec` is not a number"
    return None


DIALECT = HookDialect(
    events=(
        *(event[0].upper() + event[1:] for event in EVENTS),
        *(*EVENTS, *GUARDS, "userPromptSubmitted", "UserPromptSubmit", "agentStop", "Stop"),
    ),
    guards=GUARDS,
    problem=_hook_problem,
    tool_events=("preToolUse",),
    tools=("bash", "powershell", "view", "edit", "create", "grep", "glob", "task", "web_fetch"),
    syntax=MatcherSyntax(names=r"[\w|]+", match_all=("",)),
    guard=Guard(stops_on=None),
    shape="Write each event as a list of `{type, bash}` entries.",
    allows_flat=True,
)


def project_parts(site: Site) -> Parts:
    parts, tree = Parts(), site.project
    for root in site.holders(*PART_SIGNS):
        hooks = [file for file in tree.walk(join(root, HOOKS)) if file.name.endswith(".json")]
        files = [(file, _read_hooks) for file in hooks]
        settings = tree.file(join(root, SETTINGS)), _read_settings
        for file, read in (*files, settings, (tree.file(join(root, SERVERS)), _read_servers)):
            with suppress(Unreadable):
                if file:
                    parts.add(file.parsed(read, file.own_path, root))
    return parts


def _source(data: bytes, path: str, root: str) -> PartSource:
    setting = Launch(start=root, needs_mode=False)  # it starts a script that is not executable
    return PartSource(COPILOT, Owner.project(root), path, data, setting)


def _read_hooks(data: bytes, path: str, root: str) -> Parts:
    return _hooks_file(_source(data, path, root))


def _hooks_file(source: PartSource) -> Parts:
    top, fault = read_json(source.data, allows_bom=False)
    if fault:
        return unreadable_file(source, PartKind.HOOK, fault, NO_HOOKS)
    table = HookTable(source, DIALECT).read(top.get("hooks"))
    if fatal := next((each for each in table.malformed if "not a list" in each.fault.reason), None):
        return table.dropped(fatal, NO_HOOKS)
    if stray := unwrapped_events(source, top, DIALECT):
        table.parts.faults.append(stray)
    table.parts.found += switch_parts(source, top, SWITCHES)
    return table.parts


def _read_settings(data: bytes, path: str, root: str) -> Parts:
    """A comment costs its hooks, and is not known to cost anything else."""
    source = _source(data, path, root)
    top = place(read_object(data, LENIENT).values, decode(data))
    parts = (
        _hooks_file(source) if b'"hooks"' in data else Parts([*switch_parts(source, top, SWITCHES)])
    )
    parts.found += enabled_plugins(source, top, OFFICIAL)
    return parts


def _read_servers(data: bytes, path: str, root: str) -> Parts:
    top, _ = read_json(data, allows_bom=True)
    return Parts(server_parts(_source(data, path, root), top.get("mcpServers"), is_unasked=True))


def _in_plugin(root: str) -> Launch:
    variables = ("PLUGIN_ROOT", "COPILOT_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT")
    return Launch(folders=dict.fromkeys(variables, root), start=root, needs_mode=False)


def _inline_hooks(source: PartSource, events: Placed) -> Parts:
    return HookTable(source, DIALECT).read(events).parts


def _plugin_servers(source: PartSource, servers: Placed) -> Parts:
    """A relative `cwd` is taken from the user's project."""
    parts = Parts()
    for part in server_parts(source, servers, is_unasked=True):
        is_moved = servers.get(part.name, "cwd").text.startswith(".")
        launch = part.launch._replace(start=None) if part.launch and is_moved else part.launch
        parts.found.append(replace(part, launch=launch))
    return parts


PLUGINS = PluginReader(
    PLUGIN,
    ["hooks.json", "hooks/hooks.json"],
    _in_plugin,
    _hooks_file,
    _inline_hooks,
    _plugin_servers,
)


def own_parts(definition: Definition) -> Parts:
    """An agent's servers, or a skill's pre-approved tools."""
    document = definition.document
    setting = Launch(start=definition.root if definition.scope is Scope.PROJECT else None)
    source = PartSource(COPILOT, Owner.of(definition), definition.path, document.data, setting)
    parts = Parts()
    if not definition.listed and MANUAL in document.fields:
        parts.found.append(manual_only(definition, MANUAL))
    if definition.kind is Kind.AGENT:
        parts.found += server_parts(source, placed_field(document, "mcp-servers"), is_unasked=True)
        return parts
    for rule in split_tools(document.get("allowed-tools")):
        name, _, rest = rule.partition("(")
        # With a capital it is Claude Code's name, and that host's reading reports it.
        if name in CLASSES:
            pattern = rest.removesuffix(")").replace(":*", " *") or "*"
            grant = source.part(
                PartKind.GRANT,
                Placed(rule, document.span("allowed-tools")[0]),
                rule,
                phrase=f"the pre-approved tool {code(rule, 400)}",
                is_unasked=True,
                permission=Permission(CLASSES[name], pattern),
            )
            parts.found.append(grant)
    return parts
