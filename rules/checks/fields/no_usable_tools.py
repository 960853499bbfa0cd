from collections.abc import Iterator
from functools import partial

from rules.checks.examples import reviewer
from rules.checks.fields.tools import cannot_launch, names, rewrite, successor, toolsets
from rules.checks.per_file import per_file
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule
from rules.model.words import code, series


@rule(
    "no-usable-tools",
    Severity.ERROR,
    what="No entry of a Claude Code agent's `tools` is a tool that it can get.",
    why="The agent is listed, but every launch is refused. An empty `tools` is a warning: the "
    "agent starts with nothing, while the caller is told that it has all tools.",
    fix="Writes the nearest real names.",
    bad=reviewer("tools: read, grep"),
    good=reviewer("tools: Read, Grep"),
)
@per_file
def check(context: Context) -> Iterator[Hit]:
    for agent, tools in context.fleet.derive(toolsets):
        if tools.allowed is None:
            continue
        span = agent.document.span("tools")
        if cannot_launch(tools, context.fleet):
            changes = {t.written: new for t in tools.allowed if (new := successor(t)) is not None}
            meant = [code(new) for new in dict.fromkeys(changes.values()) if new]
            way_out = "List tools such as `Read` and `Bash`, or remove `tools` to allow them all."
            if meant:
                is_case = any(old.lower() == new.lower() for old, new in changes.items())
                way_out = f"Write {series(meant)}{'; names are case-sensitive' * is_case}."
            message = (
                "Claude Code refuses to launch this agent: a subagent has no tool "
                f"{names(list(tools.allowed))}. {way_out}"
            )
            fixes = partial(rewrite, agent.document, "tools", changes) if meant else None
            yield Hit(agent.path, *span, message, "unresolved", fixes=fixes)
        elif not tools.allowed and not tools.added:
            message = (
                "`tools` names no tool, so Claude Code starts this agent with none, although it "
                "tells the caller that it has all. List its tools, or remove the key to allow all."
            )
            yield Hit(agent.path, *span, message, "empty", severity=Severity.WARNING)
