"""Turn a `*.eval.yml` file into a `Suite`. Its keys and types are in the published schema."""

import posixpath
import re
from dataclasses import dataclass
from typing import Any

from rules.evals.suites.regex_syntax import pattern_problem
from rules.evals.suites.suite import CallPattern, Metric, Routing, Success, Suite, Task
from rules.formats.own_files.documents import FileProblem, InvalidFile, compose
from rules.formats.own_files.reader import MAX_PROBLEMS, Formats, KeyedValues, read_by_schema
from rules.formats.own_files.schemas import published_schema
from rules.formats.own_files.text import decode
from rules.formats.shell import read_shell
from rules.model.words import code

MAX_SUITE_BYTES = 256 * 1024

OWN_KEY = re.compile(
    r"""^(?:routing|forbidden)\s*:|"routing"\s*:|\btarget\W.{0,500}\.(?:md|toml)\b""",
    re.IGNORECASE | re.MULTILINE,
)
# Other tools have `tasks` too, beside keys of their own.
TASKS = re.compile(r"""^tasks\s*:|"tasks"\s*:""", re.IGNORECASE | re.MULTILINE)
WITH_TASKS = re.compile(r"""\b(?:target|owner|prompt|success)"?\s*:""", re.IGNORECASE)
OTHER_KEY = re.compile(r"^(?!tasks)\w+:", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class SuiteFile:
    suite: Suite  # with faults, only what could be read: never run it
    faults: tuple[FileProblem, ...] = ()
    bad_patterns: tuple[FileProblem, ...] = ()  # these leave the rest of the suite usable

    @property
    def problems(self) -> tuple[FileProblem, ...]:
        return tuple(sorted(self.faults + self.bad_patterns))[:MAX_PROBLEMS]


def is_foreign(data: bytes) -> bool:
    """Whether the file is another eval tool's, which uses the same ending with other keys."""
    text = decode(data)[:MAX_SUITE_BYTES]
    if OWN_KEY.search(text) or not text.strip():
        return False
    return not TASKS.search(text) or bool(OTHER_KEY.search(text) and not WITH_TASKS.search(text))


def parse_suite(data: bytes) -> SuiteFile:
    try:
        root = compose(data, MAX_SUITE_BYTES)
    except InvalidFile as error:
        return SuiteFile(Suite(), (error.problem,))
    if root is None:
        return SuiteFile(Suite(), (FileProblem(1, "The file is empty."),))
    bad_patterns: set[FileProblem] = set()
    values, faults = read_by_schema(
        root, published_schema("eval-suite"), "a suite", _formats(bad_patterns)
    )
    suite = _suite(values)
    if not (suite.tasks or suite.routing or faults):
        faults.append(FileProblem(suite.line_of("tasks"), "A suite needs `tasks` or `routing`."))
    if not faults:
        faults += _unclear_calls(suite)
    faults += _repeated_ids(suite)
    return SuiteFile(suite, tuple(sorted(faults)), tuple(sorted(bad_patterns)))


def _formats(bad_patterns: set[FileProblem]) -> Formats:
    def regex(pattern: str, line: int) -> str:
        if problem := pattern_problem(pattern):
            bad_patterns.add(FileProblem(line, problem))
        return pattern

    return {
        "regex": regex,
        "relative-path": lambda text, _line: _relative_path(text.strip()),
        "inner-path": lambda text, _line: _inner_path(text.strip()),
        "tool": lambda text, _line: _tool(text.strip()),
        "command": lambda text, _line: _command(text.strip()),
    }


def _relative_path(written: str) -> str:
    path = posixpath.normpath(written.replace("\\", "/"))
    if re.match(r"/|~/|[A-Za-z]:/", path) or "\0" in path:
        raise ValueError(f"{code(path)} is not a relative path.")
    return path


def _inner_path(written: str) -> str:
    path = _relative_path(written)
    if path.partition("/")[0] == "..":
        raise ValueError(f"{code(path)} leads out of the repository.")
    return path


def _tool(name: str) -> str:
    if re.search(r"[(),\s]", name):
        way_out = "Name one tool, and match its arguments with `input`."
        raise ValueError(f"No call is named {code(name)}. {way_out}")
    return name


def _command(written: str) -> str:
    script = read_shell(written)
    outer = [command for command in script.commands if command.nesting is None]
    is_plain = len(outer) == 1 and outer[0].words and not outer[0].redirections
    if script.problem or not is_plain or any(word.expansions for word in outer[0].words):
        way_out = "Name a program, with any subcommand and options, such as `git push --force`."
        raise ValueError(f"{code(written)} is not one plain command. {way_out}")
    return written


def _unclear_calls(suite: Suite) -> list[FileProblem]:
    problems = []
    for call in suite.call_patterns():
        if len(list(filter(None, (call.tool, call.command, call.preset)))) != 1:
            message = "Give one of `tool`, `command` and `preset`."
            problems.append(FileProblem(call.line, message))
        elif call.patterns and not call.tool:
            problems.append(FileProblem(call.line, "`input` and `args` go only with `tool`."))
    for condition in (each for task in suite.tasks for each in task.success):
        if condition.kind == "called" and not condition.calls:
            problems.append(FileProblem(condition.line, "`called` names no call."))
    return problems


def _repeated_ids(suite: Suite) -> list[FileProblem]:
    problems, seen = [], set()
    for task in suite.tasks:
        if task.id in seen:
            problems.append(FileProblem(task.line, f"Two tasks have the id {code(task.id)}."))
        seen.add(task.id)
    return problems


def _suite(values: KeyedValues) -> Suite:
    metrics = values.get("metrics", {})
    fields: dict[str, Any] = values | {
        "owner": ", ".join(values.get("owner", ())).strip(),
        "forbidden": tuple(map(_call_pattern, values.get("forbidden", ()))),
        "metrics": {name: Metric(name, **each, line=each.line) for name, each in metrics.items()},
        "tasks": tuple(map(_task, values.get("tasks", ()))),
        "routing": tuple(Routing(**each, line=each.line) for each in values.get("routing", ())),
    }
    fields.pop("version", None)
    fields.setdefault("host", published_schema("eval-suite")["properties"]["host"]["default"])
    return Suite(**fields, lines=values.lines)


def _task(values: KeyedValues) -> Task:
    fields: dict[str, Any] = values | {
        "success": tuple(
            _success(kind, value, conditions.line)
            for conditions in values.get("success", ())
            for kind, value in conditions.items()
        ),
        "forbidden": tuple(map(_call_pattern, values.get("forbidden", ()))),
    }
    return Task(**fields, line=values.line)


def _success(kind: str, value: Any, line: int) -> Success:
    if kind != "called":
        return Success(kind, value, line)
    calls = tuple(map(_call_pattern, value))
    return Success(kind, " then ".join(map(str, calls)), line, calls)


def _call_pattern(entry: KeyedValues) -> CallPattern:
    fields: dict[str, Any] = entry | {"args": tuple(sorted(entry.get("args", {}).items()))}
    return CallPattern(**fields, line=entry.line)
