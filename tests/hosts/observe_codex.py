"""Ask the real Codex CLI what it loads.

Agents are read from the `spawn_agent` tool that the mock model is sent, and skills from the app
server's `skills/list`.
"""

import json
import os
import re
import subprocess

from tests.hosts.harness import INSTALLED, serve

CLI = INSTALLED / "node_modules/.bin/codex"
MESSAGE = {
    "type": "message",
    "role": "assistant",
    "content": [{"type": "output_text", "text": "ok"}],
}
REPLY = [
    json.dumps({"type": "response.output_item.done", "item": MESSAGE}),
    json.dumps({"type": "response.completed", "response": {"id": "r"}}),
]
CONFIG = """model = "mock"
model_provider = "mock"
model_providers.mock = {{ name = "mock", base_url = "{url}", env_key = "MOCK_KEY" }}
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = {plugins}, apps = false, shell_snapshot = false }}
"""
ROLE = re.compile(r"^([^\n]*): \{\n(.*?)\n\}(?=\n[^\n]*: \{\n|\Z)", re.MULTILINE | re.DOTALL)
BUILT_IN = {"default": "Default agent", "explorer": "Use `explorer`", "worker": "Use for execution"}


def offered_agents(tools):
    """The custom roles named in spawn_agent's agent_type parameter."""
    agents = []
    for tool in tools:
        agents += offered_agents(tool.get("tools", []))
        if tool.get("name") == "spawn_agent":
            listing = tool["parameters"]["properties"].get("agent_type", {}).get("description", "")
            for name, text in ROLE.findall(listing):
                if not (name in BUILT_IN and text.startswith(BUILT_IN[name])):
                    description = re.split(r"\n- This role's ", text)[0]
                    agents.append({"name": name, "description": description})
    return agents


def call_server(cwd, env, *calls):
    """The result of each call, which is a method and its parameters."""
    hello = ("initialize", {"clientInfo": {"name": "o", "version": "0"}})
    pipe, null, results = subprocess.PIPE, subprocess.DEVNULL, []
    with subprocess.Popen(
        [CLI, "app-server"], cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=null
    ) as server:
        replies = map(json.loads, server.stdout)
        for number, (method, params) in enumerate((hello, *calls)):
            call = {"id": number, "method": method, "params": params}
            server.stdin.write(json.dumps(call).encode() + b"\n")
            server.stdin.flush()
            results.append(next(r for r in replies if r.get("id") == number)["result"])
    return results[1:]


def observe(run, mock):
    config = run.home / ".codex/config.toml"
    config.parent.mkdir(exist_ok=True)
    trust = f'projects."{run.repo}".trust_level = "trusted"\n' if run.trusted else ""
    own = config.read_text() if config.exists() else ""
    config.unlink(missing_ok=True)
    config.write_text(
        CONFIG.format(url=mock.url, plugins=str(run.has_plugins).lower()) + trust + own
    )
    run.env |= {"CODEX_HOME": str(config.parent), "MOCK_KEY": "dummy"}
    done = run.call(CLI, "exec", "--json", "--ephemeral", "hi")
    if not mock.requests:
        return run.refused(done)
    items = [json.loads(line).get("item", {}) for line in done.stdout.splitlines()]
    warnings = [i["message"] for i in items if i.get("type") == "error"]
    (listing,) = call_server(run.cwd, run.env, ("skills/list", {"cwds": [str(run.cwd)]}))
    found = listing["data"][0]
    warnings += [f"{error['path']}: {error['message']}" for error in found["errors"]]
    prompt = "\n".join(c.get("text", "") for i in mock.requests[0]["input"] for c in i["content"])
    roots = dict(re.findall(r"^- `(r\d+)` = `(.*)`$", prompt, re.MULTILINE))
    listed = set()
    for file in re.findall(r"\(file: (.*)\)$", prompt, re.MULTILINE):
        root, _, rest = file.partition("/")
        listed.add(os.path.realpath(f"{roots.get(root, root)}/{rest}"))
    skills = [
        {
            "path": run.short(s["path"]),
            "name": s["name"],
            "description": s["description"],
            "listed": s["path"] in listed,
        }
        for s in found["skills"]
        if s["enabled"] and s["scope"] != "system"
    ]
    return {
        "fatal": False,
        "agents": offered_agents(mock.requests[0]["tools"]),
        "skills": skills,
        "warnings": sorted({run.short(w) for w in warnings if "`mock`" not in w}),
    }


if __name__ == "__main__":
    serve(observe, REPLY)
