"""What the rules about a Claude Code agent's tools share."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from rules.formats.edits import remove_key, set_value
from rules.formats.repair import portable_fix
from rules.hosts import claude
from rules.hosts.claude import CLAUDE
from rules.hosts.claude.tools import Standing, Tool, Toolset, split_tools, toolset
from rules.model.definition import Definition, Document, Kind
from rules.model.fix import Fix
from rules.model.fleet import Fleet
from rules.model.words import code, nearest, series

MISREAD = "The frontmatter is not valid YAML, and the host's repair turns the whole line into text."


def toolsets(fleet: Fleet) -> list[tuple[Definition, Toolset]]:
    return [(agent, toolset(agent.document)) for agent in fleet.sound(CLAUDE, Kind.AGENT)]


def is_usable(tool: Tool, fleet: Fleet) -> bool:
    return tool.is_usable or tool.name in fleet.config.extra_tools


def cannot_launch(tools: Toolset, fleet: Fleet) -> bool:
    entries = (tools.allowed or ()) + tools.added
    return bool(entries) and not any(is_usable(tool, fleet) for tool in entries)


@lru_cache(maxsize=1024)
def successor(tool: Tool) -> str | None:
    """The entry that was meant: empty if nothing does the job now, None if it is not clear."""
    known = claude.facts()["tools"]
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


def names(tools: list[Tool], joiner: str = "or") -> str:
    return series([*map(code, dict.fromkeys(tool.written for tool in tools))], joiner)


def misread(document: Document, key: str) -> bool:
    """Whether the host's repair of bad YAML took a list's brackets or a comment into a value."""
    value = document.get(key)
    return document.repaired and isinstance(value, str) and (value[:1] == "[" or " #" in value)


def rewrite(document: Document, key: str, changes: Mapping[str, str]) -> Iterator[Fix]:
    """Replace entries of a tool list, or drop those that map to nothing."""
    if misread(document, key):
        yield from portable_fix(document)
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
        yield from remove_key(document, key) if key != "tools" else ()
    elif isinstance(value, list):
        yield from set_value(document, key, entries, title)
    else:
        yield from set_value(document, key, (", " if "," in value else " ").join(entries), title)
