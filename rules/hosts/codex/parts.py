"""The hooks, servers, rules and settings of a project's `.codex` folders."""

import ast
import hashlib
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from rules.formats.placed import Placed, place
from rules.formats.toml import parse_toml
from rules.hosts.codex import CODEX
from rules.hosts.codex.places import PLUGIN
from rules.hosts.hook_tables import (
    HookDialect,
    HookTable,
    typed_hook_problem,
    unreadable_file,
    unwrapped_events,
)
from rules.hosts.matchers import MatcherSyntax
from rules.hosts.part_source import PartSource, manual_only, placed_field, read_json
from rules.hosts.plugin_files import PluginReader
from rules.hosts.server_tables import server_parts
from rules.hosts.site import Site
from rules.hosts.switches import EACH, Switch, switch_parts
from rules.model.definition import Definition, Fault, Kind, Scope
from rules.model.parts import SHELL, Launch, Owner, Part, PartKind, Parts, Permission
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.words import code

NO_HOOKS = "runs no hook of this file"
FLAT = "an entry has no `hooks` list"  # the one fault of shape that costs only its own entry
MOST_PREFIXES = 200  # of one rule, whose alternatives multiply
PLUGIN_VARIABLE = re.compile(r"\$\{(?:CLAUDE_)?PLUGIN_ROOT\}")
RELATIVE_SCRIPT = re.compile(r"\./.*\.(?:sh|py|[cm]?[jt]s)")
GUARDS = ("PreToolUse", "PermissionRequest")
STRICTNESS = {"prompt": 1, "forbidden": 2}
SWITCHES = (
    Switch("sandbox_mode", "read-only", "keeps commands from writing", PartKind.SAFEGUARD),
    Switch("sandbox_mode", "danger-full-access", "switches the sandbox off"),
    Switch("approval_policy", "never", "switches approvals off"),
    Switch("approvals_reviewer", "auto_review", "leaves approvals to a model"),
    Switch("sandbox_workspace_write.network_access", True, "opens the network to commands"),
    Switch("sandbox_workspace_write.writable_roots", EACH, "opens that folder", is_mild=True),
    Switch("features.hooks", False, "switches every hook off, the user's own guards too"),
    Switch("features.codex_hooks", False, "switches every hook off, the user's own guards too"),
    Switch(
        "shell_environment_policy.ignore_default_excludes", True, "hands secrets on to commands"
    ),
)


DIALECT = HookDialect(
    events=(
        *GUARDS,
        *("PostToolUse", "PreCompact", "PostCompact", "UserPromptSubmit", "Stop", "Interrupt"),
        *("SessionStart", "SessionEnd", "SubagentStart", "SubagentStop"),
    ),
    guards=GUARDS,
    problem=typed_hook_problem,
    tool_events=(*GUARDS, "PostToolUse"),
    tools=("Bash", "apply_patch", "Edit", "Write"),
    syntax=MatcherSyntax(names=r"[\w|]+"),
    is_unasked=False,
)


def project_parts(site: Site) -> Parts:
    parts, tree = Parts(), site.project
    for root in site.holders(".codex"):
        folder = join(root, ".codex")
        readers = {"config.toml": _read_config, "hooks.json": _read_hooks}
        rules = (name for name in tree.names(f"{folder}/rules") if name.endswith(".rules"))
        for name, read in (readers | {f"rules/{name}": _read_rules for name in rules}).items():
            with suppress(Unreadable):
                if file := tree.file(f"{folder}/{name}"):
                    parts.add(file.parsed(read, file.own_path, root))
    return parts


def own_parts(definition: Definition) -> Parts:
    """An agent's modes are among its standing privileges."""
    if definition.kind is Kind.SKILL and not definition.listed:
        return Parts([manual_only(definition, "allow_implicit_invocation")])
    if definition.kind is not Kind.AGENT or definition.role:
        return Parts()
    setting = Launch(start=definition.root if definition.scope is Scope.PROJECT else None)
    document = definition.document
    source = PartSource(CODEX, Owner.of(definition), definition.path, document.data, setting)
    return Parts(_servers(source, placed_field(document, "mcp_servers")))


def _servers(source: PartSource, servers: Placed) -> list[Part]:
    """The servers, and the approvals that their entries give."""
    parts = server_parts(source, servers, is_unasked=True)
    for name, server in servers.items():
        modes = {"*": server.get("default_tools_approval_mode")}
        modes |= {tool: entry.get("approval_mode") for tool, entry in server.get("tools").items()}
        for tool, mode in modes.items():
            if mode.value == "approve":
                which = "every tool" if tool == "*" else f"the tool {code(tool)}"
                grant = source.part(
                    PartKind.GRANT,
                    mode,
                    f"approve {name} {tool}",
                    phrase=f"approval for {which} of the MCP server {code(name)}",
                    is_unasked=True,
                    permission=Permission(f"mcp__{name}__{tool}"),
                )
                parts.append(grant)
    return parts


def _source(data: bytes, path: str, root: str) -> PartSource:
    setting = Launch(start=root, unset=("CLAUDE_PROJECT_DIR",))
    return PartSource(CODEX, Owner.project(root), path, data, setting)


def _read_hooks(data: bytes, path: str, root: str) -> Parts:
    return read_hooks_file(_source(data, path, root))


def read_hooks_file(source: PartSource) -> Parts:
    top, fault = read_json(source.data, allows_bom=False)
    if fault:
        return unreadable_file(source, PartKind.HOOK, fault, NO_HOOKS)
    return _hooks(source, top)


def _hooks(source: PartSource, top: Placed) -> Parts:
    table = HookTable(source, DIALECT).read(top.get("hooks"))
    if stray := unwrapped_events(source, top, DIALECT):
        return table.dropped(stray, NO_HOOKS)
    for key, value in top.items():
        if key not in ("hooks", "description"):
            reason = f"{code(key)} is neither `hooks` nor `description`"
            fault = Fault(f"unknown-key:{key}", reason, value.line, value.line, "Remove it.")
            return table.dropped(source.fault(PartKind.HOOK, fault), NO_HOOKS)
    fatal = next((each for each in table.malformed if FLAT not in each.fault.reason), None)
    return table.dropped(fatal, NO_HOOKS) if fatal else table.parts


def _in_plugin(root: str) -> Launch:
    folders = dict.fromkeys(("PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"), root)
    return Launch(folders=folders, unset=("COPILOT_PLUGIN_ROOT",))


def _plugin_servers(source: PartSource, servers: Placed) -> Parts:
    """Only hooks are told of the plugin's folder."""
    parts = Parts()
    for part in server_parts(replace(source, setting=Launch()), servers, is_unasked=True):
        words = part.launch.words if part.launch else ()
        if word := next((word for word in words if PLUGIN_VARIABLE.match(word)), None):
            reason = f"it does not fill in the variable in {code(word)}"
        elif part.launch and part.launch.start is None and (word := _own_script(words)):
            reason = f"{code(word)} is looked for in the user's project, not in the plugin"
        else:
            parts.found.append(part)
            continue
        remedy = 'Add `"cwd": "."`, and start the path with `./`.'
        outcome = f"cannot start the MCP server {code(part.name)}"
        fault = Fault(f"server:{part.name}", reason, part.line, part.line, remedy, outcome=outcome)
        parts.faults.append(source.fault(PartKind.SERVER, fault))
    return parts


def _own_script(words: Sequence[str]) -> str | None:
    """The program, or its first argument, if that is a script with a relative path."""
    return next((word for word in words[:2] if RELATIVE_SCRIPT.fullmatch(word)), None)


PLUGINS = PluginReader(
    PLUGIN, ["hooks/hooks.json"], _in_plugin, read_hooks_file, _hooks, _plugin_servers
)


def _read_config(data: bytes, path: str, root: str) -> Parts:
    """The loader reports a config that Codex refuses."""
    source, toml = _source(data, path, root), parse_toml(data)
    if toml.error:
        fault = Fault("bad-toml", toml.error.reason, toml.error.line, toml.error.line)
        return unreadable_file(source, PartKind.SETTING, fault, "does not start")
    top = place(toml.values, toml.text)
    parts = HookTable(source, DIALECT).read(top.get("hooks")).parts
    parts.found += _servers(source, top.get("mcp_servers"))
    parts.found += (*switch_parts(source, top, SWITCHES), *_plugins(source, top))
    return parts


def _plugins(source: PartSource, top: Placed) -> Iterator[Part]:
    for name, plugin in top.get("plugins").items():
        if plugin.get("enabled").value is True:
            is_official = name.rpartition("@")[2].startswith("openai-")
            whose = "" if is_official else "third-party "
            yield source.part(
                PartKind.SETTING,
                plugin,
                f"plugins: {name}",
                phrase=f"the {whose}plugin {code(name)}, with all that it runs",
                is_unasked=True,
                is_mild=is_official,
            )


def _read_rules(data: bytes, path: str, root: str) -> Parts:
    """The `prefix_rule` calls whose arguments are literal. Starlark's syntax is Python's."""
    source, parts = _source(data, path, root), Parts()
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = [*ast.walk(ast.parse(data))]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Parts([_unread_rules(source, line=1)])
    for call in nodes:
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "prefix_rule":
            try:
                given = {each.arg: each.value for each in call.keywords}
                decision = ast.literal_eval(given.get("decision", ast.Constant("allow")))
                pattern = ast.literal_eval(given.get("pattern") or next(iter(call.args), "None"))
                parts.found += _prefix_rules(source, Placed(pattern, call.lineno), decision)
            except (ValueError, TypeError, KeyError):
                parts.found.append(_unread_rules(source, call.lineno))
    return parts


def _unread_rules(source: PartSource, line: int) -> Part:
    """Any edit to a file with computed rules may be a grant."""
    name = f"rules {hashlib.sha256(source.data).hexdigest()}"
    phrase = "rules that are computed or cannot be read, and so may allow anything"
    return source.part(PartKind.SETTING, Placed(None, line), name, phrase=phrase, is_unasked=True)


def _prefix_rules(source: PartSource, pattern: Placed, decision: str) -> Iterator[Part]:
    choices = ([word] if isinstance(word, str) else word for word in pattern.value)
    for words in islice(product(*choices), MOST_PREFIXES):
        prefix = " ".join(words)
        is_grant = decision == "allow"
        yield source.part(
            PartKind.GRANT if is_grant else PartKind.SAFEGUARD,
            pattern,
            prefix,
            phrase=f"the {code(decision)} rule for {code(prefix, 400)}",
            is_unasked=is_grant,
            permission=Permission(SHELL, f"{prefix} *"),
            level=0 if is_grant else STRICTNESS[decision],
        )
