"""Tell the hosts' line formats apart, and hand each record to its parser."""

from rules.evals.traces import claude, codex_exec, codex_rollout
from rules.evals.traces.part import TracePart, add_problem, join
from rules.evals.traces.values import Record, text
from rules.model.words import code

FORMATS = (
    "Claude Code stream-json or session files, Codex exec or rollout files, ATIF, "
    "GenAI spans as OTLP or Jaeger JSON"
)
_DOCUMENT_KEYS = {"resourceSpans", "steps", "data", "spans"}
_NO_EVENT = "This is not a JSON object, so it is no event."
_FOREIGN = ("Unknown", _NO_EVENT)


class Records:
    def __init__(self, file: str) -> None:
        self._file = file
        self._parts: dict[str, TracePart] = {}
        self._unrecognised = TracePart(file, "")  # takes the problems until a format is known
        self.main = self._unrecognised

    def feed(self, record: object, line: int) -> None:
        if not isinstance(record, dict):
            self.main.problem(line, _NO_EVENT)
            return
        if "type" not in record and _DOCUMENT_KEYS & record.keys() and self._parts:
            self.main.mixed(line, "A JSON document")
            return
        format = _format(record, self.main.run.format)
        if format and format not in self._parts:
            self._open(format, line)
        if part := self._parts.get(format or self.main.run.format):
            part.feed(record, line)
        elif not claude.is_quiet(text(record.get("type"))):
            self.main.unknown(record.get("type", ""), record, line)

    def finish(self, line: int) -> TracePart:
        main = self.main
        if main is self._unrecognised:
            damage = [p for p in main.run.problems if not p.message.startswith(_FOREIGN)]
            main.run.problems, main.run.is_foreign = damage[:1], not damage
            main.problem(1, f"This is no trace that reaudit reads: {FORMATS}.")
        main.finish(line)
        # The run is unknown at best, but a forbidden call in any of it is still a fact.
        for format, part in self._parts.items():
            if part is not main:
                join(main, part, format)
        return main

    def _open(self, format: str, line: int) -> None:
        part: TracePart
        if format == codex_exec.EXEC:
            part = codex_exec.CodexExec(self._file)
        elif format == codex_rollout.ROLLOUT:
            part = codex_rollout.CodexRollout(self._file)
        else:
            part = claude.ClaudeTrace(self._file, format)
        self._parts[format] = part
        if self.main is self._unrecognised:
            for problem in self._unrecognised.run.problems:
                add_problem(part.run, problem)
            self.main = part
        else:
            self.main.mixed(line, f"A trace in the format {code(format)}")


def _format(record: Record, so_far: str) -> str:
    kind = text(record.get("type"))
    if kind.startswith(codex_exec.EVENTS):
        return codex_exec.EXEC
    if kind in codex_rollout.RECORDS:
        return codex_rollout.ROLLOUT
    if kind in ("call-started", "agent-setting") and so_far != claude.STREAM:
        return claude.DISK
    if kind not in claude.MESSAGES:
        return ""
    if "session_id" in record and "parentUuid" not in record:
        return claude.STREAM
    if {"sessionId", "parentUuid", "isSidechain"} & record.keys():
        return claude.DISK
    return claude.DISK if so_far == claude.DISK else claude.STREAM
