"""Ask the real Codex app server about a trusted project: its skills, plugins and features."""

import json

from tests.hosts.harness import serve
from tests.hosts.observe_codex import CLI, CONFIG, REPLY, call_server


def observe(run, mock):
    config = run.home / ".codex/config.toml"
    config.parent.mkdir()
    trust = f'projects."{run.repo}".trust_level = "trusted"\n'
    config.write_text(CONFIG.format(url=mock.url, plugins="true") + trust)
    run.env |= {"CODEX_HOME": str(config.parent), "MOCK_KEY": "dummy"}
    if plugin := run.case.get("install"):
        run.call(CLI, "plugin", "marketplace", "add", run.repo)
        run.call(CLI, "plugin", "add", plugin)
    done = run.call(CLI, "exec", "--json", "--ephemeral", "hi")
    items = [json.loads(line).get("item", {}) for line in done.stdout.splitlines()]
    features = [line.split() for line in run.call(CLI, "features", "list").stdout.splitlines()]
    here = {"cwds": [str(run.repo)]}
    skills, plugins = call_server(run.cwd, run.env, ("skills/list", here), ("plugin/list", here))
    return {
        "warnings": [item["message"] for item in items if item.get("type") == "error"],
        "features": {words[0].decode(): b" ".join(words[1:]).decode() for words in features},
        "skills": {s["name"]: s for s in skills["data"][0]["skills"] if s["scope"] != "system"},
        "plugins": {p["name"]: p for m in plugins["marketplaces"] for p in m["plugins"]},
    }


if __name__ == "__main__":
    serve(observe, REPLY)
