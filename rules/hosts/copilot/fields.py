"""The typed keys of Copilot's agents and skills."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from rules.formats import edits, faults
from rules.formats.frontmatter import Lines
from rules.hosts.copilot import facts
from rules.hosts.shapes import Mismatch, mismatches
from rules.hosts.typed_fields import line_of
from rules.model.definition import Document, Fault
from rules.model.fix import Fix
from rules.model.words import code

# A plain `007` is text to this parser.
LEADING_ZERO = re.compile(r":\s+([-+]?0[0-9]+)\s*$")


def text_of(document: Document, key: str) -> Any:
    value = document.get(key)
    if type(value) is not int:
        return value
    written = LEADING_ZERO.search(Lines.of(document.data).lines[document.span(key)[0] - 1])
    return written[1] if written else value


def type_faults(
    document: Document, shapes: Mapping[str, Any], extra: tuple[str, ...]
) -> Iterator[Fault]:
    for key in document.fields:
        if key not in shapes or key in extra:
            continue
        value = text_of(document, key)
        if key == "description" and value is None:
            yield faults.missing_key(document, key)
        elif mismatch := next(_mismatches(key, value, shapes[key]), None):
            yield _fault(document, mismatch)
        elif key == "hooks":
            yield from _hook_faults(document, extra)
        elif key == "model" and value == []:
            yield faults.wrong_type(document, key)


def _mismatches(key: str, value: Any, shape: Any) -> Iterator[Mismatch]:
    yield from mismatches(value, shape, (key,))
    if key == "mcp-servers" and isinstance(value, dict):
        for name, server in value.items():
            remote = "url" in server or server.get("type") in ("http", "sse")
            is_local = server.get("type") in ("local", "stdio") or not remote
            shape = facts()["local_server" if is_local else "remote_server"]
            yield from mismatches(server, shape, (key, name))


def _fault(document: Document, mismatch: Mismatch) -> Fault:
    key, shape, cause = mismatch.path[0], mismatch.shape, f"{mismatch.path[0]}-type"
    if len(mismatch.path) == 1:
        if key == "argument-hint" or shape == "text":
            return faults.wrong_type(document, key)
        if shape in ("boolean", ["text"]):
            return faults.wrong_type(document, key, "a boolean" if shape == "boolean" else "a list")
    line = line_of(document, mismatch.path)
    if mismatch.kind == "missing" and mismatch.path[-1] in ("tools", "args"):
        added = "args: []" if mismatch.path[-1] == "args" else 'tools: ["*"]'
        remedy = f"Add `{added}`" + (", or list the tools." if "tools" in added else ".")
        return Fault(
            cause, mismatch.reason, line, line, remedy, lambda: _add_below(document, line, added)
        )
    # Without its empty `tools`, an agent would get every tool, which only its author can want.
    droppable = len(mismatch.path) == 1 and mismatch.value in (None, []) and key != "tools"
    fixes = (lambda: edits.remove_key(document, key)) if droppable else None
    return Fault(cause, mismatch.reason, line, line, mismatch.remedy, fixes)


def _add_below(document: Document, line: int, pair: str) -> list[Fix]:
    """Add a key to the block mapping that opens on `line`."""
    file = Lines.of(document.data)
    indent = re.match(r" +(?=[\w\"'])", "".join(file.lines[line : line + 1]))
    if not indent or not file.lines[line - 1].rstrip().endswith(":"):
        return []
    return file.fix(f"Add `{pair}`", line, line, [indent[0] + pair], "mcp-servers")


def _hook_faults(document: Document, extra: tuple[str, ...]) -> Iterator[Fault]:
    for event, entries in document.get("hooks").items():
        if event not in extra and (reason := _hook_problem(event, entries)):
            line = line_of(document, ("hooks", event))
            yield Fault("bad-hook", reason, line, line, "Correct the hook, or remove it.")
            return


def _hook_problem(event: str, entries: list[dict[str, Any]]) -> str | None:
    if event not in facts()["hook_events"]:
        return f"it has no hook event {code(event)}"
    groups = (e["hooks"] if isinstance(e.get("hooks"), list) else [e] for e in entries)
    for hook in (hook for group in groups for hook in group if isinstance(hook, dict)):
        kind = hook.get("type", "command")
        if kind == "agent" or (kind == "prompt" and event.lower() != "sessionstart"):
            return f"{code(event)} cannot have a hook of type `{kind}`"
        if kind == "command" and hook.keys().isdisjoint(("command", "bash", "powershell", "exec")):
            return f"a hook under {code(event)} has no `command`"
    return None
