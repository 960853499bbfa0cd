"""What `opencode.json` holds: agents, commands and settings, any of which can stop OpenCode."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from rules.formats.frontmatter import Lines
from rules.hosts.jsonc import JsonDialect, JsonObject, read_object
from rules.hosts.kin import hex_colour
from rules.hosts.opencode import facts
from rules.hosts.opencode.files import meant_action
from rules.hosts.shapes import Mismatch, mismatches
from rules.hosts.typed_fields import meant_value, replace_on_line
from rules.hosts.verdict import Verdict
from rules.model.definition import Document, Fault, Field, Kind
from rules.model.fix import Fix
from rules.model.words import code

DIALECT = JsonDialect(comments=True, trailing_commas=True, bom=True)
# Variables are filled in before the JSON is read, so one may stand outside quotes.
BARE_VARIABLE = re.compile(rb'"(?:[^"\\\n]|\\.)*+"|(\{(?:env|file):[^}\n]+\}\w*)')
FILE_VARIABLE = re.compile(r"\{file:([^}\n]+)\}")
UNKNOWN = "{unknown}"
SECTIONS = {
    "agent": Kind.AGENT,
    "mode": Kind.AGENT,
    "agents": Kind.AGENT,
    "command": Kind.COMMAND,
    "commands": Kind.COMMAND,
}
NEXT_VERSIONS_KEYS = {"system": "prompt", "disabled": "disable"}


class Declared(NamedTuple):
    kind: Kind
    section: str
    verdict: Verdict


class OpenCodeConfig(NamedTuple):
    content: JsonObject
    faults: tuple[Fault, ...] = ()  # each stops OpenCode
    declared: tuple[Declared, ...] = ()
    # The files that `{file:...}` takes in, each with its line.
    includes: tuple[tuple[str, int], ...] = ()

    @property
    def skill_paths(self) -> list[str]:
        skills = self.content.get("skills")
        paths = skills.get("paths") if isinstance(skills, dict) else skills
        written = (
            (path for path in paths if isinstance(path, str)) if isinstance(paths, list) else ()
        )
        return [posixpath.normpath(path) for path in written if "://" not in path]


def read_config(data: bytes) -> OpenCodeConfig:
    if not data:
        return OpenCodeConfig(JsonObject())
    quoted = BARE_VARIABLE.sub(lambda m: f'"{UNKNOWN}"'.encode() if m[1] else m[0], data)
    content = read_object(quoted, DIALECT)
    if content.fault:
        return OpenCodeConfig(content, (content.fault,))
    found = [_fault(data, content, m) for m in _mismatches(content) if not _is_variable(m.value)]
    return OpenCodeConfig(
        content,
        faults=(*_next_versions_permissions(data, content), *found),
        declared=tuple(_declared(data, content)),
        includes=tuple(_includes(data)),
    )


def _is_variable(value: Any) -> bool:
    return isinstance(value, str) and bool(re.search(r"\{(?:unknown|env:.*|file:.*)\}", value))


def _mismatches(content: JsonObject) -> Iterator[Mismatch]:
    agents = {"_each": facts()["agent"]}
    shape = facts()["config"] | {
        "agent": agents,
        "mode": agents,
        "command": {"_each": facts()["command"]},
        "permission": facts()["agent"]["permission"],
    }
    yield from mismatches(content.values, shape, ())
    for name, server in _entries(content, "mcp", objects_only=False):
        # An entry that only switches a server on or off may hold anything else.
        keys = server if isinstance(server, dict) else {}
        is_next_versions = name in ("servers", "timeout") or isinstance(keys.get("timeout"), dict)
        if not is_next_versions and not isinstance(keys.get("enabled"), bool):
            is_remote = keys.get("type") == "remote" or ("url" in keys and "command" not in keys)
            wanted = facts()["remote_server" if is_remote else "local_server"]
            yield from mismatches(server, wanted, ("mcp", name))


def _entries(content: JsonObject, section: str, objects_only: bool = True) -> list[tuple[str, Any]]:
    entries = content.get(section)
    pairs = entries.items() if isinstance(entries, dict) else ()
    return [(name, entry) for name, entry in pairs if isinstance(entry, dict) or not objects_only]


def _fault(data: bytes, content: JsonObject, mismatch: Mismatch) -> Fault:
    line = content.span(mismatch.path)[0]
    is_colour = mismatch.path[-1] == "color"
    meant = hex_colour(mismatch.value) if is_colour else meant_action(mismatch)
    new = meant_value(mismatch) if meant is None else meant
    if new is None:
        return Fault("bad-value", mismatch.reason, line, line, mismatch.remedy)
    written = json.dumps(new)
    return Fault(
        "bad-value",
        mismatch.reason,
        line,
        line,
        f"Write {code(written)}.",
        lambda: replace_on_line(data, line, mismatch, written),
    )


def _next_versions_permissions(data: bytes, content: JsonObject) -> Iterator[Fault]:
    owners: list[tuple[str, ...]] = [()]
    owners += [(s, name) for s in ("agent", "agents", "mode") for name, _ in _entries(content, s)]
    for owner in (owner for owner in owners if "permissions" in content.get(*owner)):
        line = content.span((*owner, "permissions"))[0]
        reason = f"{code('.'.join((*owner, 'permissions')))} is for the next major version"
        fixes = partial(_singular, data, line)
        yield Fault("bad-value", reason, line, line, "Write `permission`.", fixes)


def _singular(data: bytes, line: int) -> list[Fix]:
    file = Lines.of(data)
    new = file.lines[line - 1].replace('"permissions"', '"permission"', 1)
    return file.fix("Rename the key to `permission`", line - 1, line, [new], "permissions")


def _declared(data: bytes, content: JsonObject) -> Iterator[Declared]:
    for section, kind in SECTIONS.items():
        for name, entry in _entries(content, section):
            fields = content.fields(section, name)
            if section in ("agents", "commands"):
                shape = facts()["next_agent" if kind is Kind.AGENT else "command"]
                if content.get(section[:-1], name) or any(mismatches(entry, shape, ())):
                    continue
                fields = {NEXT_VERSIONS_KEYS.get(key, key): field for key, field in fields.items()}
            yield Declared(
                kind, section, _verdict(data, name, content.span((section, name)), fields)
            )


def _verdict(data: bytes, name: str, span: tuple[int, int], fields: Mapping[str, Field]) -> Verdict:
    """Its key stands in for a `name` field, so that findings on the name find their line."""
    prompt = fields.get("prompt") or fields.get("template") or Field("", *span)
    # Every line of the prompt lies on one line of the file.
    body = prompt.value.replace("\n", " ") if isinstance(prompt.value, str) else ""
    document = Document(data, {**fields, "name": Field(name, span[0], span[0])}, body, prompt.line)
    description = document.get("description")
    return Verdict(
        document, name=name, description=description if isinstance(description, str) else None
    )


def _includes(data: bytes) -> Iterator[tuple[str, int]]:
    for number, line in enumerate(data.decode(errors="replace").split("\n"), 1):
        if not line.lstrip().startswith("//"):
            yield from ((path, number) for path in FILE_VARIABLE.findall(line))
