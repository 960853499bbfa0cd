"""What the probes of hooks and servers are built from."""

import json

from tests.support.files import script

MARKER = '#!/bin/sh\ntouch "$HOME/$1"\n'
STOPPER = MARKER + "exit 2\n"
ROOT = "${CLAUDE_PLUGIN_ROOT}"
SETTINGS = ".claude/settings.json"


def dump(value):
    return json.dumps(value, indent=1)


def touch(name):
    return f'touch "$HOME/ran-{name}"'


def hook(name, **more):
    return {"type": "command", "command": touch(name), **more}


def runs(command, **more):
    return {"type": "command", "command": command, **more}


def group(*hooks, **more):
    return {**more, "hooks": list(hooks)}


def server(name, **more):
    return {"command": "sh", "args": ["-c", touch(name)], **more}


def plugin(name, files=(), **manifest):
    """It has one skill, by which the model's listing shows that the plugin has loaded."""
    mark = name.replace(" ", "-")
    skill = f"---\ndescription: listed-{mark}\n---\nWork.\n"
    own = {".claude-plugin/plugin.json": dump({"name": mark, **manifest})}
    own |= {"skills/one/SKILL.md": skill, **dict(files)}
    return {f"plugins/{name}/{path}": value for path, value in own.items()}


def hooks_file(**events):
    return {"hooks/hooks.json": dump({"hooks": events})}


def beside_a_sound_hook(name, **events):
    return plugin(name, hooks_file(UserPromptSubmit=[group(hook(f"{name}-other"))], **events))


def start(name):
    return {"SessionStart": [group(hook(name))]}


def case(id, *files, calls=(), **more):
    merged = {path: value for each in files for path, value in each.items()}
    return {"id": id, "files": merged, "calls": list(calls), **more}


def settings(**values):
    return {SETTINGS: dump(values)}


def guard(command, **more):
    return settings(hooks={"PreToolUse": [group(runs(command, **more), matcher="Bash")]})


def matched(event, matchers):
    return {event: [group(hook(name), matcher=matcher) for name, matcher in matchers.items()]}


BASH = [("Bash", {"command": touch("call")})]
EXEC = [("exec_command", {"cmd": touch("call")})]
COPILOT_BASH = [("bash", {"command": touch("call"), "description": "Mark"})]
SCRIPTS = {
    "sound.sh": script(MARKER),
    "plain.sh": script(MARKER, executable=False),
    "crlf.sh": script(MARKER.replace("\n", "\r\n")),
    "bom.sh": script("\ufeff" + MARKER),
    "crlf.py": script(
        "#!/usr/bin/env python3\r\nimport os, sys\r\n"
        'open(os.environ["HOME"] + "/" + sys.argv[1], "w")\r\n'
    ),
}
