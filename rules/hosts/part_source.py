"""The file in which hooks, servers or rules are written, and what all its parts have in common."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from rules.formats.faults import bom_fault, not_utf8
from rules.formats.frontmatter import BOM, Lines
from rules.formats.json_spans import value_spans
from rules.formats.placed import Placed, place
from rules.hosts.launches import reshaped_hooks
from rules.hosts.manifests import parse_manifest
from rules.model.definition import Definition, Document, Fault
from rules.model.fix import Fix, decode
from rules.model.parts import MANUAL_ONLY, Launch, Owner, Part, PartFault, PartKind


@dataclass(frozen=True)
class PartSource:
    host: str
    owner: Owner
    path: str
    data: bytes
    setting: Launch  # where its commands start, and with which variables

    def part(self, kind: PartKind, at: Placed, name: str, **details: Any) -> Part:
        return Part(kind, self.host, self.owner, self.path, at.line, name, **details)

    def fault(self, kind: PartKind, fault: Fault, **details: bool) -> PartFault:
        return PartFault(kind, self.host, self.path, fault, **details)

    def rewording(self, line: int, old: str, new: str) -> Callable[[], Iterable[Fix]]:
        """The edit that writes a key or a whole text value on this line differently."""
        return lambda: reword(self.data, line, old, new)

    def reshaping(self, event: str) -> list[Fix]:
        """The edit that gives an event of a JSON file its groups, and each command its type."""
        top, fault = read_json(self.data, allows_bom=True)
        old = top.get("hooks", event).value
        if fault or old is None or (new := reshaped_hooks(old)) == old:
            return []
        text, file = decode(self.data), Lines.of(self.data)
        span = value_spans(self.data)["hooks", event]
        margin = re.sub(r"\S.*", "", file.lines[span.line - 1], flags=re.DOTALL)
        step = margin[: len(margin) // 2] if "\n" in text[span.start : span.end] else ""
        written = json.dumps(new, ensure_ascii=False, indent=step or None)
        written = written.replace("\n", file.newline + margin)
        title = f"Give `{event}` the shape of a hook list"
        return file.rewrite(title, text[: span.start] + written + text[span.end :])

    def wrapping(self, key: str) -> list[Fix]:
        """The edit that puts a JSON file's whole object under one key."""
        file = Lines.of(self.data)
        first, *rest = "".join(file.lines).strip().split("\n")
        second = rest[0] if rest else ""
        step = second[: len(second) - len(second.lstrip())] or "  "
        inner = "\n".join([f'{step}"{key}": {first}', *(step + line for line in rest)])
        text = file.newline.join(["{", inner, "}", ""])
        return file.rewrite(f"Put it all under `{key}`", text)


def reword(data: bytes, line: int, old: str, new: str) -> list[Fix]:
    """The edit that replaces a whole key or text on a line of JSON, YAML or TOML."""
    file = Lines.of(data)
    text = "".join(file.lines[line - 1 : line])
    quoted = json.dumps(new, ensure_ascii=False)
    forms = {json.dumps(old, ensure_ascii=False): quoted}
    forms[f"'{old}'"] = quoted if "'" in new else f"'{new}'"
    if text.rstrip().endswith(f": {old}"):
        forms[f": {old}"] = f": {new if new.isalnum() else quoted}"
    forms[f" {old}:"] = f" {new}:"
    for written, wanted in forms.items():
        if text.count(written) == 1:
            edited = [text.replace(written, wanted)]
            return file.fix(f"Write `{new.replace('`', '')}`", line - 1, line, edited, "hooks")
    return []


def read_json(data: bytes, *, allows_bom: bool) -> tuple[Placed, Fault | None]:
    """The object that a file holds, or why it holds none."""
    manifest = parse_manifest(data, "")
    if manifest.unread:
        return Placed({}, 1), (not_utf8(data) if b"\0" in data[:4] else None) or manifest.unread
    text = decode(data)
    if text.startswith(BOM) and not allows_bom:
        return Placed({}, 1), bom_fault(data)
    return place(manifest.value, text), None


def placed_field(document: Document, key: str) -> Placed:
    """A field of a definition, with the lines of what it holds."""
    if key not in document.fields:
        return Placed(None, 1)
    first, last = document.span(key)
    text = "".join(Lines.of(document.data).lines[first - 1 : last])
    return place({key: document.get(key)}, text, first).get(key)


def environment_of(entry: Placed) -> tuple[str, ...]:
    """The variables and headers that a hook or a server is given."""
    pairs = (pair for key in ("env", "environment", "headers") for pair in entry.get(key).items())
    return tuple(sorted(f"{name}={each.value}" for name, each in pairs))


def manual_only(definition: Definition, key: str) -> Part:
    """The safeguard of a definition that the model may not start. `key` is the switch."""
    return Part(
        PartKind.SAFEGUARD,
        definition.host,
        Owner.of(definition),
        definition.path,
        definition.document.span(key)[0],
        MANUAL_ONLY,
        phrase=f"the `{key}` switch, so the model can now start it by itself",
    )
