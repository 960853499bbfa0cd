from collections.abc import Iterator
from functools import partial

from rules.checks.examples import reviewer
from rules.checks.fields.tools import (
    MISREAD,
    cannot_launch,
    is_usable,
    misread,
    names,
    rewrite,
    successor,
    toolsets,
)
from rules.checks.per_file import per_file
from rules.hosts.claude.tools import Standing, Tool, Toolset
from rules.model.definition import Document
from rules.model.finding import Hit, Severity, subjects
from rules.model.fix import Fix
from rules.model.rule import Context, rule
from rules.model.words import code


@rule(
    "unknown-tool",
    Severity.WARNING,
    what="A Claude Code agent lists a tool that is retired, misspelt or in the wrong case.",
    why="Names are case-sensitive and are not checked at load, so the agent starts without the "
    "tool, or keeps one that it was meant to lose. A retired name that costs the agent nothing is "
    "only a notice. `extra-tools` in the config admits the tools of a newer host.",
    fix="Writes the name that was meant, and removes retired ones.",
    bad=reviewer("tools: Read, grep"),
    good=reviewer("tools: Read, Grep"),
)
@per_file
def check(context: Context) -> Iterator[Hit]:
    fleet = context.fleet
    for agent, tools in fleet.derive(toolsets):
        lists = {"disallowedTools": tools.denied}
        if not cannot_launch(tools, fleet):
            lists = {"tools": tools.allowed or (), **lists}
        wrong = {
            key: [t for t in found if not is_usable(t, fleet) and t.standing != Standing.WITHHELD]
            for key, found in lists.items()
        }
        if not (wrong := {key: found for key, found in wrong.items() if found}):
            continue
        costly = {key: [t for t in wrong[key] if _costs(t, key, tools)] for key in wrong}
        yield Hit(
            agent.path,
            *agent.document.span(max(wrong, key=lambda key: bool(costly[key]))),
            " ".join(_sentence(agent.document, key, wrong[key], costly[key]) for key in wrong),
            subject=subjects(tool.written for found in wrong.values() for tool in found),
            severity=None if any(costly.values()) else Severity.NOTICE,
            fixes=partial(_fixes, agent.document, wrong, tools),
        )


def _costs(tool: Tool, key: str, tools: Toolset) -> bool:
    """Whether the agent ends up with other tools than its author had in mind."""
    meant = successor(tool)
    if meant is None:
        return True
    name = meant.partition("(")[0]
    if key != "tools":
        return name in tools.granted and tool.standing is not Standing.RETIRED
    has_it = name in tools.granted or (name in ("Glob", "Grep") and "Bash" in tools.granted)
    return bool(name) and not (
        has_it and (tool.standing is Standing.RETIRED or name in tools.granted)
    )


def _sentence(document: Document, key: str, wrong: list[Tool], costly: list[Tool]) -> str:
    them = "it" if len(set(wrong)) == 1 else "them"
    if not costly:
        return f"Claude Code has no {names(wrong)}. The agent loses nothing; remove {them}."
    result = "the agent starts without" if key == "tools" else f"{code(key)} does not deny"
    meant = [f"{code(new)} for {code(t.written)}" for t in costly if (new := successor(t))]
    way_out = f"Write {', '.join(meant[:4])}."
    if misread(document, key):
        way_out = MISREAD
    elif not meant:
        way_out = "Programs are run through `Bash`, and MCP tools are named `mcp__server__tool`."
    return f"Claude Code has no tool {names(wrong)}, so {result} {them}. {way_out}"


def _fixes(document: Document, wrong: dict[str, list[Tool]], tools: Toolset) -> Iterator[Fix]:
    for key, found in wrong.items():
        meant = {t.written: successor(t) if _costs(t, key, tools) else "" for t in found}
        changes = {old: new for old, new in meant.items() if new is not None}
        if changes or misread(document, key):
            yield from rewrite(document, key, changes)
