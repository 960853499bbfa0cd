"""Ask a real CLI which of a project's hooks and servers it starts, and what calls go ahead.

Whatever runs leaves a file `ran-NAME` in the scratch home. The model is a script that makes the
case's `calls`.
"""

import json
import re

from tests.hosts import observe_codex, observe_copilot
from tests.hosts.harness import INSTALLED, serve
from tests.hosts.scripted_model import ScriptedModel

PROMPT = "(probe)"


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
    plugins = [f"--plugin-dir={path}" for path in sorted(run.repo.glob("plugins/*"))]
    flags = ("--verbose", "--output-format=stream-json", "--allowedTools=Bash")
    return run.call(cli, "-p", case.get("prompt", PROMPT), *plugins, *flags)


def codex(run, case, url):
    config = run.home / ".codex/config.toml"
    config.parent.mkdir()
    trust = f'projects."{run.repo}".trust_level = "trusted"\n'
    config.write_text(observe_codex.CONFIG.format(url=f"{url}/v1") + trust)
    run.env |= {"CODEX_HOME": str(config.parent), "MOCK_KEY": "dummy"}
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
    return run.call(observe_copilot.CLI, "-p", PROMPT, *flags)


def observe(run, _):
    case = run.case
    model = ScriptedModel({PROMPT: case.get("calls", [])})
    start = {"claude-code": claude, "codex": codex, "copilot": copilot}[case["id"].split("/")[0]]
    done = start(run, case, model.url)
    # A skill that the model is told of shows that its plugin has loaded.
    listed = re.findall(r"listed-[\w-]+", json.dumps(model.requests[:1]))
    # A script that is saved with CRLF leaves its mark under a wrong name.
    marks = [path.name.removeprefix("ran-") for path in run.home.glob("ran-*[!\r]")]
    output = run.short((done.stdout + done.stderr).decode())
    return {"ran": sorted({*marks, *listed}), "answered": bool(model.requests), "output": output}


if __name__ == "__main__":
    serve(observe, [])
