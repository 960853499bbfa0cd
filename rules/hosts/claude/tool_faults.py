"""What goes wrong with the tools that an agent lists."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial

from rules.formats import edits, repair
from rules.hosts.claude import facts
from rules.hosts.claude.tools import Standing, Tool, Toolset, toolset
from rules.hosts.claude.values import MISREAD, misread
from rules.hosts.host import FieldFault, Flaw
from rules.hosts.tool_lists import split_tools
from rules.model.config import Config
from rules.model.definition import Definition, Document
from rules.model.finding import Hit, Severity, subjects
from rules.model.fix import Fix
from rules.model.words import code, nearest, series


def tool_faults(agent: Definition, config: Config) -> Iterator[FieldFault]:
    tools = agent.document.fact(toolset)
    entries = (tools.allowed or ()) + tools.added
    unusable = [
        tool
        for tool in entries + tools.denied
        if not (tool.is_usable or tool.name in config.extra_tools)
    ]
    can_launch = not entries or any(tool not in unusable for tool in entries)
    wrong = {"disallowedTools": [tool for tool in tools.denied if tool in unusable]}
    if can_launch:
        wrong = {"tools": [tool for tool in tools.allowed or () if tool in unusable], **wrong}
    if hit := _unknown(agent, tools, wrong):
        yield FieldFault(Flaw.UNKNOWN_TOOL, hit)
    if hit := _withheld(agent, tools, wrong.get("tools", [])):
        yield FieldFault(Flaw.WITHHELD_TOOL, hit)
    if not can_launch:
        yield FieldFault(Flaw.NO_TOOLS, _unresolved(agent, list(tools.allowed or ())))
    elif tools.allowed is not None and not entries:
        yield FieldFault(Flaw.NO_TOOLS, _empty(agent))


def _unresolved(agent: Definition, allowed: list[Tool]) -> Hit:
    changes = {tool.written: new for tool in allowed if (new := successor(tool)) is not None}
    meant = [code(new) for new in dict.fromkeys(changes.values()) if new]
    if not meant:
        way_out = "List tools such as `Read` and `Bash`, or remove `tools` to allow them all."
    elif any(old.lower() == new.lower() for old, new in changes.items()):
        way_out = f"Write {series(meant)}; names are case-sensitive."
    else:
        way_out = f"Write {series(meant)}."
    message = (
        "Claude Code refuses to launch this agent: a subagent has no tool "
        f"{_names(allowed)}. {way_out}"
    )
    fixes = partial(rewrite_tools, agent.document, "tools", changes) if meant else None
    return Hit(agent.path, *agent.document.span("tools"), message, "unresolved", fixes=fixes)


def _empty(agent: Definition) -> Hit:
    message = (
        "`tools` names no tool, so Claude Code starts this agent with none, although it "
        "tells the caller that it has all. List its tools, or remove the key to allow all."
    )
    span = agent.document.span("tools")
    return Hit(agent.path, *span, message, "empty", severity=Severity.WARNING)


def _unknown(agent: Definition, tools: Toolset, unusable: dict[str, list[Tool]]) -> Hit | None:
    wrong = {
        key: unknown
        for key, found in unusable.items()
        if (unknown := [tool for tool in found if tool.standing is not Standing.WITHHELD])
    }
    if not wrong:
        return None
    costly = {key: [tool for tool in wrong[key] if _costs(tool, key, tools)] for key in wrong}
    return Hit(
        agent.path,
        *agent.document.span(max(wrong, key=lambda key: bool(costly[key]))),
        " ".join(_sentence(agent.document, key, wrong[key], costly[key]) for key in wrong),
        subject=subjects(tool.written for found in wrong.values() for tool in found),
        severity=None if any(costly.values()) else Severity.NOTICE,
        fixes=partial(_replacements, agent.document, wrong, tools),
    )


def _costs(tool: Tool, key: str, tools: Toolset) -> bool:
    """Whether the agent ends up with other tools than its author had in mind."""
    meant = successor(tool)
    if meant is None:
        return True
    name = meant.partition("(")[0]
    if key != "tools":
        return name in tools.granted and tool.standing is not Standing.RETIRED
    if not name or name in tools.granted:
        return False
    shell_does_it = name in ("Glob", "Grep") and "Bash" in tools.granted
    return not (shell_does_it and tool.standing is Standing.RETIRED)


def _sentence(document: Document, key: str, wrong: list[Tool], costly: list[Tool]) -> str:
    them = "it" if len(set(wrong)) == 1 else "them"
    if not costly:
        return f"Claude Code has no {_names(wrong)}. The agent loses nothing; remove {them}."
    result = "the agent starts without" if key == "tools" else f"{code(key)} does not deny"
    meant = [f"{code(new)} for {code(t.written)}" for t in costly if (new := successor(t))]
    if misread(document, key):
        way_out = MISREAD
    elif meant:
        way_out = f"Write {', '.join(meant[:4])}."
    else:
        way_out = "Programs are run through `Bash`, and MCP tools are named `mcp__server__tool`."
    return f"Claude Code has no tool {_names(wrong)}, so {result} {them}. {way_out}"


def _replacements(
    document: Document, wrong: dict[str, list[Tool]], tools: Toolset
) -> Iterator[Fix]:
    for key, found in wrong.items():
        meant = {t.written: successor(t) if _costs(t, key, tools) else "" for t in found}
        changes = {old: new for old, new in meant.items() if new is not None}
        if changes or misread(document, key):
            yield from rewrite_tools(document, key, changes)


def _withheld(agent: Definition, tools: Toolset, unusable: list[Tool]) -> Hit | None:
    document = agent.document
    withheld = []
    if "initialPrompt" not in document.fields:  # the main agent does get every tool
        withheld = [tool for tool in unusable if tool.standing is Standing.WITHHELD]
    wanted = {tool.name for tool in (tools.denied if tools.allowed is None else tools.allowed)}
    wanted -= {tool.name for tool in tools.denied if not tool.has_specifier}
    whole = [t for t in tools.denied if t.has_specifier and t.is_usable and t.name in wanted]
    sentences = []
    if withheld:
        them = "it" if len(withheld) == 1 else "them"
        sentences.append(f"Claude Code never gives a subagent {_names(withheld)}. Remove {them}.")
    if whole:
        lost = series([code(name) for name in dict.fromkeys(tool.name for tool in whole)])
        sentences.append(
            f"In `disallowedTools`, {_names(whole, 'and')} takes away all of {lost}. To block "
            "only some calls, use `permissions.deny` in the settings, or a hook."
        )
    if not sentences:
        return None
    removals = {tool.written: "" for tool in withheld}
    return Hit(
        agent.path,
        *document.span("tools" if withheld else "disallowedTools"),
        " ".join(sentences),
        subject=subjects(tool.written for tool in withheld + whole),
        fixes=None if whole else partial(rewrite_tools, document, "tools", removals),
    )


@lru_cache(maxsize=1024)
def successor(tool: Tool) -> str | None:
    """The entry that was meant: empty if nothing does the job now, None if it is not clear."""
    known = facts()["tools"]
    name: str | None = known["retired"].get(tool.name)
    if tool.standing is Standing.UNKNOWN:
        # Joined by something that parts no names, such as `/` or a full-width comma.
        parts = re.split(r"[^\w()]+", tool.written)
        if all(part in known["resolve"] for part in parts):
            return ", ".join(parts)
        # Wrong case and one slip are typing; anything further off could be another product's tool.
        names = [*known["resolve"], *known["conditional"], *known["aliases"], *known["retired"]]
        close = nearest(tool.name.strip("[]'\"“”‘’;"), names, cutoff=0.75)  # noqa: RUF001
        if close and abs(len(close) - len(tool.name)) <= 2:
            name = known["retired"].get(close, close)
    return name and name + "".join(tool.written.partition("(")[1:])


def _names(tools: list[Tool], joiner: str = "or") -> str:
    return series([*map(code, dict.fromkeys(tool.written for tool in tools))], joiner)


def rewrite_tools(document: Document, key: str, changes: Mapping[str, str]) -> Iterator[Fix]:
    """Replace entries of a tool list, or drop those that map to nothing."""
    if misread(document, key):
        yield from repair.portable_fix(document)
        return
    value = document.get(key)
    written = split_tools(value)
    entries = list(dict.fromkeys(split_tools([changes.get(entry, entry) for entry in written])))
    steps = [
        f"replace {code(old)} with {code(new)}"
        if new and new not in written
        else f"remove {code(old)}"
        for old, new in changes.items()
    ]
    title = series(steps, limit=3)
    title = title[:1].upper() + title[1:]
    if not entries:
        # Without `tools` an agent has every tool, so only a deny list may go.
        yield from edits.remove_key(document, key) if key != "tools" else ()
    elif isinstance(value, list):
        yield from edits.set_value(document, key, entries, title)
    else:
        yield from edits.set_value(
            document, key, (", " if "," in value else " ").join(entries), title
        )
