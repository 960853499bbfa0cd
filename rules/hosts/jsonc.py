"""JSON that may hold comments, with the lines of each key."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from rules.formats.faults import bom_fault, not_utf8
from rules.formats.frontmatter import BOM, Lines
from rules.formats.json import parse_json, without_half_pairs
from rules.formats.json_spans import Route, text_spans
from rules.model.definition import Fault, Field
from rules.model.fix import Fix, decode

Path = tuple[str, ...]

STRING = r'"(?:[^"\\\n]|\\.)*+"?'
COMMENT = re.compile(rf"{STRING}|(//[^\r\n]*+|/\*.*?(?:\*/|\Z))", re.DOTALL)
TRAILING_COMMA = re.compile(rf"{STRING}|[\[{{,]\s*+,|(,)(?=\s*+[\]}}])")
MAX_PLACED_DEPTH = 6


class JsonDialect(NamedTuple):
    comments: bool = False
    trailing_commas: bool = False
    bom: bool = False


class JsonObject(NamedTuple):
    values: Mapping[str, Any] = {}
    spans: Mapping[Route, tuple[int, int]] = {}  # of the keys that lie in no list
    fault: Fault | None = None  # why it is no object

    def span(self, path: Path) -> tuple[int, int]:
        """The lines of the key at `path`, or else of what holds it."""
        known = (path[:length] for length in range(len(path), 0, -1))
        return next((self.spans[part] for part in known if part in self.spans), (1, 1))

    def get(self, *path: str) -> Any:
        """The value at `path`. None if anything on the way is absent or no object."""
        value: Any = self.values
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def fields(self, *path: str) -> dict[str, Field]:
        return {key: Field(v, *self.span((*path, key))) for key, v in self.get(*path).items()}


def read_object(data: bytes, dialect: JsonDialect) -> JsonObject:
    text = data.decode(errors="replace")
    if dialect.bom:
        text = text.removeprefix(BOM)
    if dialect.comments:
        text = _blanked(COMMENT, text)
    if dialect.trailing_commas:
        text = _blanked(TRAILING_COMMA, text)
    try:
        values = parse_json(text)
    except json.JSONDecodeError as error:
        return JsonObject(fault=_syntax_fault(data, text, error))
    except (ValueError, RecursionError):
        return JsonObject(fault=Fault("bad-json", "it holds a value that JSON does not have"))
    if not isinstance(values, dict):
        return JsonObject(fault=Fault("bad-json", "it is no JSON object", remedy="Write `{...}`."))
    return JsonObject(values, _key_lines(text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """The text with spaces for each match of the pattern's group. Every offset stays."""
    return pattern.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)


def _syntax_fault(data: bytes, text: str, error: json.JSONDecodeError) -> Fault:
    if b"\0" in data[:4] and (wide := not_utf8(data)):
        return wide
    if text.startswith(BOM):
        return bom_fault(data)
    if not text.strip():
        return Fault("bad-json", "it is empty", remedy="Write `{}`, or delete the file.")
    line, before = error.lineno, text[: error.pos + 1]
    if comma := re.search(r",\s*+[\]}]\Z", before):
        line = text.count("\n", 0, comma.start()) + 1
        reason = "it is not valid JSON (a comma stands before a closing bracket)"
        return Fault(
            "bad-json", reason, line, line, "Remove it.", lambda: _without_commas(data, text)
        )
    detail = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
    if text.startswith(("//", "/*"), error.pos):
        detail = "it may hold no comments"
    line = min(line, text.rstrip().count("\n") + 1)
    return Fault("bad-json", f"it is not valid JSON ({detail})", line, line, "Correct the syntax.")


def _without_commas(data: bytes, text: str) -> list[Fix]:
    """`text` is the content with its comments blanked."""
    places = {found.start() for found in TRAILING_COMMA.finditer(text) if found[1]}
    kept = (character for place, character in enumerate(decode(data)) if place not in places)
    return Lines.of(data).rewrite("Remove the trailing commas", "".join(kept))


def _key_lines(text: str) -> dict[Route, tuple[int, int]]:
    """The first and last line of each member that lies in no list. The text must be valid JSON."""
    spans = text_spans(without_half_pairs(text), MAX_PLACED_DEPTH)
    return {
        route: (span.key_line, span.end_line)
        for route, span in spans.items()
        if route and all(isinstance(step, str) for step in route)
    }
