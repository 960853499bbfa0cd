"""Ask the real Copilot CLI which tools each of a case's `agents` gets when it is delegated to."""

import json

from tests.hosts.harness import INSTALLED, serve
from tests.hosts.observe_copilot import CLI
from tests.hosts.scripted_model import ScriptedModel


def observe(run, _):
    """By agent, the names of its tools."""
    agents = run.case["agents"]
    calls = [
        ["task", {"agent_type": name, "name": name, "description": "d", "prompt": f"(as {name})"}]
        for name in agents
    ]
    model = ScriptedModel({"(probe)": calls})
    run.env |= {
        "XDG_CACHE_HOME": str(INSTALLED / "unpacked"),
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": model.url,
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "1000000",
        "COPILOT_MODEL": "mock",
    }
    run.call(CLI, "-p", "(probe)", "--trust-folder")
    return {
        name: sorted(tool["name"] for tool in request.get("tools", ()))
        for request in model.requests
        for name in agents
        if f"(as {name})" in json.dumps(request["messages"][0])
    }


if __name__ == "__main__":
    serve(observe, [])
