"""What `reaudit check` advises, and what it restores from the base."""

import pytest

from tests.support.files import agent, cli, write
from tests.support.repos import Checkout

SKILL = ".claude/skills/notes/SKILL.md"
BODY = "Take notes.\n"
ROLE = 'name = "aide"\ndescription = "Use to help."\ndeveloper_instructions = "You help."\n'


def findings(path, *flags):
    return cli("check", path, "--no-user", "--format", "json", *flags).json["findings"]


@pytest.mark.parametrize(
    ("path", "whole", "cut"),
    [
        (".claude/agents/aide.md", agent("aide", body=BODY), BODY),
        (".github/skills/aide/SKILL.md", agent("aide", body=BODY), BODY),
        (".claude/agents/aide.md", agent("aide", body=BODY), f"---\nname: aide\n---\n{BODY}"),
        (".codex/agents/aide.toml", ROLE, ROLE.replace('description = "Use to help."\n', "")),
        (
            ".claude-plugin/marketplace.json",
            '{\n  "name": "shop",\n  "owner": {"name": "Acme"},\n  "plugins": []\n}\n',
            '{\n  "name": "shop",\n  "plugins": []\n}\n',
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_a_change_deleted_is_restored(tmp_path, path, whole, cut, newline):
    whole, cut = (text.replace("\n", newline) for text in (whole, cut))
    Checkout(tmp_path, {path: whole}).commit({path: cut}, branch="work")
    assert cli("check", tmp_path, "--no-user", "--base", "main").code == 1
    cli("check", tmp_path, "--no-user", "--base", "main", "--fix")
    assert (tmp_path / path).read_bytes().decode() == whole


def test_only_a_label_is_sent_under_metadata(tmp_path):
    extra = "disable-model-invocation: true\nauthor: Ann\n"
    [finding] = findings(write(tmp_path, {SKILL: agent("notes", extra=extra)}))
    assert finding["severity"] == "notice"
    assert "Leave `disable-model-invocation` in place" in finding["message"]
    assert "Move `author` under `metadata`" in finding["message"]


def test_a_broken_config_is_one_error(tmp_path):
    config = '[agents.aide]\ndescription = "Helps."\nconfig_file = "agents/aide.toml"\n'
    files = {
        ".codex/config.toml": config + "[agents.aide]\n",
        ".codex/agents/aide.toml": 'developer_instructions = "You help."\n',
    }
    errors = [f["path"] for f in findings(write(tmp_path, files)) if f["severity"] == "error"]
    assert errors == [".codex/config.toml"]


def test_a_suggested_name_is_made_of_the_authors_words(tmp_path):
    files = {".claude/skills/Tax_Forms/SKILL.md": agent("Tax Forms")}
    [finding] = [f for f in findings(write(tmp_path, files)) if f["rule"] == "skill-invalid"]
    assert "`tax-forms`" in finding["message"]


def test_a_skill_without_a_folder_is_moved_and_not_renamed(tmp_path):
    files = {".claude-plugin/plugin.json": '{"name": "kit"}', "skills/SKILL.md": agent("water")}
    [finding] = findings(write(tmp_path, files))
    assert "Move it to `skills/water/SKILL.md`" in finding["message"]


def test_moving_a_hosts_last_skill_away_is_a_warning(tmp_path):
    moved = {".github/skills/notes/SKILL.md": None, ".github/notes/SKILL.md": agent("notes")}
    Checkout(tmp_path, {".github/skills/notes/SKILL.md": agent("notes")}).commit(moved, "work")
    said = [(f["severity"], f["rule"]) for f in findings(tmp_path, "--base", "main")]
    assert said == [("warning", "skill-undiscovered")]


@pytest.mark.parametrize(
    "broken", [BODY, agent("notes", "Use for notes: any.", body=BODY), agent("Notes", body=BODY)]
)
@pytest.mark.parametrize("beside", [{}, {".claude-plugin/plugin.json": '{"name": "kit"}'}])
def test_breaking_a_published_skill_is_a_warning_with_a_fix(tmp_path, broken, beside):
    path = "skills/notes/SKILL.md"
    Checkout(tmp_path, {path: agent("notes", body=BODY)} | beside).commit({path: broken}, "work")
    [finding] = [f for f in findings(tmp_path, "--base", "main") if f["severity"] != "notice"]
    assert finding["fix"]
