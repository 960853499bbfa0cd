"""Tool names that neither Copilot's CLI nor its editors know. They are passed over in silence."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from rules.formats.edits import set_value
from rules.hosts.copilot import facts
from rules.hosts.host import FieldFault, Flaw
from rules.hosts.tool_lists import split_tools
from rules.model.access import ALL_TOOLS
from rules.model.config import Config
from rules.model.definition import Definition
from rules.model.finding import Hit, Severity, subjects
from rules.model.fix import Fix
from rules.model.words import code, nearest, series


def tool_faults(agent: Definition, config: Config) -> Iterator[FieldFault]:
    document = agent.document
    entries = split_tools(document.get("tools"))
    servers = document.get("mcp-servers") or ()
    unknown = [
        entry
        for entry in entries
        if _set_of(entry) is None and "/" not in entry
        if entry not in config.extra_tools and entry not in servers
    ]
    if not unknown or ALL_TOOLS in entries:
        return
    # Any other name may be the tool of an MCP server or of an extension.
    meant = {entry: name for entry in unknown if (name := _meant(entry))}
    granted = {_set_of(entry) for entry in entries}
    lost = {entry: name for entry, name in meant.items() if _set_of(name) not in granted}
    if not meant and unknown != entries:
        return
    wrong = list(lost or meant or unknown)
    message = f"Copilot has no tool {series([*map(code, wrong)], 'or')}"
    if lost:
        names = series([*map(code, dict.fromkeys(lost.values()))])
        message += f", so the agent starts without what was meant. Write {names}."
    elif meant:
        message += ". Other entries do that job, so the agent loses nothing."
    else:
        message += ", so the agent has no tools unless an MCP server or an extension brings them."

    def fixes() -> list[Fix]:
        mended = list(dict.fromkeys(lost.get(entry, entry) for entry in entries))
        return set_value(document, "tools", mended, "Write the names that Copilot knows")

    hit = Hit(
        agent.path,
        *document.span("tools"),
        message,
        subject=subjects(wrong),
        severity=None if lost else Severity.NOTICE,
        fixes=fixes if lost else None,
    )
    yield FieldFault(Flaw.UNKNOWN_TOOL, hit)


@cache
def _sets() -> dict[str, str]:
    """By each name in lower case, the set of tools that it belongs to."""
    tables = facts()["tool_aliases"], facts()["tool_members"]
    return {
        name.lower(): main for table in tables for main in table for name in (main, *table[main])
    }


def _set_of(entry: str) -> str | None:
    return _sets().get(entry.rpartition("/")[2].lower())


@lru_cache(maxsize=1024)
def _meant(entry: str) -> str | None:
    """The name for a slip, or for a name that is made of everyday words for a built-in tool."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", entry)}
    telling: dict[str, list[str]] = facts()["tool_words"]
    if words <= {word for group in telling.values() for word in group}:
        sets = (main for main, group in telling.items() if main != "any" and words & set(group))
        if main := next(sets, None):
            return main
    tables = facts()["tool_aliases"], facts()["tool_members"]
    names = [name for table in tables for main in table for name in (main, *table[main])]
    swapped = (name for name in names if name[:1] == entry[:1] and sorted(name) == sorted(entry))
    return next(swapped, None) or nearest(entry, names, cutoff=0.88)
