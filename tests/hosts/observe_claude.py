"""Ask the real Claude Code CLI what it loads. Hooks and MCP servers are switched off.

An agent counts only if the mock model is offered it. A skill counts if a user can type it or the
model is told of it.
"""

import json
import re
import subprocess

from tests.hosts.harness import INSTALLED, serve

MARKETPLACE, MANIFEST = ".claude-plugin/marketplace.json", ".claude-plugin/plugin.json"
FLAGS = [
    *("-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"),
    *("--strict-mcp-config", "--settings", '{"disableAllHooks": true}'),
]
STDIN = [
    {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}},
    {"type": "user", "message": {"role": "user", "content": "x"}},
]
USAGE = {"input_tokens": 1, "output_tokens": 1}
MESSAGE = {"id": "msg_1", "role": "assistant", "model": "mock", "content": [], "usage": USAGE}
EVENTS = [
    {"type": "message_start", "message": MESSAGE},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "ok"}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": USAGE},
    {"type": "message_stop"},
]
REPLY = [f"{json.dumps(event)}\nevent: {event['type']}" for event in EVENTS]
LISTED = re.compile(r"^- (.+?)(?: \(.*?\))?(?:: (.*))?$", re.MULTILINE)


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def plugin_flags(run, cli):
    """Install a root marketplace's plugins, or else point the CLI at each plugin."""
    if not (run.repo / MARKETPLACE).is_file():
        return [f"--plugin-dir={path.parents[1]}" for path in run.repo.rglob(MANIFEST)]
    if run.call(cli, "plugin", "marketplace", "add", "./").returncode == 0:
        market = json.loads((run.repo / MARKETPLACE).read_bytes())
        for entry in market["plugins"]:
            run.call(cli, "plugin", "install", "--", f"{entry.get('name')}@{market['name']}")
    return []


def observe(run, mock):
    """Built-ins are included: an empty case shows which they are."""
    cli = next(INSTALLED.glob("node_modules/@anthropic-ai/claude-code-*/claude"))
    run.env |= {
        "TMPDIR": str(run.home.parent),
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": mock.url.removesuffix("/v1"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "SLASH_COMMAND_TOOL_CHAR_BUDGET": "10000000",  # keep every skill's description
    }
    command = [cli, *FLAGS, *([] if run.has_plugins else plugin_flags(run, cli))]
    stdin = "".join(json.dumps(line) + "\n" for line in STDIN).encode()
    options = {"cwd": run.cwd, "env": run.env, "capture_output": True, "timeout": 180}
    done = subprocess.run(command, input=stdin, **options)
    if done.returncode or not mock.requests:
        return run.refused(done)
    events = [json.loads(line) for line in done.stdout.split(b"\n") if line.startswith(b"{")]
    init = next(e for e in events if e.get("subtype") == "init")
    known = next(e for e in events if e["type"] == "control_response")["response"]["response"]
    shown = "\n\n".join(strings(mock.requests))
    agents = []
    for agent in known["agents"]:
        name, text = agent["name"], agent["description"]
        _, found, rest = shown.partition(f"\n- {name}: {text} (Tools: ")
        if found:
            tools = rest.split("\n")[0].removesuffix(")")
            agents.append({"name": name, "description": text, "tools": tools})
    skills = {name: {"name": name, "listed": False} for name in init["slash_commands"]}
    listing = shown.partition("for use with the Skill tool:\n\n")[2].split("\n\n")[0]
    for name, text in LISTED.findall(listing):
        text = text.replace("&lt;", "<").replace("&gt;", ">")
        skills[name] = {"name": name, "description": text, "listed": True}
    warnings = [run.short(error["message"]) for error in init.get("plugin_errors", [])]
    return {"fatal": False, "agents": agents, "skills": [*skills.values()], "warnings": warnings}


if __name__ == "__main__":
    serve(observe, REPLY)
