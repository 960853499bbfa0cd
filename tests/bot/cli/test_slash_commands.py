"""Slash commands are definitions like any other, through `reaudit check`."""

import pytest

from tests.support.files import agent, cli, write
from tests.support.repos import Checkout

SHIP, SKILL = ".claude/commands/git/ship.md", ".claude/skills/ship/SKILL.md"
CALLER = ".claude/commands/release.md"
FIRST, SECOND = ".claude/commands/diff-review.md", ".claude/commands/pr-review.md"
KIT = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
REVIEW = "Reviews pull requests for bugs, missing tests, and naming conventions."
ALIKE = "Reviews code in a pull request for bugs, race conditions, and missing tests."


def command(description="Ship the change", extra="", body="Tag it and push the tag.\n"):
    return f"---\ndescription: {description}\n{extra}---\n{body}"


def check(root, *flags):
    return cli("check", root, "--no-user", "--format", "json", *flags).json


def said(result):
    """The errors and warnings."""
    found = (f for f in result["findings"] if f["severity"] != "notice")
    return [(f["rule"], f["severity"], f["path"]) for f in found]


def changed(root, before, edits):
    return check(Checkout(root, before).commit(edits, "work").path, "--base", "main")


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({SHIP: command("Ship it\n  now: or never")}, "fields-lost"),
        ({SHIP: command(extra="model: sonet\n")}, "invalid-value"),
        ({SHIP: command(extra="allowed-tools: Raed\n")}, "unknown-tool"),
        ({SHIP: command(extra="allowed_tools: Read\n")}, "ignored-field"),
        ({".claude/commands/compact.md": command()}, "shadowed"),
        ({".claude/commands/ship.md": command(), SKILL: agent("ship")}, "shadowed"),
        (KIT | {"kit/commands/a.md": command(), "kit/skills/a/SKILL.md": agent("a")}, "shadowed"),
        ({FIRST: command(REVIEW), SECOND: command(ALIKE)}, "description-overlap"),
    ],
)
def test_a_command_is_judged_like_a_skill(tmp_path, files, rule):
    assert [found for found, _, _ in said(check(write(tmp_path, files)))] == [rule]


@pytest.mark.parametrize(
    "files",
    [
        {FIRST: command(REVIEW), SECOND: command(ALIKE, "disable-model-invocation: true\n")},
        {FIRST: command(REVIEW), ".claude/skills/pr-review/SKILL.md": agent("pr-review", ALIKE)},
    ],
    ids=["only the user starts it", "it is the way in to a skill"],
)
def test_a_command_that_is_no_rival_does_not_overlap(tmp_path, files):
    assert said(check(write(tmp_path, files))) == []


def test_commands_count_against_the_listing_budget(tmp_path):
    files = {f".claude/commands/c{n}.md": command(f"word{n} " * 140) for n in range(35)}
    assert "listing-budget" in [rule for rule, _, _ in said(check(write(tmp_path, files)))]


def test_a_users_command_hides_the_projects(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(write(tmp_path / "home", {SHIP: command("Ship my way")})))
    result = cli("check", write(tmp_path / "project", {SHIP: command()}), "--format", "json").json
    assert said(result) == [("shadowed", "warning", SHIP)]


def test_a_command_that_becomes_a_skill_is_a_move(tmp_path):
    old = ".claude/commands/ship.md"
    before = {old: command(), CALLER: "Run /ship first.\n"}
    result = changed(tmp_path, before, {old: None, SKILL: command(extra="name: ship\n")})
    assert [shift["action"] for shift in result["change"]["definitions"]] == ["renamed"]
    assert said(result) == []


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("Run /git:ship first.", "error"),
        ("Afterwards `/git:ship` is open to the user.", "warning"),
        ('A user may say "run /git:ship first".', None),
        ("For example, run /git:ship.", None),
        ("Run /other:ship first.", None),
    ],
)
def test_a_call_to_a_command_that_the_change_removes(tmp_path, text, severity):
    result = changed(tmp_path, {SHIP: command(), CALLER: text + "\n"}, {SHIP: None})
    assert said(result) == ([("unresolved-skill", severity, CALLER)] if severity else [])


@pytest.mark.parametrize(
    ("folder", "ending", "form"),
    [
        (".claude", "md", "{}\n"),
        (".opencode", "md", "{}\n"),
        (".gemini", "toml", 'prompt = "{}"\n'),
    ],
)
def test_a_call_follows_a_command_that_is_renamed(tmp_path, folder, ending, form):
    old, new, caller = (f"{folder}/commands/{n}.{ending}" for n in ("ship", "publish", "release"))
    text = form.format("Tag it and push the tag.")
    before = {old: text, caller: form.format("Run /ship first.")}
    repo = Checkout(tmp_path, before).commit({old: None, new: text}, "work")
    cli("check", repo.path, "--no-user", "--base", "main", "--fix")
    assert (repo.path / caller).read_text() == form.format("Run /publish first.")


@pytest.mark.parametrize(
    ("line", "old", "new", "rule"),
    [
        ("Run /{} first.", "ship", "ship-it", "unresolved-skill"),
        ("Use the `{}` skill.", "ship", "ship-it", "unresolved-skill"),
        ("Then use kit:{} to end.", "ship", "ship-it", "unresolved-skill"),
        ("Use the `{}` agent.", "tuner", "sql-tuner", "dangling-agent"),
        ('Use subagent_type: "kit:{}".', "tuner", "sql-tuner", "dangling-agent"),
        ("Then use kit:{} to end.", "ship", "tuner", None),
        ("Run /{} first.", "ship", "compact", None),
        ("Run /{} first.", "kit:ship", "other:deploy", None),
        ("Then {} the change.", "ship", "publish", None),
        ("For example, run /{}.", "ship", "ship-it", None),
    ],
)
def test_a_change_that_points_a_call_at_nothing(tmp_path, line, old, new, rule):
    caller = "kit/commands/release.md"
    before = KIT | {"kit/commands/ship.md": command(), "kit/agents/tuner.md": agent("tuner")}
    old_text, new_text = (command("Cut a release", body=line.format(n)) for n in (old, new))
    result = changed(tmp_path, before | {caller: old_text}, {caller: new_text})
    assert said(result) == ([(rule, "warning", caller)] if rule else [])
