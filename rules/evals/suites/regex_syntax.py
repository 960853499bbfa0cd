"""Judge a regular expression by its syntax tree. Nothing here compiles or matches one."""

import re
import warnings
from collections.abc import Iterator
from re import _parser, error  # type: ignore[attr-defined]
from typing import Any

from rules.model.words import code

# Parsing is cheap at this length. Compiling is not: one character class can take a second.
MAX_LENGTH = 2_000
# Engines unroll counted repeats, so `(a{1000}){1000}` costs memory before any text is read.
MAX_UNROLLED = 10_000
REPEATS = ("MAX_REPEAT", "MIN_REPEAT")


def pattern_problem(pattern: str) -> str | None:
    """Why the pattern cannot be used, as a sentence."""
    if len(pattern) > MAX_LENGTH:
        return f"This regular expression is longer than {MAX_LENGTH:,} characters. Split it."
    if "\b" in pattern:
        return "In double quotes `\\b` is a backspace, not a word boundary. Use single quotes."
    if pasted := re.search("[\u00a0\u202f\u200b]", pattern):
        what = f"This pattern holds {code(pasted[0])}, which looks like a space or like nothing"
        return f"{what}. Type it again."
    try:
        if _unrolled(_parse(pattern)) > MAX_UNROLLED:
            return f"The regular expression {code(pattern)} repeats too many times to be matched."
    except (error, OverflowError, ValueError) as fault:
        return f"{code(pattern)} is not a valid regular expression: {code(fault)}."
    except RecursionError:
        return f"The regular expression {code(pattern)} is nested too deeply."
    return None


def backtracks(pattern: str) -> bool:
    """Whether a valid pattern repeats a bare repeat, as `(a+)+` and `(\\w+\\s?)*` do."""
    return _backtracks(_parse(pattern))


def alternatives(pattern: str) -> list[str]:
    """The pattern cut at its outermost `|`."""
    parts = [""]
    depth = 0
    in_set = escaped = False
    for character in pattern:
        if character == "|" and not (depth or in_set or escaped):
            parts.append("")
            continue
        parts[-1] += character
        if not escaped:
            in_set = character == "[" or (in_set and character != "]")
            if character == "(" and not in_set:
                depth += 1
            elif character == ")" and not in_set:
                depth -= 1
        escaped = character == "\\" and not escaped
    return parts


def _parse(pattern: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return _parser.parse(pattern)


def _parts(argument: Any) -> Iterator[Any]:
    """The sequences directly inside one node."""
    if isinstance(argument, _parser.SubPattern):
        yield argument
    elif isinstance(argument, tuple | list):
        for item in argument:
            yield from _parts(item)


def _unrolled(sequence: Any) -> int:
    size = 0
    for operator, argument in sequence:
        times = max(argument[0], 1) if operator.name.endswith("_REPEAT") else 1
        size += times * max(sum(map(_unrolled, _parts(argument))), 1)
    return size


def _is_endless(operator: Any, argument: Any) -> bool:
    return operator.name in REPEATS and argument[1] == _parser.MAXREPEAT


def _backtracks(sequence: Any) -> bool:
    return any(
        (_is_endless(operator, argument) and _is_bare_repeat(argument[2]))
        or any(map(_backtracks, _parts(argument)))
        for operator, argument in sequence
    )


def _is_bare_repeat(sequence: Any) -> bool:
    """Whether the sequence holds an endless repeat, and nothing that marks where a round ends."""
    needed = [node for node in sequence if node[0].name not in REPEATS or node[1][0] > 0]
    return len(needed) <= 1 and any(
        _is_endless(operator, argument)
        or (
            operator.name in ("SUBPATTERN", "BRANCH")
            and any(map(_is_bare_repeat, _parts(argument)))
        )
        for operator, argument in needed or sequence
    )
