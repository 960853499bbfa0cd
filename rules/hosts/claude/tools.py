"""Which tools an agent gets from `tools`, `disallowedTools` and `memory`."""

from enum import StrEnum
from typing import NamedTuple

from rules.hosts.claude import facts
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Document


class Standing(StrEnum):
    RESOLVES = "resolves"
    CONDITIONAL = "conditional"  # depends on the model, mode, platform or an MCP server
    WITHHELD = "withheld"  # exists, but never for a subagent
    RETIRED = "retired"
    UNKNOWN = "unknown"


class Tool(NamedTuple):
    written: str  # such as "Task(reviewer)"
    name: str  # without the specifier, and with an alias resolved: "Agent"
    standing: Standing

    @property
    def has_specifier(self) -> bool:
        return "(" in self.written

    @property
    def is_usable(self) -> bool:
        return self.standing in (Standing.RESOLVES, Standing.CONDITIONAL)


class Toolset(NamedTuple):
    allowed: tuple[Tool, ...] | None  # as written. None is all tools, and () is none at all
    denied: tuple[Tool, ...]
    added: tuple[Tool, ...]  # by `memory`
    granted: frozenset[str]  # the names that the agent may get at launch

    @property
    def shown(self) -> str:
        """What the parent is told, which can be far from what is granted."""
        denied = [tool.written for tool in self.denied]
        if allowed := [tool.written for tool in (self.allowed or ()) + self.added]:
            return ", ".join(name for name in allowed if name not in denied) or "None"
        return f"All tools except {', '.join(denied)}" if denied else "All tools"


def resolve_tool(written: str) -> Tool:
    known = facts()["tools"]
    name = written.partition("(")[0]
    name = known["aliases"].get(name, name)
    if name in known["resolve"]:
        return Tool(written, name, Standing.RESOLVES)
    if name in known["conditional"] or name.startswith("mcp__"):
        return Tool(written, name, Standing.CONDITIONAL)
    standing = next((s for s in (Standing.WITHHELD, Standing.RETIRED) if name in known[s]), None)
    return Tool(written, name, standing or Standing.UNKNOWN)


def toolset(document: Document) -> Toolset:
    data = facts()
    written, denied = (split_tools(document.get(key)) for key in ("tools", "disallowedTools"))
    has_all = "tools" not in document.fields or "*" in written
    remembers = not has_all and document.get("memory") in data["values"]["memory"]
    added = [name for name in data["tools"]["added-by-memory"] if remembers and name not in written]
    allowed = None if has_all else tuple(map(resolve_tool, written))
    taken = () if "*" in denied else tuple(map(resolve_tool, denied))
    extra = tuple(map(resolve_tool, added))
    usable = [tool.name for tool in (allowed or ()) + extra if tool.is_usable]
    granted = frozenset(data["tools"]["resolve"] if has_all else usable)
    return Toolset(allowed, taken, extra, granted - {tool.name for tool in taken})
