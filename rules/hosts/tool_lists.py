"""Lists of tools, as hosts read them and as cards show them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rules.formats import edits
from rules.formats.patterns import late
from rules.model.definition import Document
from rules.model.fix import Fix
from rules.model.words import code, series

ENTRY = late(r"(?:[^, (]++|\([^)]*\)?)+")


def split_tools(value: Any) -> list[str]:
    """The entries, which part at commas and spaces outside parentheses. Only text counts."""
    items = value if isinstance(value, list) else [value]
    texts = [item for item in items if isinstance(item, str)]
    return [entry for text in texts for found in ENTRY.findall(text) if (entry := found.strip())]


def shown(written: Iterable[str]) -> str:
    return series([code(name, 60) for name in dict.fromkeys(written)], limit=12) or "None"


def without_entries(
    document: Document, spare: Sequence[str], tool_of: Callable[[str], str]
) -> list[Fix]:
    """The edit that drops these tools from `tools`, unless it would leave none or all."""
    value = document.get("tools")
    kept = [entry for entry in split_tools(value) if tool_of(entry) not in spare]
    if not kept or "*" in kept:
        return []
    written = kept if isinstance(value, list) else ", ".join(kept)
    return edits.set_value(document, "tools", written, f"Remove {series([*map(code, spare)])}")
