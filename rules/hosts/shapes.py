"""Hold a value against the shape that a host wants, as written in the data files.

A shape is a name from `SCALARS`; a choice such as "low|high"; `[shape]` for a list; or a table
of shapes by key, in which `_each` covers all other keys and `_needs` lists the required ones.
`{_either = [shapes]}` allows any of several.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from rules.model.words import code, series


def _whole(low: int, high: int) -> Callable[[Any], bool]:
    return lambda value: type(value) is int and low <= value < high


def _spelt(pattern: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value))


SCALARS: Mapping[str, tuple[str, Callable[[Any], bool]]] = {
    "any": ("anything", lambda value: True),
    "text": ("text", lambda value: isinstance(value, str)),
    "scalar": ("text", lambda value: not isinstance(value, list | dict)),
    "word": ("text that is not empty", lambda value: isinstance(value, str) and value != ""),
    "boolean": ("`true` or `false`", lambda value: isinstance(value, bool)),
    "integer": ("a whole number", _whole(-(2**63), 2**63)),
    "count": ("a whole number from 0", _whole(0, 2**63)),
    "byte": ("a whole number from 0 to 255", _whole(0, 2**8)),
    "port": ("a port number", _whole(0, 2**16)),
    "number": ("a number from 0", lambda value: type(value) in (int, float) and value >= 0),
    "positive": ("a whole number above 0", lambda value: type(value) is int and value > 0),
    "finite": ("a number", lambda value: type(value) in (int, float) and abs(value) < math.inf),
    "double": ("a number", lambda value: type(value) in (int, float) and abs(value) <= math.inf),
    "url": ("a URL", _spelt(r"\s*[A-Za-z][A-Za-z0-9+.-]*:(?!/*$).*")),
    "hex-colour": ("a colour such as `#3b82f6`", _spelt(r"#[0-9a-fA-F]{6}")),
    "null": ("", lambda value: value is None),
    "empty-list": ("", lambda value: value == []),
}


class Mismatch(NamedTuple):
    path: tuple[str, ...]
    kind: Literal["type", "choice", "missing"]
    value: Any
    shape: Any

    @property
    def reason(self) -> str:
        key = code(".".join(self.path))
        if self.kind == "missing":
            return f"{key} is missing"
        found = code(self.value) if self.kind == "choice" else describe(self.value)
        return f"{key} must be {wanted(self.shape)}, not {found}"

    @property
    def remedy(self) -> str:
        return "Add it." if self.kind == "missing" else "Correct the value, or remove the key."


def mismatches(value: Any, shape: Any, path: tuple[str, ...]) -> Iterator[Mismatch]:
    if isinstance(shape, dict) and "_either" in shape:
        tries = [next(mismatches(value, option, path), None) for option in shape["_either"]]
        if all(tries):
            # Blame the inside of the alternative that was evidently meant.
            meant = (m for m in tries if m and (m.path != path or m.kind != "type"))
            yield next(meant, Mismatch(path, "type", value, shape))
    elif not _is_kind(value, shape):
        yield Mismatch(path, "type", value, shape)
    elif isinstance(shape, list):
        for number, item in enumerate(value, 1):
            yield from mismatches(item, shape[0], (*path, str(number)))
    elif isinstance(shape, dict):
        for key, item in value.items():
            known = not str(key).startswith("_") and key in shape
            inner = shape[key] if known else shape.get("_each", "any")
            yield from mismatches(item, inner, (*path, str(key)))
        for key in shape.get("_needs", ()):
            if key not in value:
                yield Mismatch((*path, key), "missing", None, shape)
    elif shape not in SCALARS and value not in shape.split("|"):
        yield Mismatch(path, "choice", value, shape)


def _is_kind(value: Any, shape: Any) -> bool:
    if isinstance(shape, str) and shape in SCALARS:
        return SCALARS[shape][1](value)
    return isinstance(value, type(shape))


def wanted(shape: Any) -> str:
    if isinstance(shape, list):
        return "a list"
    if isinstance(shape, dict):
        options = [words for option in shape.get("_either", ()) if (words := wanted(option))]
        return series(options, "or") or "a set of keys"
    if shape in SCALARS:
        return SCALARS[shape][0]
    return series([code(choice) for choice in shape.split("|")], "or", limit=8)


def describe(value: Any) -> str:
    if value is None or value == "":
        return "empty"
    if isinstance(value, bool):
        return code(str(value).lower())
    if isinstance(value, int | float):
        return f"the number {code(value, 30)}" if abs(value) < 2**63 else "so large a number"
    names: dict[type, str] = {str: "text", list: "a list", dict: "a set of keys"}
    return names.get(type(value), "a date")
