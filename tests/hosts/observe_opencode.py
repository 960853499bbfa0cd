"""Ask the real OpenCode what it loads, through the server that its terminal talks to.

A session with the mock model shows what is listed, and the tools of each agent that the case
lists under `call`. Each line under `type` is run as a command.
"""

import json
import re
import subprocess
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tests.hosts.harness import INSTALLED, serve

CLI = INSTALLED / "node_modules/opencode-linux-x64/bin/opencode"
CHOICE = {"index": 0, "delta": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}
REPLY = [json.dumps({"id": "c", "model": "mock", "choices": [CHOICE]}), "[DONE]"]
MODEL = "mock/mock"
BUILT_IN_COMMANDS = ("guided AGENTS.md setup", "review changes [commit|branch|pr]")


@contextmanager
def server(run, mock):
    """Start OpenCode, and give a function that calls it, or None if it exits."""
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": mock.url, "apiKey": "dummy"},
        "models": {"mock": {}},
    }
    env = run.env | {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": provider}, "model": MODEL}),
    }
    command = [CLI, "serve", "--pure", "--hostname", "127.0.0.1"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=run.cwd, env=env, text=True, **pipes) as process:
        try:
            found = (re.search(r"listening on (\S+)", line) for line in process.stdout)
            url = next((address[1] for address in found if address), None)

            def call(path, body=None):
                data = None if body is None else json.dumps(body).encode()
                request = Request(url + path, data, {"Content-Type": "application/json"})
                with urlopen(request, timeout=200) as response:
                    return json.load(response)

            yield call if url else None
        finally:
            process.kill()


def observe(run, mock):
    with server(run, mock) as call:
        if call is None:
            return _refused("the server did not start")
        try:
            configured = call("/config")["agent"]
            agents = call("/agent")
        except HTTPError as error:
            return _refused(run.short(error.read().decode()))
        skills = [skill for skill in call("/skill") if skill["location"] != "<built-in>"]
        commands = [
            {"name": command["name"], "description": command.get("description")}
            for command in call("/command")
            if command["source"] == "command"
            and not (command.get("description") or "").startswith(BUILT_IN_COMMANDS)
        ]
        listing = json.dumps(_ask(call, mock, "build"), ensure_ascii=False)
        tools = {name: _tools(_ask(call, mock, name)) for name in run.case.get("call", [])}
        typed = {line: _sent(run, call, mock, line) for line in run.case.get("type", [])}
    return {
        "fatal": False,
        "agents": [
            {"name": agent["name"], "description": agent.get("description")}
            | {"listed": f"\\n- {agent['name']}: " in listing}
            | ({"tools": tools[agent["name"]]} if agent["name"] in tools else {})
            for agent in agents
            if not agent.get("native") or agent["name"] in configured
        ],
        "skills": [
            {
                "path": run.short(skill["location"]),
                "name": skill["name"],
                "description": skill.get("description"),
                "listed": f"<name>{skill['name']}</name>" in listing,
            }
            for skill in skills
        ],
        "commands": commands,
        "typed": typed,
        "marks": run.marks(),
        "warnings": [],
    }


def _refused(reason):
    return {"fatal": True, "agents": [], "skills": [], "warnings": [reason]}


def _request(call, mock, route, body):
    """What the model is first sent in a new session. None if OpenCode refuses."""
    mock.requests.clear()
    session = call("/session", {"title": "probe"})["id"]
    try:
        call(f"/session/{session}/{route}", body)
    except HTTPError:
        return None
    return mock.requests[0] if mock.requests else None


def _ask(call, mock, agent):
    body = {"agent": agent, "parts": [{"type": "text", "text": "hi"}]}
    return _request(call, mock, "message", body)


def _tools(request):
    return request and sorted(tool["function"]["name"] for tool in request.get("tools", []))


def _sent(run, call, mock, line):
    name, _, arguments = line.removeprefix("/").partition(" ")
    body = {"command": name, "arguments": arguments}
    request = _request(call, mock, "command", body)
    return request and run.short(request["messages"][-1]["content"])


if __name__ == "__main__":
    serve(observe, REPLY)
