"""What an agent may do that its reviewers should know about."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rules.hosts import copilot
from rules.hosts.claude import CLAUDE
from rules.hosts.claude.tools import split_tools, toolset
from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.model.definition import Definition, Document, Scope
from rules.model.words import code

# The first of each kind can do all that the others can.
CLASSES = {"write": ("Write", "Edit", "NotebookEdit"), "shell": ("Bash", "PowerShell", "Monitor")}
COPILOT_CLASSES = {"write": "edit", "shell": "execute"}
SERVER_KEYS = {CLAUDE: "mcpServers", CODEX: "mcp_servers", COPILOT: "mcp-servers"}
UNCHECKED = {
    CLAUDE: {"permissionMode": "bypassPermissions"},
    CODEX: {"sandbox_mode": "danger-full-access", "approval_policy": "never"},
}
# What a hook or a server runs or calls. Its time-outs and messages give no power.
LAUNCH_KEYS = ("command", "bash", "powershell", "args", "url", "server", "tool")


class Privilege(NamedTuple):
    id: str  # equal ids are the same privilege
    key: str  # the field that gives it
    phrase: str  # fits after "gives this agent"


def tool_privileges(agent: Definition) -> list[Privilege]:
    """A Codex agent has no list of tools."""
    if agent.host == CLAUDE:
        return list(_claude_tools(agent.document))
    return list(_copilot_tools(agent.document)) if agent.host == COPILOT else []


def _claude_tools(document: Document) -> Iterator[Privilege]:
    tools = toolset(document)
    if tools.allowed is None:
        yield Privilege("all", "tools", "every tool" + " that is not denied" * bool(tools.denied))
    granted, listed = tools.granted, {tool.name for tool in tools.allowed or ()}
    for kind, names in CLASSES.items():
        for name in filter(granted.__contains__, names):
            key = "tools" if tools.allowed is None or name in listed else "memory"
            through = " through `memory`" if key == "memory" else ""
            yield Privilege(name, key, f"the {kind} tool {code(name)}{through}")


def implied(agent: Definition) -> set[str]:
    """Tools that would add nothing to those that it has, unless they were expressly denied."""
    if agent.host != CLAUDE:
        return set()
    tools = toolset(agent.document)
    covered = (name for names in CLASSES.values() if names[0] in tools.granted for name in names)
    return set(covered) - {tool.name for tool in tools.denied}


def _copilot_tools(document: Document) -> Iterator[Privilege]:
    written = split_tools(document.get("tools"))
    has_all = "tools" not in document.fields or "*" in written
    if has_all:
        yield Privilege("all", "tools", "every tool")
    for kind, name in COPILOT_CLASSES.items():
        aliases = {name, *map(str.lower, copilot.facts()["tool_aliases"][name])}
        # An editor writes one tool of a set as `edit/editFiles`.
        held = [tool for tool in written if tool.lower().partition("/")[0] in aliases]
        if held or has_all:
            yield Privilege(kind, "tools", f"the {kind} tool {code((held or [name])[0])}")


def standing_privileges(agent: Definition) -> list[Privilege]:
    """Those that matter even in a new agent: no permission checks, hooks and MCP servers."""
    if agent.host == CLAUDE and agent.scope is Scope.PLUGIN:
        return []  # Claude Code ignores all three there
    document, key = agent.document, SERVER_KEYS.get(agent.host, "")
    found = [
        Privilege(value, field, f"the setting {code(f'{field}: {value}')}")
        for field, value in UNCHECKED.get(agent.host, {}).items()
        if document.get(field) == value
    ]
    for event, groups in _entries(document.get("hooks")):
        for hook in _hooks(groups):
            runs = _launch(hook)
            phrase = f"a {code(event)} hook" + (f" that runs {code(runs, 80)}" if runs else "")
            found.append(Privilege(f"hook {event} {runs}", "hooks", phrase))
    for name, server in _entries(document.get(key)):
        if not (isinstance(server, dict) and server.get("enabled") is False):
            runs = _launch(server)
            phrase = f"the MCP server {code(name)}" + (f" ({code(runs, 80)})" if runs else "")
            found.append(Privilege(f"server {name} {runs}", key, phrase))
    return found


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _entries(value: Any) -> Iterator[tuple[str, Any]]:
    """From a mapping, or from a list of names and mappings."""
    for item in _listed(value):
        if isinstance(item, dict):
            yield from ((str(name), entry) for name, entry in item.items())
        elif isinstance(item, str) and item:
            yield item, None


def _hooks(groups: Any) -> Iterator[Any]:
    for group in _listed(groups):
        if isinstance(group, dict):
            yield from _listed(group.get("hooks", group))


def _launch(entry: Any) -> str:
    values = (entry.get(key) for key in LAUNCH_KEYS) if isinstance(entry, dict) else ()
    words = (word for value in values for word in _listed(value) if isinstance(word, str))
    return " ".join(" ".join(words).split())
