"""Ask the real Claude Code what the model is sent when a skill, a command or an agent starts.

A case's `steps` share one session, which is cleared after each. A step is a text that the user
types, or a list of the scripted model's tool calls.
"""

import json
import subprocess

from tests.hosts.harness import INSTALLED, serve
from tests.hosts.observe_claude import strings
from tests.hosts.scripted_model import ScriptedModel

FLAGS = ["-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"]


def say(cli, text):
    """The session's events up to the end of the turn."""
    cli.stdin.write(json.dumps({"type": "user", "message": {"role": "user", "content": text}}))
    cli.stdin.write("\n")
    cli.stdin.flush()
    events = []
    for line in cli.stdout:
        events.append(json.loads(line))
        if events[-1]["type"] == "result":
            break
    return events


def seen(run, requests, events):
    shown = [e.get("result") or e.get("message") for e in events if e["type"] != "system"]
    return {
        "sent": run.short("\n".join(strings([r["messages"] for r in requests]))),
        "system": run.short("\n".join(strings([r.get("system") for r in requests]))),
        "tools": [sorted(tool["name"] for tool in r.get("tools", ())) for r in requests],
        "models": [request["model"] for request in requests],
        "shown": run.short("\n".join(strings(shown))),
    }


def observe(run, _):
    steps = run.case["steps"]
    prompts = [step if isinstance(step, str) else f"(step {n})" for n, step in enumerate(steps)]
    pairs = zip(prompts, steps, strict=True)
    model = ScriptedModel({prompt: step for prompt, step in pairs if prompt != step})
    run.env |= {
        "TMPDIR": str(run.home.parent),
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": model.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    }
    trust = {"projects": {str(run.repo): {"hasTrustDialogAccepted": True}}}
    (run.home / ".claude.json").write_text(json.dumps(trust))
    command = [
        next(INSTALLED.glob("node_modules/@anthropic-ai/claude-code-*/claude")),
        *FLAGS,
        f"--permission-mode={run.case.get('mode', 'default')}",
        *(f"--plugin-dir={path}" for path in sorted(run.home.parent.glob("*/plugins/*"))),
        *run.case.get("flags", ()),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    results = []
    with subprocess.Popen(["timeout", "600", *command], cwd=run.cwd, env=run.env, **pipes) as cli:
        for prompt in prompts:
            model.requests.clear()
            events = say(cli, prompt)
            results.append(seen(run, model.requests, events))
            say(cli, "/clear")
    return results


if __name__ == "__main__":
    serve(observe, [])
