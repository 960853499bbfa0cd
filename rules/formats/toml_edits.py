"""Edits to a TOML file that leave every other byte alone.

The functions that take a Document mirror `rules.formats.edits`: each gives one fix, or none.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from rules.formats.toml import BOM, Path, Statement, Toml, parse_toml
from rules.model.definition import Document
from rules.model.fix import Fix, encode, fix_between
from rules.model.words import code


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def literal(value: object) -> str:
    """Text, a number, a boolean or a list of them, as TOML writes it."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007F")


def newline(toml: Toml) -> str:
    return "\r\n" if "\r\n" in toml.text else "\n"


def whole_lines(toml: Toml, statement: Statement) -> tuple[int, int]:
    text = toml.text
    start = text.rfind("\n", 0, statement.key[0]) + 1
    if start == 0 and text.startswith(BOM):
        start = len(BOM)
    return start, text.find("\n", statement.value[1]) + 1 or len(text)


def renaming(toml: Toml, old: str, new: str) -> list[Splice]:
    """The splices that rename a top-level key or table."""
    return [
        Splice(at, at + len(old), new)
        for statement in toml.under((old,))
        if not statement.table and (at := toml.text.find(old, *statement.key)) >= 0
    ]


def removal(toml: Toml, path: Path) -> list[Splice]:
    spans = (whole_lines(toml, statement) for statement in toml.under(path))
    return [Splice(start, end, text="") for start, end in spans]


def replacement(toml: Toml, path: Path, value: object) -> list[Splice]:
    pair = toml.find(path)
    if pair is None:
        return []
    start, end = pair.value
    return [Splice(start, end, text=literal(value))]


def insertion(toml: Toml, lines: str, after: str | None = None) -> list[Splice]:
    """The splice that adds lines below the top-level key `after`, or else at the top."""
    lines = lines if lines.endswith("\n") else lines + newline(toml)
    if after and (pair := toml.find((after,))):
        at = whole_lines(toml, pair)[1]
        return [Splice(at, at, lines if toml.text[at - 1] == "\n" else newline(toml) + lines)]
    if not toml.statements:
        return []
    at, _ = whole_lines(toml, toml.statements[0])
    return [Splice(at, at, lines)]


def as_fix(toml: Toml, title: str, splices: Iterable[Splice], touches: Iterable[str]) -> list[Fix]:
    pieces, position = [], 0
    for start, end, text in sorted(splices):
        pieces += [toml.text[position:start], text]
        position = max(position, end)
    after = encode("".join(pieces) + toml.text[position:])
    fix = fix_between(title, toml.data, after, touches)
    return [fix] if fix and not parse_toml(after).error else []


def rename_key(document: Document, old: str, new: str) -> list[Fix]:
    toml = parse_toml(document.data)
    return as_fix(toml, f"Rename {code(old)} to {code(new)}", renaming(toml, old, new), (old, new))


def remove_key(document: Document, key: str) -> list[Fix]:
    toml = parse_toml(document.data)
    return as_fix(toml, f"Remove {code(key)}", removal(toml, (key,)), (key,))


def set_value(document: Document, key: str, value: object, title: str | None = None) -> list[Fix]:
    toml = parse_toml(document.data)
    title = title or f"Set {code(key)} to {code(value)}"
    return as_fix(toml, title, replacement(toml, (key,), value), (key,))


def add_key(document: Document, key: str, value: object, after: str | None = None) -> list[Fix]:
    toml = parse_toml(document.data)
    splices = insertion(toml, f"{key} = {literal(value)}", after)
    return as_fix(toml, f"Add {code(key)}", splices, (key,))
