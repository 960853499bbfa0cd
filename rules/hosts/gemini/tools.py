"""The tools of a Gemini CLI agent: which names it accepts, and what the agent then gets."""

from collections.abc import Iterator, Sequence
from functools import partial

from rules.formats import edits
from rules.hosts.gemini import facts
from rules.hosts.gemini.form import FORM, SERVER_TOOL
from rules.hosts.host import FieldFault, Flaw
from rules.hosts.porting import same_tool
from rules.hosts.shapes import describe
from rules.hosts.tool_lists import shown, split_tools
from rules.hosts.typed_fields import line_of
from rules.model.access import ALL_TOOLS, Privilege, Tools
from rules.model.definition import Definition, Document, Fault
from rules.model.finding import Hit, Severity, subjects
from rules.model.fix import Fix
from rules.model.words import code, nearest, series

WRITE, SHELL = ("write_file", "replace"), ("run_shell_command",)
# JavaScript finds these in any table of names.
INHERITED = ("constructor", "toString", "valueOf", "hasOwnProperty")


def _built_in() -> list[str]:
    known = facts()["tools"]
    return [*known["given"], *known["conditional"], *known["withheld"], *known["aliases"]]


def is_accepted(tool: str) -> bool:
    if tool == ALL_TOOLS or tool in _built_in() or tool in INHERITED:
        return True
    return tool.startswith("discovered_tool_") or bool(SERVER_TOOL.fullmatch(tool))


def tool_list_fault(document: Document, extras: Sequence[str]) -> Fault | None:
    """Why `tools` drops the agent, if it does so by its form or by a name."""
    value, span = document.get("tools"), document.span("tools")
    if isinstance(value, str):
        entries, reason = split_tools(value), "`tools` must be a list, not text"
    elif isinstance(value, list):
        entries, reason = [tool for tool in value if isinstance(tool, str)], ""
    else:
        remedy = "List what the agent may use. `[]` gives it no tool, and no `tools` gives it all."
        return Fault("tools-type", f"`tools` must be a list, not {describe(value)}", *span, remedy)
    wrong = {tool: _meant(tool) for tool in entries if not (is_accepted(tool) or tool in extras)}
    if not reason and not wrong:
        return None

    def fixes() -> list[Fix]:
        names = [name for tool in entries for name in wrong.get(tool, [tool])]
        is_clear = bool(names) and all(wrong.values())
        return edits.set_value(document, "tools", list(dict.fromkeys(names))) if is_clear else []

    if reason:
        return Fault("tools-type", reason, *span, "Write it as `[read_file, glob]`.", fixes)
    meant = [f"{code(new[0])} for {code(old)}" for old, new in wrong.items() if new]
    if any("(" in tool for tool in wrong):
        remedy = "A tool is given whole; only a policy can limit its arguments."
    elif meant:
        remedy = f"Write {series(meant, limit=4)}."
    else:
        remedy = "Programs run through `run_shell_command`, and MCP tools are `mcp_server_tool`."
    reason = f"there is no tool {series([*map(code, wrong)], 'or')}"
    return Fault("unknown-tool", reason, *span, remedy, fixes)


def _meant(tool: str) -> list[str]:
    if "(" in tool:
        return []  # the whole tool would be more than was meant
    close = nearest(tool, _built_in(), cutoff=0.85)
    return [close] if close else same_tool(tool, FORM)


def current_name(tool: str) -> str:
    return str(facts()["tools"]["aliases"].get(tool, tool))


def agent_tools(document: Document) -> Tools:
    known, written = facts()["tools"], split_tools(document.get("tools"))
    has_all = "tools" not in document.fields or ALL_TOOLS in written
    listed = [current_name(tool) for tool in written if tool not in known["withheld"]]
    names = frozenset([*known["given"], ALL_TOOLS] if has_all else listed)
    write, shell = (tuple(name for name in kind if name in names) for kind in (WRITE, SHELL))
    privileges = [Privilege("all", "tools", "every tool")] if has_all else []
    privileges += [Privilege(name, "tools", f"the write tool `{name}`") for name in write]
    privileges += [Privilege(name, "tools", f"the shell tool `{name}`") for name in shell]
    return Tools(
        is_explicit=not has_all,
        names=names,
        shown="All tools" if has_all else shown(listed),
        write=write,
        shell=shell,
        delegation="invoke_agent",
        can_delegate=False,
        privileges=tuple(privileges),
        implied=frozenset(WRITE if "write_file" in names else ()),
    )


def withheld_tools(agent: Definition) -> Iterator[FieldFault]:
    document = agent.document
    written = split_tools(document.get("tools"))
    withheld = [tool for tool in written if tool in facts()["tools"]["withheld"]]
    if not withheld:
        return
    kept = [tool for tool in written if tool not in withheld]
    names = series([*map(code, withheld)], "or")
    if not kept:
        message = f"This agent has no tool: Gemini CLI never gives a subagent {names}."
        yield FieldFault(Flaw.NO_TOOLS, Hit(agent.path, *document.span("tools"), message))
        return
    them = "it" if len(withheld) == 1 else "them"
    costs = "invoke_agent" in withheld or (
        "read_many_files" in withheld and "read_file" not in kept
    )
    hit = Hit(
        agent.path,
        *document.span("tools"),
        f"Gemini CLI never gives a subagent {names}. Remove {them}.",
        subject=subjects(withheld),
        severity=None if costs else Severity.NOTICE,
        fixes=lambda: edits.set_value(document, "tools", kept, f"Remove {them}"),
    )
    yield FieldFault(Flaw.WITHHELD_TOOL, hit)


def unread_tool_filters(servers: object) -> list[tuple[str, str]]:
    """Each server and key that limits its tools in the settings' or another host's spelling."""
    entries = servers.items() if isinstance(servers, dict) else ()
    return [
        (name, key)
        for name, server in entries
        for key in ("includeTools", "excludeTools", "tools")
        if isinstance(server, dict) and server.get(key) not in (None, ["*"])
    ]


def ignored_filters(agent: Definition) -> Iterator[FieldFault]:
    document = agent.document
    for server, key in unread_tool_filters(document.get("mcp_servers"))[:1]:
        meant = "exclude_tools" if key == "excludeTools" else "include_tools"
        line = line_of(document, ("mcp_servers", server, key))
        message = (
            f"Gemini CLI ignores {code(key)} in an agent's server, so the agent gets every tool "
            f"of {code(server)}. The key is {code(meant)}."
        )
        fixes = partial(edits.replace_word, document, "mcp_servers", key, meant)
        hit = Hit(agent.path, line, line, message, f"{server}.{key}", fixes=fixes)
        yield FieldFault(Flaw.WRONG_TOOLS_KEY, hit)
