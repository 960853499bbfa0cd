"""Claude Code: `--output-format stream-json`, and the session files under ~/.claude/projects."""

import re
from collections import Counter

from rules.evals.traces.part import Handoff, TracePart, add_name, might_be_call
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

STREAM, DISK = "claude-code-stream", "claude-code-disk"
MESSAGES = {"assistant", "user", "system", "result"}
# Bookkeeping, or echoes of calls that are recorded in full elsewhere.
_QUIET = {
    *("stream_event", "rate_limit_event", "tool_progress", "tool_use_summary", "auth_status"),
    *("prompt_suggestion", "control_request", "control_response", "keep_alive", "attachment"),
    *("queue-operation", "atis-latch", "tools-used", "last-prompt", "summary", "progress", "tag"),
    *("file-history-snapshot", "custom-title", "ai-title", "agent-name", "agent-setting", "mode"),
    *("permission-mode", "pr-link", "cost-state", "worktree-state"),
}
_CALLS = {"tool_use", "server_tool_use", "mcp_tool_use"}
_PLAIN_BLOCKS = {"text", "thinking", "redacted_thinking", "image", "document"}
_USAGE = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_MODEL_USAGE = ("inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
_NEVER_STARTED = re.compile(r"(?i)agent type .{0,300} not found|permission|InputValidationError")
_TYPED_SKILL = re.compile(r"<command-name>/?([^<]{1,200})</command-name>")
_SKILL_BODY = re.compile(r"Base directory for this skill: (?:.*[/\\])?(.+)")


class Claude(TracePart):
    def __init__(self, file: str, format: str) -> None:
        super().__init__(file, format, "claude-code")
        self._inits = self._results = self._messages = 0
        self._at_rest: dict[str, bool] = {}  # by actor: its last message asked for no tool
        self._closed = False
        self._actor_of: dict[str, str] = {}  # by agent id, for a run that no call started
        self._done: set[str] = set()  # delegations that reported back
        self._claimed: dict[str, float] = {}  # how many calls the host says that each made
        self._usage: dict[str, float | None] = {}  # by message, since each block repeats it
        self._typed_skill = self._typed_prompt = ""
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
        elif not is_quiet(kind):
            self.unknown(kind, record, line)

    def finish(self, line: int) -> None:
        run = self.run
        for id, (record, at) in self._announced.items():
            if id not in self.by_id:
                self.call(id, record.get("name"), record.get("input"), at)
        if not self._results:
            run.tokens = whole(total(*self._usage.values()))
        if run.format == DISK:
            if not self._at_rest.get(""):
                self.truncated(line, "it ends before the agent's answer")
        elif not self._inits:
            self.truncated(1, "it has no `init` event (use `--output-format stream-json`)")
        elif not self._closed or self._results < self._inits:
            self.truncated(line, "it ends without a `result` event")
        # A `result` times one turn, and background work goes on between turns.
        run.latency_s = max(filter(None, (run.latency_s, self.elapsed())), default=None)
        self._settle_handoffs()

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
            if kind != "user":
                self.truncated(line, "it starts after the prompt")
        self._messages += 1
        self._closed = False
        self.saw_time(record.get("timestamp"))
        actor = self._actor(record)
        blocks = listed(content) if isinstance(content, list) else []
        for block in blocks:
            self._block(mapping(block), record, line, actor)
        if kind == "assistant":
            self._spoke(message, record, actor)
        elif said := prose(content if isinstance(content, str) else _texts(blocks)):
            self._was_told(said, record, actor)

    def _actor(self, record: Record) -> str:
        actor = text(record.get("parent_tool_use_id"))
        agent = text(record.get("subagent_type")) or text(record.get("attributionAgent"))
        if self.is_delegated:
            self.agent = self.agent or agent
        elif not actor and record.get("isSidechain") is True:
            actor = text(record.get("agentId")) or "sidechain"
        if actor:
            self._actor_of[text(record.get("agent_id")) or actor] = actor
            asked = self.handoffs.get(actor)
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
                self.handoffs[text(block.get("id"))] = Handoff(line)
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
        self.answer(call, output, block.get("is_error") is True)
        details = mapping(record.get("tool_use_result") or record.get("toolUseResult"))
        child = text(details.get("agentId"))
        if child and call.tool in ("Agent", "Skill"):  # a skill can run in a fork
            self.handoffs.setdefault(id, Handoff(call.line)).child = child
        if handoff := self.handoffs.get(id):
            refusal = call.malformed or (call.failed and _NEVER_STARTED.search(output[:500]))
            handoff.refused = bool(refusal) and not handoff.child
            if not (details.get("isAsync") or output.startswith("Async agent launched")):
                self._reported(id, details.get("totalToolUseCount"))

    def _spoke(self, message: Record, record: Record, actor: str) -> None:
        blocks = mappings(message.get("content"))
        calls = any(text(block.get("type")) in _CALLS for block in blocks)
        said = text(message.get("content")) or prose(_texts(blocks))
        self._at_rest[actor] = bool(said) and not calls and message.get("stop_reason") != "tool_use"
        usage = mapping(message.get("usage"))
        self._usage[text(message.get("id"))] = total(*map(usage.get, _USAGE))
        if not actor:
            self.run.prompt = self.run.prompt or self._typed_prompt or None
            self.run.model = self.run.model or text(message.get("model")) or None
            self.run.output = said or self.run.output
            self.run.error = said if record.get("isApiErrorMessage") else None

    def _was_told(self, said: str, record: Record, actor: str) -> None:
        if typed := _TYPED_SKILL.search(said[:1000]):
            self._command(typed[1], said)
        elif body := _SKILL_BODY.match(said[:1000]):
            known = {name.rpartition(":")[2] for name in self.run.skills}
            if body[1] not in known:
                add_name(self.run.skills, self._typed_skill or body[1])
            self._typed_skill = ""
        elif not (actor or record.get("isMeta") or record.get("isSynthetic")):
            if not said.startswith("<local-command"):
                self.run.prompt = self.run.prompt or said
                self._at_rest[actor] = False
            if said.startswith("[Request interrupted"):
                self.run.error, self._at_rest[actor] = "The user interrupted the run.", True

    def _command(self, name: str, said: str) -> None:
        """A slash command. The stream lists the skills; on disk a skill's text follows."""
        self._typed_skill = name
        if name in self._offered:
            add_name(self.run.skills, name)
        arguments = said.partition("<command-args>")[2].rpartition("</command-args>")[0]
        self._typed_prompt = f"/{name} {arguments}".strip()

    def _system(self, record: Record, line: int) -> None:
        kind, id = text(record.get("subtype")), text(record.get("tool_use_id"))
        if kind == "init":
            self._inits += 1
            self._offered = listed(record.get("skills"))
            if self._typed_skill in self._offered:
                add_name(self.run.skills, self._typed_skill)
            self._closed = False
            self.run.version = text(record.get("claude_code_version")) or None
            self.run.model = text(record.get("model")) or None
        elif kind == "task_started" and "agent" in text(record.get("task_type")):
            # Without a call, as for a typed command, the run is known by its own id.
            task = text(record.get("task_id"))
            handoff = self.handoffs.setdefault(id or task, Handoff(line))
            handoff.child = task
            handoff.agent = handoff.agent or text(record.get("subagent_type"))
        elif kind == "task_notification":
            self._reported(
                id or text(record.get("task_id")), mapping(record.get("usage")).get("tool_uses")
            )
        elif "input" in record or might_be_call(record.get("message")):
            self.unknown(f"system/{kind}", record, line)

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

    def _settle_handoffs(self) -> None:
        made = Counter(call.actor for call in self.run.calls)
        for id, handoff in list(self.handoffs.items()):
            actor = id if id in self.run.actors else self._actor_of.get(handoff.child)
            if actor is None:
                continue
            del self.handoffs[id]
            over = id in self._done if self.run.format == STREAM else self._at_rest.get(actor)
            if not over:
                self.truncated(handoff.line, "the run delegated here does not end")
            elif made[actor] < self._claimed.get(id, 0):
                self.problem(
                    handoff.line, "The run delegated here made calls that the trace lacks."
                )


def is_quiet(kind: str) -> bool:
    return kind in _QUIET or kind.startswith("api-request")


def _texts(blocks: list[Record]) -> list[Record]:
    return [block for block in mappings(blocks) if block.get("type") == "text"]
