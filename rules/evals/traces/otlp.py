"""OpenTelemetry GenAI spans as OTLP or Jaeger JSON. A trace id is one run, in any order."""

from dataclasses import dataclass
from typing import Any

from rules.evals.judging.trajectory import Held, ToolCall
from rules.evals.traces import jaeger
from rules.evals.traces.exporters import (
    ARGUMENTS,
    ASKS_FOR_TOOLS,
    INPUT,
    OPERATION,
    OUTPUT,
    PARENT_FAILED,
    RESULT,
    SOME_ARGUMENTS,
    WAITS_FOR_USER,
    conventional,
)
from rules.evals.traces.part import TracePart, add_name
from rules.evals.traces.values import (
    Record,
    amount,
    compact,
    decoded,
    mapping,
    mappings,
    prose,
    spelling,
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
    end: float
    content: int = 0
    agent: str = ""
    is_client: bool = False
    asks_for_tools: bool = False
    call: ToolCall | None = None
    tokens: float | None = None
    cost: float | None = None
    error: str | None = None
    skill: str = ""
    prompt: str | None = None
    output: str | None = None


class Spans:
    def __init__(self, file: str) -> None:
        self._file = file
        self._runs: dict[str, _SpanTrace] = {}

    def feed(self, span: Record, line: int) -> None:
        span = jaeger.as_otlp(span) if jaeger.is_jaeger(span) else span
        id = text(span.get("traceId")).lower()
        if id not in self._runs:
            self._runs[id] = _SpanTrace(self._file, id)
        self._runs[id].feed(span, line)

    def finish(self, line: int) -> list[TracePart]:
        """The traces that hold GenAI spans. A service's other traffic is no run."""
        runs: list[TracePart] = [run for run in self._runs.values() if run.is_genai]
        for run in runs:
            run.finish(line)
        return runs


class _SpanTrace(TracePart):
    def __init__(self, file: str, id: str) -> None:
        super().__init__(file, OTLP)
        self.run.id = id
        self.is_genai = False
        self._spans: dict[str, _Span] = {}
        self._owners: dict[str, str | None] = {}
        self._failed: set[str] = set()  # calls of which only a span below tells that
        self._asked_for_tools = 0  # the line where a model did
        self._first_prompt, self._last_output = float("inf"), -1.0
        self._waits: list[str] = []  # spans that waited for the user
        self._is_host = False  # a coding host's own agent is at the top, and has no name

    def feed(self, record: Record, line: int) -> None:
        fields = _fields(record)
        operation = self.shared(_operation(record, fields))
        id = text(record.get("spanId")).lower()
        remote = int(amount(record.get("flags")) or 0) & _PARENT_IS_REMOTE
        parent = self.shared(text(record.get("parentSpanId")).lower())
        start = (amount(record.get("startTimeUnixNano")) or 0) / _NANO
        end = (amount(record.get("endTimeUnixNano")) or 0) / _NANO
        span = _Span(operation, f"remote {parent}" if remote else parent, line, start, end)
        span.content = hash(compact([start, operation, *map(fields.get, _WHICH_CALL)]))
        earlier = self._spans.get(id)
        if earlier and start and earlier.content == span.content:
            return  # an exporter sent it twice
        self._spans[id if id and not earlier else f"span {len(self._spans)}"] = span
        if fields.get(PARENT_FAILED):
            self._failed.add(parent)
        if fields.get(WAITS_FOR_USER):
            self._waits.append(id)
        if not operation:
            return
        self.is_genai = True
        self._is_host = self._is_host or text(record.get("name")).startswith("claude_code.")
        if start and end:
            self.run.started = min(start, self.run.started or start)
        status = mapping(record.get("status"))
        if fields.get("error.type") or status.get("code") in (2, "STATUS_CODE_ERROR"):
            span.error = text(status.get("message")) or text(fields.get("error.type")) or "error"
            self.run.had_error = True
        span.skill = text(fields.get("gen_ai.skill.name"))
        if operation == "execute_tool":
            self._tool(span, record, fields)
        elif operation in _AGENTS | _MODEL_CALLS:
            span.is_client = record.get("kind") in (3, "SPAN_KIND_CLIENT")
            self._turn(span, fields)
        elif operation not in _QUIET:
            self.unknown(operation, fields, line)

    def finish(self, line: int) -> None:
        run, spans = self.run, self._spans
        self._mend_orphans()
        owners = {id: self._owner(id) for id, span in spans.items() if span.operation}
        for id in owners:
            self._attribute(id, owners)
        calls = sorted((s for s in spans.values() if s.call), key=lambda span: span.start)
        run.calls = [span.call for span in calls if span.call]
        if self._asked_for_tools and not calls:
            self.problem(self._asked_for_tools, "The model asked for tools, but no span has them.")
        self._add_up_usage(owners)
        self._lay_out_episodes(owners)
        run.latency_s = self.working_time()
        self._settle_handoffs(owners)

    def _attribute(self, id: str, owners: dict[str, str | None]) -> None:
        """Note whose call or which agent a span is, now that the spans around it are known."""
        run, span = self.run, self._spans[id]
        owner = owners[id]
        if owner is None:
            self.truncated(span.line, "the parent of a span is missing")
        if span.call and owner and self._is_delegated(owner, owners):
            span.call.actor = owner
        if span.call and id in self._failed:
            span.call.failed = True
        if span.operation in _AGENTS:
            span.agent = span.agent or self._asked_for(span)
            run.actors[id] = span.agent
            add_name(run.agents, span.agent)
            if not owner:
                run.error = run.error or span.error

    def _add_up_usage(self, owners: dict[str, str | None]) -> None:
        """Total the cost and tokens. If no model call has tokens, the top agents' are taken."""
        run, spans = self.run, self._spans
        self._drop_repeated_usage()
        run.cost_usd = total(*(span.cost for span in spans.values()))
        tokens = total(*(s.tokens for s in spans.values() if s.operation in _MODEL_CALLS))
        if tokens is None:
            tokens = total(*(spans[id].tokens for id in run.actors if not owners[id]))
        run.tokens = whole(tokens)

    def _is_delegated(self, id: str, owners: dict[str, str | None]) -> bool:
        """Whether another agent is above this one. A gateway's span for the same one is not."""
        above = owners.get(id)
        if not above:
            return False
        names = {spelling(self._spans[each].agent) for each in (id, above)}
        return bool(owners.get(above)) or len(names) > 1 or names == {""}

    def _drop_repeated_usage(self) -> None:
        """Count a model call once where two instrumentations record it, one within the other."""
        for span in self._spans.values():
            outer = self._spans.get(span.parent)
            if outer and span.tokens and {span.operation, outer.operation} <= _MODEL_CALLS:
                outer.tokens = None
                if span.cost is not None:
                    outer.cost = None

    def _lay_out_episodes(self, owners: dict[str, str | None]) -> None:
        """Give each agent's span an episode, and put every other span in its agent's."""
        run, timeline = self.run, self.timeline
        for id in run.actors:
            span = self._spans[id]
            episode = timeline.delegation(span.agent or None, span.line)
            episode.ending.output, episode.ending.error = span.output, span.error
            timeline.assign(id, episode)
        for id in run.actors:
            timeline.whole(id).parent = timeline.whole(owners[id] or "")
        for id in sorted(owners, key=lambda id: self._spans[id].start):
            self._place(self._spans[id], id if id in run.actors else owners[id] or "")
        for id in self._waits:
            if wait := self._spans.get(id):
                timeline.current(self._owner(id) or "").waits.append((wait.start, wait.end))
        tops = [timeline.whole(id) for id in run.actors if not owners[id]]
        for top in tops:
            top.name = top.name or ""
        if len(tops) == 1:
            run.session.name = tops[0].name
        run.is_anonymous = not self._is_host and not any(top.name for top in tops)

    def _place(self, span: _Span, actor: str) -> None:
        if span.skill:
            self.load_skill(span.skill, span.line, actor)
        episode = self.timeline.current(actor)
        episode.had_error = episode.had_error or span.error is not None
        episode.prompt = episode.prompt or span.prompt
        if 0 < span.start <= span.end:
            episode.saw_time(span.start)
            episode.saw_time(span.end)
        if span.operation in _MODEL_CALLS:
            episode.tokens = total(episode.tokens, span.tokens)
            episode.cost_usd = total(episode.cost_usd, span.cost)
        if span.call:
            span.call.episode = episode
            for name in self.skills_loaded(span.call):
                self.load_skill(name, span.line, actor)

    def _tool(self, span: _Span, record: Record, fields: Record) -> None:
        name = fields.get("gen_ai.tool.name") or text(record.get("name")).partition(" ")[2]
        id = f"span {len(self._spans)}"
        some_arguments = None if ARGUMENTS in fields else fields.get(SOME_ARGUMENTS)
        arguments = fields.get(ARGUMENTS) if some_arguments is None else some_arguments
        span.call = self.call(id, name, arguments, span.line)
        del self.by_id[id]
        if asked := self.handoffs.pop(id, None):  # the agent's own span will stand for it
            asked.episode.took_place = False
        if some_arguments is not None:
            span.call.held = Held.PATHS if "file_path" in mapping(some_arguments) else Held.PART
        result = fields.get(RESULT)
        self.record_result(span.call, text(result) or compact(result), span.error is not None)

    def _turn(self, span: _Span, fields: Record) -> None:
        run = self.run
        span.agent = text(fields.get("gen_ai.agent.name"))
        span.tokens = total(*(fields.get(f"gen_ai.usage.{k}_tokens") for k in ("input", "output")))
        model = fields.get("gen_ai.response.model") or fields.get("gen_ai.request.model")
        run.model = run.model or text(model) or None
        if span.operation in _MODEL_CALLS:
            span.cost = amount(fields.get("gen_ai.usage.cost"))
        reasons = compact(fields.get("gen_ai.response.finish_reasons"))
        if "tool" in reasons or fields.get(ASKS_FOR_TOOLS):
            self._asked_for_tools, span.asks_for_tools = span.line, True
        if prompts := _said(fields.get(INPUT), "user"):  # those before the last are history
            span.prompt = self.shared(prompts[-1][:_LONGEST_PROMPT])
            if span.start < self._first_prompt:
                self._first_prompt, run.prompt = span.start, span.prompt
        if outputs := _said(fields.get(OUTPUT), "assistant"):
            span.output = outputs[-1] if span.operation in _AGENTS else None
            if span.end >= self._last_output:
                self._last_output, run.output = span.end, outputs[-1]

    def _asked_for(self, agent: _Span) -> str:
        above = self._spans.get(agent.parent)
        return _subagent_type(above) if above else ""

    def _mend_orphans(self) -> None:
        """Settle the spans that lost their parents, where no call can be hidden by that.

        Exports often lack a server's spans: those above the agent, or between a gateway and it.
        A tool call outside every agent stays an orphan, since its own agent is missing.
        """
        owners = {id: self._owner(id) for id, span in self._spans.items() if span.operation}
        self._owners.clear()
        agents = {id: self._spans[id] for id in owners if self._spans[id].operation in _AGENTS}
        orphans = [span for id, span in agents.items() if owners[id] is None]
        tops = [id for id in agents if owners[id] == ""]
        if len(orphans) == 1 and not tops:
            orphans[0].parent = ""
        elif len(tops) == 1:
            top, is_gateway = agents[tops[0]], tops[0] not in owners.values()
            for orphan in orphans:
                is_same = spelling(orphan.agent) == spelling(top.agent)
                if (is_gateway or is_same) and _overlap(orphan, top):
                    orphan.parent = tops[0]
        outermost = [span for id, span in agents.items() if not owners[id]]
        for id, owner in owners.items():
            if owner is None and outermost and _is_a_bystander(self._spans[id], outermost):
                self._spans[id].operation = ""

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

    def _settle_handoffs(self, owners: dict[str, str | None]) -> None:
        busy = set(owners.values())
        delegated = [id for id in self.run.actors if owners[id]]
        for id in self.run.actors:
            span = self._spans[id]
            if id not in busy and (owners[id] or span.is_client):
                message = "No span shows what the agent that starts here did."
                self.problem(span.line, message, episode=self.timeline.whole(id))
        # Emitters put an agent's span under the call that started it, or beside that call.
        parents = {span.parent for span in self._spans.values() if span.operation}
        asks = {id: s for id, s in self._spans.items() if s.call and s.call.tool == "Agent"}
        beside = sum(self._spans[id].parent not in asks for id in delegated)
        for id in [id for id in asks if id not in parents][beside:]:
            span = asks[id]
            self.handoffs[id] = self.handoff(span.line, _subagent_type(span), owners[id] or "")


def _overlap(one: _Span, other: _Span) -> bool:
    return one.start <= other.end and other.start <= one.end


def _is_a_bystander(span: _Span, agents: list[_Span]) -> bool:
    """Whether a span leads to no call, as when a service writes a title after the agent is done."""
    if span.operation not in _MODEL_CALLS:
        return span.operation in _QUIET and span.operation != "execute_event_loop_cycle"
    is_apart = bool(span.start) and not any(_overlap(span, agent) for agent in agents)
    return is_apart and not span.asks_for_tools


def _subagent_type(span: _Span) -> str:
    return text(mapping(span.call.input).get("subagent_type")) if span.call else ""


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
    """The text of each message that has this role and says something."""
    texts = []
    for message in mappings(decoded(messages)):
        if message.get("role") == role:
            parts = [part for part in mappings(message.get("parts")) if part.get("type") == "text"]
            texts.append(prose(parts or message.get("content")))
    return list(filter(None, texts))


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
