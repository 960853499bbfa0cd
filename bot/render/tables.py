"""Tables for Markdown and for a terminal. The first row is the heading, and cells are finished."""

from collections.abc import Sequence


def markdown_table(table: Sequence[Sequence[str]]) -> str:
    rows = [table[0], ["---"] * len(table[0]), *table[1:]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def aligned_table(table: Sequence[Sequence[str]]) -> list[str]:
    """The indented lines of the table, with each column as wide as its widest cell."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
