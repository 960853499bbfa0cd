"""The tools that an agent has, against those that its task needs."""

from typing import NamedTuple

from rules.hosts import claude, copilot
from rules.hosts.claude import CLAUDE
from rules.hosts.claude.tools import split_tools, toolset
from rules.hosts.copilot import COPILOT
from rules.model.definition import Definition
from rules.model.words import code, series
from rules.scoring.task import Task

WRITING = {CLAUDE: ("Edit", "Write", "NotebookEdit"), COPILOT: ("edit",)}
SHELL = {CLAUDE: ("Bash",), COPILOT: ("execute",)}
DELEGATION = {CLAUDE: "Agent", COPILOT: "agent"}


class Access(NamedTuple):
    is_explicit: bool  # it has a list of allowed tools
    granted: frozenset[str]  # by the author's choice: `memory` brings tools of its own
    shown: str


class Excess(NamedTuple):
    tools: tuple[str, ...]
    why: str  # a clause


def access(agent: Definition) -> Access:
    return _claude(agent) if agent.host == CLAUDE else _copilot(agent)


def _claude(agent: Definition) -> Access:
    tools = toolset(agent.document)
    granted = at_launch = tools.granted
    if agent.document.get("memory") in claude.facts()["values"]["memory"]:
        granted -= set(claude.facts()["tools"]["added-by-memory"])
    if tools.allowed is None:
        denied = series([code(tool.written) for tool in tools.denied])
        return Access(False, granted, f"All tools except {denied}" if denied else "All tools")
    written = [t.written for t in tools.allowed + tools.added if t.name in at_launch]
    return Access(True, granted, _listed(written))


def _copilot(agent: Definition) -> Access:
    written = split_tools(agent.document.get("tools"))
    if "tools" not in agent.document.fields or "*" in written:
        return Access(False, frozenset(copilot.facts()["tool_aliases"]), "All tools")
    return Access(True, frozenset(map(copilot_name, written)), _listed(written))


def copilot_name(written: str) -> str:
    """The main alias of a tool, or of the set that it is part of, as in `edit/editFiles`."""
    name = written.partition("/")[0].lower()
    aliases: dict[str, list[str]] = copilot.facts()["tool_aliases"]
    return next((main for main, rest in aliases.items() if name in map(str.lower, rest)), name)


def _listed(written: list[str]) -> str:
    return series([code(name, 60) for name in dict.fromkeys(written)], limit=12) or "None"


def excess(host: str, granted: frozenset[str], task: Task) -> list[Excess]:
    """Write and shell tools that the task clearly does without."""
    found = []
    if (tools := tuple(t for t in WRITING[host] if t in granted)) and task.no_writing:
        found.append(Excess(tools, task.no_writing))
    if (tools := tuple(t for t in SHELL[host] if t in granted)) and task.no_shell:
        found.append(Excess(tools, task.no_shell))
    return found


def delegates_idly(host: str, granted: frozenset[str], task: Task) -> bool:
    return DELEGATION[host] in granted and not task.delegates
