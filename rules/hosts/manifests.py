"""Reading a `plugin.json` or a `marketplace.json`, whose form several hosts share."""

import json
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

from rules.formats.frontmatter import BOM, CODE_FENCE, Lines
from rules.formats.json import parse_json
from rules.formats.json_spans import Route, ValueSpan, replace_value, value_spans
from rules.formats.patterns import late
from rules.hosts.tree import File, unreadable
from rules.model.definition import Fault
from rules.model.fix import Fix, decode
from rules.model.plugin import Stated
from rules.model.snapshot import Unreadable
from rules.model.words import code

STRING = r'"(?:[^"\\\n]|\\.)*"'
TRAILING_COMMA = re.compile(rf"({STRING})|,(?=\s*[\]}}])")
NO_COMMA = late(r'(?<=["\]}\del])(?=[ \t]*\r?\n\s*["{])')

Json = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Manifest:
    path: str
    data: bytes
    value: Json
    unread: Fault | None = None  # why there is no value
    _facts: dict[Hashable, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    def fact(self, compute: Callable[..., T], *args: Hashable) -> T:
        """`compute(self, *args)`, kept for as long as the file is. Never change the result."""
        key = compute, args
        if key not in self._facts:
            self._facts[key] = compute(self, *args)
        result: T = self._facts[key]
        return result

    @cached_property
    def spans(self) -> dict[Route, ValueSpan]:
        return {} if self.unread else value_spans(self.data)

    def get(self, *route: str | int) -> Any:
        """The value that these keys and indexes lead to, or None."""
        value: Any = self.value
        for step in route:
            if isinstance(value, list) and isinstance(step, int) and step < len(value):
                value = value[step]
            else:
                value = value.get(step) if isinstance(value, dict) else None
        return value

    def line(self, *route: str | int) -> int:
        """The line of the value, or else of the nearest one around it."""
        routes = (route[:length] for length in range(len(route), 0, -1))
        return next((self.spans[each].line for each in routes if each in self.spans), 1)

    def stated(self, *route: str | int) -> Stated | None:
        """The text there, unless it is blank or something else."""
        text = self.get(*route)
        if not isinstance(text, str) or not text.strip():
            return None
        return Stated(text, self.path, self.line(*route), route)

    def fault_at(self, route: Route, cause: str, reason: str, remedy: str, to: Any = None) -> Fault:
        """A fault in the value at `route`, which `to` may replace."""
        line, fixes = self.line(*route), None
        if to is not None and route in self.spans:
            title = f"Write {code(written(to))}"
            fixes = partial(replace_value, self.data, self.spans[route], to, title)
        return Fault(cause, reason, line, line, remedy, fixes)

    def fault(
        self, cause: str, reason: str, remedy: str, near: str, to: str = "", entry: Any = None
    ) -> Fault:
        """A fault at the text `near`, which `to` may replace. `entry` is the plugin it is in."""
        text = decode(self.data)
        named = entry and re.search(rf'"name"\s*:\s*{re.escape(written(entry))}', text)
        at = text.find(near, text.rfind("{", 0, named.start()) if named else 0)
        at = at if at >= 0 else text.find(near)
        line = text.count("\n", 0, max(at, 0)) + 1

        def fixes() -> list[Fix]:
            edited = text[:at] + to + text[at + len(near) :]
            return (
                Lines.of(self.data).rewrite(f"Write {code(to)}", edited)
                if to not in ("", near) and at >= 0
                else []
            )

        # One entry's old fault must not excuse the same fault in another.
        return Fault(f"{cause}:{entry}" if entry else cause, reason, line, line, remedy, fixes)

    def without(self, key: str, only: str) -> list[Fix]:
        """Remove a top-level key whose whole value is the text `only`."""
        if self.value.get(key) not in (only, [only]):
            return []
        member = rf'"{key}"\s*:\s*(?:{STRING}|\[\s*{STRING}\s*\])'
        text, found = re.subn(rf",\s*{member}|{member}\s*,\s*", "", decode(self.data))
        return Lines.of(self.data).rewrite(f"Remove {code(key)}", text) if found == 1 else []

    def pair(self, key: str, value: Any) -> str:
        """`"key": value` as the file writes it, or else the key alone."""
        pattern = rf'"{key}"\s*:\s*{re.escape(written(value))}[\d.]*'
        found = re.search(pattern, self.data.decode(errors="replace"))
        return found[0] if found else written(key)


def written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def read_manifest(file: File) -> Manifest:
    try:
        return file.parsed(parse_manifest, file.path)
    except Unreadable as error:
        return Manifest(file.path, b"", {}, unreadable(error))


def parse_manifest(data: bytes, path: str) -> Manifest:
    line, reason = 1, "it is not a JSON object"
    try:
        value = parse_json(data.decode(errors="replace").removeprefix(BOM))
        if isinstance(value, dict):
            return Manifest(path, data, value)
    except json.JSONDecodeError as error:
        line, reason = _json_problem(error)
    except (ValueError, RecursionError):
        reason = "it is not valid JSON"

    def fixes() -> list[Fix]:
        file = Lines.of(data)
        if fenced := CODE_FENCE.fullmatch("".join(file.lines)):
            return file.rewrite("Remove the fence", fenced[1])
        text = TRAILING_COMMA.sub(lambda match: match[1] or "", "".join(file.lines))
        return file.rewrite("Remove the trailing comma", text) or file.rewrite(
            "Add the comma", NO_COMMA.sub(",", text)
        )

    return Manifest(
        path, data, {}, Fault("bad-json", reason, line, line, "Correct the JSON.", fixes)
    )


def _json_problem(error: json.JSONDecodeError) -> tuple[int, str]:
    before, character = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 1]
    line, why = min(error.lineno, error.doc.rstrip().count("\n") + 1), error.msg.lower()
    if "\0" in error.doc[:4]:
        why = "it is saved as UTF-16"
    elif not error.doc.strip():
        why = "it is empty"
    elif error.doc.startswith(("<<<<<<<", "=======", ">>>>>>>"), error.pos):
        why = "it holds an unresolved merge"
    elif not before and character == "`":
        why = "it is wrapped in a Markdown code fence"
    elif before.endswith(",") and character in ("]", "}"):
        line, why = before.count("\n") + 1, "a comma follows the last item"
    elif "',' delimiter" in why and character == '"':
        line, why = before.count("\n") + 1, "a comma is missing, or a quote ends the text early"
    elif character == "/":
        why = "comments are not allowed"
    elif not character.isascii():
        why = f"U+{ord(character):04X} stands for a plain quote or space"
    return line, f"it is not valid JSON ({why.removesuffix(' at')})"


def paths(value: Any) -> list[str]:
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
    ]
