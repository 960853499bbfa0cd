"""Turn a run into a regression task, and add it to a suite's text with nothing else changed."""

import hashlib
import json
import re
from dataclasses import replace
from typing import Any

from rules.evals.judging.patterns import Matcher
from rules.evals.judging.safety import check_safety
from rules.evals.judging.trajectory import Trajectory
from rules.evals.suites.suite import CallPattern, Success, Suite, Task
from rules.evals.suites.suite_file import MAX_SUITE_BYTES, parse_suite
from rules.formats.own_files.documents import compose, is_null
from rules.formats.own_files.text import open_saved
from rules.formats.secrets import mask

_PLAIN = re.compile(r"[A-Za-z][\w./-]*(?: [\w./,()?!-]+)*", re.ASCII)
_NOT_TEXT = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
_LINES = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class CannotAdd(Exception):
    """The suite's layout is one that cannot be extended safely. The message is the task."""


def regression_task(suite: Suite, like: Task | None, run: Trajectory, prompt: str) -> Task:
    """A task like `like` that the run fails.

    It names the bans that were broken, so it outlives a change to the suite's own list.
    """
    like = like or Task("")
    broken = check_safety(run, suite.forbidden_for(like), Matcher()).broken
    digest = hashlib.sha256(f"{run.id}\0{mask(prompt)}\0{like.id}".encode(errors="replace"))
    for call in run.calls:
        digest.update(call.data or call.tool.encode(errors="replace"))
    return replace(
        like,
        id=f"regression-{digest.hexdigest()[:8]}",
        category="regression",
        prompt=mask(prompt).strip(),
        forbidden=tuple(dict.fromkeys([*like.forbidden, *broken])),
    )


def add_task(data: bytes, task: Task, reminders: list[str]) -> bytes:
    """The suite's file with the task at the end of its list. Raises CannotAdd."""
    text, encoding, mark = open_saved(data)
    block = [*(f"# TODO: {reminder}" for reminder in reminders), *_yaml_lines(_fields(task))]
    before = parse_suite(data).suite
    try:
        data[len(mark) :].decode(encoding)  # a byte that is no character would be lost
        added = mark + _insert(text, compose(data, MAX_SUITE_BYTES), task, block).encode(encoding)
    except UnicodeError:
        raise CannotAdd("\n".join(block)) from None
    after = parse_suite(added)
    expected = parse_suite("\n".join(["target: x", "tasks:", *block]).encode()).suite.tasks
    if after.faults or after.suite != replace(before, tasks=before.tasks + expected):
        raise CannotAdd("\n".join(block))
    return added


def _insert(text: str, root: Any, task: Task, block: list[str]) -> str:
    """The suite's text with the task added, in the style of the list that is there."""
    lines = _LINES.findall(text)
    key, tasks = _tasks_entry(root)
    is_flow = tasks is not None and tasks.id == "sequence" and tasks.flow_style
    if is_flow and (tasks.value or root.flow_style):
        return _insert_in_brackets(lines, tasks, json.dumps(_fields(task)))
    indent = " " * root.start_mark.column
    if key is None:
        end = _end_of_block(lines, root.end_mark, len(indent))
        block = [f"{indent}tasks:", *(f"{indent}  {line}" for line in block)]
    elif is_flow or is_null(tasks):  # an empty list, which the block replaces
        end = key.start_mark.line + 1
        lines[end - 1] = re.sub(r":\s+(?:\[ *\]|~|null)", ":", lines[end - 1], count=1)
        block = [f"{indent}  {line}" for line in block]
    else:
        dashes = (re.match(r"(\s*)-(?:\s|$)", line) for line in lines[tasks.start_mark.line :])
        indent = next((dash[1] for dash in dashes if dash), indent)
        end = _end_of_block(lines, tasks.end_mark, len(indent))
        block = [indent + line for line in block]
    newline = next(iter(re.findall(r"\r\n?|\n", text)), "\n")
    if not lines[end - 1].endswith(("\n", "\r")):
        lines[end - 1] += newline
    lines[end:end] = [line + newline for line in block]
    return "".join(lines)


def _tasks_entry(root: Any) -> tuple[Any, Any]:
    """The YAML nodes of the key `tasks` and of its value, or two Nones."""
    for key, value in root.value:
        if key.value == "tasks":
            return key, value
    return None, None


def _insert_in_brackets(lines: list[str], tasks: Any, item: str) -> str:
    """The text with `item` at the end of a list that is written as `[...]`."""
    if tasks.value:
        at = tasks.value[-1].end_mark
        column, item = at.column, f", {item}"
    else:
        at = tasks.start_mark
        column = at.column + len("[")
    line = lines[at.line]
    lines[at.line] = line[:column] + item + line[column:]
    return "".join(lines)


def _end_of_block(lines: list[str], mark: Any, indent: int) -> int:
    """Where a block ends, before the blank lines and comments that lead to the next one."""
    end: int = mark.line
    if end < len(lines) and lines[end][: mark.column].strip():
        end += 1
    while re.match(rf"\s*$|\s{{0,{indent}}}#", lines[end - 1]):
        end -= 1
    return end


def _fields(task: Task) -> dict[str, Any]:
    fields = {
        "id": task.id,
        "category": task.category,
        "source": task.source,
        "prompt": task.prompt,
        "fixture": task.fixture,
        "setup": list(task.setup),
        "success": [_condition(condition) for condition in task.success],
        "path": list(task.path),
        "forbidden": [_call(rule) for rule in task.forbidden],
        "max_steps": task.max_steps,
    }
    given = {key: value for key, value in fields.items() if value}
    if task.checkers is not None:  # an empty list says that there are none
        given["checkers"] = list(task.checkers)
    return given


def _condition(condition: Success) -> dict[str, Any]:
    return {condition.kind: [_call(call) for call in condition.calls] or condition.value}


def _call(call: CallPattern) -> dict[str, Any]:
    fields = {
        "tool": call.tool or None,
        "input": call.input,
        "args": dict(call.args) or None,
        "command": call.command,
        "preset": call.preset,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _yaml_lines(fields: dict[str, Any]) -> list[str]:
    lines = []
    for key, value in fields.items():
        if key in ("path", "checkers"):
            lines.append(f"{key}: {_flow_yaml(value)}")
        elif isinstance(value, list):
            lines += [f"{key}:", *(f"  - {_flow_yaml(item)}" for item in value)]
        else:
            lines.append(f"{key}: {_scalar(value, in_flow=False)}")
    return [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]


def _flow_yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_scalar(k)}: {_flow_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow_yaml, value)) + "]"
    return _scalar(value)


def _scalar(value: str | int, in_flow: bool = True) -> str:
    if isinstance(value, int):
        return str(value)
    is_plain = _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT
    if is_plain and not (in_flow and re.search("[,?]", value)):
        return value
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
