"""Rules about an agent's list of tools. Its host names the faults."""

from collections.abc import Iterator

from rules.analysis.fields.faults import hits_for
from rules.checks.examples import reviewer
from rules.hosts.host import Flaw
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View


@rule(
    "wrong-tools-key",
    Severity.ERROR,
    reach=Reach.FILE,
    kinds=[Kind.AGENT],
    what="An agent limits its tools with a key that the host ignores.",
    why="`allowed-tools` is a key of skills. On an agent it does nothing, so an agent that was "
    "meant to read can also write files and run commands. Beside a working `tools` list it is "
    "only a warning.",
    fix="Renames the key.",
    bad=reviewer("allowed-tools: Read, Grep"),
    good=reviewer("tools: Read, Grep"),
)
def wrong_tools_key(view: View) -> Iterator[Hit]:
    return hits_for(view, Flaw.WRONG_TOOLS_KEY)


@rule(
    "no-usable-tools",
    Severity.ERROR,
    reach=Reach.FILE,
    kinds=[Kind.AGENT],
    what="No entry of a Claude Code agent's `tools` is a tool that it can get.",
    why="The agent is listed, but every launch is refused. An empty `tools` is a warning: the "
    "agent starts with nothing, while the caller is told that it has all tools.",
    fix="Writes the nearest real names.",
    bad=reviewer("tools: read, grep"),
    good=reviewer("tools: Read, Grep"),
)
def no_usable_tools(view: View) -> Iterator[Hit]:
    return hits_for(view, Flaw.NO_TOOLS)


@rule(
    "unknown-tool",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A definition names a tool that is retired, made up, misspelt or in the wrong case.",
    why="Names are not checked at load, and Claude Code's are case-sensitive. So the agent "
    "starts without the tool, or keeps one that it was meant to lose. A retired name that costs "
    "the agent nothing is only a notice. `extra-tools` in the config admits the tools of a newer "
    "host.",
    fix="Writes the name that was meant, and removes retired ones.",
    bad=reviewer("tools: Read, grep"),
    good=reviewer("tools: Read, Grep"),
)
def unknown_tool(view: View) -> Iterator[Hit]:
    return hits_for(view, Flaw.UNKNOWN_TOOL)


@rule(
    "withheld-tool",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A Claude Code subagent will lack a tool that its author expects it to have.",
    why="Some tools, such as `AskUserQuestion`, are never given to a subagent or a fork. "
    "And an entry such as `Bash(rm *)` in `disallowedTools` removes the whole tool, not just that "
    "command. An agent with `initialPrompt` is taken to run as the main agent, which does get "
    "every tool.",
    fix="Removes the tools that a subagent never gets.",
    bad=reviewer("tools: Read, AskUserQuestion"),
    good=reviewer("tools: Read"),
)
def withheld_tool(view: View) -> Iterator[Hit]:
    return hits_for(view, Flaw.WITHHELD_TOOL)
