"""Harbor's Agent Trajectory Interchange Format, a step at a time."""

from rules.evals.traces.part import Handoff, TracePart, add_name, join
from rules.evals.traces.values import (
    Record,
    amount,
    listed,
    mapping,
    mappings,
    prose,
    text,
    total,
    whole,
)
from rules.model.words import code

ATIF = "atif"


class Atif(TracePart):
    def __init__(self, file: str) -> None:
        super().__init__(file, ATIF)
        self.children: list[Atif] = []
        self._ids: set[str] = set()
        self._steps = 0
        self._inline = False  # Harbor can write a subagent's steps among its parent's

    def feed(self, record: Record, line: int) -> None:
        self._steps += 1
        number = amount(record.get("step_id"))
        if number is not None and number > self._steps:
            self.problem(line, f"The steps before step {number:.0f} are missing.")
            self._steps = int(number)
        source = record.get("source")
        if record.get("is_copied_context") is True:
            return
        if source not in ("system", "user", "agent"):
            self.unknown(source, record or {"input": None}, line)
        self.saw_time(record.get("timestamp"))
        actor = "sidechain" if mapping(record.get("extra")).get("is_sidechain") else ""
        self._inline = self._inline or bool(actor)
        said = prose(record.get("message"))
        if source == "user" and not actor:
            self.run.prompt = self.run.prompt or said
        elif source == "agent" and not actor:
            self.run.output = said or self.run.output
            self.run.model = self.run.model or text(record.get("model_name")) or None
        for call in map(mapping, listed(record.get("tool_calls"))):
            id, name = call.get("tool_call_id"), call.get("function_name")
            script = text(mapping(call.get("arguments")).get("input")) if name == "exec" else ""
            if not (script and self.script(text(id), script, line, actor)):
                self.call(id, name, call.get("arguments"), line, actor)
        for result in mappings(mapping(record.get("observation")).get("results")):
            self._observe(result, line)
        self._add(mapping(record.get("metrics")))

    def close(self, fields: Record, line: int) -> None:
        """`fields` are the root's, less its steps and subagents."""
        run, agent = self.run, mapping(fields.get("agent"))
        version = text(fields.get("schema_version"))
        if not version.removeprefix("ATIF-v").startswith("1."):
            self.problem(1, f"`schema_version` is {code(version)}; reaudit reads ATIF-v1.")
        if not self._steps:
            self.problem(line, "This trajectory has no steps.")
        self._ids = {text(fields.get(key)) for key in ("trajectory_id", "session_id")} - {""}
        run.id = text(fields.get("trajectory_id")) or text(fields.get("session_id"))
        self.agent = text(agent.get("name"))
        run.host, run.version = self.agent or None, text(agent.get("version")) or None
        run.model = text(agent.get("model_name")) or run.model
        run.latency_s = self.elapsed()
        if later := text(fields.get("continued_trajectory_ref")):
            self.handoffs[later] = Handoff(line, path=later)
        self._adopt()
        final = mapping(fields.get("final_metrics"))
        used = total(final.get("total_prompt_tokens"), final.get("total_completion_tokens"))
        cost = amount(final.get("total_cost_usd"))
        run.tokens = run.tokens if used is None else int(used)
        run.cost_usd = run.cost_usd if cost is None else cost

    def _observe(self, result: Record, line: int) -> None:
        id = text(result.get("source_call_id"))
        if id and (call := self.answered(id, line)):
            failed = mapping(result.get("extra")).get("is_error")
            self.answer(call, prose(result.get("content")), True if failed else None)
        references = list(map(mapping, listed(result.get("subagent_trajectory_ref"))))
        asked = self.handoffs.pop(id, None) if references else None
        for number, reference in enumerate(references):
            child = text(reference.get("trajectory_id")) or text(reference.get("session_id"))
            path = text(reference.get("trajectory_path"))
            handoff = Handoff(line, asked.agent if asked else "", child, path)
            self.handoffs[f"{self._steps} {id} {child} {number}"] = handoff

    def _add(self, metrics: Record) -> None:
        used = metrics.get("prompt_tokens"), metrics.get("completion_tokens")
        self.run.tokens = whole(total(self.run.tokens, *used))
        self.run.cost_usd = total(self.run.cost_usd, metrics.get("cost_usd"))

    def _adopt(self) -> None:
        """Join the nested trajectories, and keep the handoffs that none of them answers."""
        held = {id for child in self.children for id in child._ids}
        named = {handoff.child for handoff in self.handoffs.values()}
        spare = sum(not child._ids & named for child in self.children)
        for id, handoff in list(self.handoffs.items()):
            unnamed = not (handoff.child or handoff.path)
            if handoff.child in held or (unnamed and (spare > 0 or self._inline)):
                spare -= unnamed
                add_name(self.run.agents, self.handoffs.pop(id).agent)
        for number, child in enumerate(self.children):
            actor = f"{child.run.id} {number}"
            join(self, child, actor)
            self.handoffs |= {f"{actor} {id}": left for id, left in child.handoffs.items()}
            self._add({"prompt_tokens": child.run.tokens, "cost_usd": child.run.cost_usd})
        self.children = []
