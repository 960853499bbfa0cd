"""Claude Code: `--output-format stream-json`, and the session files under ~/.claude/projects."""

import re
from collections import Counter

from rules.evals.judging.trajectory import Episode, ToolCall
from rules.evals.traces import claude_texts
from rules.evals.traces.claude_waits import UserWaits
from rules.evals.traces.part import Handoff, TracePart, add_name, might_be_call, nest
from rules.evals.traces.values import (
    Record,
    amount,
    listed,
    mapping,
    mappings,
    moment,
    prose,
    text,
    total,
    whole,
)

STREAM, DISK = "claude-code-stream", "claude-code-disk"
MESSAGES = {"assistant", "user", "system", "result"}
# Bookkeeping, or echoes of calls that are recorded in full elsewhere.
_QUIET = set(
    """stream_event rate_limit_event tool_progress tool_use_summary auth_status prompt_suggestion
    control_request control_response keep_alive attachment queue-operation atis-latch tools-used
    last-prompt summary progress tag file-history-snapshot custom-title ai-title agent-name
    agent-setting mode permission-mode pr-link cost-state worktree-state""".split()  # noqa: SIM905
)
_CALLS = {"tool_use", "server_tool_use", "mcp_tool_use"}
_PLAIN_BLOCKS = {"text", "thinking", "redacted_thinking", "image", "document"}
_USAGE = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_MODEL_USAGE = ("inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
_NEVER_STARTED = re.compile(r"(?i)agent type .{0,300} not found|permission|InputValidationError")
_LACKS_CALLS = "The run delegated here made calls that the trace lacks."


class ClaudeTrace(TracePart):
    def __init__(self, file: str, format: str) -> None:
        super().__init__(file, format, "claude-code")
        self._inits = self._results = self._messages = 0
        self._at_rest: dict[str, bool] = {}  # by actor: its last message asked for no tool
        self._closed = False
        self._actor_of: dict[str, str] = {}  # by agent id, for a run that no call started
        self._done: set[str] = set()  # delegations that reported back
        self._claimed: dict[str, float] = {}  # how many calls the host says that each made
        # By message, since each block repeats it.
        self._usage: dict[str, tuple[Episode, float | None]] = {}
        self._typed_skill = self._typed_prompt = ""
        self._typed_at: tuple[int, object] | None = None  # line and time, until the model gets it
        self._was_woken = False  # by background work, so that what follows is the same turn
        self._waits = UserWaits()
        self._offered: list[object] = []
        self._announced: dict[str, tuple[Record, int]] = {}  # written before the call's message

    def feed(self, record: Record, line: int) -> None:
        kind = text(record.get("type"))
        self._identify(record, line)
        if kind in ("assistant", "user"):
            self._message(kind, record, line)
        elif kind == "system":
            self._system(record, line)
        elif kind == "result":
            self._result(record)
        elif kind == "call-started":
            self._announced[text(record.get("toolUseId"))] = record, line
        elif kind == "cost-state":
            priced = not record.get("hasUnknownModelCost")
            self.run.cost_usd = amount(record.get("totalCostUSD")) if priced else None
        elif kind == "progress":
            self._progress(record, line)
        elif kind == "agent-setting":  # `claude --agent`
            self.run.session.name = text(record.get("agentSetting"))
        elif not is_quiet(kind):
            self.unknown(kind, record, line)

    def finish(self, line: int) -> None:
        run = self.run
        for id, (record, at) in self._announced.items():
            if id not in self.by_id:
                self.call(id, record.get("name"), record.get("input"), at)
        self._count_tokens()
        if run.format == DISK:
            if not self._at_rest.get(""):
                self.unfinished(line, "it ends before the agent's answer", self.timeline.current())
        elif not self._inits:
            self.truncated(1, "it has no `init` event (use `--output-format stream-json`)")
        elif not self._closed or self._results < self._inits:
            self.truncated(line, "it ends without a `result` event")
        # A `result` times one turn, and background work goes on between turns.
        run.latency_s = max(filter(None, (run.latency_s, self.working_time())), default=None)
        self._settle_handoffs()
        if self.is_delegated:
            run.session.name = self.agent or None

    def _count_tokens(self) -> None:
        for episode, used in self._usage.values():
            episode.tokens = total(episode.tokens, used)
        if self.run.format == STREAM:  # it counts a message's tokens before the message is whole
            for episode in self.run.episodes:
                episode.is_metered = False
        if not self._results:
            self.run.tokens = whole(total(*(used for _, used in self._usage.values())))

    def _identify(self, record: Record, line: int) -> None:
        session = text(record.get("session_id")) or text(record.get("sessionId"))
        # A resumed session's file goes on under a new id, but keeps its chain of parents.
        begins = self.run.format == STREAM or record.get("parentUuid", "") is None
        own = not (record.get("parent_tool_use_id") or record.get("isSidechain"))
        if session and self.run.id not in ("", session) and begins and own and self._messages:
            self.mixed(line)
        self.run.id = self.run.id or session
        self.run.version = self.run.version or text(record.get("version")) or None

    def _message(self, kind: str, record: Record, line: int) -> None:
        message = mapping(record.get("message"))
        content = message.get("content")
        if not isinstance(content, str | list):
            self.problem(line, "This message has no content.")
        if not self._messages and self.run.format == DISK:
            self.is_delegated = record.get("isSidechain") is True
            # Older versions write no prompt in a subagent's file.
            is_first = self.is_delegated and record.get("parentUuid") is None
            if kind != "user" and not is_first:
                self.truncated(line, "it starts after the prompt")
        self._messages += 1
        self._closed = False
        if kind == "assistant" or record.get("parent_tool_use_id"):
            self._begin_typed_turn()
        actor = self._actor(record, line)
        # A session that is resumed days later may start with a message that no model wrote.
        if kind == "assistant" and message.get("model") != "<synthetic>":
            self.saw_time(record.get("timestamp"), actor)
        blocks = listed(content) if isinstance(content, list) else []
        for block in blocks:
            self._block(mapping(block), record, line, actor)
        if kind == "assistant":
            self._spoke(message, record, actor)
        elif said := prose(content if isinstance(content, str) else _texts(blocks)):
            self._was_told(said, record, line, actor)

    def _actor(self, record: Record, line: int) -> str:
        actor = text(record.get("parent_tool_use_id"))
        agent = text(record.get("subagent_type")) or text(record.get("attributionAgent"))
        if self.is_delegated:
            self.agent = self.agent or agent
        elif not actor and record.get("isSidechain") is True:
            actor = text(record.get("agentId")) or "sidechain"
        if actor:
            self._actor_of[text(record.get("agent_id")) or actor] = actor
            if (call := self.by_id.get(actor)) and call.tool == "Skill":
                self.forked_skill(actor, call)
            asked = self.handoffs.get(actor)
            if not self.timeline.knows(actor):
                episode = asked.episode if asked else self.timeline.delegation(None, line)
                self.timeline.assign(actor, episode)
            episode = self.timeline.whole(actor)
            if agent and not episode.name:
                episode.name = agent
            agent = agent or self.run.actors.get(actor) or (asked.agent if asked else "")
            self.run.actors[actor] = agent
            add_name(self.run.agents, agent)
        return actor

    def _block(self, block: Record, record: Record, line: int, actor: str) -> None:
        kind = text(block.get("type"))
        if kind in _CALLS:
            self._announced.pop(text(block.get("id")), None)
            call = self.call(block.get("id"), block.get("name"), block.get("input"), line, actor)
            if call.tool == "Workflow":
                handoff = self.handoffs[text(block.get("id"))] = self.handoff(line, actor=actor)
                handoff.episode.name = ""
        elif kind.endswith("tool_result"):
            self._at_rest[actor] = False
            self._tool_result(block, record, line)
        elif kind not in _PLAIN_BLOCKS:
            self.unknown(kind, block, line)

    def _tool_result(self, block: Record, record: Record, line: int) -> None:
        id = text(block.get("tool_use_id"))
        if not (call := self.answered(id, line)):
            return
        output = prose(block.get("content"))
        details = mapping(record.get("tool_use_result") or record.get("toolUseResult"))
        child = text(details.get("agentId"))
        self.record_result(call, output, block.get("is_error") is True)
        if child and call.tool == "Skill":
            self.forked_skill(id, call)
        handoff, at = self.handoffs.get(id), record.get("timestamp")
        if not handoff:
            self._waits.answered(call, output, self.timeline.current(call.actor), moment(at))
        elif self._handed_back(id, call, output, details):
            self._waits.answered(call, output, handoff.episode, moment(at))
            handoff.episode.saw_time(moment(at))
        self.saw_time(at, call.actor)
        for name in self.skills_loaded(call):
            add_name(self.run.skills, name)
            if not handoff:
                self.timeline.begin_skill(name, call.line, call.actor)

    def _handed_back(self, id: str, call: ToolCall, output: str, details: Record) -> bool:
        """Record the result of a delegation. Returns whether the run is over."""
        handoff = self.handoffs[id]
        handoff.child = text(details.get("agentId")) or handoff.child
        refusal = call.malformed or (call.failed and _NEVER_STARTED.search(output[:500]))
        handoff.refused = bool(refusal) and not handoff.child
        if details.get("isAsync") or output.startswith("Async agent launched"):
            return False
        self._reported(id, details.get("totalToolUseCount"))
        ending = handoff.episode.ending
        ending.output = ending.output or prose(details.get("content")) or output
        if call.failed:
            ending.error = claude_texts.INTERRUPTED if claude_texts.interrupts(output) else output
        if isinstance(handoff.copy, ClaudeTrace):
            handoff.copy.run.session.ending.output = ending.output
            handoff.copy.run.session.ending.error = ending.error
            handoff.copy._at_rest[""] = True
        return True

    def _progress(self, record: Record, line: int) -> None:
        data, id = mapping(record.get("data")), text(record.get("parentToolUseID"))
        at, running = moment(record.get("timestamp")), amount(data.get("elapsedTimeSeconds"))
        if data.get("type") == "bash_progress" and at and running and (call := self.by_id.get(id)):
            self._waits.command_started(self.timeline.current(call.actor), at - running)
        elif data.get("type") == "agent_progress" and (handoff := self.handoffs.get(id)):
            # Some versions repeat a subagent's calls and results here, though not its answer.
            handoff.child = handoff.child or text(data.get("agentId"))
            handoff.copy = handoff.copy or ClaudeTrace(self.run.file, DISK)
            handoff.copy.feed(mapping(data.get("message")) | {"isSidechain": True}, line)

    def _spoke(self, message: Record, record: Record, actor: str) -> None:
        blocks = mappings(message.get("content"))
        calls = any(text(block.get("type")) in _CALLS for block in blocks)
        said = text(message.get("content")) or prose(_texts(blocks))
        self._at_rest[actor] = bool(said) and not calls and message.get("stop_reason") != "tool_use"
        episode, usage = self.timeline.current(actor), mapping(message.get("usage"))
        self._usage[text(message.get("id"))] = episode, total(*map(usage.get, _USAGE))
        if said:
            episode.ending.output = said
        episode.ending.error = said if record.get("isApiErrorMessage") else None
        if not actor:
            self.run.prompt = self.run.prompt or self._typed_prompt or None
            self.run.model = self.run.model or text(message.get("model")) or None
            self.run.output = said or self.run.output
            self.run.error = episode.ending.error

    def _was_told(self, said: str, record: Record, line: int, actor: str) -> None:
        at = record.get("timestamp")
        is_from_host = any(map(record.get, ("isMeta", "isSynthetic", "isCompactSummary")))
        if command := claude_texts.typed_command(said):
            self._typed_skill, self._typed_prompt = command
            self._typed_at = None if actor else (line, at)
            if self._typed_skill in self._offered:
                add_name(self.run.skills, self._typed_skill)
        elif folder := claude_texts.skill_folder(said):
            self._skill_text(folder, line, actor)
        elif claude_texts.is_local(said):
            if not is_from_host:
                self._typed_at = None
        elif claude_texts.is_notification(said):
            self._waits.restart(moment(at))
        elif claude_texts.interrupts(said):
            self.timeline.current(actor).ending.error = claude_texts.INTERRUPTED
            self._at_rest[actor] = True
            if not actor:
                self.run.error = claude_texts.INTERRUPTED
        elif not is_from_host:
            self._prompted(claude_texts.prompt(said), line, at, actor)

    def _prompted(self, prompt: str, line: int, at: object, actor: str) -> None:
        self.timeline.begin_turn(line, prompt or None, actor)
        self.saw_time(at, actor)
        if not actor:
            self.run.prompt = self.run.prompt or prompt or None
            self._at_rest[actor] = False
            self._typed_at = None
            self._waits.restart(moment(at))

    def _begin_typed_turn(self) -> None:
        """Start the turn of a slash command that has reached the model. `/model` never does."""
        if self._typed_at:
            line, at = self._typed_at
            self._prompted(self._typed_prompt, line, at, actor="")
            self.timeline.begin_skill(self._typed_skill, line)

    def _skill_text(self, folder: str, line: int, actor: str) -> None:
        """Start a skill whose text has come. On disk, nothing else shows that one was typed."""
        self._begin_typed_turn()
        if folder not in {name.rpartition(":")[2] for name in self.run.skills}:
            add_name(self.run.skills, self._typed_skill or folder)
        self._typed_skill = ""
        self.timeline.begin_skill(folder, line, actor)

    def _system(self, record: Record, line: int) -> None:
        kind, id = text(record.get("subtype")), text(record.get("tool_use_id"))
        if kind == "init":
            self._inits += 1
            if self._closed and not self._was_woken:  # a stream need not show the next prompt
                self.timeline.begin_turn(line, prompt=None)
            self._was_woken = False
            self._offered = listed(record.get("skills"))
            if self._typed_skill in self._offered:
                add_name(self.run.skills, self._typed_skill)
            self._closed = False
            self.run.version = text(record.get("claude_code_version")) or None
            self.run.model = text(record.get("model")) or None
        elif kind == "task_started" and "agent" in text(record.get("task_type")):
            # Without a call, as for a typed command, the run is known by its own id.
            task = text(record.get("task_id"))
            self._task_started(id or task, task, text(record.get("subagent_type")), line)
        elif kind == "turn_duration":
            at, duration = moment(record.get("timestamp")), amount(record.get("durationMs"))
            if at and duration:
                self._waits.turn_timed(duration / 1000, at)
        elif kind == "task_notification":
            self._was_woken = True
            calls = mapping(record.get("usage")).get("tool_uses")
            self._reported(id or text(record.get("task_id")), calls)
        elif "input" in record or might_be_call(record.get("message")):
            self.unknown(f"system/{kind}", record, line)

    def _task_started(self, id: str, task: str, agent: str, line: int) -> None:
        self._begin_typed_turn()
        if (call := self.by_id.get(id)) and call.tool == "Skill":
            self.forked_skill(id, call)
        elif id not in self.handoffs:
            self.handoffs[id] = self.handoff(line, agent)
        handoff = self.handoffs[id]
        handoff.child, handoff.agent = task, handoff.agent or agent

    def _reported(self, id: str, calls: object) -> None:
        self._done.add(id)
        self._claimed[id] = max(amount(calls) or 0, self._claimed.get(id, 0))

    def _result(self, record: Record) -> None:
        run = self.run
        self._results += 1
        self._closed = True
        # Cost and `modelUsage` are running totals that include delegated work. `usage` is neither.
        run.cost_usd = amount(record.get("total_cost_usd"))
        models = mappings(list(mapping(record.get("modelUsage")).values()))
        used = total(*(model.get(key) for model in models for key in _MODEL_USAGE))
        run.tokens = whole(
            used or total(run.tokens, *map(mapping(record.get("usage")).get, _USAGE))
        )
        if (duration := amount(record.get("duration_ms"))) is not None:
            run.latency_s = round((run.latency_s or 0) + duration / 1000, 3)
        subtype, said = text(record.get("subtype")), text(record.get("result"))
        if record.get("is_error") is True or subtype.startswith("error"):
            run.error = said or subtype or "error"
        else:
            run.error, run.output = None, said or run.output or ""
        ending = self.timeline.current().ending
        ending.output, ending.error = run.output, run.error

    def _settle_handoffs(self) -> None:
        made = Counter(call.actor for call in self.run.calls)
        for id, handoff in list(self.handoffs.items()):
            actor = id if id in self.run.actors else self._actor_of.get(handoff.child)
            if actor is not None:
                del self.handoffs[id]
                self._settle_inline(id, handoff, actor, made[actor])
            elif handoff.copy:
                self._settle_copy(id, handoff, handoff.copy)

    def _settle_inline(self, id: str, handoff: Handoff, actor: str, calls: int) -> None:
        if (work := self.timeline.whole(actor)) is not handoff.episode:
            nest(work, handoff.episode)
        is_over = id in self._done if self.run.format == STREAM else self._at_rest.get(actor)
        if not is_over:
            sign = "the run delegated here does not end"
            self.unfinished(handoff.line, sign, self.timeline.current(actor))
        elif calls < self._claimed.get(id, 0):
            self.problem(handoff.line, _LACKS_CALLS, episode=self.timeline.current(actor))

    def _settle_copy(self, id: str, handoff: Handoff, copy: TracePart) -> None:
        copy.finish(handoff.line)
        copy.run.session.is_metered = False
        if len(copy.run.calls) < self._claimed.get(id, 0):
            copy.problem(handoff.line, _LACKS_CALLS, episode=copy.timeline.current())


def is_quiet(kind: str) -> bool:
    return kind in _QUIET or kind.startswith("api-request")


def _texts(blocks: list[Record]) -> list[Record]:
    return [block for block in mappings(blocks) if block.get("type") == "text"]
