"""TOML 1.1 through tomli, with the place of each key."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import tomli

from rules.formats.patterns import late
from rules.model.definition import Field
from rules.model.fix import decode, encode

Path = tuple[str, ...]

BOM = "\ufeff"
BASIC, LITERAL = r'"(?:[^"\\\n]|\\.)*+"', r"'[^'\n]*+'"
STRING = rf'''"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{{3,5}}|\'\'\'[\s\S]*?'{{3,5}}|{BASIC}|{LITERAL}'''
KEY_PART = late(rf"[A-Za-z0-9_-]++|{BASIC}|{LITERAL}")
KEY = rf"(?:{KEY_PART.pattern})(?:[ \t]*+\.[ \t]*+(?:{KEY_PART.pattern}))*+"
STATEMENT = late(
    rf"(?:[\s{BOM}]|#.*)*+(?:\[\[?[ \t]*(?P<header>{KEY})[ \t]*\]\]?|(?P<key>{KEY})[ \t]*=[ \t]*)"
)
TOKEN = late(rf"{STRING}|#.*|[\[\]{{}}\n]|[^\s\"'#\[\]{{}}]+")


class Statement(NamedTuple):
    """A `key = value` pair or a table header. Spans are offsets into the text."""

    path: Path  # from the top of the file
    table: Path | None  # the header that a pair stands under; None for a header
    line: int
    end_line: int
    key: tuple[int, int]
    value: tuple[int, int]


class TomlError(NamedTuple):
    reason: str
    line: int


@dataclass(frozen=True, eq=False)
class Toml:
    text: str
    values: Mapping[str, Any] = field(default_factory=dict)
    statements: tuple[Statement, ...] = ()
    error: TomlError | None = None

    def find(self, path: Path) -> Statement | None:
        """The pair whose key is exactly `path`."""
        return next((s for s in self.under(path) if s.path == path and s.table is not None), None)

    def under(self, path: Path) -> list[Statement]:
        return [s for s in self._index.get(path[:2], ()) if s.path[: len(path)] == path]

    @cached_property
    def _index(self) -> Mapping[Path, list[Statement]]:
        """The statements by the start of their path, to spare a search for each table."""
        found = defaultdict(list)
        for statement in self.statements:
            for start in {(), statement.path[:1], statement.path[:2]}:
                found[start].append(statement)
        return found

    @cached_property
    def data(self) -> bytes:
        return encode(self.text)

    def span(self, path: Path) -> tuple[int, int]:
        """The lines of the first statement that sets `path`, or else what holds it."""
        for length in range(len(path), 0, -1):
            if found := self.under(path[:length]):
                return found[0].line, found[0].end_line
        return 1, 1

    def fields(self, table: Path = ()) -> dict[str, Field]:
        """A table's keys, each with its first unbroken run of statements."""
        values = self.values
        for part in table:
            values = values[part]
        spans: dict[str, tuple[int, int]] = {}
        running = None
        for statement in self.under(table):
            key = statement.path[len(table)] if statement.path != table else None
            if key is not None and (key == running or key not in spans):
                spans[key] = spans.get(key, (statement.line,))[0], statement.end_line
                running = key
            else:
                running = None
        whole = self.span(table)
        fields = {}
        for key, value in values.items():
            line, end_line = spans.get(key, whole)
            fields[key] = Field(value, line, end_line)
        return fields

    def first_text_line(self, path: Path) -> int:
        """The line on which a string's text starts: a newline after the quotes is dropped."""
        pair = self.find(path)
        if pair is None:
            return self.span(path)[0]
        start, end = pair.value
        if self.text.startswith(("\n", "\r\n"), start + 3, end):
            return pair.line + 1
        return pair.line


def parse_toml(data: bytes) -> Toml:
    """The file's values, or its first error. Bytes that are not UTF-8 are left to the caller."""
    text = decode(data)
    try:
        values = tomli.loads(text.removeprefix(BOM))
    except tomli.TOMLDecodeError as error:
        last = text.count("\n", 0, len(text) - 1) + 1
        return Toml(text, error=TomlError(error.msg, min(error.lineno, last)))
    except (RecursionError, ValueError):
        return Toml(text, error=TomlError("A value is too long or too deeply nested", 1))
    return Toml(text, values, tuple(_statements(text)))


def _statements(text: str) -> Iterator[Statement]:
    """The pairs and headers of a text, which tomli must have accepted."""
    table: Path = ()
    position, line = 0, 1
    while match := STATEMENT.match(text, position):
        line += text.count("\n", position, match.end())
        start = position = match.end()
        if match["header"]:
            table = _path(match["header"])
            yield Statement(table, None, line, line, match.span("header"), (start, start))
            continue
        position = _value_end(text, start)
        end_line = line + text.count("\n", start, position)
        path = table + _path(match["key"])
        yield Statement(path, table, line, end_line, match.span("key"), (start, position))
        line = end_line


def _path(key: str) -> Path:
    parts = KEY_PART.findall(key)
    return tuple(tomli.loads(f"k = {p}")["k"] if p[0] in "\"'" else p for p in parts)


def _value_end(text: str, end: int) -> int:
    depth = 0
    for token in TOKEN.finditer(text, end):
        first = text[token.start()]
        if first in "\n#" and not depth:
            break
        if first in "[{":
            depth += 1
        elif first in "]}":
            depth -= 1
        end = token.end()
    return end
