"""What every parser builds: the share of a run that one file holds."""

import re
import zlib
from dataclasses import dataclass, replace
from typing import Any

from rules.evals.judging.trajectory import (
    CUT_MARK,
    Episode,
    EpisodeKind,
    Held,
    ToolCall,
    TraceProblem,
    Trajectory,
)
from rules.evals.traces.scripts import written_calls
from rules.evals.traces.timeline import Timeline, working_seconds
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
_TRUNCATED = "The trace is truncated: {}. Record the whole run."
# What telemetry puts in place of a value that it may not export.
_REDACTED = re.compile(rb'"(?<!\\")[\[<_]{1,2}(?i:redacted[\]>_]{1,2}"|scrubbed due to)')
_READER = re.compile(r"\b(?:cat|sed|head|tail|less|nl|bat|type|Get-Content)\s")
_SKILL_FILE = re.compile(r"([^/\\\s'\"]{1,200})[/\\]SKILL\.md\b")


@dataclass
class Handoff:
    """A call that gave work to another run."""

    line: int
    episode: Episode
    agent: str = ""
    child: str = ""  # the other run's id
    path: str = ""  # its file, where the trace names one
    refused: bool = False  # it never started
    copy: "TracePart | None" = None  # what the parent's file holds of it, to use if it has none


class TracePart:
    def __init__(self, file: str, format: str, host: str | None = None) -> None:
        self.run = Trajectory(file, format, host=host)
        self.run.session.file = file
        self.timeline = Timeline(self.run)
        self.handoffs: dict[str, Handoff] = {}  # by call id; those that `run` does not hold
        self.by_id: dict[str, ToolCall] = {}
        self.is_delegated = False
        self.agent = ""
        self._words: dict[str, str] = {}
        self._scripts: set[str] = set()
        self._typed: dict[str, str] = {}

    def feed(self, record: Record, line: int) -> None:
        raise NotImplementedError

    def finish(self, line: int) -> None:
        """Called once, after the last record."""

    def call(
        self, id: object, name: object, arguments: Any, line: int, actor: str = ""
    ) -> ToolCall:
        name, actor = self.shared(text(name)), self.shared(actor)
        if not name:
            self.problem(line, "This call does not name its tool.")
        arguments = decoded(arguments)
        is_cut = isinstance(arguments, str) and arguments.startswith(('{"', '["'))
        if name.endswith("write_stdin"):
            arguments = self._whole_line(arguments)
        tool, input, also = shape(name, None if arguments == "" else arguments)
        data = None if input is None else _packed(input)
        call = ToolCall(tool, name, data, self.run.file, line, also=also, actor=actor)
        call.episode = self.timeline.current(actor)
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
            handoff = self.handoffs[text(id) or f"line {line}"] = self.handoff(line, agent, actor)
            # Without the arguments, it is unknown whether the call named an agent.
            handoff.episode.name = None if data is None else agent
            handoff.episode.saw_time(call.episode.ended)
            handoff.episode.prompt = text(fields.get("prompt") or fields.get("message")) or None
        return call

    def shared(self, word: str) -> str:
        """The one copy of a string that many calls or spans hold."""
        return self._words.setdefault(word, word)

    def handoff(self, line: int, agent: str = "", actor: str = "", child: str = "") -> Handoff:
        """A new handoff from `actor`, with the episode that the other run's work will lie in."""
        episode = self.timeline.delegation(agent or None, line, actor)
        return Handoff(line, episode, agent=agent, child=child)

    def forked_skill(self, id: str, call: ToolCall) -> Handoff:
        """The handoff of a `Skill` call whose skill runs as an agent of its own."""
        if id not in self.handoffs:
            handoff = self.handoffs[id] = self.handoff(call.line, actor=call.actor)
            handoff.episode.kind, handoff.episode.name = EpisodeKind.SKILL, _skill_name(call)
            handoff.episode.prompt = self.timeline.current(call.actor).prompt
        return self.handoffs[id]

    def load_skill(self, name: str, line: int, actor: str = "") -> None:
        add_name(self.run.skills, name)
        self.timeline.begin_skill(name, line, actor)

    def script(self, id: str, script: str, line: int, actor: str = "") -> list[ToolCall]:
        """The calls that a Codex script spells out, which are recorded in place of the script."""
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
        """Record a call's result, and the skills that it loaded."""
        self.record_result(call, output, failed)
        for name in self.skills_loaded(call):
            self.load_skill(name, call.line, call.actor)

    def record_result(self, call: ToolCall, output: str, failed: bool | None) -> None:
        call.failed = failed
        if failed is not False and _MALFORMED.match(output):
            call.failed = call.malformed = True
        head, middle, tail = output[:_ENDS], output[_ENDS:-_ENDS], output[_ENDS:][-_ENDS:]
        steady = _TIMES.sub("", head) + middle + _TIMES.sub("", tail)
        call.result = zlib.crc32(steady.encode(errors="replace"))

    def answered(self, id: object, line: int) -> ToolCall | None:
        """The call that a result belongs to."""
        call = self.by_id.get(text(id))
        if call is None and text(id) not in self._scripts:
            self.problem(line, f"This is the result of a call, {code(id)}, that the trace lacks.")
        return call

    def problem(
        self, line: int, message: str, hides: bool = True, episode: Episode | None = None
    ) -> None:
        add_problem(self.run, TraceProblem(self.run.file, line, message, hides), episode)

    def gap(self, line: int, message: str) -> None:
        """Note something that this format never records, although the file is sound."""
        add_problem(
            self.run,
            TraceProblem(self.run.file, line, message, is_damage=False),
            self.timeline.current(),
        )

    def truncated(self, line: int, sign: str) -> None:
        """Note that the file is cut short, so that any episode may lack something."""
        if self.run.is_finished:  # one sign is enough
            self.problem(line, _TRUNCATED.format(sign))
        self.run.is_finished = False

    def unfinished(self, line: int, sign: str, episode: Episode) -> None:
        """Note that one episode does not end, as in a session that is still open."""
        if self.run.is_finished or not any(p.hides and not p.is_local for p in self.run.problems):
            problem = TraceProblem(self.run.file, line, _TRUNCATED.format(sign))
            add_problem(self.run, problem, episode)
        self.run.is_finished = episode.ending.is_finished = False

    def mixed(self, line: int, what: str = "Another run") -> None:
        self.problem(line, f"The trace is mixed. {what} starts here: give each its own file.")

    def unknown(self, kind: object, record: object, line: int) -> None:
        if _CALL_WORDS.search(text(kind)) or might_be_call(record):
            self.problem(line, f"Unknown event type {code(kind)}, which may be a tool call.")
        else:
            self.problem(line, f"Unknown event type {code(kind)} was skipped.", hides=False)

    def saw_time(self, value: object, actor: str = "") -> None:
        """Note that the actor was at work at this time."""
        if (at := moment(value)) is not None:
            self.run.started = min(at, self.run.started or at)
            self.timeline.current(actor).saw_time(at)

    def working_time(self) -> float | None:
        return working_seconds([self.run.session, *self.run.episodes])

    def _whole_line(self, arguments: Any) -> Any:
        """The arguments with the whole line so far, which may be typed a few letters at a time."""
        if not (typed := text(mapping(arguments).get("chars"))):
            return arguments
        session = str(arguments.get("session_id"))
        typed = self._typed.pop(session, "") + typed
        self._typed[session] = re.split(r"[\r\n\x03]", typed[-_ENDS:])[-1]
        return {**arguments, "chars": typed}

    def skills_loaded(self, call: ToolCall) -> list[str]:
        if call.failed:
            return []
        if call.tool == "Skill":
            return [_skill_name(call)]
        if self.run.host == "claude-code" or b"SKILL.md" not in (call.data or b""):
            return []
        # Codex has no tool for skills: the model reads the file.
        fields = mapping(call.input)
        target = text(fields.get("command") or fields.get("file_path") or fields.get("path"))
        reads = call.tool == "Read" or (call.tool == "Bash" and _READER.search(target))
        return _SKILL_FILE.findall(target[:_ENDS]) if reads else []


def _skill_name(call: ToolCall) -> str:
    fields = mapping(call.input)
    return text(fields.get("skill") or fields.get("name") or fields.get("command")).lstrip("/")


def _is_blank(input: object) -> bool:
    """Whether a shell call says at most what it is for."""
    given = (value for key, value in mapping(input).items() if key != "description")
    return not any(value and isinstance(value, str | list | dict) for value in given)


def _packed(input: object) -> bytes:
    # Copied, because `encode` shrinks a buffer four times as large and leaves holes in the heap.
    return bytes(memoryview(compact(input).encode(errors="replace")))


def add_name(names: list[str], name: str) -> None:
    if name and name not in names:
        names.append(name)


def add_problem(run: Trajectory, problem: TraceProblem, episode: Episode | None = None) -> None:
    """Record a problem of the whole file, or of one episode."""
    if episode:
        problem = replace(problem, is_local=True)
        _keep(episode.problems, problem)
    _keep(run.problems, problem)


def _keep(problems: list[TraceProblem], problem: TraceProblem) -> None:
    """Add the problem unless it repeats one. Past the limit, add only one worse than all."""
    alike = [other for other in problems if other.is_local == problem.is_local]
    if any((other.file, other.message) == (problem.file, problem.message) for other in alike):
        return
    if len(alike) < MOST_PROBLEMS or all(other.weight < problem.weight for other in alike):
        problems.append(problem)


def might_be_call(value: object, depth: int = 6) -> bool:
    if isinstance(value, list):
        return not depth or any(might_be_call(item, depth - 1) for item in value)
    if not isinstance(value, dict):
        return False
    words = [*value, text(value.get("type")), text(value.get("subtype"))]
    return any(map(_CALL_WORDS.search, words)) or might_be_call(list(value.values()), depth)


def join(parent: TracePart, child: TracePart, actor: str, handoff: Handoff | None = None) -> None:
    """Make a delegated run's calls part of the run that asked for them."""
    run, delegated = parent.run, child.run
    agent = handoff.agent if handoff else ""
    delegated.session.name = child.agent or delegated.session.name
    run.episodes += [delegated.session, *delegated.episodes]
    nest(delegated.session, handoff.episode if handoff else run.session)
    for call in delegated.calls:
        call.actor = call.actor or actor
    run.calls += delegated.calls
    run.had_error = run.had_error or delegated.had_error or bool(delegated.error)
    run.files += [file for file in (delegated.file, *delegated.files) if file != run.file]
    run.actors |= {**delegated.actors, actor: child.agent or agent}
    for name in (child.agent or agent, *delegated.agents):
        add_name(run.agents, name)
    for name in delegated.skills:
        add_name(run.skills, name)
    for problem in delegated.problems:
        add_problem(run, problem)
    # Claude Code and ATIF count delegated work in their totals. Codex does not.
    counts_only_its_own = run.format.startswith("codex") or run.format == "claude-code-disk"
    if counts_only_its_own and run.tokens is not None:
        run.tokens += delegated.tokens or 0


def nest(work: Episode, asked: Episode) -> None:
    """Put an agent's work within the episode that asked for it, which then speaks for both."""
    work.parent = asked
    if asked.parent is None:  # nothing but the session is known to have asked
        return
    if asked.kind is EpisodeKind.AGENT:
        if work.name and not asked.name:
            asked.name = work.name
        work.name = ""
    asked.prompt = asked.prompt or work.prompt
    asked.ending = work.ending
