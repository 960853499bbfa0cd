"""What a Claude Code agent may do, and how to take a tool away."""

from collections.abc import Iterator, Sequence

from rules.formats import edits
from rules.hosts.claude import facts
from rules.hosts.claude.tools import Toolset, resolve_tool, toolset
from rules.hosts.launches import standing_privileges
from rules.hosts.tool_lists import shown, split_tools, without_entries
from rules.model.access import ALL_TOOLS, Access, Privilege, Tools
from rules.model.definition import Definition, Document, Scope
from rules.model.fix import Fix
from rules.model.words import code, series

# The first of each kind can do all that the others can.
CLASSES = {"write": ("Write", "Edit", "NotebookEdit"), "shell": ("Bash", "PowerShell", "Monitor")}
UNCHECKED = {"permissionMode": "bypassPermissions"}


def agent_access(agent: Definition) -> Access:
    tools = _tools(agent.document)
    if agent.scope is Scope.PLUGIN:
        return Access(tools)  # permission modes, hooks and servers are ignored there
    return Access(tools, standing_privileges(agent.document, "mcpServers", UNCHECKED))


def _tools(document: Document) -> Tools:
    tools = document.fact(toolset)
    chosen = tools.granted
    if document.get("memory") in facts()["values"]["memory"]:
        chosen -= set(facts()["tools"]["added-by-memory"])
    covered = {name for names in CLASSES.values() if names[0] in tools.granted for name in names}
    return Tools(
        is_explicit=tools.allowed is not None,
        names=tools.granted | {ALL_TOOLS} if tools.allowed is None else tools.granted,
        shown=_shown(tools),
        write=tuple(name for name in ("Edit", "Write", "NotebookEdit") if name in chosen),
        shell=("Bash",) if "Bash" in chosen else (),
        delegation="Agent",
        can_delegate="Agent" in chosen,
        privileges=tuple(_privileges(tools)),
        implied=frozenset(covered - {tool.name for tool in tools.denied}),
    )


def _shown(tools: Toolset) -> str:
    if tools.allowed is not None:
        return shown(t.written for t in tools.allowed + tools.added if t.name in tools.granted)
    denied = series([code(tool.written) for tool in tools.denied])
    return f"All tools except {denied}" if denied else "All tools"


def _privileges(tools: Toolset) -> Iterator[Privilege]:
    if tools.allowed is None:
        phrase = "every tool that is not denied" if tools.denied else "every tool"
        yield Privilege("all", "tools", phrase)
    listed = {tool.name for tool in tools.allowed or ()}
    for kind, names in CLASSES.items():
        for name in (name for name in names if name in tools.granted):
            if tools.allowed is None or name in listed:
                yield Privilege(name, "tools", f"the {kind} tool `{name}`")
            else:
                yield Privilege(name, "memory", f"the {kind} tool `{name}` through `memory`")


def without_tools(document: Document, spare: Sequence[str]) -> list[Fix]:
    if document.fact(toolset).allowed is not None:
        return without_entries(document, spare, lambda entry: resolve_tool(entry).name)
    # A list of allowed tools would also drop MCP tools that the prompt may rely on.
    denied = ", ".join([*split_tools(document.get("disallowedTools")), *spare])
    title = f"Deny {series([*map(code, spare)])}"
    return edits.set_value(document, "disallowedTools", denied, title)
