"""Which of a plugin's commands Codex offers as skills."""

import json

import pytest

from tests.hosts import harness
from tests.support.files import report

HEAD = "---\ndescription: Sow it.\n---\n"
# By name: its text, and whether Codex offers it.
COMMANDS = {
    "plain": (HEAD + "Sow.\n", True),
    "tools": ("---\ndescription: Sow it.\nallowed-tools: Read\n---\nSow.\n", True),
    "bare": ("Sow.\n", False),
    "undescribed": ("---\nmodel: x\n---\nSow.\n", False),
    "arguments": (HEAD + "Sow $ARGUMENTS.\n", False),
    "position": (HEAD + "Sow $1.\n", False),
    "braces": (HEAD + "Sow {{crop}}.\n", False),
    "shell": (HEAD + "Sow !`ls`.\n", False),
}
MARKET = {"name": "shop", "plugins": [{"name": "kit", "source": "./kit"}]}
PLUGIN = {
    ".agents/plugins/marketplace.json": json.dumps(MARKET),
    "kit/.codex-plugin/plugin.json": '{"name": "kit"}',
}
PATH = "kit/commands/sow.md"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_change_that_costs_a_command_is_reported(name):
    text, is_offered = COMMANDS[name]
    found = report(PLUGIN | {PATH: text}, before=PLUGIN | {PATH: HEAD + "Dig.\n"}).findings
    said = [(f.path, f.severity) for f in found if "does not offer" in f.message]
    assert said == ([] if is_offered else [(PATH, "warning")])


def test_a_command_that_another_host_loads_is_left_alone():
    shared = PLUGIN | {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
    after, before = (shared | {PATH: COMMANDS[name][0]} for name in ("arguments", "plain"))
    assert not report(after, before=before).findings


@pytest.mark.hosts
@pytest.mark.timeout(600)
def test_codex_still_offers_what_was_recorded():
    files = PLUGIN | {f"kit/commands/{name}.md": text for name, (text, _) in COMMANDS.items()}
    seen = harness.ask("observe_codex_server", {"files": files, "install": "kit@shop"})
    offered = {f"kit:source-command-{name}" for name, case in COMMANDS.items() if case[1]}
    assert set(seen["skills"]) == offered
