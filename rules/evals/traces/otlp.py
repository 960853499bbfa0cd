"""OpenTelemetry GenAI spans as OTLP JSON. Each trace id is one run, and spans come in any order."""

from dataclasses import dataclass
from typing import Any

from rules.evals.judging.trajectory import Held, ToolCall
from rules.evals.traces.exporters import (
    ARGUMENTS,
    INPUT,
    OPERATION,
    OUTPUT,
    PARENT_FAILED,
    RESULT,
    SOME_ARGUMENTS,
    conventional,
)
from rules.evals.traces.part import Handoff, TracePart, add_name
from rules.evals.traces.values import (
    Record,
    amount,
    compact,
    decoded,
    mapping,
    mappings,
    prose,
    text,
    total,
    whole,
)

OTLP = "otlp"
_AGENTS = {"invoke_agent", "invoke_workflow"}
_MODEL_CALLS = {"chat", "text_completion", "generate_content"}
_QUIET = {"create_agent", "embeddings", "retrieval", "plan", "execute_event_loop_cycle"}
_WHICH_CALL = ("gen_ai.tool.name", ARGUMENTS)
_PARENT_IS_REMOTE = 0x200
_NANO = 1e9
_LONGEST_PROMPT = 20_000


@dataclass(slots=True)
class _Span:
    operation: str
    parent: str
    line: int
    start: float
    content: int = 0
    agent: str = ""
    is_client: bool = False
    call: ToolCall | None = None
    tokens: float | None = None
    error: str | None = None


class Spans:
    def __init__(self, file: str) -> None:
        self._file = file
        self._runs: dict[str, _Run] = {}

    def feed(self, span: Record, line: int) -> None:
        id = text(span.get("traceId")).lower()
        if id not in self._runs:
            self._runs[id] = _Run(self._file, id)
        self._runs[id].feed(span, line)

    def finish(self, line: int) -> list[TracePart]:
        """The traces that hold GenAI spans. A service's other traffic is no run."""
        runs: list[TracePart] = [run for run in self._runs.values() if run.is_genai]
        for run in runs:
            run.finish(line)
        return runs


class _Run(TracePart):
    def __init__(self, file: str, id: str) -> None:
        super().__init__(file, OTLP)
        self.run.id = id
        self.is_genai = False
        self._spans: dict[str, _Span] = {}
        self._owners: dict[str, str | None] = {}
        self._failed: set[str] = set()  # calls of which only a span below tells that
        self._asked_for_tools = 0  # the line where a model did
        self._first_prompt, self._last_output = float("inf"), -1.0

    def feed(self, record: Record, line: int) -> None:
        fields = _fields(record)
        operation = _operation(record, fields)
        id = text(record.get("spanId")).lower()
        remote = int(amount(record.get("flags")) or 0) & _PARENT_IS_REMOTE
        parent = text(record.get("parentSpanId")).lower()
        start = (amount(record.get("startTimeUnixNano")) or 0) / _NANO
        span = _Span(operation, f"remote {parent}" if remote else parent, line, start)
        span.content = hash(compact([start, operation, *map(fields.get, _WHICH_CALL)]))
        earlier = self._spans.get(id)
        if earlier and start and earlier.content == span.content:
            return  # an exporter sent it twice
        self._spans[id if id and not earlier else f"span {len(self._spans)}"] = span
        if fields.get(PARENT_FAILED):
            self._failed.add(parent)
        if not operation:
            return
        self.is_genai = True
        end = (amount(record.get("endTimeUnixNano")) or 0) / _NANO
        if start and end:
            self.run.started = min(start, self.run.started or start)
            self.ended = max(end, self.ended or end)
        status = mapping(record.get("status"))
        if fields.get("error.type") or status.get("code") in (2, "STATUS_CODE_ERROR"):
            span.error = text(status.get("message")) or text(fields.get("error.type")) or "error"
            self.run.had_error = True
        add_name(self.run.skills, text(fields.get("gen_ai.skill.name")))
        if operation == "execute_tool":
            self._tool(span, record, fields)
        elif operation in _AGENTS | _MODEL_CALLS:
            span.is_client = record.get("kind") in (3, "SPAN_KIND_CLIENT")
            self._turn(span, fields, end)
        elif operation not in _QUIET:
            self.unknown(operation, fields, line)

    def finish(self, line: int) -> None:
        run, spans = self.run, self._spans
        self._find_top()
        owned = {id: self._owner(id) for id, span in spans.items() if span.operation}
        for id, owner in owned.items():
            span = spans[id]
            if owner is None:
                self.truncated(span.line, "the parent of a span is missing")
            if span.call and owner and owned.get(owner):
                span.call.actor = owner
            if span.call and id in self._failed:
                span.call.failed = True
            if span.operation in _AGENTS:
                span.agent = span.agent or self._asked_for(span)
                run.actors[id] = span.agent
                add_name(run.agents, span.agent)
                run.error = run.error if owner else run.error or span.error
        calls = sorted((s for s in spans.values() if s.call), key=lambda span: span.start)
        run.calls = [span.call for span in calls if span.call]
        if self._asked_for_tools and not calls:
            self.problem(self._asked_for_tools, "The model asked for tools, but no span has them.")
        turns = total(*(s.tokens for s in spans.values() if s.operation in _MODEL_CALLS))
        tops = total(*(spans[id].tokens for id in run.actors if not owned[id]))
        run.tokens = whole(tops if turns is None else turns)
        run.latency_s = self.elapsed()
        self._settle_handoffs(owned)

    def _tool(self, span: _Span, record: Record, fields: Record) -> None:
        name = fields.get("gen_ai.tool.name") or text(record.get("name")).partition(" ")[2]
        id = f"span {len(self._spans)}"
        some = None if ARGUMENTS in fields else fields.get(SOME_ARGUMENTS)
        span.call = self.call(id, name, fields.get(ARGUMENTS) if some is None else some, span.line)
        del self.by_id[id]
        if some is not None:
            span.call.held = Held.PATHS if "file_path" in mapping(some) else Held.PART
        result = fields.get(RESULT)
        self.answer(span.call, text(result) or compact(result), span.error is not None)

    def _turn(self, span: _Span, fields: Record, end: float) -> None:
        run = self.run
        span.agent = text(fields.get("gen_ai.agent.name"))
        span.tokens = total(*(fields.get(f"gen_ai.usage.{k}_tokens") for k in ("input", "output")))
        model = fields.get("gen_ai.response.model") or fields.get("gen_ai.request.model")
        run.model = run.model or text(model) or None
        if span.operation in _MODEL_CALLS:
            run.cost_usd = total(run.cost_usd, fields.get("gen_ai.usage.cost"))
        if "tool" in compact(fields.get("gen_ai.response.finish_reasons")):
            self._asked_for_tools = span.line
        prompt = _said(fields.get(INPUT), "user")
        if prompt and span.start < self._first_prompt:
            self._first_prompt, run.prompt = span.start, prompt[0][:_LONGEST_PROMPT]
        output = _said(fields.get(OUTPUT), "assistant")
        if output and end >= self._last_output:
            self._last_output, run.output = end, output[-1]

    def _asked_for(self, agent: _Span) -> str:
        above = self._spans.get(agent.parent)
        return text(mapping(above.call.input).get("subagent_type")) if above and above.call else ""

    def _find_top(self) -> None:
        """An export of GenAI spans alone lacks the request that started the agent."""
        tops = [span for span in self._spans.values() if span.parent not in self._spans]
        if len(tops) == 1 and tops[0].operation in _AGENTS:
            tops[0].parent = ""

    def _owner(self, id: str) -> str | None:
        """The nearest agent above a span: empty at the top, None if the chain is broken."""
        passed = {id}
        owner: str | None = None
        while id not in self._owners:
            written = self._spans[id].parent
            id = written.removeprefix("remote ")
            if id not in self._spans or id in passed:
                at_top = not id.strip("0") or (written != id and id not in passed)
                owner = "" if at_top else None
                break
            if self._spans[id].operation in _AGENTS:
                owner = id
                break
            passed.add(id)
        else:
            owner = self._owners[id]
        self._owners |= dict.fromkeys(passed, owner)
        return owner

    def _settle_handoffs(self, owned: dict[str, str | None]) -> None:
        busy = set(owned.values())
        delegated = [id for id in self.run.actors if owned[id]]
        for id in self.run.actors:
            span = self._spans[id]
            if id not in busy and (owned[id] or span.is_client):
                self.problem(span.line, "No span shows what the agent that starts here did.")
        # Emitters put an agent's span under the call that started it, or beside that call.
        parents = {span.parent for span in self._spans.values() if span.operation}
        asks = {id: s for id, s in self._spans.items() if s.call and s.call.tool == "Agent"}
        beside = sum(self._spans[id].parent not in asks for id in delegated)
        bare = [span for id, span in asks.items() if id not in parents][beside:]
        self.handoffs = {str(number): Handoff(span.line) for number, span in enumerate(bare)}


def _fields(span: Record) -> Record:
    events: dict[str, Record] = {}
    for event in mappings(span.get("events")):
        events.setdefault(text(event.get("name")), {}).update(_attributes(event.get("attributes")))
    return conventional(text(span.get("name")), _attributes(span.get("attributes")), events)


def _operation(span: Record, fields: Record) -> str:
    if span.get("name") == "execute_tool (merged)":  # ADK's summary of calls that have spans too
        return ""
    if operation := text(fields.get(OPERATION)):
        return operation
    is_tool = "gen_ai.tool.name" in fields or text(span.get("name")).startswith("execute_tool ")
    return "execute_tool" if is_tool else ""


def _said(messages: object, role: str) -> list[str]:
    said = (
        prose([p for p in mappings(m.get("parts")) if p.get("type") == "text"] or m.get("content"))
        for m in mappings(decoded(messages))
        if m.get("role") == role
    )
    return list(filter(None, said))


def _attributes(pairs: object) -> Record:
    if isinstance(pairs, dict) and "key" not in pairs:
        return pairs
    return {text(pair.get("key")): _value(pair.get("value")) for pair in mappings(pairs)}


def _value(wrapped: object) -> Any:
    for kind, value in mapping(wrapped).items():
        if kind == "arrayValue":
            return [_value(item) for item in mappings(mapping(value).get("values"))]
        if kind == "kvlistValue":
            return _attributes(mapping(value).get("values"))
        return None if kind == "bytesValue" else value
    return None
