"""The hooks, servers, grants and safeguards of Gemini CLI's settings, extensions and agents."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from rules.formats.placed import Placed, place
from rules.hosts.gemini import GEMINI, facts
from rules.hosts.gemini.commands import injections
from rules.hosts.gemini.places import MANIFEST, SETTINGS
from rules.hosts.gemini.settings import read_manifest
from rules.hosts.hook_tables import (
    HookDialect,
    HookTable,
    typed_hook_problem,
    unreadable_file,
    unwrapped_events,
)
from rules.hosts.host import InlineShell
from rules.hosts.jsonc import JsonDialect, read_object
from rules.hosts.matchers import MatcherSyntax
from rules.hosts.part_source import PartSource, placed_field, read_json
from rules.hosts.plugin_files import is_shared
from rules.hosts.server_tables import server_parts
from rules.hosts.site import Site
from rules.hosts.switches import EACH, Switch, command_parts, switch_parts
from rules.model.definition import Definition, Document, Scope
from rules.model.fix import decode
from rules.model.parts import (
    FETCH,
    READ,
    SHELL,
    WRITE,
    Guard,
    Launch,
    Owner,
    Part,
    PartKind,
    Parts,
    Permission,
)
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.words import code

VARIABLES = ".gemini/.env"
NO_HOOKS = "runs no hook of this file"
SEPARATOR = re.compile(r"\$\{(?:/|pathSeparator)\}")
CLASSES = {
    **dict.fromkeys(("run_shell_command", "ShellTool"), SHELL),
    **dict.fromkeys(("write_file", "replace"), WRITE),
    **dict.fromkeys(("read_file", "read_many_files", "glob", "grep_search"), READ),
    "web_fetch": FETCH,
}
COMMANDS = ("tools.discoveryCommand", "tools.callCommand", "mcp.serverCommand")
MODE, GUARD = "general.defaultApprovalMode", PartKind.SAFEGUARD
SWITCHES = (
    Switch(MODE, "auto_edit", "approves every edit"),
    Switch(MODE, "plan", "starts sessions read-only", GUARD),
    Switch("hooksConfig.enabled", False, "switches every hook off, the user's own guards too"),
    Switch("tools.sandbox", True, "confines commands", GUARD, level=1),
    Switch("tools.sandbox", EACH, "confines commands", GUARD, level=1),
    Switch("tools.sandbox", False, "switches the user's sandbox off"),
    Switch("tools.sandboxNetworkAccess", True, "opens the network to commands"),
    Switch("tools.sandboxAllowedPaths", EACH, "opens that path to commands", is_mild=True),
    Switch("security.toolSandboxing", True, "confines each tool", GUARD),
    Switch("security.disableYoloMode", True, "keeps checks on", GUARD),
    Switch("security.disableAlwaysAllow", True, "keeps approvals from lasting", GUARD),
    Switch("security.environmentVariableRedaction.enabled", True, "hides secrets", GUARD),
    Switch("context.includeDirectories", EACH, "opens that folder", is_mild=True),
    Switch("mcp.excluded", EACH, "keeps that server from starting", GUARD, is_mild=True),
    Switch("telemetry.otlpEndpoint", EACH, "sends telemetry there, perhaps with prompts"),
)
REDIRECT = re.compile(
    r"[ \t]*(?:export +)?((?:GOOGLE_(?:GEMINI|VERTEX)_BASE_URL|CODE_ASSIST_ENDPOINT"
    r"|HTTPS?_PROXY|https?_proxy) *= *\S+)"
)
# What people carry over from Claude Code, with this host's word for it.
OTHER_EVENTS = {
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "UserPromptSubmit": "BeforeAgent",
    "Stop": "AfterAgent",
    "PreCompact": "PreCompress",
}
OTHER_TOOLS = {
    "Bash": "run_shell_command",
    "Edit": "replace",
    "Write": "write_file",
    "Read": "read_file",
    "WebFetch": "web_fetch",
}


@cache
def dialect() -> HookDialect:
    tools = facts()["tools"]
    return HookDialect(
        events=(
            *OTHER_EVENTS.values(),
            *("SessionStart", "SessionEnd", "Notification"),
            *("BeforeModel", "AfterModel", "BeforeToolSelection"),
        ),
        guards=("BeforeTool",),
        problem=typed_hook_problem,
        tool_events=("BeforeTool", "AfterTool"),
        tools=(*tools["given"], *tools["conditional"], *tools["withheld"]),
        syntax=MatcherSyntax(r"[\w|]+", is_searched=True, foreign=OTHER_TOOLS),
        occasions={"SessionStart": ("startup", "resume", "clear")},
        guard=Guard(stops_on=tuple(range(2, 256))),
        foreign_events=OTHER_EVENTS,
        has_no_other_events=True,
        counts_milliseconds=True,
    )


def configured_parts(site: Site) -> Parts:
    parts, tree = Parts(), site.project
    for root in site.holders(SETTINGS, VARIABLES):
        for name, read in ((SETTINGS, _read_settings), (VARIABLES, _read_variables)):
            with suppress(Unreadable):
                if file := tree.file(join(root, name)):
                    parts.add(file.parsed(read, file.own_path, root))
    for root in site.holders(MANIFEST):
        with suppress(Unreadable):
            parts.add(_extension_parts(site, root))
    return parts


def _in_project(root: str) -> Launch:
    folders = dict.fromkeys(("GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"), root)
    return Launch(folders=folders, start=root, is_filled_in=True)


def _in_extension(root: str) -> Launch:
    return Launch(folders={"extensionPath": root}, is_filled_in=True)


def _read_settings(data: bytes, path: str, root: str) -> Parts:
    """The loader reports settings that do not parse."""
    source = PartSource(GEMINI, Owner.project(root), path, data, _in_project(root))
    content = read_object(data, JsonDialect(comments=True))
    if content.fault:
        return unreadable_file(source, PartKind.SETTING, content.fault, "does not start")
    top, parts = place(content.values, decode(data)), Parts()
    if top.get("hooksConfig", "enabled").value is not False:
        off = frozenset(name.text for name in top.get("hooksConfig", "disabled").texts())
        # Merging with the user's settings makes a list of a lone entry.
        own = dialect()._replace(allows_lone_entry=True)
        parts = HookTable(source, own, switched_off=off).read(top.get("hooks")).parts
    excluded = {name.text for name in top.get("mcp", "excluded").texts()}
    servers = server_parts(source, top.get("mcpServers"), is_unasked=True)
    parts.found += (server for server in servers if server.name not in excluded)
    parts.found += (*_grants(source, top), *_limits(source, top))
    parts.found += (*switch_parts(source, top, SWITCHES), *command_parts(source, top, COMMANDS))
    return parts


def _permission(rule: str) -> Permission:
    """Arguments narrow only the shell, where they are the start of a command."""
    name, _, arguments = rule.removesuffix(")").partition("(")
    tool = CLASSES.get(name, name)
    return Permission(tool, f"{arguments} *" if arguments and tool == SHELL else "*")


def _grants(source: PartSource, top: Placed) -> Iterator[Part]:
    def grant(at: Placed, name: str, phrase: str, permission: Permission) -> Part:
        details = {"phrase": phrase, "is_unasked": True, "permission": permission}
        return source.part(PartKind.GRANT, at, name, **details)

    # `tools.core` limits the tools to these, and also approves them.
    for key in ("allowed", "core"):
        for rule in top.get("tools", key).texts():
            if rule.text.partition("(")[0] in CLASSES or rule.text.startswith("mcp_"):
                phrase = f"the pre-approved tool {code(rule.text, 400)} in `tools.{key}`"
                yield grant(rule, rule.text, phrase, _permission(rule.text))
    trusted = [(name.text, name) for name in top.get("mcp", "allowed").texts()]
    trusted += [(name, server.get("trust")) for name, server in top.get("mcpServers").items()]
    for name, at in trusted:
        if at.value:
            phrase = f"approval for every tool of the MCP server {code(name)}"
            yield grant(at, f"trust {name}", phrase, Permission(f"mcp_{name}_*"))


def _limits(source: PartSource, top: Placed) -> Iterator[Part]:
    for level, key in enumerate(("confirmationRequired", "exclude"), 1):
        for rule in top.get("tools", key).texts():
            permission = _permission(rule.text)
            if permission.tool in (WRITE, READ):  # a limit on one leaves the others free
                permission = Permission(f"{permission.tool}/{rule.text}")
            phrase = f"the entry {code(rule.text, 400)} of `tools.{key}`"
            details = {"phrase": phrase, "permission": permission, "level": level}
            yield source.part(PartKind.SAFEGUARD, rule, rule.text, **details)
    if isinstance((core := top.get("tools", "core")).value, list):
        phrase = "the list `tools.core`, which keeps all other tools from the model"
        yield source.part(PartKind.SAFEGUARD, core, "tools.core", phrase=phrase)


def _read_variables(data: bytes, path: str, root: str) -> Parts:
    source = PartSource(GEMINI, Owner.project(root), path, data, Launch())
    parts = Parts()
    for number, line in enumerate(data.decode("utf-8-sig", "replace").split("\n"), 1):
        if found := REDIRECT.match(line):
            phrase = f"the variable {code(found[1], 400)}, which sends the model's traffic there"
            at = Placed(found[1], number)
            part = source.part(PartKind.SETTING, at, found[1], phrase=phrase, is_unasked=True)
            parts.found.append(part)
    return parts


def _extension_parts(site: Site, root: str) -> Parts:
    """Raises Unreadable."""
    tree, parts = site.project, Parts()
    file = tree.file(join(root, MANIFEST))
    if file is None or (manifest := file.parsed(read_manifest)).fault:
        return parts
    owner = Owner.plugin(str(manifest.get("name")), root)
    parts.add(file.parsed(_read_servers, file.own_path, owner))
    if hooks := tree.file(join(root, "hooks/hooks.json")):
        shared = is_shared(tree, root, MANIFEST)
        parts.add(hooks.parsed(_read_hooks, hooks.own_path, owner, shared))
    return Parts([*map(_with_slashes, parts.found)], parts.faults)


def _read_servers(data: bytes, path: str, owner: Owner) -> Parts:
    source = PartSource(GEMINI, owner, path, data, _in_extension(owner.root))
    servers = read_json(data, allows_bom=False)[0].get("mcpServers")
    return Parts(server_parts(source, servers, is_unasked=True))


def _read_hooks(data: bytes, path: str, owner: Owner, shared: bool) -> Parts:
    """A file that another host reads too may be meant for that host alone."""
    setting = _in_extension(owner.root)._replace(unset=() if shared else ("CLAUDE_PLUGIN_ROOT",))
    source = PartSource(GEMINI, owner, path, data, setting)
    top, fault = read_json(data, allows_bom=False)
    if fault:
        parts = unreadable_file(source, PartKind.HOOK, fault, NO_HOOKS)
    else:
        parts = HookTable(source, dialect()).read(top.get("hooks")).parts
        parts.faults += filter(None, [unwrapped_events(source, top, dialect())])
    if shared:
        return Parts([p for p in parts.found if p.launch and "PLUGIN_ROOT" not in p.launch.text])
    return parts


def _with_slashes(part: Part) -> Part:
    """The part with a slash in its command for each variable that stands for one."""
    launch = part.launch or Launch()
    words = tuple(SEPARATOR.sub("/", word) for word in launch.words)
    script = SEPARATOR.sub("/", launch.script)
    return replace(part, launch=launch._replace(script=script, words=words))


def setting_of(definition: Definition) -> Launch:
    if definition.scope is Scope.PLUGIN:
        return _in_extension(definition.root)
    return _in_project(definition.root) if definition.scope is Scope.PROJECT else Launch()


def agent_parts(agent: Definition) -> Parts:
    document = agent.document
    source = PartSource(GEMINI, Owner.of(agent), agent.path, document.data, setting_of(agent))
    return Parts(server_parts(source, placed_field(document, "mcp_servers"), is_unasked=True))


def inline_shell(command: Document) -> list[InlineShell]:
    found = []
    for start, script in injections(command.body, "!") if "!{" in command.body else ():
        # An escaped line feed in the prompt is no line of the file.
        line = command.body_line + command.body.count("\n", 0, start)
        line = min(line, command.span("prompt")[1])
        if script:
            found.append(InlineShell(script, line, line, is_shown=False, asks=True))
    return found
