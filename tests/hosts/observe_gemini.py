"""Ask the real Gemini CLI what it loads.

Agents and skills are read from what the mock model is sent. The model then calls each agent that
the case lists under `call`, which shows its tools. The CLI lists commands only on a terminal, so
each line under `type` is typed in a run of its own. Each extension in the project is installed.
If the case has `marks`, the model also runs `touch ran-tool`; with `asks`, nothing is pre-approved.
"""

import hashlib
import json
import re
import shutil

from tests.hosts.harness import INSTALLED, serve

CLI = INSTALLED / "node_modules/@google/gemini-cli/bundle/gemini.js"
SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
}
BUILT_IN = {
    "codebase_investigator": "The specialized tool for codebase analysis",
    "cli_help": "Specialized agent for answering questions about the Gemini CLI",
    "generalist": "A general-purpose AI agent",
}
ITEM = r"<{0}>\s*<name>(.*?)</name>\s*<description>(.*?)</description>\s*(?:<location>(.*?)</loc)?"
CALLED = re.compile(r"Called as (\S+?)\.")
OPENING, SHELL = "Call these: ", "!"


def observe(run, mock):
    run.env |= {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": mock.url.removesuffix("/v1"),
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    _prepare_home(run)
    notes = [_install(run, path.parent) for path in sorted(run.repo.rglob("gemini-extension.json"))]
    wanted = [*run.case.get("call", []), *([SHELL] if "marks" in run.case else [])]
    done = _prompt(run, OPENING + " ".join(wanted))
    if not mock.requests:
        return run.refused(done)
    listing, called = _system(mock.requests[0]), _called_agents(mock)
    agents = [
        {"name": name, "description": text}
        | (called.get(name, {"tools": None}) if name in run.case.get("call", []) else {})
        for name, text, _ in re.findall(ITEM.format("subagent"), listing, re.DOTALL)
        if not (name in BUILT_IN and text.startswith(BUILT_IN[name]))
    ]
    skills = [
        {"name": name, "description": text}
        for name, text, path in re.findall(ITEM.format("skill"), listing, re.DOTALL)
        if "/bundle/builtin/" not in path
    ]
    typed = {line: _sent(run, mock, line) for line in run.case.get("type", [])}
    return {
        "fatal": False,
        "agents": agents,
        "skills": skills,
        "typed": typed,
        "marks": run.marks(),
        "warnings": [run.short(note.stderr.decode()) for note in [*notes, done]],
    }


def _prepare_home(run):
    """Sign in with a key, and acknowledge the project's agents as their user would."""
    known = {}
    for path in sorted(run.cwd.glob(".gemini/agents/*"), reverse=True):
        text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
        digest = hashlib.sha256(text.encode()).hexdigest()
        if card := re.search(r"agent_card_json: '(.*)'", text):
            digest = hashlib.sha256(card[1].encode()).hexdigest()
        for name in re.findall(r"""(?<![\w-])name["']?\s*:[\s"'>|]*(?:-\s+)?([\w-]+)""", text):
            known[name] = digest
        known.setdefault(path.stem, digest)
    home = run.home / ".gemini"
    (home / "acknowledgments").mkdir(parents=True)
    (home / "acknowledgments/agents.json").write_text(json.dumps({str(run.cwd): known}))
    settings = home / "settings.json"
    own = json.loads(settings.read_text()) if settings.exists() else {}
    settings.write_text(json.dumps(own | SETTINGS))


def _install(run, folder):
    return run.call(shutil.which("node"), CLI, "extensions", "install", folder, "--consent")


def _prompt(run, text):
    # Without a terminal, only this mode offers the tools that would ask first.
    mode = [] if run.case.get("asks") else ["--approval-mode", "yolo"]
    options = ["-m", "gemini-3-pro-preview", *mode]
    return run.call(shutil.which("node"), CLI, *options, "-p", text)


def _sent(run, mock, line):
    """What the model is sent for a typed line. None if the CLI refuses it."""
    mock.requests.clear()
    _prompt(run, line)
    return run.short(_last_part(mock.requests[0])["text"]) if mock.requests else None


def _system(request):
    return request["systemInstruction"]["parts"][0]["text"]


def _last_part(request):
    return request["contents"][-1]["parts"][-1]


def _tools(request):
    return [tool["name"] for group in request["tools"] for tool in group["functionDeclarations"]]


def _called_agents(mock):
    """By name, the tools and the model that each agent ran with."""
    called = {}
    for request, path in zip(mock.requests, mock.paths, strict=True):
        if found := CALLED.search(_last_part(request).get("text", "")):
            tools = sorted(set(_tools(request)) - {"complete_task"})
            called[found[1]] = {"tools": tools, "model": re.search(r"models/(.*):", path)[1]}
    return called


def _call(name):
    if name == SHELL:
        return {"name": "run_shell_command", "args": {"command": "touch ran-tool"}}
    return {"name": "invoke_agent", "args": {"agent_name": name, "prompt": f"Called as {name}."}}


def reply(request):
    text = _last_part(request).get("text", "")
    if CALLED.search(text):
        parts = [{"functionCall": {"name": "complete_task", "args": {"result": "ok"}}}]
    else:
        names = text.removeprefix(OPENING).split() if text.startswith(OPENING) else []
        parts = [{"functionCall": _call(name)} for name in names]
    content = {"role": "model", "parts": parts or [{"text": "ok"}]}
    return [json.dumps({"candidates": [{"content": content, "finishReason": "STOP"}]})]


if __name__ == "__main__":
    serve(observe, reply)
