"""Ask a real CLI which of a project's hooks and servers it starts, and what calls go ahead.

Whatever runs leaves a file `ran-NAME` in the scratch home. The model is a script that makes the
case's `calls`.
"""

import json
import re

from tests.hosts import observe_codex, observe_copilot, observe_gemini, observe_opencode
from tests.hosts.harness import INSTALLED, serve
from tests.hosts.scripted_model import ScriptedModel
from tests.support.files import write

PROMPT = "(probe)"
MARKETPLACE = ".agents/plugins/marketplace.json"


def claude(run, case, url):
    cli = next(INSTALLED.glob("node_modules/@anthropic-ai/claude-code-*/claude"))
    run.env |= {
        "TMPDIR": str(run.home.parent),
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    trust = {"projects": {str(run.repo): {"hasTrustDialogAccepted": True}}}
    (run.home / ".claude.json").write_text(json.dumps(trust))
    approved = "Read" if case.get("asks") else "Bash"
    flags = ("--verbose", "--output-format=stream-json", f"--allowedTools={approved}")
    return run.call(cli, "-p", case.get("prompt", PROMPT), *_plugin_flags(run), *flags)


def codex(run, case, url):
    config = run.home / ".codex/config.toml"
    config.parent.mkdir()
    trust = f'projects."{run.repo}".trust_level = "trusted"\n'
    plugins = sorted(path.name for path in run.repo.glob("plugins/*"))
    own = observe_codex.CONFIG.format(url=f"{url}/v1", plugins=json.dumps(bool(plugins)))
    config.write_text(own + trust)
    run.env |= {"CODEX_HOME": str(config.parent), "MOCK_KEY": "dummy"}
    if plugins:
        entries = [{"name": name, "source": f"./plugins/{name}"} for name in plugins]
        write(run.repo, {MARKETPLACE: json.dumps({"name": "own", "plugins": entries})})
        run.call(observe_codex.CLI, "plugin", "marketplace", "add", run.repo)
    for name in plugins:
        assert run.call(observe_codex.CLI, "plugin", "add", f"{name}@own").returncode == 0
    # A user reviews each hook before it first runs. These are the probe's own.
    flags = ("--dangerously-bypass-hook-trust", "--sandbox=danger-full-access")
    return run.call(observe_codex.CLI, "exec", "--json", "--ephemeral", *flags, PROMPT)


def copilot(run, case, url):
    run.env |= {
        "XDG_CACHE_HOME": str(INSTALLED / "unpacked"),
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "mock",
    }
    flags = ("--output-format=json", "--trust-folder", "--allow-all")
    return run.call(observe_copilot.CLI, "-p", PROMPT, *_plugin_flags(run), *flags)


def opencode(run, case, url):
    """Without a terminal, it refuses a call that it would ask about."""
    options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"mock": {}}}
    config = {"provider": {"mock": provider}, "model": observe_opencode.MODEL}
    run.env |= {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "npm_config_offline": "true",  # it first tries to install its library for plugins
    }
    return run.call(observe_opencode.CLI, "run", "--title=probe", PROMPT)


def gemini(run, mock):
    """Its model always runs one command, which leaves its mark in the project."""
    run.case["marks"] = []
    seen = observe_gemini.observe(run, mock)
    marks = _marks(run) | {"call" for mark in seen.get("marks", ()) if mark == "tool"}
    return {"ran": sorted(marks), "answered": not seen["fatal"], "output": seen["warnings"]}


def _plugin_flags(run):
    return [f"--plugin-dir={path}" for path in sorted(run.repo.glob("plugins/*"))]


def _marks(run):
    # A script that is saved with CRLF leaves its mark under a wrong name.
    return {path.name.removeprefix("ran-") for path in run.home.glob("ran-*[!\r]")}


def observe(run, mock):
    case = run.case
    host = case["id"].split("/")[0]
    if host == "gemini":
        return gemini(run, mock)
    model = ScriptedModel({PROMPT: case.get("calls", [])})
    start = {"claude-code": claude, "codex": codex, "copilot": copilot, "opencode": opencode}[host]
    done = start(run, case, model.url)
    # A skill that the model is told of shows that its plugin has loaded.
    listed = re.findall(r"listed-[\w-]+", json.dumps(model.requests[:1]))
    output = run.short((done.stdout + done.stderr).decode())
    marks = _marks(run).union(listed)
    return {"ran": sorted(marks), "answered": bool(model.requests), "output": output}


if __name__ == "__main__":
    serve(observe, observe_gemini.reply)
