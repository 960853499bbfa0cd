from collections.abc import Iterator
from functools import partial

from rules.checks.examples import reviewer
from rules.checks.fields.tools import cannot_launch, is_usable, names, rewrite, toolsets
from rules.checks.per_file import per_file
from rules.hosts.claude.tools import Standing
from rules.model.finding import Hit, Severity, subjects
from rules.model.rule import Context, rule
from rules.model.words import code, series


@rule(
    "withheld-tool",
    Severity.WARNING,
    what="A Claude Code subagent will lack a tool that its author expects it to have.",
    why="Some tools, such as `AskUserQuestion`, are never given to a subagent. And an entry such "
    "as `Bash(rm *)` in `disallowedTools` removes the whole tool, not just that command. An agent "
    "with `initialPrompt` is taken to run as the main agent, which does get every tool.",
    fix="Removes the tools that a subagent never gets.",
    bad=reviewer("tools: Read, AskUserQuestion"),
    good=reviewer("tools: Read"),
)
@per_file
def check(context: Context) -> Iterator[Hit]:
    fleet = context.fleet
    for agent, tools in fleet.derive(toolsets):
        document, allowed = agent.document, tools.allowed or ()
        withheld = [
            t for t in allowed if t.standing is Standing.WITHHELD and not is_usable(t, fleet)
        ]
        if "initialPrompt" in document.fields or cannot_launch(tools, fleet):
            withheld = []
        wanted = {t.name for t in tools.denied if tools.allowed is None} | {t.name for t in allowed}
        wanted -= {t.name for t in tools.denied if not t.has_specifier}
        whole = [t for t in tools.denied if t.has_specifier and t.is_usable and t.name in wanted]
        sentences = []
        if withheld:
            them = "it" if len(withheld) == 1 else "them"
            sentences.append(
                f"Claude Code never gives a subagent {names(withheld)}. Remove {them}."
            )
        if whole:
            lost = series([code(name) for name in dict.fromkeys(t.name for t in whole)])
            sentences.append(
                f"In `disallowedTools`, {names(whole, 'and')} takes away all of {lost}. To block "
                "only some calls, use `permissions.deny` in the settings, or a hook."
            )
        if sentences:
            removals = {tool.written: "" for tool in withheld}
            yield Hit(
                agent.path,
                *document.span("tools" if withheld else "disallowedTools"),
                " ".join(sentences),
                subject=subjects(tool.written for tool in withheld + whole),
                fixes=None if whole else partial(rewrite, document, "tools", removals),
            )
