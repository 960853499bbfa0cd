"""An agent's faulty hooks. Claude Code will not run one whose guards it cannot apply."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from rules.formats import edits, repair
from rules.formats.frontmatter import Lines
from rules.formats.yaml import type_name
from rules.hosts.claude import facts
from rules.hosts.launches import HOOKS_SHAPE, reshaped_hooks
from rules.model.definition import Document, Fault
from rules.model.fix import Fix
from rules.model.words import code, nearest

SEARCH_DEPTH = 4


def hook_faults(document: Document) -> Iterator[Fault]:
    hooks, known = document.get("hooks"), facts()["hooks"]
    if isinstance(hooks, dict):
        broken = {event: _event_problem(hooks.get(event)) for event in known["guards"]}
        yield from (_event_fault(document, e, problem) for e, problem in broken.items() if problem)
        if not any(broken.values()) and (problem := guard_problem(hooks)):
            yield Fault("bad-hooks", problem, *document.span("hooks"), HOOKS_SHAPE)
    elif hooks or hooks == []:
        yield _not_a_mapping(document)
    for key, (value, line, end) in document.fields.items():
        if key in known["guards"] and value not in (None, []):
            yield _outside(document, key)
        elif isinstance(value, list | dict) and key not in ("hooks", *known["free-form"]):
            yield from _stray(document, key, line, end)


def lost_hooks(document: Document) -> Iterator[Fault]:
    """Events that an agent loads without. One that is merely unknown may be a newer host's."""
    hooks, known = document.get("hooks"), facts()["hooks"]
    events = (*known["guards"], *known["others"])
    for event, value in hooks.items() if isinstance(hooks, dict) else ():
        if event in events:
            if problem := _event_problem(value):
                yield replace(_event_fault(document, event, problem), cause=event)
        elif meant := nearest(str(event), events, cutoff=0.9):
            line = _line_of(document, event)
            rename = partial(edits.replace_word, document, "hooks", event, meant)
            reason, remedy = f"{code(event)} is no event", f"Write {code(meant)}."
            yield Fault(event, reason, line, line, remedy, None if meant in hooks else rename)


def _line_of(document: Document, event: str) -> int:
    lines = Lines.of(document.data).lines
    first, last = document.span("hooks")
    return next((n for n in range(first, last + 1) if event in lines[n - 1]), first)


def _stray(document: Document, key: str, line: int, end: int) -> Iterator[Fault]:
    if _holds_guard(document.get(key), key not in facts()["hooks"]["others"]):
        fixes = (
            partial(edits.rename_key, document, key, "hooks") if nearest(key, ["hooks"]) else None
        )
        reason = f"{code(key)} holds a hook, which belongs under `hooks`"
        yield Fault("hook-outside", reason, line, end, "Move it there.", fixes)


def guard_problem(hooks: dict[str, Any]) -> str | None:
    """What keeps a mapping of events from being applied with all its guards."""
    known = facts()["hooks"]
    for event, value in hooks.items():
        if event in known["guards"] and (problem := _event_problem(value)):
            return f"under {code('hooks.' + event)}, {problem}"
        if event == "hooks" and isinstance(value, list) and value:
            return "`hooks` holds a list of hooks with no event above it"
        is_event = isinstance(value, list) or event in known["others"]
        if _holds_guard(value, not is_event):
            return f"a hook is nested too deep, under {code('hooks.' + event)}"
    return None


def _holds_guard(value: Any, unnamed: bool, depth: int = SEARCH_DEPTH) -> bool:
    """Whether a guard event lies inside or, with `unnamed`, a hook list under no event at all."""
    known = facts()["hooks"]
    if not depth or not isinstance(value, list | dict):
        return False
    if isinstance(value, list):
        return any(_holds_guard(item, unnamed, depth - 1) for item in value)
    if any(value.get(event) not in (None, []) for event in known["guards"]):
        return True
    hooks = value.get("hooks") if unnamed and isinstance(value.get("hooks"), list) else None
    if hooks and ("matcher" in value or any(isinstance(h, dict) and "type" in h for h in hooks)):
        return True
    return any(
        _holds_guard(item, unnamed and key not in known["others"], depth - 1)
        for key, item in value.items()
    )


def _not_a_mapping(document: Document) -> Fault:
    hooks, span = document.get("hooks"), document.span("hooks")
    reason = f"`hooks` is {type_name(hooks)}, not a mapping"
    if document.repaired and isinstance(hooks, str) and hooks[0] in "{#":
        reason = "bad YAML on another line makes it read `hooks` as text"
        remedy = "Quote the value that holds `: `."
        return Fault("bad-yaml", reason, *span, remedy, lambda: repair.repair_yaml(document.data))
    if hooks == [] or str(hooks).lower() in ("none", "[]", "{}"):
        return Fault(
            "bad-hooks", reason, *span, "Remove it.", lambda: edits.remove_key(document, "hooks")
        )
    return Fault("bad-hooks", reason, *span, HOOKS_SHAPE)


def _outside(document: Document, event: str) -> Fault:
    line, end = document.span(event)

    def fixes() -> list[Fix]:
        file = Lines.of(document.data)
        moved = ["  " + text if text.strip() else text for text in file.lines[line - 1 : end]]
        if "hooks" not in document.fields:
            moved.insert(0, "hooks:")
        elif document.span("hooks")[1] != line - 1:
            return []
        return file.fix(f"Put {code(event)} under `hooks`", line - 1, end, moved, event, "hooks")

    reason = f"{code(event)} stands outside `hooks`"
    return Fault("hook-outside", reason, line, end, "Indent it under `hooks`.", fixes)


def _event_fault(document: Document, event: str, problem: str) -> Fault:
    file = Lines.of(document.data)
    line, last = _line_of(document, event), document.span("hooks")[1]

    def fixes() -> list[Fix]:
        head = re.fullmatch(rf"( +){event}:.*", file.lines[line - 1].rstrip())
        entries = reshaped_hooks(document.get("hooks")[event])
        if not head or _event_problem(entries):
            return []
        sibling = re.compile(rf" {{0,{len(head[1])}}}[^\s-]")
        end = next((n for n in range(line, last) if sibling.match(file.lines[n])), last)
        if any(re.search(r"(^|\s)#", text) for text in file.lines[line - 1 : end]):
            return []  # rewriting would lose a comment
        new = [head[1] + text for text in edits.block(event, entries)]
        return file.fix(f"Give {code(event)} the shape of a hook list", line - 1, end, new, "hooks")

    return Fault(
        "bad-hooks", f"under {code('hooks.' + event)}, {problem}", line, line, HOOKS_SHAPE, fixes
    )


def _event_problem(entries: Any) -> str | None:
    if entries is None:
        return None
    if not isinstance(entries, list):
        return f"the value is {type_name(entries)}, not a list"
    for entry in entries:
        if not isinstance(entry, dict) or not isinstance(entry.get("hooks"), list):
            return "an entry has no `hooks` list"
        if not isinstance(entry.get("matcher", ""), str):
            return f"a `matcher` is {type_name(entry['matcher'])}, not text"
        if problem := next(filter(None, map(hook_problem, entry["hooks"])), None):
            return problem
    return None


def hook_problem(hook: Any) -> str | None:
    types = facts()["hooks"]["types"]
    if not isinstance(hook, dict) or not isinstance(hook.get("type"), str):
        return "a hook has no `type`"
    if hook["type"] not in types:
        return f"{code(hook['type'])} is not a type of hook"
    for key in types[hook["type"]]:
        if not isinstance(hook.get(key), str):
            return f"a {code(hook['type'])} hook needs text in {code(key)}"
    timeout = hook.get("timeout", 1)
    if type(timeout) not in (int, float) or not 0 < timeout < float("inf"):
        return "a `timeout` is not a positive number"
    return _option_problem(hook)


def _option_problem(hook: dict[str, Any]) -> str | None:
    options = facts()["hooks"]["options"]
    for key, wanted in (options["any"] | options[hook["type"]]).items():
        if key in hook and type_name(hook[key]) != wanted:
            return f"{code(key)} is {type_name(hook[key])}, not {wanted}"
        if wanted == "a list" and not all(isinstance(item, str) for item in hook.get(key, ())):
            return f"{code(key)} holds something other than text"
    if hook["type"] == "command" and hook.get("shell", "bash") not in ("bash", "powershell"):
        return "`shell` is neither `bash` nor `powershell`"
    if hook["type"] == "http" and not re.match(r"\s*[A-Za-z][\w+.-]*:", hook["url"]):
        return "`url` is not a URL"
    return None
