"""Hold what the rules on paths and conflict markers assume against the real Claude Code."""

import pytest

from tests.hosts import harness
from tests.support.files import agent

pytestmark = pytest.mark.hosts

PLUGIN, SKILL = "${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_SKILL_DIR}"
BODY = f"1={PLUGIN}/x 2={SKILL}/x 3=$CLAUDE_PLUGIN_ROOT/x @docs/a.md @own.md\n<<<<<<< HEAD\n"
BODY += "4=${CLAUDE_SKILL_ROOT}/x\n"
SHELL = ["Bash", {"command": 'echo "[$CLAUDE_PLUGIN_ROOT$CLAUDE_SKILL_DIR]"; cat docs/a.md'}]
# A prompt's file, what starts it, and what its two variables become.
STARTS = [
    ("plugins/kit/skills/s/SKILL.md", "/kit:s", "plugins/kit", "plugins/kit/skills/s"),
    ("plugins/kit/commands/c.md", "/kit:c", "plugins/kit", SKILL),
    (".claude/skills/own/SKILL.md", "/own", PLUGIN, ".claude/skills/own"),
    (".claude/commands/mine.md", "/mine", PLUGIN, SKILL),
]
FILES = {
    "docs/a.md": "FROM THE PROJECT\n",
    "plugins/kit/.claude-plugin/plugin.json": '{"name": "kit"}',
    "plugins/kit/skills/s/own.md": "FROM THE SKILL\n",
    "plugins/kit/agents/a.md": agent("a", body=BODY),
    ".claude/settings.json": '{"permissions": {"allow": ["Bash", "Skill"]}}',
} | {path: f"---\ndescription: Does a job\n---\n{BODY}" for path, *_ in STARTS}


def start(steps):
    return harness.ask("observe_starts", {"files": FILES, "steps": steps})


def test_which_variables_are_replaced_and_where_attachments_start():
    for (_, _, plugin, skill), seen in zip(STARTS, start([s[1] for s in STARTS]), strict=True):
        assert f"1={plugin}/x 2={skill}/x 3=$CLAUDE_PLUGIN_ROOT/x" in seen["sent"]
        assert "<<<<<<< HEAD\n4=${CLAUDE_SKILL_ROOT}/x" in seen["sent"]
        assert "FROM THE PROJECT" in seen["sent"]
        assert "FROM THE SKILL" not in seen["sent"]


def test_a_plugins_agent_is_given_the_plugins_folder():
    [seen] = start([[["Agent", {"subagent_type": "kit:a", "description": "d", "prompt": "(in)"}]]])
    assert f"1=plugins/kit/x 2={SKILL}/x 3=$CLAUDE_PLUGIN_ROOT/x" in seen["system"]


def test_the_shell_has_neither_variable_and_starts_in_the_project():
    [seen] = start([[["Skill", {"skill": "kit:s"}], SHELL]])
    assert "[]\nFROM THE PROJECT" in seen["sent"]
