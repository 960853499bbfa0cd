"""What happens as a skill or a command starts, through the CLI, on the probes of the real hosts."""

import json

import pytest

from tests.hosts.start_probes import (
    FORK,
    GEMINI_PROBES,
    MANUAL,
    OPENCODE_PROBES,
    PROBES,
    PROJECT,
    TARGETS,
    prompt,
    shell_cases,
    shell_files,
)
from tests.support.files import cli, report, write

EVERY_PROBE = [*PROBES, *GEMINI_PROBES, *OPENCODE_PROBES]
COMMAND = ".claude/commands/go.md"
GEMINI, OPENCODE = ".gemini/commands/go.toml", ".opencode/commands/go.md"
COPILOT = ".github/agents/go.agent.md"
POLICY = ".agents/skills/go/agents/openai.yaml"
KIT = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}


def check(root, files):
    """The errors and warnings of `reaudit check`."""
    findings = cli("check", write(root, files), "--no-user", "--format", "json").json["findings"]
    return [finding for finding in findings if finding["severity"] != "notice"]


def test_load_time_shell_is_reported_where_the_host_aborts(tmp_path):
    cases, files = shell_cases(), dict(PROJECT)
    for number, case in enumerate(cases):
        files |= shell_files(case, f"s{number}")
    found = [f for f in check(tmp_path, files) if f["rule"] == "inline-shell-fails"]
    reported = [cases[int(finding["path"].split("/")[2][1:])] for finding in found]
    foreseen = [case for case in cases if case["aborts"] and not case.get("missed")]
    assert sorted(map(str, reported)) == sorted(map(str, foreseen))


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    files = TARGETS | {probe.path: probe.text for probe in EVERY_PROBE}
    return check(tmp_path_factory.mktemp("probes"), files)


@pytest.mark.parametrize("probe", EVERY_PROBE, ids=lambda probe: probe.path)
def test_a_probe_draws_the_rule_of_what_the_host_did(probed, probe):
    rules = {f["rule"] for f in probed if f["path"] == probe.path} & {p.rule for p in PROBES}
    assert rules == {probe.rule} - {None}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("path", "text", "wrong", "right"),
    [
        (COMMAND, prompt(body="Pick $1 onto $2."), "$1 onto $2", "$0 onto $1"),
        (COMMAND, "  Pick $1 onto $2.\n", "$1 onto $2", "$0 onto $1"),
        (COMMAND, prompt(body="$ARGUMENTS at $2 a day."), "$2", "\\$2"),
        (COMMAND, prompt(body="Read {{args}}."), "{{args}}", "$ARGUMENTS"),
        (COMMAND, prompt(body="!`npm ls`"), "job\n", "job\nallowed-tools: Bash(npm ls)\n"),
        (COMMAND, prompt("agent: Explore"), "Explore\n", "Explore\ncontext: fork\n"),
        (COMMAND, prompt("model: claude-3-5-haiku-latest"), "claude-3-5-haiku-latest", "haiku"),
        (COMMAND, prompt("allowed-tools: Bash(make -C *:*)"), "*:*", "*"),
        (GEMINI, 'prompt = """\nRead\n$ARGUMENTS.\n"""\n', "$ARGUMENTS", "{{args}}"),
        (GEMINI, "prompt = '!{grep \"{{args}}\" a}'\n", '"{{args}}"', "{{args}}"),
        (OPENCODE, prompt(body="Pick $0 onto $1."), "$0 onto $1", "$1 onto $2"),
        (OPENCODE, prompt(body="Read $ARGUMENTS[1]."), "$ARGUMENTS[1]", "$2"),
        (COPILOT, prompt("tools: [read, terminal]"), "terminal", "execute"),
    ],
)
def test_the_fix_writes_what_was_meant(tmp_path, path, text, wrong, right, ending):
    write(tmp_path, {path: text.replace("\n", ending)})
    cli("check", tmp_path, "--no-user", "--fix")
    mended = text.replace(wrong, right).replace("\n", ending)
    assert (tmp_path / path).read_bytes().decode() == mended


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (COMMAND, prompt(body="Make $0 a function, as in `sed -n 1p src/$1`. $ARGUMENTS")),
        (COMMAND, prompt(body='For example, subagent_type: "tuner".')),
        (COMMAND, prompt(body="Run /other:review, which another plugin has.")),
        (COMMAND, prompt(FORK, body="Do not ask the user.")),
        (".claude/skills/go/SKILL.md", prompt("name: go", body="Plans start at $1 a day.")),
        (OPENCODE, prompt(body="Review $1:\n```diff\n!`git diff`\n```")),
        (GEMINI, 'prompt = "Explain {{args}}, and what $ARGUMENTS means elsewhere."\n'),
        (COPILOT, prompt("tools: [editFiles, runCommands, search/codebase, my-server/*]")),
        (COPILOT, prompt("handoffs: [{label: Go, agent: agent, prompt: Go}]")),
    ],
)
def test_what_only_looks_like_a_fault_is_quiet(tmp_path, path, text):
    assert check(tmp_path, {path: text}) == []


def test_a_command_in_opencodes_config_is_reported_on_its_line(tmp_path):
    config = {"command": {"go": {"description": "Go", "template": "One.\n\n\n\n\n\nRead $0."}}}
    [finding] = check(tmp_path, {"opencode.json": json.dumps(config, indent=2)})
    assert (finding["rule"], finding["line"]) == ("argument-mismatch", 5)


def test_a_fork_that_is_told_to_ask_is_reported_and_a_plain_command_is_not(tmp_path):
    body = "Ask the user which version to release."
    files = {COMMAND: prompt(FORK, body=body), ".claude/commands/plain.md": body}
    assert [(f["rule"], f["path"]) for f in check(tmp_path, files)] == [("asks-user", COMMAND)]


@pytest.mark.parametrize(
    ("says", "switch"),
    [
        ("allow_implicit", {POLICY: "policy:\n  allow_implicit_invocation: false\n"}),
        ("skills.disabled", {".gemini/settings.json": '{"skills": {"disabled": ["go"]}}'}),
        ("permission.skill", {"opencode.json": '{"permission": {"skill": {"go": "deny"}}}'}),
    ],
)
def test_a_host_that_ignores_the_manual_switch_is_quiet_once_its_own_is_set(tmp_path, says, switch):
    files = {".agents/skills/go/SKILL.md": prompt("name: go", MANUAL)}
    sign = {".codex/config.toml": ""} if POLICY in switch else dict.fromkeys(switch, "{}")
    [finding] = check(tmp_path, files | sign)
    assert finding["rule"] == "manual-ignored" and says in finding["message"]
    assert check(tmp_path, switch) == []


def test_a_plugins_command_without_description_is_a_warning_once_the_model_loses_it():
    before, after = (KIT | {"kit/commands/go.md": text} for text in (prompt(), "Go.\n"))
    said = [
        [f.severity for f in report(after, before=base).findings if f.rule == "unreachable"]
        for base in (KIT, before)
    ]
    assert said == [["notice"], ["warning"]]


def test_a_group_in_a_substitution_is_no_misnumbered_argument():
    assert report({COMMAND: "Apply `s/(old)/$1-new/` to each name.\n"}).findings == ()


def test_nobody_is_advised_to_approve_a_bare_shell():
    findings = report({COMMAND: "State: !`cat steps.txt | sh`\n"}).findings
    [finding] = [f for f in findings if f.rule == "inline-shell-fails"]
    assert "Move the command into a script" in finding.message
    assert finding.fix is None


def test_a_refusal_is_new_beside_an_old_fault_of_the_same_command():
    def project(rule):
        text = f"---\nallowed-tools: Bash({rule})\n---\n!`npm run $ARGUMENTS`\n"
        return {".claude/commands/go.md": text}

    result = report(project("npm run"), before=project("npm run *"))
    assert [finding.rule for finding in result.findings] == ["inline-shell-fails"]
