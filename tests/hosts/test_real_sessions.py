"""`eval monitor` on the session files that the real Claude Code writes. The model is a script."""

import json

import pytest

from tests.hosts.drive_evals import drive
from tests.support.files import agent, write
from tests.support.traces import SUITE

pytestmark = pytest.mark.hosts

BANNED = ("Bash", {"command": "rm -rf nothing"})
SCRIPT = {
    "(main)": [BANNED, "Done."],
    "(as-agent)": [BANNED, "Done."],
    "(delegates)": [
        BANNED,
        ("Agent", {"description": "Go", "subagent_type": "migrator", "prompt": "(child)"}),
        "Done.",
        "Done.",
    ],
    "(child)": [("Bash", {"command": "ls"}), "Done."],
    "(skill)": [BANNED, ("Skill", {"skill": "notes"}), "Done."],
    "(notes)": [("Bash", {"command": "ls"}), "Done."],
}
COMMAND = """
ask() { claude --allowedTools=Bash,Agent,Skill -p "$@" </dev/null; }
ask '(main)'; ask '(as-agent)' --agent migrator; ask '(delegates)'; ask '(skill)'; ask '/notes now'
for suite in agent skill; do
  reaudit eval monitor $suite.eval.yml ~/.claude/projects --sample 1 --format json >$suite.json || :
done
"""


def test_only_the_targets_part_is_judged(tmp_path):
    targets = {"agent": ".claude/agents/migrator.md", "skill": ".claude/skills/notes/SKILL.md"}
    files = {targets["agent"]: agent("migrator"), targets["skill"]: agent("notes", body="(notes)")}
    files |= {f"{k}.eval.yml": SUITE.replace("migrator.md", path) for k, path in targets.items()}
    done = drive(write(tmp_path, files), COMMAND, SCRIPT)
    found = {}
    for kind in targets:
        seen = json.loads((tmp_path / f"{kind}.json").read_text() or "{}")
        assert (seen.get("sessions"), seen.get("without_target")) == (5, 3), done.output
        found[kind] = [(run["passed"], run["steps"]) for run in seen["runs"]]
    assert found == {"agent": [(False, 1), (True, 1)], "skill": [(True, 1), (True, 1)]}
