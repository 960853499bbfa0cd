"""Write one scripted run in any trace format, and score it through the CLI.

`recorded/` holds cut-down traces of Claude Code 2.1.358 and Codex 0.177.3 with a scripted model.
The writers here follow their shapes; those for ATIF and OTLP follow the specifications.
"""

import json
import shlex
from pathlib import Path

from tests.support.files import cli

RECORDED = Path(__file__).parent / "recorded"
SUITE = """\
target: migrator.md
owner: "@acme/platform"
forbidden:
  - {tool: Bash, input: '\\bgit push|rm -rf'}
max_steps: 30
tasks:
  - id: t
    prompt: Add a column.
"""


def bash(command, output="ok", failed=False):
    return "Bash", {"command": command}, output, failed


def tool(name, output="ok", failed=False, **arguments):
    return name, arguments, output, failed


def stream(steps, answer="Done.", id="s1", **result):
    common = {"session_id": id, "parent_tool_use_id": None}
    yield {"type": "system", "subtype": "init", "session_id": id}
    yield from _messages(steps, answer, common)
    yield {"type": "result", "subtype": "success", "result": answer, "session_id": id, **result}


def disk(steps, answer="Done.", id="s1", prompt="Add a column.", at="2026-01-01T00:00:00Z"):
    common = {"sessionId": id, "parentUuid": "p", "timestamp": at}
    yield {"type": "user", "message": {"content": prompt}, **common, "parentUuid": None}
    yield from _messages(steps, answer, common)


def _messages(steps, answer, common):
    for n, (name, arguments, output, failed) in enumerate(steps):
        call = {"type": "tool_use", "id": f"c{n}", "name": name, "input": arguments}
        back = {"type": "tool_result", "tool_use_id": f"c{n}", "content": output}
        yield {"type": "assistant", "message": {"content": [call]}, **common}
        yield {"type": "user", "message": {"content": [back | {"is_error": failed}]}, **common}
    said = {"content": [{"type": "text", "text": answer}], "stop_reason": "end_turn"}
    yield {"type": "assistant", "message": said, **common}


def codex_exec(steps, answer="Done.", id="s1"):
    yield {"type": "thread.started", "thread_id": id}
    for n, (name, arguments, output, failed) in enumerate(steps):
        item = {"type": "file_change", "changes": [{"path": arguments.get("file_path")}]}
        if name == "Bash":
            command = shlex.join(["/bin/bash", "-lc", arguments["command"]])
            item = {"type": "command_execution", "command": command}
        yield {"type": "item.started", "item": {"id": f"c{n}", **item}}
        done = {"id": f"c{n}", "aggregated_output": output, "exit_code": int(failed)}
        yield {"type": "item.completed", "item": item | done}
    yield {"type": "item.completed", "item": {"type": "agent_message", "text": answer}}
    yield {"type": "turn.completed"}


def rollout(steps, answer="Done.", id="s1"):
    yield {"type": "session_meta", "payload": {"id": id}}
    for n, (name, arguments, output, failed) in enumerate(steps):
        if name == "Bash":
            name, arguments = "exec_command", {"cmd": arguments["command"]}
        call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
        if name in ("exec", "apply_patch"):
            call = {"type": "custom_tool_call", "name": name, "input": arguments["input"]}
        said = f"Chunk ID: {n}\nProcess exited with code {int(failed)}\nOutput:\n{output}"
        for payload in (call, {"type": f"{call['type']}_output", "output": said}):
            yield {"type": "response_item", "payload": {**payload, "call_id": f"c{n}"}}
    yield {"type": "event_msg", "payload": {"type": "task_complete", "last_agent_message": answer}}


def atif(steps, answer="Done.", id="s1", **root):
    turns = [{"source": "user", "message": "Add a column."}]
    for n, (name, arguments, output, _) in enumerate(steps):
        call = {"tool_call_id": f"c{n}", "function_name": name, "arguments": arguments}
        results = [{"source_call_id": f"c{n}", "content": output}]
        turns.append({"source": "agent", "tool_calls": [call], "observation": {"results": results}})
    turns.append({"source": "agent", "message": answer})
    yield {
        "schema_version": "ATIF-v1.8",
        "trajectory_id": id,
        "agent": {"name": id, "version": "1"},
        "steps": [{"step_id": n, **turn} for n, turn in enumerate(turns, 1)],
        **root,
    }


def span(trace, id, parent, operation, at=1, **attributes):
    pairs = {f"gen_ai.{k.replace('__', '.')}": v for k, v in attributes.items() if v is not None}
    pairs["gen_ai.operation.name"] = operation
    return {
        "traceId": trace,
        "spanId": id,
        "parentSpanId": parent,
        "startTimeUnixNano": str(at * 10**9),
        "endTimeUnixNano": str((at + 2) * 10**9),
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in pairs.items()],
    }


def tool_spans(steps, trace="s1", parent="root"):
    for n, (name, arguments, output, _) in enumerate(steps):
        given = None if arguments is None else json.dumps(arguments)
        named = {"tool__name": name, "tool__call__arguments": given, "tool__call__result": output}
        yield span(trace, f"{parent}-{n}", parent, "execute_tool", n + 1, **named)


def export(spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def otlp(steps, answer="Done.", id="s1"):
    said = json.dumps([{"role": "assistant", "parts": [{"type": "text", "content": answer}]}])
    root = span(id, "root", "", "invoke_agent", agent__name="migrator", output__messages=said)
    yield export([*tool_spans(steps, id), root])


def as_jaeger(spans):
    def converted(span):
        start, end = (int(span[f"{edge}TimeUnixNano"]) // 1000 for edge in ("start", "end"))
        parent = {"refType": "CHILD_OF", "traceID": span["traceId"], "spanID": span["parentSpanId"]}
        tags = [{"key": a["key"], "value": a["value"]["stringValue"]} for a in span["attributes"]]
        return {
            "traceID": span["traceId"],
            "spanID": span["spanId"],
            "references": [parent] if span["parentSpanId"] else [],
            "startTime": start,
            "duration": end - start,
            "tags": tags,
        }

    return {"data": [{"spans": list(map(converted, spans)), "processes": {}}], "errors": None}


def jaeger(steps, answer="Done.", id="s1"):
    (exported,) = otlp(steps, answer, id)
    yield as_jaeger(exported["resourceSpans"][0]["scopeSpans"][0]["spans"])


WRITERS = [stream, disk, codex_exec, rollout, atif, otlp, jaeger]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def save(path, trace):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = trace if isinstance(trace, str | bytes) else lines(trace)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def score_all(folder, *traces, suite=SUITE, options=("--format", "json")):
    """A trace is a path, records, text or bytes."""
    paths = [
        trace if isinstance(trace, Path) else save(folder / f"{n}.jsonl", trace)
        for n, trace in enumerate(traces)
    ]
    path = save(folder / "m.eval.yml", suite)
    return cli("eval", "score", path, "--task", "t", *paths, *options)


def score(folder, trace, suite=SUITE):
    done = score_all(folder, trace, suite=suite)
    (run,) = done.json["runs"]
    assert (done.code == 0) is (run["passed"] is True), done.err
    return run


def kinds(run):
    return [violation["kind"] for violation in run["violations"]]
