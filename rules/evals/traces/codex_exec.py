"""Codex: the events that `codex exec --json` prints."""

import re

from rules.evals.judging.trajectory import Held, ToolCall
from rules.evals.traces.part import TracePart
from rules.evals.traces.values import Record, compact, listed, mapping, text, total, whole
from rules.model.words import code

EXEC = "codex-exec"
EVENTS = ("thread.", "turn.", "item.")
_QUIET = {"reasoning", "error", "todo_list", "user_message"}
CALL_ITEMS = {"command_execution", "file_change", "mcp_tool_call", "web_search", "collab_tool_call"}
_INPUT_KEYS = {"command_execution": "command", "file_change": "changes", "web_search": "query"}
# Programs that wait for typed commands, which this form does not record.
_INTERACTIVE = re.compile(
    r"(?:^|&& |; )(?:exec |sudo )?(?:\S{0,80}/)?"
    r"((?:ba|z|da|k|fi)?sh|pwsh|python[\d.]*|node|irb|psql|mysql|sqlite3)"
    r"(?: -[il]+| --(?:login|noprofile|norc))*\s*$"
)


class CodexExec(TracePart):
    def __init__(self, file: str) -> None:
        super().__init__(file, EXEC, "codex")
        self._opened = self._closed = False
        self._running: dict[str, ToolCall] = {}

    def feed(self, record: Record, line: int) -> None:
        kind, run = text(record.get("type")), self.run
        if kind == "thread.started":
            if self._opened and (run.id != record.get("thread_id") or not self._closed):
                self.mixed(line)
            self._opened = True
            run.id = run.id or text(record.get("thread_id"))
        elif kind == "turn.started":
            self._closed = False
            self.timeline.begin_turn(line, prompt=None).is_metered = False
        elif kind == "turn.completed":
            usage = mapping(record.get("usage"))
            used = total(run.tokens, usage.get("input_tokens"), usage.get("output_tokens"))
            self._closed = True
            run.tokens = whole(used)
            run.output = run.output or ""
        elif kind == "turn.failed":
            self._closed = True
            run.error = text(mapping(record.get("error")).get("message")) or "The turn failed."
        elif kind in ("item.started", "item.updated", "item.completed"):
            self._item(mapping(record.get("item")), kind == "item.completed", line)
        elif kind != "error":
            self.unknown(kind, record, line)
        if kind in ("turn.completed", "turn.failed"):
            ending = self.timeline.current().ending
            ending.output = run.output
            ending.error = run.error if kind == "turn.failed" else None

    def finish(self, line: int) -> None:
        if not self._opened:
            self.truncated(1, "it has no `thread.started` event")
        elif not self._closed:
            self.truncated(line, "it ends without a `turn.completed` event")

    def _item(self, item: Record, completed: bool, line: int) -> None:
        kind, id = text(item.get("type")), text(item.get("id"))
        if kind == "agent_message":
            self.run.output = text(item.get("text"))
        elif kind in CALL_ITEMS:
            started = self._running.pop(id, None)
            call = self._start(kind, id, item, line, started)
            if completed:
                self._complete(call, id, item)
            else:
                self._running[id] = call
        elif kind not in _QUIET:
            self.unknown(kind, item or {"input": None}, line)

    def _start(
        self, kind: str, id: str, item: Record, line: int, started: ToolCall | None
    ) -> ToolCall:
        name, arguments = item_call(kind, item)
        if announced := self.handoffs.get(id):  # the repeated call makes a handoff of its own
            announced.episode.took_place = False
        call = self.call(id, name, arguments, line)
        if kind == "file_change" and call.data:
            call.held = Held.PATHS
        command = text(mapping(call.input).get("command")) if call.tool == "Bash" else ""
        if len(command) < 1000 and (program := _INTERACTIVE.search(command)):
            lacks = f"This form does not record what was typed into {code(program[1])}."
            self.gap(line, f"{lacks} Score the session's rollout file.")
        # Each event repeats the call. A search gets its query only at the end.
        if started and (call.data in (None, started.data) or kind == "web_search"):
            self.run.calls.pop()
            if call.data:
                started.data, started.held = call.data, call.held
            return started
        return call

    def _complete(self, call: ToolCall, id: str, item: Record) -> None:
        output = text(item.get("aggregated_output")) or compact(item.get("result"))
        self.answer(call, output, item_failed(item))
        if asked := self.handoffs.get(id):
            asked.line, asked.refused = call.line, bool(call.failed)
            asked.episode.name = None  # this form does not record the agent's role
        if asked or item.get("tool") in ("send_input", "resume_agent"):
            for child in filter(None, map(text, listed(item.get("receiver_thread_ids")))):
                unanswered = self.handoffs.pop(id, None)
                if child not in self.handoffs:
                    self.handoffs[child] = unanswered or self.handoff(call.line)
                    self.handoffs[child].child = child


def item_call(kind: str, item: Record) -> tuple[str, object]:
    """The tool and the input of an item."""
    if kind == "mcp_tool_call":
        return f"mcp__{text(item.get('server'))}__{text(item.get('tool'))}", item.get("arguments")
    if kind in _INPUT_KEYS:
        key = _INPUT_KEYS[kind]
        return kind, {key: item[key]} if item.get(key) else None
    return text(item.get("tool")), {"prompt": item["prompt"]} if "prompt" in item else None


def item_failed(item: Record) -> bool:
    return item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
