"""YAML as one host reads it: top-level fields with their lines, or the first error."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple

from rules.formats.patterns import late
from rules.model.definition import Field

NULLS = ("", "~", "null", "Null", "NULL")
BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False}
BOOLEANS["FALSE"] = False
INTEGER = late(r"[-+]?[0-9]{1,300}|0x[0-9a-fA-F]{1,200}|0o[0-7]{1,200}")
FLOAT = late(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
NOT_FINITE = late(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
KEY_START = late(r"\n(?=[A-Za-z])")
SIMPLE_KEY = late(r"([A-Za-z][\w-]{0,80}):(?: +|\Z)", re.ASCII)
QUOTED = late(r"""'((?:[^']++|'')*+)'|"(?:[^"\\]++|\\["\\nt])*+\"""")
SIMPLE_LIST = late(r"\[([^\[\]{}:?#]*)\]")
INDICATORS = "-?:,[]{}#&*!|>'\"%@` "
COLON_IN_VALUE = "an unquoted value holds `: ` or ends in `:`"


@dataclass(frozen=True)
class Dialect:
    """The defaults are YAML 1.2 with the core schema."""

    # "top" keeps the last value and leaves the verdict on `Parsed.repeated` to the caller.
    duplicates: Literal["error", "last", "top"] = "error"
    scalars: Literal["core", "text", "text-or-null"] = "core"
    # A parser's own reading of what starts like a number, in place of the core schema's.
    numbers: Callable[[str], Any] | None = None
    flow: bool = True  # `[a]` and `{a: b}`
    anchors: bool = True
    tags: bool = True  # a tagged scalar is a string, unless the tag is one of the core schema's
    own_tags: bool = True  # a tag may be one that YAML does not define, as in `!important`
    merges: bool = False  # `<<`
    controls: bool = False  # control characters are ordinary text
    commas: bool = False  # an unquoted value may start with a comma
    tabs: bool = True  # a tab may stand wherever a space may, except in indentation
    indented: bool = True  # a quoted string or flow collection must continue deeper than its key


STRICT = Dialect()


class YamlError(NamedTuple):
    kind: str  # syntax, duplicate-key, refused, not-mapping or too-complex
    reason: str  # a clause in plain words
    line: int


@dataclass(frozen=True)
class Parsed:
    fields: Mapping[str, Field] = field(default_factory=dict)  # empty after an error
    error: YamlError | None = None
    repeated: tuple[tuple[str, int], ...] = ()  # each top-level key set again, with that line


def parse_yaml(text: str, dialect: Dialect = STRICT, first_line: int = 1) -> Parsed:
    """Read one mapping. Text that holds no value at all gives no fields and no error."""
    if (parsed := parse_simple(text, dialect, first_line)) is not None:
        return parsed
    from rules.formats.yaml_events import parse_events  # ruamel.yaml is slow to import

    return parse_events(text, dialect, first_line)


class _NotSimple(Exception):
    """The text needs the full parser."""


def parse_simple(text: str, dialect: Dialect, first_line: int) -> Parsed | None:
    """Scalars, flat lists and plain blocks, as most frontmatter has. None for any other text."""
    fields = {}
    blank_lines = len(text) - len(text.lstrip("\n"))
    number, text = first_line + blank_lines, text[blank_lines:]
    entries = KEY_START.split(text) if text else []
    for place, entry in enumerate(entries, 1):
        lines = entry.replace("\r\n", "\n").removesuffix("\r").rstrip("\n").split("\n")
        is_text = "".join(lines).replace("\xa0", " ").replace("\u202f", " ").isprintable()
        if not is_text or not (match := SIMPLE_KEY.match(lines[0])):
            return None
        key, head = match[1], lines[0][match.end() :].rstrip(" ")
        if key in fields or key in NULLS or key in BOOLEANS:
            return None
        if ": " in head and _is_only_a_colon(head, text):
            return Parsed(error=YamlError("syntax", COLON_IN_VALUE, number))
        is_ended = entry.endswith(("\n", "\r")) or place < len(entries)
        try:
            value = _value(head, lines[1:], is_ended, dialect)
        except _NotSimple:
            return None
        fields[key] = Field(value, number, number + len(lines) - 1)
        number += entry.count("\n") + 1
    return Parsed(fields)


def _value(head: str, below: list[str], is_ended: bool, dialect: Dialect) -> Any:
    """The value of the rest of a key's line and the lines under it.

    `is_ended` says that a line break follows them. Raises _NotSimple.
    """
    if not below:
        if dialect.flow and (flow := SIMPLE_LIST.fullmatch(head)):
            return [_scalar(item, dialect) for item in flow[1].split(",")] if flow[1] else []
        return _scalar(head, dialect)
    margin = " " * (len(below[0]) - len(below[0].lstrip(" ")))
    if not head and all(line.startswith(f"{margin}- ") for line in below):
        return [_scalar(line[len(margin) + 2 :], dialect) for line in below]
    if not margin or not all(line.startswith(margin) and line.strip() for line in below if line):
        raise _NotSimple
    lines = [line[len(margin) :] for line in below]
    ending = "\n" if is_ended and not head.endswith("-") else ""
    if head in ("|", "|-"):
        return "\n".join(lines) + ending
    if head in (">", ">-") and all(line[:1].strip() for line in lines):
        return " ".join(lines) + ending
    raise _NotSimple


def _scalar(written: str, dialect: Dialect) -> Any:
    text = written.strip(" ")
    if text[:1] not in INDICATORS and not (": " in text or " #" in text or text.endswith(":")):
        return resolve(text, dialect)
    if not (quoted := QUOTED.fullmatch(text)):
        raise _NotSimple
    return json.loads(text) if quoted[1] is None else quoted[1].replace("''", "'")


def _is_only_a_colon(plain: str, text: str) -> bool:
    """Whether `: ` is the value's only fault, with no comment or hidden character to explain."""
    lead = plain.partition(": ")[0]
    return lead[:1].isalnum() and " #" not in lead and text.replace("\n", "").isprintable()


def resolve(plain: str, dialect: Dialect = STRICT) -> Any:
    """The value of an unquoted scalar."""
    if dialect.scalars == "text":
        return plain
    if plain in NULLS:
        return None
    if dialect.scalars != "core":
        return plain
    if plain[0] not in "+-.0123456789":
        return BOOLEANS.get(plain, plain)
    if dialect.numbers:
        return dialect.numbers(plain)
    if INTEGER.fullmatch(plain):
        return int(plain, 0 if plain[1:2] in ("x", "o") else 10)
    if FLOAT.fullmatch(plain):
        return float(plain)
    return float(plain.replace(".", "")) if NOT_FINITE.fullmatch(plain) else plain


def type_name(value: object) -> str:
    """What a value is, as in "`name` is a number"."""
    if value is None:
        return "empty"
    names = {bool: "a boolean", str: "text", list: "a list", dict: "a mapping", date: "a date"}
    return names.get(type(value), "a number")
