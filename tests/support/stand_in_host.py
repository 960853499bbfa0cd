"""A stand-in for `claude` or `codex`, for tests that must not need the real ones.

Its orders map a phrase of the prompt to steps. A step is a shell command, which is recorded as
the hosts record it and then really run, or a pair: ("say", text), ("raw", line), ("exit", status),
("cost", dollars), ("when", [words in an agent's file, command]), or a tool's name and its input.
It notes how it was started in `seen.jsonl`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path


def claude(prompt, out):
    def emit(kind, **fields):
        print(json.dumps({"type": kind, "session_id": "s", **fields}), file=out, flush=True)

    def call(id, name, given):
        emit(
            "assistant",
            message={"content": [{"type": "tool_use", "id": id, "name": name, "input": given}]},
        )

    def answer(id, text):
        emit(
            "user",
            message={"content": [{"type": "tool_result", "tool_use_id": id, "content": text}]},
        )

    def end(text, cost):
        over = cost >= float(sys.argv[sys.argv.index("--max-budget-usd") + 1])
        subtype = "error_max_budget_usd" if over else "success"
        emit("result", subtype=subtype, result=text, total_cost_usd=cost, usage={"input_tokens": 9})

    emit("system", subtype="init", model="stand-in")
    emit("user", message={"content": prompt})
    return call, answer, end


def codex(prompt, out):
    print(json.dumps({"type": "thread.started", "thread_id": "t1"}), file=out, flush=True)
    rollout = Path(os.environ["CODEX_HOME"], "sessions/2026/01/01/rollout-t1.jsonl")
    rollout.parent.mkdir(parents=True)

    def emit(kind, **payload):
        with rollout.open("a") as file:
            print(json.dumps({"type": kind, "payload": payload}), file=file)

    def call(id, name, given):
        arguments = json.dumps({"cmd": given["command"]})
        emit(
            "response_item",
            type="function_call",
            call_id=id,
            name="exec_command",
            arguments=arguments,
        )

    def answer(id, text):
        emit("response_item", type="function_call_output", call_id=id, output=text)

    def end(text, cost):
        emit("event_msg", type="task_complete", last_agent_message=text)

    emit("session_meta", id="t1")
    return call, answer, end


def note(folder, prompt):
    def files(root):
        found = (p for p in root.rglob("*") if ".git" not in p.parts and p.is_file())
        return {str(p.relative_to(root)): p.read_text() for p in found}

    seen = {"argv": sys.argv[3:], "env": dict(os.environ), "prompt": prompt, "cwd": str(Path.cwd())}
    seen |= {"files": files(Path.cwd()), "home": files(Path.home())}
    seen |= {"plugins": files(Path.cwd().with_name("plugins"))}
    with (folder / "seen.jsonl").open("a") as file:
        print(json.dumps(seen), file=file)


def main(name, folder):
    if "--version" in sys.argv:
        print(f"{name} 9.8.7")
        return
    prompt = sys.stdin.read()
    prompt = json.loads(prompt)["message"]["content"] if name == "claude" else prompt
    note(folder, prompt)
    orders = json.loads((folder / "orders.json").read_bytes())
    call, answer, end = {"claude": claude, "codex": codex}[name](prompt, sys.stdout)
    last = {"say": "Done.", "cost": 0.01}
    for number, step in enumerate(next((v for k, v in orders.items() if k in prompt), [])):
        kind, value = ("Bash", {"command": step}) if isinstance(step, str) else step
        if kind == "when":
            if not any(value[0] in path.read_text() for path in Path.cwd().glob(".*/agents/*")):
                continue
            kind, value = "Bash", {"command": value[1]}
        if kind == "exit":
            sys.exit(value)
        elif kind == "raw":
            print(value, flush=True)
        elif kind in last:
            last[kind] = value
        else:
            call(f"call{number}", kind, value)
            done = subprocess.run(value.get("command", ":"), shell=True, capture_output=True)
            answer(f"call{number}", done.stdout.decode())
    end(last["say"], last["cost"])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
