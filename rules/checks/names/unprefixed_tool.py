from collections.abc import Iterator

from rules.checks.examples import agent
from rules.hosts.registry import host_of
from rules.model.definition import Scope
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View


def _example(tool: str) -> dict[str, str]:
    return {
        ".claude-plugin/plugin.json": '{"name": "kit"}\n',
        ".mcp.json": '{"mcpServers": {"db": {"type": "http", "url": "https://db.example.com"}}}\n',
        "agents/tuner.md": agent("tuner", "Use to tune a query.", f"tools: Read, {tool}"),
    }


@rule(
    "unprefixed-tool",
    Severity.WARNING,
    reach=Reach.TOTAL,  # the file that declares the servers is no part of a definition's slice
    kinds=ALL_PROMPTS,
    what="A plugin names a tool of its own MCP server without the plugin's prefix.",
    why="Once the plugin is installed, the short name neither grants nor bans the tool.",
    fix="Writes the full name.",
    bad=_example("mcp__db__explain"),
    good=_example("mcp__plugin_kit_db__explain"),
)
def check(view: View) -> Iterator[Hit]:
    yield from view.fact(_hits)


def _hits(view: View) -> list[Hit]:
    bundled = (d for d in view.fleet.definitions if d.scope is Scope.PLUGIN and d.is_sound)
    return [hit for d in bundled for hit in host_of(d).bundled_tool_faults(view.fleet, d)]
