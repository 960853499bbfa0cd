"""Frontmatter as js-yaml reads it: version 4 in Gemini CLI, and version 3 in OpenCode."""

import math
import re
from datetime import date
from typing import Any

from rules.formats.json import without_half_pairs
from rules.formats.yaml import NOT_FINITE, Dialect, Parsed, parse_yaml

TIMESTAMP = re.compile(
    r"\d{4}-\d\d-\d\d"
    r"|\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?"
    r"(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?",
    re.ASCII,
)
PREFIXED = re.compile(r"[-+]?0(?:b[01]+|o[0-7]+|x[0-9a-fA-F]+)")
DECIMAL = re.compile(r"(?:[-+]?[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
OLD_PREFIXED = re.compile(r"[-+]?0(?:b[01_]+|x[0-9a-fA-F_]+|(?P<octal>[0-7_]+))")
OLD_DECIMAL = re.compile(
    r"(?:[-+]?(?:0|[1-9][0-9_]*)(?:\.[0-9_]*)?|\._*[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?"
)
BASE_60 = re.compile(r"[-+]?[1-9][0-9_]*(?::[0-5]?[0-9])+")
INDENTING_TAB = re.compile(r"(\n *+)\t[ \t]*+(?!-)")
CLOSED_PAIR = r"""[^\s"'#:-][^:\n]*+: ++(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+') *+"""
KEYS_IN_A_ROW = re.compile(rf"^(?:{CLOSED_PAIR})+(?=[^\s#])", re.MULTILINE)
LONGEST_NUMBER = 200


def _number(plain: str) -> Any:
    if len(plain) > LONGEST_NUMBER:
        return plain
    if PREFIXED.fullmatch(plain):
        return int(plain, 0)
    if DECIMAL.fullmatch(plain) and math.isfinite(float(plain)):
        return _as_javascript(float(plain))
    return _other(plain)


def _old_number(plain: str) -> Any:
    """YAML 1.1 also has `1_000`, `017` and `1:30`."""
    if len(plain) > LONGEST_NUMBER or plain.endswith("_"):
        return plain
    digits = plain.replace("_", "")
    if prefixed := OLD_PREFIXED.fullmatch(plain):
        return int(digits, 8 if prefixed["octal"] else 0)
    if OLD_DECIMAL.fullmatch(plain):
        return _as_javascript(float(digits))
    if BASE_60.fullmatch(plain):
        places = reversed(digits.lstrip("+-").split(":"))
        total = sum(int(place) * 60**power for power, place in enumerate(places))
        return -total if plain.startswith("-") else total
    return _other(plain)


def _other(plain: str) -> Any:
    if NOT_FINITE.fullmatch(plain):
        return float(plain.replace(".", ""))
    # No key takes a date, so which date it is does not matter.
    return date.min if TIMESTAMP.fullmatch(plain) else plain


def _as_javascript(number: float) -> int | float:
    """There, `5.0` is a whole number."""
    return int(number) if number.is_integer() else number


VERSION_4 = Dialect(numbers=_number, own_tags=False, merges=True, indented=False)
VERSION_3 = Dialect(numbers=_old_number, own_tags=False, merges=True, indented=False)


def parse(yaml: str, dialect: Dialect, first_line: int = 2) -> Parsed:
    """The fields of frontmatter that was cut off before its last line break."""
    parsed = parse_yaml(yaml + "\n", dialect, first_line)
    if not parsed.error:
        return parsed
    lenient = without_half_pairs(yaml)
    if dialect is VERSION_3:
        # It passes over an indenting tab, and lets a key follow a closing quote on its line. A
        # carriage return breaks the line for the parser, and leaves the line numbers as they are.
        lenient = KEYS_IN_A_ROW.sub(_one_key_a_line, INDENTING_TAB.sub(r"\1", lenient))
    again = parsed if lenient == yaml else parse_yaml(lenient + "\n", dialect, first_line)
    return parsed if again.error else again


def _one_key_a_line(row: re.Match[str]) -> str:
    return "".join(pair[0].rstrip(" ") + "\r" for pair in re.finditer(CLOSED_PAIR, row[0]))
