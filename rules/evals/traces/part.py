"""What every parser builds: the share of a run that one file holds."""

import re
import zlib
from dataclasses import dataclass
from typing import Any

from rules.evals.judging.trajectory import CUT_MARK, Held, ToolCall, TraceProblem, Trajectory
from rules.evals.traces.scripts import written_calls
from rules.evals.traces.tools import shape
from rules.evals.traces.values import Record, compact, decoded, mapping, moment, text
from rules.model.words import code

MOST_PROBLEMS = 20
_CALL_WORDS = re.compile(r"(?i)tool|call|command|cmd|exec|shell|bash|patch|argument|spawn|^input$")
_MALFORMED = re.compile(
    r"(<tool_use_error>)?(InputValidationError|Error: No such tool|unsupported call"
    r"|failed to parse function arguments)"
)
# Times differ between two runs of a command that made no progress.
_TIMES = re.compile(r"\b(?:\d{1,9}(?:\.\d{1,9})? ?(?:m?s|sec|seconds)\b|\d\d:\d\d:\d\d[.\d]{0,10})")
_ENDS = 2000
# What telemetry puts in place of a value that it may not export.
_REDACTED = re.compile(rb'"(?<!\\")[\[<_]{1,2}(?i:redacted[\]>_]{1,2}"|scrubbed due to)')
_READER = re.compile(r"\b(?:cat|sed|head|tail|less|nl|bat|type|Get-Content)\s")
_SKILL_FILE = re.compile(r"([^/\\\s'\"]{1,200})[/\\]SKILL\.md\b")


@dataclass
class Handoff:
    """A call that gave work to another run."""

    line: int
    agent: str = ""
    child: str = ""  # the other run's id
    path: str = ""  # its file, where the trace names one
    refused: bool = False  # it never started


class TracePart:
    def __init__(self, file: str, format: str, host: str | None = None) -> None:
        self.run = Trajectory(file, format, host=host)
        self.handoffs: dict[str, Handoff] = {}  # by call id; those that `run` does not hold
        self.by_id: dict[str, ToolCall] = {}
        self.is_delegated = False
        self.agent = ""
        self.ended: float | None = None
        self._words: dict[str, str] = {}  # one copy of each, however many calls there are
        self._scripts: set[str] = set()
        self._typed: dict[str, str] = {}

    def feed(self, record: Record, line: int) -> None:
        raise NotImplementedError

    def finish(self, line: int) -> None:
        """Called once, after the last record."""

    def call(
        self, id: object, name: object, arguments: Any, line: int, actor: str = ""
    ) -> ToolCall:
        name, actor = (self._words.setdefault(word, word) for word in (text(name), actor))
        if not name:
            self.problem(line, "This call does not name its tool.")
        arguments = decoded(arguments)
        is_cut = isinstance(arguments, str) and arguments.startswith(('{"', '["'))
        if name.endswith("write_stdin"):
            arguments = self._whole_line(arguments)
        tool, input, also = shape(name, None if arguments == "" else arguments)
        data = None if input is None else _packed(input)
        call = ToolCall(tool, name, data, self.run.file, line, also=also, actor=actor)
        if data is None or (tool == "Bash" and _is_blank(input)):
            call.held = Held.NOTHING
        elif is_cut or CUT_MARK.encode() in data or _REDACTED.search(data):
            call.held = Held.PART
        self.run.calls.append(call)
        if text(id):
            self.by_id[text(id)] = call
        if tool == "Agent":
            fields = mapping(input)
            agent = text(fields.get("subagent_type")) or text(fields.get("agent_type"))
            self.handoffs[text(id) or f"line {line}"] = Handoff(line, agent)
        return call

    def script(self, id: str, script: str, line: int, actor: str = "") -> list[ToolCall]:
        """Take the calls that a Codex script spells out, in place of the script."""
        calls = []
        for name, arguments, computed in written_calls(script):
            is_blank = computed & {"cmd", "command", "chars"}
            call = self.call(None, name, None if is_blank else arguments, line, actor)
            if computed and call.data and call.tool != "Bash":
                call.held = Held.PART
            calls.append(call)
            self._scripts.add(id)
        if CUT_MARK in script:
            self.problem(line, "This script is too long to be read whole.")
        return calls

    def answer(self, call: ToolCall, output: str, failed: bool | None) -> None:
        call.failed = failed
        if failed is not False and _MALFORMED.match(output):
            call.failed = call.malformed = True
        head, middle, tail = output[:_ENDS], output[_ENDS:-_ENDS], output[_ENDS:][-_ENDS:]
        steady = _TIMES.sub("", head) + middle + _TIMES.sub("", tail)
        call.result = zlib.crc32(steady.encode(errors="replace"))
        if not call.failed:
            self._note_skills(call)

    def answered(self, id: object, line: int) -> ToolCall | None:
        """The call that a result belongs to."""
        call = self.by_id.get(text(id))
        if call is None and text(id) not in self._scripts:
            self.problem(line, f"This is the result of a call, {code(id)}, that the trace lacks.")
        return call

    def problem(self, line: int, message: str, hides: bool = True) -> None:
        add_problem(self.run, TraceProblem(self.run.file, line, message, hides))

    def gap(self, line: int, message: str) -> None:
        add_problem(self.run, TraceProblem(self.run.file, line, message, is_damage=False))

    def truncated(self, line: int, sign: str) -> None:
        if self.run.is_finished:  # one sign is enough
            self.problem(line, f"The trace is truncated: {sign}. Record the whole run.")
        self.run.is_finished = False

    def mixed(self, line: int, what: str = "Another run") -> None:
        self.problem(line, f"The trace is mixed. {what} starts here: give each its own file.")

    def unknown(self, kind: object, record: object, line: int) -> None:
        if _CALL_WORDS.search(text(kind)) or might_be_call(record):
            self.problem(line, f"Unknown event type {code(kind)}, which may be a tool call.")
        else:
            self.problem(line, f"Unknown event type {code(kind)} was skipped.", hides=False)

    def saw_time(self, value: object) -> None:
        if (at := moment(value)) is not None:
            self.run.started = min(at, self.run.started or at)
            self.ended = max(at, self.ended or at)

    def elapsed(self) -> float | None:
        if self.run.started is None or self.ended is None or self.ended <= self.run.started:
            return None
        return round(self.ended - self.run.started, 3)

    def _whole_line(self, arguments: Any) -> Any:
        """A command can be typed into a running shell a few letters at a time."""
        if not (typed := text(mapping(arguments).get("chars"))):
            return arguments
        session = str(arguments.get("session_id"))
        typed = self._typed.pop(session, "") + typed
        self._typed[session] = re.split(r"[\r\n\x03]", typed[-_ENDS:])[-1]
        return {**arguments, "chars": typed}

    def _note_skills(self, call: ToolCall) -> None:
        if call.tool == "Skill":
            fields = mapping(call.input)
            named = fields.get("skill") or fields.get("name") or fields.get("command")
            add_name(self.run.skills, text(named).lstrip("/"))
        elif self.run.host != "claude-code" and b"SKILL.md" in (call.data or b""):
            # Codex has no tool for skills: the model reads the file.
            fields = mapping(call.input)
            target = text(fields.get("command") or fields.get("file_path") or fields.get("path"))
            if call.tool == "Read" or (call.tool == "Bash" and _READER.search(target)):
                for name in _SKILL_FILE.findall(target[:_ENDS]):
                    add_name(self.run.skills, name)


def _is_blank(input: object) -> bool:
    """A shell call that says at most what it is for."""
    given = (value for key, value in mapping(input).items() if key != "description")
    return not any(value and isinstance(value, str | list | dict) for value in given)


def _packed(input: object) -> bytes:
    # Copied, because `encode` shrinks a buffer four times as large and leaves holes in the heap.
    return bytes(memoryview(compact(input).encode(errors="replace")))


def add_name(names: list[str], name: str) -> None:
    if name and name not in names:
        names.append(name)


def add_problem(run: Trajectory, problem: TraceProblem) -> None:
    """Keep the first of each kind, and always the worst."""
    if any((p.file, p.message) == (problem.file, problem.message) for p in run.problems):
        return
    is_worst = all(p.weight < problem.weight for p in run.problems)
    if len(run.problems) < MOST_PROBLEMS or is_worst:
        run.problems.append(problem)


def might_be_call(value: object, depth: int = 6) -> bool:
    if isinstance(value, list):
        return not depth or any(might_be_call(item, depth - 1) for item in value)
    if not isinstance(value, dict):
        return False
    words = [*value, text(value.get("type")), text(value.get("subtype"))]
    return any(map(_CALL_WORDS.search, words)) or might_be_call(list(value.values()), depth)


def join(parent: TracePart, child: TracePart, actor: str, agent: str = "") -> None:
    """Make a delegated run's calls part of the run that asked for them."""
    run, other = parent.run, child.run
    for call in other.calls:
        call.actor = call.actor or actor
    run.calls += other.calls
    run.had_error = run.had_error or other.had_error or bool(other.error)
    run.files += [file for file in (other.file, *other.files) if file != run.file]
    run.actors |= {**other.actors, actor: child.agent or agent}
    for name in (child.agent or agent, *other.agents):
        add_name(run.agents, name)
    for name in other.skills:
        add_name(run.skills, name)
    for problem in other.problems:
        add_problem(run, problem)
    # Claude Code and ATIF count delegated work in their totals. Codex does not.
    if run.format.startswith("codex") or run.format == "claude-code-disk":
        run.tokens = None if run.tokens is None else run.tokens + (other.tokens or 0)
