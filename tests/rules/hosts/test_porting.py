"""An agent in another host's form gets one suggestion, which never gives it more."""

import itertools
import re
from pathlib import Path

import pytest

from tests.support.files import report
from tests.support.fixing import fixed, said

PLACES = {
    "claude-code": ".claude/agents/a.md",
    "codex": ".codex/agents/a.toml",
    "copilot": ".github/agents/a.agent.md",
    "gemini": ".gemini/agents/a.md",
    "opencode": ".opencode/agents/a.md",
}
PROMPT = 'You check totals with `\\d+`, and say """done""".'


def markdown(fields):
    return f"---\nname: a\ndescription: Use to check totals.\n{fields}---\n{PROMPT}\n"


def toml(fields):
    head = 'name = "a"\ndescription = "Use to check totals."\n'
    return f"{head}{fields}developer_instructions = '''\n{PROMPT}\n'''\n"


# An agent that only reads, as each host writes it.
READERS = {
    "claude-code": markdown("disallowedTools: Write, Edit, Bash, Agent\nmodel: haiku\n"),
    "codex": toml('sandbox_mode = "read-only"\nmodel = "gpt-6-luna"\n'),
    "copilot": markdown("tools: ['read/readFile', 'search/codebase']\n"),
    "gemini": markdown("tools: [read_file, grep_search]\nmax_turns: 5\n"),
    "opencode": markdown("mode: subagent\npermission:\n  edit: deny\n  bash: deny\n  task: deny\n"),
}


def loaded(files, host):
    (agent,) = [d for d in report(files).definitions if d.host == host]
    return agent


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations(PLACES, 2)))
def test_a_reader_stays_a_reader(source, target):
    files = {PLACES[target]: READERS[source]}
    findings = said(files)
    if target == "codex":  # which can limit no agent's tools
        assert any("no way to keep" in finding.message for finding in findings)
        assert fixed(files) == files
        return
    assert len({finding.fix for finding in findings if finding.fix}) == 1
    after = fixed(files)
    agent = loaded(after, target)
    tools = agent.access.tools
    assert (agent.status, agent.description) == ("loads", "Use to check totals.")
    assert agent.document.body.strip() == PROMPT
    assert (tools.write, tools.shell, tools.can_delegate) == ((), (), False)
    assert any("read" in name.lower() for name in tools.names)
    assert said(after) == []


@pytest.mark.parametrize("host", PLACES)
def test_an_agent_in_its_own_hosts_form_is_left_alone(host):
    files = {PLACES[host]: READERS[host]}
    assert fixed(files) == files
    assert "other-hosts-form" not in {finding.rule for finding in said(files)}


def test_a_nameless_agent_is_not_revived_without_its_restrictions():
    files = {PLACES["claude-code"]: READERS["opencode"].replace("name: a\n", "")}
    tools = loaded(fixed(files, passes=1), "claude-code").access.tools
    assert (tools.write, tools.shell) == ((), ())


def test_an_agent_with_no_restriction_becomes_toml():
    after = fixed({PLACES["codex"]: markdown("model: sonnet\ncolor: red\n")})
    agent = loaded(after, "codex")
    assert (agent.status, agent.document.get("model")) == ("loads", "gpt-6-sol")
    assert agent.document.body.strip() == PROMPT
    assert "# color: red" in after[PLACES["codex"]]


def test_the_manuals_example():
    page = (Path(__file__).parents[3] / "docs/hosts.md").read_text()
    before, after = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    path = PLACES["opencode"]
    assert fixed({path: markdown(before)}) == {path: markdown(after)}


def test_it_says_what_has_no_equivalent():
    fields = "tools: Read, NotebookEdit, mcp__db__query\ncolor: red\nskills: [x]\nmaxTurns: 9\n"
    files = {PLACES["gemini"]: markdown(fields)}
    (finding,) = said(files)
    assert "no equivalent of `NotebookEdit`, `color` or `skills`" in finding.message
    after = "tools:\n  - read_file\n  - mcp_db_query\n# color: red\n# skills: [x]\nmax_turns: 9\n"
    assert fixed(files) == {PLACES["gemini"]: markdown(after)}


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ("tools: Read, Bash(git diff:*)\n", "Bash(git diff:*)"),
        ("tools: Read, Edit\npermissionMode: plan\n", "permissionMode"),
        ("tools: Bash\nhooks:\n  PreToolUse: []\n", "hooks"),
        ("tools: Read\nreadonly: true\n", "readonly"),
    ],
)
@pytest.mark.parametrize("host", ["gemini", "opencode"])
def test_a_restriction_that_cannot_be_kept_is_left_to_the_author(host, fields, kept):
    (finding,) = said({PLACES[host]: markdown(fields)})
    assert finding.fix is None
    assert f"no way to keep `{kept}`" in finding.message


def test_a_rule_that_asks_first_is_left_to_the_author():
    files = {PLACES["claude-code"]: markdown("mode: subagent\npermission:\n  bash: ask\n")}
    (finding,) = [f for f in said(files) if f.rule == "other-hosts-form"]
    assert "no way to keep `permission.bash`" in finding.message
    assert fixed(files) == files


@pytest.mark.parametrize("host", ["gemini", "opencode"])
def test_a_denied_server_stays_denied(host):
    after = fixed({PLACES[host]: markdown("disallowedTools: mcp__db\nmodel: sonnet\n")})
    text = after[PLACES[host]]
    assert "db_*: deny" in text if host == "opencode" else "mcp_" not in text
    assert loaded(after, host).access.tools.shell


@pytest.mark.parametrize("host", ["gemini", "opencode"])
def test_bad_yaml_is_repaired_in_the_same_suggestion(host):
    text = (
        "---\nname: a\ndescription: Use it.\n<example>\nhi\n</example>\ntools: Read\n---\nCheck.\n"
    )
    after = fixed({PLACES[host]: text}, passes=1)
    agent = loaded(after, host)
    assert (agent.status, agent.access.tools.write) == ("loads", ())
    assert "<example>" in agent.description


def test_an_opencode_port_allows_nothing_that_the_project_denies():
    after = fixed({PLACES["opencode"]: markdown("tools: Read, Bash, mcp__db\n")})
    assert "allow" not in after[PLACES["opencode"]]
