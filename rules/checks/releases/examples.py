"""Files for the examples of the rules about releases."""

import json

from rules.checks.examples import agent

MARKETPLACE = ".claude-plugin/marketplace.json"


def plugin(name: str, **fields: str) -> dict[str, str]:
    manifest = json.dumps({"name": name, **fields})
    return {f"plugins/{name}/.claude-plugin/plugin.json": manifest + "\n"}


def marketplace(*names: str, **fields: str) -> dict[str, str]:
    entries = [{"name": name, "source": f"./plugins/{name}", **fields} for name in names]
    listing = {"name": "acme", "owner": {"name": "Acme"}, "plugins": entries}
    return {MARKETPLACE: json.dumps(listing) + "\n"}


def skill(name: str, description: str) -> dict[str, str]:
    text = agent(name, description, body="Do it, then check the result.")
    return {f"plugins/garden/skills/{name}/SKILL.md": text}
