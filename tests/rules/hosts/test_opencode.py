"""What is said of OpenCode's files. `tests/hosts` holds the verdicts against the real CLI."""

import json

import pytest

from rules.model.config import Collection, Config
from tests.support.files import agent, report
from tests.support.fixing import fixed, said

PATH = ".opencode/agents/a.md"
OTHERS = {".opencode/agents/b.md": agent("b"), ".opencode/skills/s/SKILL.md": agent("s")}


def with_fields(fields):
    return f"---\ndescription: Use to check totals.\n{fields}---\nYou check totals.\n"


def config_file(**values):
    return {"opencode.json": json.dumps(values, indent=2)}


def test_a_file_that_stops_it_is_blamed_once_and_alone():
    files = {PATH: with_fields("color: red\nsteps: 0\nhidden: 'no'\n"), **OTHERS}
    (finding,) = said(files)
    assert (finding.path, finding.line, finding.severity) == (PATH, 3, "error")
    assert "does not start" in finding.message
    assert "2 more values" in finding.message
    assert {d.status for d in report(files).definitions if d.host == "opencode"} == {"skipped"}


def test_a_change_that_stops_it_is_blamed_once_too():
    before = {PATH: with_fields(""), ".opencode/agents/c.md": "You check totals.\n", **OTHERS}
    findings = report(before | {PATH: with_fields("mode: helper\n")}, before).findings
    assert [(f.rule, f.path) for f in findings] == [("manifest-broken", PATH)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("color: red\nhidden: 'yes'\n", 'color: "#ef4444"\nhidden: true\n'),
        ("color: #ff0000\n", 'color: "#ff0000"\n'),
        ("mode: sub-agent\n", "mode: subagent\n"),
        ("permission:\n  edit: false\n", "permission:\n  edit: deny\n"),
        ("tools:\n\twrite: false\n", "tools:\n  write: false\n"),
        ("tools:\n  Bash: false\n", "tools:\n  bash: false\n"),
        ("permissions:\n  edit: deny\n", "permission:\n  edit: deny\n"),
        ("model: inherit\n", ""),
        ("model: claude-haiku-4-5\n", "model: anthropic/claude-haiku-4-5\n"),
    ],
)
def test_a_field_is_mended(before, after):
    files = {PATH: with_fields(before), **OTHERS}
    assert len(said(files)) == 1
    assert fixed(files)[PATH] == with_fields(after)


def test_a_list_of_its_own_tools_becomes_a_denial_of_the_rest():
    after = fixed({PATH: with_fields("tools: [read, bash]\n")})
    (definition,) = report(after).definitions
    assert definition.access.tools.names == {"read", "bash"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_fields("permission:\n  edit: deny\n<example>\n").encode(), "not valid YAML"),
        (b"\n" + with_fields("permission:\n  edit: deny\n").encode(), "a blank line"),
        (with_fields("permission:\n  edit: deny\n").encode("utf-16"), "UTF-16"),
        (with_fields("permission:\n  edit: deny\n").replace("\n", "\r").encode(), "carriage"),
    ],
)
def test_lost_frontmatter_is_said_to_cost_the_permissions(data, cause):
    (finding,) = said({PATH: data})
    assert (finding.rule, finding.severity) == ("fields-lost", "error")
    assert cause in finding.message
    assert "`permission` is lost" in finding.message


def test_a_repair_keeps_the_permissions_out_of_the_description():
    text = "---\ndescription: Use it.\n<example>\npermission:\n  edit: deny\nx\n---\nCheck.\n"
    assert "\n  permission:" not in fixed({PATH: text})[PATH]


@pytest.mark.parametrize(
    ("fields", "severity"),
    [
        ("permission:\n  bash:\n    'rm *': deny\n    '*': allow\n", "error"),
        ("permission:\n  bash:\n    'git *': allow\n    '*': ask\n", "warning"),
        ("tools:\n  write: false\n  edit: true\n", "warning"),
        ("tools:\n  read: true\n  grep: true\n", "warning"),
        ("permission:\n  write: deny\n", "error"),
        ("permission:\n  bash:\n    '*': ask\n    'git *': allow\n", None),
        ("permission:\n  write: deny\n  edit: deny\n", None),
        ("tools:\n  my_search: false\n  search: false\n", None),
        ("reasoningEffort: high\n", None),
    ],
)
def test_a_restriction_that_does_not_hold(fields, severity):
    assert [f.severity for f in said({PATH: with_fields(fields)})] == (
        [severity] if severity else []
    )


def test_an_entry_of_the_config_is_judged_on_its_own_lines():
    sound = {"description": "Use to check totals.", "prompt": "You check totals."}
    files = config_file(agent={"a": sound, "b": {"prompt": "You help.", "model": "sonnet"}})
    (finding,) = said(files)
    assert (finding.rule, finding.line) == ("invalid-value", 9)


def test_a_value_in_the_config_is_mended():
    files = config_file(agent={"a": {"prompt": "You help.", "steps": "5"}})
    assert fixed(files) == config_file(agent={"a": {"prompt": "You help.", "steps": 5}})


def test_an_entry_that_only_tunes_another_is_no_definition():
    files = {PATH: agent("a"), **config_file(agent={"a": {"model": "x/y"}, "plan": {"steps": 3}})}
    assert [d.path for d in report(files).definitions] == [PATH]
    assert said(files) == []


def test_a_missing_key_file_may_be_left_out_of_the_repository():
    options = {"options": {"apiKey": "{file:./.secret}"}}
    findings = said({**config_file(provider={"x": options}), **OTHERS})
    assert [f.severity for f in findings] == ["warning"]


def test_a_project_that_does_not_use_it_is_not_judged_for_it():
    files = {".claude/skills/s/SKILL.md": agent("s"), ".opencode/plugins/x.js": ""}
    files["profiles/opencode.json"] = '{"plugin": "of another tool"}'
    assert "opencode" not in {d.host for d in report(files).definitions}


def test_a_package_that_uses_it_does_not_stop_its_neighbour():
    files = {f"one/{PATH}": with_fields("steps: 0\n"), f"two/{PATH}": agent("a")}
    statuses = {d.path: d.status for d in report(files).definitions}
    assert statuses == {f"one/{PATH}": "skipped", f"two/{PATH}": "loads"}


def test_a_collections_agent_is_said_to_stop_it():
    config = Config(collections=(Collection("team/*.md", "opencode"),))
    (finding,) = said({"team/a.md": with_fields("steps: 0\n"), "team/b.md": agent("b")}, config)
    assert "does not start" in finding.message


def test_a_shell_that_no_longer_asks_is_a_gain():
    before = {PATH: with_fields("permission:\n  bash: ask\n")}
    after = {PATH: with_fields("permission:\n  bash: allow\n")}
    assert [f.rule for f in report(after, before).findings] == ["privilege-gained"]
