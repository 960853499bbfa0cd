"""Codex: the rollout files under ~/.codex/sessions."""

import re

from rules.evals.judging.trajectory import Held, ToolCall
from rules.evals.traces.codex_exec import item_call, item_failed
from rules.evals.traces.part import TracePart, might_be_call
from rules.evals.traces.values import (
    Record,
    amount,
    decoded,
    listed,
    mapping,
    mappings,
    moment,
    prose,
    text,
    total,
    whole,
)

ROLLOUT = "codex-rollout"
_QUIET = {"world_state", "token_usage_record", "compacted", "inter_agent_communication_metadata"}
RECORDS = {"session_meta", "turn_context", "response_item", "event_msg", *_QUIET}
_QUIET_ITEMS = {
    "reasoning",
    "ghost_snapshot",
    "compaction",
    "tool_search_output",
    "agent_message",
    "additional_tools",
}
_CALLS = {"function_call", "custom_tool_call", "local_shell_call", "tool_search_call"}
_HOSTED_CALLS = {"web_search_call", "image_generation_call"}
_QUIET_EVENTS = set(
    """thread_settings_applied agent_message agent_reasoning context_compacted error warning
    agent_reasoning_raw_content item_started thread_name_updated web_search_end UserMessage
    AgentMessage Reasoning Plan WebSearch ContextCompaction ImageGeneration""".split()  # noqa: SIM905
)
# These repeat a call, unless code that the model wrote made it. Then they are its only record.
_ECHOES = {
    "CommandExecution": "command_execution",
    "exec_command_begin": "command_execution",
    "exec_command_end": "command_execution",
    "FileChange": "file_change",
    "patch_apply_end": "file_change",
    "McpToolCall": "mcp_tool_call",
    "CollabAgentToolCall": "collab_tool_call",
}
_MOST_AT_ONCE = 50
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_SKILL = re.compile(r"<skill>\s*<name>([^<]{1,200})</name>")
_INJECTED = re.compile(r"<[a-z_]+>|# AGENTS\.md")


class CodexRollout(TracePart):
    def __init__(self, file: str) -> None:
        super().__init__(file, ROLLOUT, "codex")
        self._opened = self._closed = False
        self._duration: float | None = None
        self._in_turn = False
        self._now: object = None
        self._inherits = False
        self._own_from = 0.0  # a forked agent's file starts with a copy of its parent's records
        self._unconfirmed: list[ToolCall] = []  # written in a script, and not yet seen to run

    def feed(self, record: Record, line: int) -> None:
        kind, payload = text(record.get("type")), mapping(record.get("payload"))
        ordinal = amount(record.get("ordinal"))
        if ordinal is not None and ordinal < self._own_from:
            return
        self._now = record.get("timestamp")
        if self._in_turn:
            self._note_wait(payload)
            self.saw_time(self._now)
        if kind == "session_meta":
            self._meta(payload, line)
        elif kind == "turn_context":
            self.run.model = text(payload.get("model")) or self.run.model
        elif kind in ("response_item", "event_msg") and not payload:
            self.problem(line, "This record has no payload.")
        elif kind == "response_item":
            self._response(payload, line)
        elif kind == "event_msg":
            self._event(payload, line)
        elif kind not in _QUIET:
            self.unknown(kind, record, line)

    def finish(self, line: int) -> None:
        self.run.latency_s = self.working_time()
        if self._duration and not any(episode.waits for episode in self.run.episodes):
            self.run.latency_s = self._duration / 1000
        self.run.session.prompt = self.run.prompt
        if not self._opened:
            self.truncated(1, "it has no `session_meta` record")
        elif not self._closed:
            sign = "it ends without a `task_complete` event"
            self.unfinished(line, sign, self.timeline.current())

    def _begin_turn(self, line: int) -> None:
        """Begin a turn unless one is open: the prompt and `task_started` come in either order."""
        if not self._in_turn:
            self._in_turn = True
            self.timeline.begin_turn(line, prompt=None)
            self.saw_time(self._now)

    def _note_wait(self, payload: Record) -> None:
        call = self.by_id.get(text(payload.get("call_id")))
        episode, now = self.timeline.current(), moment(self._now)
        if call and call.name == "request_user_input" and episode.ended and now:
            episode.waits.append((episode.ended, now))

    def _meta(self, payload: Record, line: int) -> None:
        if self._opened:
            if not self._inherits and payload.get("id") != self.run.id:
                self.mixed(line)
            return
        self._opened = True
        self.run.id = text(payload.get("id"))
        self.run.version = text(payload.get("cli_version")) or None
        self.is_delegated = "subagent" in mapping(payload.get("source"))
        self._inherits = bool(payload.get("forked_from_id"))
        self._own_from = amount(payload.get("subagent_history_start_ordinal")) or 0
        self.agent = self.run.session.name = text(payload.get("agent_role"))

    def _response(self, item: Record, line: int) -> None:
        kind = text(item.get("type"))
        if kind == "message":
            self._message(text(item.get("role")), prose(item.get("content")), line)
        elif kind in _CALLS | _HOSTED_CALLS:
            self._closed = False
            self._begin_turn(line)
            name = text(item.get("name")) or kind.removesuffix("_call")
            if (space := text(item.get("namespace"))).startswith("mcp__"):
                name = f"{space.removesuffix('__')}__{name}"
            given = next((item[k] for k in ("arguments", "input", "action") if k in item), None)
            id = text(item.get("call_id")) or text(item.get("id"))
            if not (name == "exec" and self._script(id, text(given), line)):
                self.call(id, name, given, line)
        elif kind.endswith("_call_output"):
            self._output(item, line)
        elif kind not in _QUIET_ITEMS:
            self.unknown(kind, item, line)

    def _script(self, id: str, script: str, line: int) -> bool:
        """Record the calls in a script as steps, and return whether it holds any.

        Codex has a second record of only some of them, so they stay unconfirmed until that comes.
        """
        calls = self.script(id, script, line)
        self._unconfirmed = [*self._unconfirmed[-_MOST_AT_ONCE:], *calls]
        return bool(calls)

    def _confirm(self, ran: ToolCall) -> ToolCall:
        """The call in a script that `ran` is the record of, else `ran` itself."""
        alike = [call for call in self._unconfirmed if _kind(call) == _kind(ran)]
        same = (c for c in alike if c.data and (c.tool != "Bash" or _command(c) == _command(ran)))
        blank = (call for call in alike if call.data is None)
        written = next(same, None) or next(blank, None)
        if written is None:
            return ran
        self._unconfirmed = [call for call in self._unconfirmed if call is not written]
        self.run.calls.pop()
        if written.held is not Held.WHOLE:
            written.tool, written.data, written.held = ran.tool, ran.data, ran.held
        return written

    def _message(self, role: str, said: str, line: int) -> None:
        if role == "assistant":
            self.run.output = said
        elif role == "user" and (skill := _SKILL.match(said)):
            self._begin_turn(line)
            self.load_skill(skill[1], line)
        elif role == "user" and not _INJECTED.match(said):
            self._begin_turn(line)
            for told in (self.run, self.timeline.current()):
                told.prompt = told.prompt or said

    def _output(self, item: Record, line: int) -> None:
        id = text(item.get("call_id"))
        if not (call := self.answered(id, line)):
            return
        output = prose(item.get("output"))
        fields = mapping(decoded(output))
        failed = call.failed
        if "metadata" in fields:
            output = text(fields.get("output"))
            failed = bool(mapping(fields["metadata"]).get("exit_code"))
        elif status := _EXIT.search(output[:300]):
            failed = failed or status[1] != "0"
        if output.startswith(("Chunk ID:", "Wall time:", "Exit code:")):
            output = output.partition("Output:\n")[2]
        self.answer(call, output, failed)
        if asked := self.handoffs.get(id):
            asked.child = asked.child or text(fields.get("agent_id"))
            # Codex answers with JSON once an agent has started, and otherwise with a reason.
            asked.refused = bool(output) and not (asked.child or fields)

    def _event(self, event: Record, line: int) -> None:
        kind, run = text(event.get("type")), self.run
        if kind in ("task_started", "turn_started"):
            self._closed = False
            run.error = None
            self._begin_turn(line)
        elif kind in ("task_complete", "turn_complete"):
            self._closed = True
            self._duration = total(self._duration, event.get("duration_ms"))
            run.output = text(event.get("last_agent_message")) or run.output or ""
            if event.get("error"):
                run.error = text(mapping(event["error"]).get("message")) or "The turn failed."
            self._end_turn()
        elif kind == "turn_aborted":
            self._closed = True
            run.error = f"The turn was aborted: {text(event.get('reason'))}"
            self._end_turn()
        elif kind == "token_count":
            usage = mapping(mapping(event.get("info")).get("total_token_usage"))
            if so_far := whole(amount(usage.get("total_tokens"))):
                episode = self.timeline.current()
                episode.tokens = total(episode.tokens, so_far - (run.tokens or 0))
                run.tokens = so_far
        elif kind == "user_message":
            self._message("user", text(event.get("message")), line)
        else:
            self._echo(mapping(event.get("item")) if kind == "item_completed" else event, line)

    def _end_turn(self) -> None:
        ending = self.timeline.current().ending
        ending.output, ending.error = self.run.output, self.run.error
        self._in_turn = False

    def _echo(self, item: Record, line: int) -> None:
        kind, id = text(item.get("type")), text(item.get("call_id")) or text(item.get("id"))
        call = self.by_id.get(id)
        if kind == "SubAgentActivity":
            if item.get("kind") == "started":
                self._started(id, text(item.get("agent_thread_id")), "", line)
        elif kind in _ECHOES:
            name, given = item_call(_ECHOES[kind], item)
            if call is None:
                call = self.by_id[id] = self._confirm(self.call(id, name, given, line))
                self.answer(call, text(item.get("aggregated_output")), item_failed(item))
            elif call.tool == "Bash" and name == "command_execution":
                self._check_command(id, name, given, line)
            call.failed = item_failed(item)
            self._receivers(id, item, line)
        elif kind not in _QUIET_EVENTS and not (call and might_be_call(item)):
            self.unknown(kind, item, line)

    def _check_command(self, id: str, name: str, given: object, line: int) -> None:
        """Record what ran as a call of its own, if a hook rewrote the command."""
        ran = self.call(None, name, given, line)
        if ran.data is None or _command(ran) == _command(self.by_id[id]):
            self.run.calls.pop()

    def _receivers(self, id: str, item: Record, line: int) -> None:
        if item.get("tool") in ("spawn_agent", "resume_agent"):
            roles = {text(a.get("thread_id")): a for a in mappings(item.get("receiver_agents"))}
            for child in filter(None, map(text, listed(item.get("receiver_thread_ids")))):
                self._started(id, child, text(roles.get(child, {}).get("agent_role")), line)

    def _started(self, id: str, child: str, agent: str, line: int) -> None:
        # An agent that a script starts has no call id to be found by.
        unnamed = (h for key, h in self.handoffs.items() if key.startswith("line ") and not h.child)
        asked = self.handoffs.get(id) or next(unnamed, None)
        if asked is None or asked.child not in ("", child):
            asked = self.handoffs[child] = self.handoffs.get(child) or self.handoff(line)
        asked.child, asked.agent = child, asked.agent or agent
        asked.episode.name = asked.agent or asked.episode.name


def _kind(call: ToolCall) -> str:
    if call.name == "write_stdin":
        return "typed"
    return "patch" if "Edit" in call.also else call.tool


def _command(call: ToolCall) -> object:
    return mapping(call.input).get("command")
