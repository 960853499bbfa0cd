"""Files for these rules' examples."""

import json

SETTINGS, SERVERS = ".claude/settings.json", ".mcp.json"


def guarded(matcher: str, command: str) -> dict[str, str]:
    """A project whose settings have one guard."""
    hooks = [{"type": "command", "command": command}]
    settings = {"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": hooks}]}}
    return {SETTINGS: json.dumps(settings) + "\n", "guard.py": "print('checked')\n"}


def with_server(**server: str) -> dict[str, str]:
    return {SETTINGS: "{}\n", SERVERS: json.dumps({"mcpServers": {"docs": server}}) + "\n"}


def with_settings(text: str) -> dict[str, str]:
    return {SETTINGS: text + "\n"}
