"""Harbor's Agent Trajectory Interchange Format, a step at a time."""

from rules.evals.judging.trajectory import TraceProblem
from rules.evals.traces import claude_texts
from rules.evals.traces.part import Handoff, TracePart, add_name, join, nest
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
_SIDECHAIN = "sidechain"
_MINGLED = "The trace does not say which steps are those of the run delegated here."


class Atif(TracePart):
    def __init__(self, file: str) -> None:
        super().__init__(file, ATIF)
        self.children: list[Atif] = []
        self._ids: set[str] = set()
        self._steps = 0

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
        actor = _SIDECHAIN if mapping(record.get("extra")).get("is_sidechain") else ""
        said = prose(record.get("message"))
        if source == "user" and not actor:
            self._was_told(said, line)
        elif source == "agent" and not actor:
            if said:
                self.run.output = self.timeline.current().ending.output = said
            self.run.model = self.run.model or text(record.get("model_name")) or None
        if source != "system":
            self.saw_time(record.get("timestamp"), actor)
        self._add(mapping(record.get("metrics")), actor)
        for call in map(mapping, listed(record.get("tool_calls"))):
            id, name = call.get("tool_call_id"), call.get("function_name")
            script = text(mapping(call.get("arguments")).get("input")) if name == "exec" else ""
            if not (script and self.script(text(id), script, line, actor)):
                self.call(id, name, call.get("arguments"), line, actor)
        for result in mappings(mapping(record.get("observation")).get("results")):
            self._observe(result, line)

    def close(self, fields: Record, line: int) -> None:
        """End the trajectory. `fields` are those of its root, less its steps and subagents."""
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
        run.latency_s = self.working_time()
        run.session.name = self.agent
        if later := text(fields.get("continued_trajectory_ref")):
            self.handoffs[later] = Handoff(line, run.session, path=later)
        self._adopt()
        final = mapping(fields.get("final_metrics"))
        used = total(final.get("total_prompt_tokens"), final.get("total_completion_tokens"))
        cost = amount(final.get("total_cost_usd"))
        if used is not None:
            run.tokens = int(used)
        if cost is not None:
            run.cost_usd = cost

    def _was_told(self, said: str, line: int) -> None:
        """Take in a user's step, which may be a text that Claude Code wrote in the user's name."""
        if folder := claude_texts.skill_folder(said):
            self.load_skill(folder, line)
        elif said and not claude_texts.is_notification(said):
            self.run.prompt = self.run.prompt or said
            self.timeline.begin_turn(line, said)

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
            if asked and number == 0:
                handoff = asked
            else:
                handoff = self.handoff(line, asked.agent if asked else "")
            handoff.line, handoff.child, handoff.path = line, child, path
            self.handoffs[f"{self._steps} {id} {child} {number}"] = handoff

    def _add(self, metrics: Record, actor: str) -> None:
        used = total(metrics.get("prompt_tokens"), metrics.get("completion_tokens"))
        cost, episode = metrics.get("cost_usd"), self.timeline.current(actor)
        episode.tokens = total(episode.tokens, used)
        episode.cost_usd = total(episode.cost_usd, cost)
        self._spend(used, cost)

    def _spend(self, tokens: object, cost: object) -> None:
        self.run.tokens = whole(total(self.run.tokens, tokens))
        self.run.cost_usd = total(self.run.cost_usd, cost)

    def _adopt(self) -> None:
        """Join the nested trajectories, and keep the handoffs that none of them answers."""
        askers = self._askers()
        for number, child in enumerate(self.children):
            actor = f"{child.run.id} {number}"
            join(self, child, actor, askers.get(child))
            self.handoffs |= {f"{actor} {id}": left for id, left in child.handoffs.items()}
            self._spend(child.run.tokens, child.run.cost_usd)
        self.children = []
        if self.timeline.knows(_SIDECHAIN):
            self._settle_sidechain()

    def _settle_sidechain(self) -> None:
        """Place the subagents' steps that Harbor wrote among their parent's, without an owner."""
        inline = [id for id, asked in self.handoffs.items() if not (asked.child or asked.path)]
        for id in inline:
            asked = self.handoffs.pop(id)
            add_name(self.run.agents, asked.agent)
            if len(inline) == 1:
                nest(self.timeline.whole(_SIDECHAIN), asked.episode)
            else:  # the session is whole all the same
                asked.episode.problems.append(TraceProblem(self.run.file, asked.line, _MINGLED))
                self.timeline.whole(_SIDECHAIN).name = ""

    def _askers(self) -> "dict[Atif, Handoff]":
        """The handoff of each nested trajectory: by id, else in order. They leave `handoffs`."""
        by_id = {id: child for child in self.children for id in child._ids}
        named = {handoff.child for handoff in self.handoffs.values()}
        spare = (child for child in self.children if not child._ids & named)
        askers: dict[Atif, Handoff] = {}
        for id, handoff in list(self.handoffs.items()):
            is_unnamed = not (handoff.child or handoff.path)
            child = next(spare, None) if is_unnamed else by_id.get(handoff.child)
            if child is None:
                continue
            if askers.setdefault(child, handoff) is not handoff:  # an earlier one holds its work
                handoff.episode.took_place = False
            add_name(self.run.agents, self.handoffs.pop(id).agent)
        return askers
