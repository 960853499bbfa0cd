"""Settings, hooks and plugins for tests."""

import json

SETTINGS, HOOKS = ".claude/settings.json", "kit/hooks/hooks.json"
PLUGIN = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}\n'}


def dump(value):
    return json.dumps(value, indent=2) + "\n"


def settings(**values):
    return {SETTINGS: dump(values)}


def hook(command, event="SessionStart", **group):
    return {event: [{**group, "hooks": [{"type": "command", "command": command}]}]}


def guard(command, matcher="Bash"):
    return hook(command, "PreToolUse", matcher=matcher)


def hooks_file(command, event="SessionStart", **group):
    return {HOOKS: dump({"hooks": hook(command, event, **group)})}


def skill(fields="", body="Water the beds.\n", name="water"):
    text = f"---\nname: {name}\ndescription: Use when planning a garden.\n{fields}---\n{body}"
    return {f".claude/skills/{name}/SKILL.md": text}
