"""The rules about one agent's fields: what is said, how loudly, and what the fix writes."""

import pytest

from rules.model.config import Config
from rules.model.fix import apply_fixes
from tests.support.files import agent, report

PATH = ".claude/agents/alpha.md"
PLUGIN = {".claude-plugin/plugin.json": '{"name": "kit"}'}
OURS = {
    *("wrong-tools-key", "no-usable-tools", "unknown-tool", "withheld-tool"),
    *("invalid-value", "ignored-field", "not-portable"),
}


def findings(files, **options):
    return [f for f in report(files, **options).findings if f.rule in OURS]


def with_fields(fields):
    return {PATH: agent("alpha", extra=fields + "\n")}


def codex(fields):
    text = 'name = "a"\ndescription = "Use for a."\ndeveloper_instructions = "Do a."\n'
    return {".codex/agents/a.toml": f"{text}{fields}\n"}


@pytest.mark.parametrize(
    ("fields", "rule", "severity", "fixed"),
    [
        ("allowed-tools: Read", "wrong-tools-key", "error", "tools: Read"),
        ("allowedTools:\n  - Read", "wrong-tools-key", "error", "tools:\n  - Read"),
        ("Tools: Read", "wrong-tools-key", "error", "tools: Read"),
        ("disallowed-tools: Bash", "wrong-tools-key", "error", "disallowedTools: Bash"),
        ("tools: Read\nallowed-tools: Grep", "wrong-tools-key", "warning", None),
        ("tools: Read\nallowed-tools: Read", "wrong-tools-key", "notice", "tools: Read"),
        ("tools: [read, grep]", "no-usable-tools", "error", "tools: [Read, Grep]"),
        ("tools: git, docker", "no-usable-tools", "error", None),
        ("tools: AskUserQuestion", "no-usable-tools", "error", None),
        ("tools: []", "no-usable-tools", "warning", None),
        ("tools: Read, MultiEdit # why", "unknown-tool", "warning", "tools: Read, Edit # why"),
        ("tools: Edit, MultiEdit", "unknown-tool", "notice", "tools: Edit"),
        ("tools: Bash, LS", "unknown-tool", "notice", "tools: Bash"),
        ("tools: Read bash(git *)", "unknown-tool", "warning", "tools: Read Bash(git *)"),
        ("tools: Read, Wirte", "unknown-tool", "warning", "tools: Read, Write"),
        ("tools: Read, terraform, git", "unknown-tool", "warning", None),
        ("disallowedTools: write", "unknown-tool", "warning", "disallowedTools: Write"),
        ("tools:\n- Read\n- AskUserQuestion", "withheld-tool", "warning", "tools:\n- Read"),
        ("disallowedTools: Bash(rm *)", "withheld-tool", "warning", None),
        ("model: default", "invalid-value", "warning", "model: inherit"),
        ("model: opus-4", "invalid-value", "warning", "model: opus"),
        ("model: claude-sonnet-4.5", "invalid-value", "warning", "model: sonnet"),
        ("model: claude-opus", "invalid-value", "warning", "model: opus"),
        ("tools: Read\uff0cGrep", "no-usable-tools", "error", "tools: Read Grep"),
        ("tools: [Bash, Read/Edit]", "unknown-tool", "warning", "tools: [Bash, Read, Edit]"),
        ("tools:\n- Read\n- Bash: for tests", "invalid-value", "warning", None),
        ("disallowedTools:\n  Bash: true", "invalid-value", "warning", None),
        (
            "hooks:\n  preToolUse:\n    - hooks: [{type: command, command: x}]",
            "ignored-field",
            "warning",
            "hooks:\n  PreToolUse:\n    - hooks: [{type: command, command: x}]",
        ),
        (
            "hooks:\n  Stop:\n    - command: x",
            "ignored-field",
            "warning",
            "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: x",
        ),
        ("model: gpt-4o", "invalid-value", "warning", None),
        ("model: [opus]", "invalid-value", "warning", None),
        ("permissionMode: accept-edits", "invalid-value", "warning", "permissionMode: acceptEdits"),
        ("effort: extreme", "invalid-value", "warning", None),
        ("memory: true", "invalid-value", "warning", None),
        ("isolation: worktrees", "invalid-value", "warning", "isolation: worktree"),
        ("maxTurns: 0", "invalid-value", "warning", None),
        ("background: yes", "invalid-value", "warning", "background: true"),
        (
            "experimental: {cacheTtl: 60m}",
            "invalid-value",
            "warning",
            "experimental: {cacheTtl: 1h}",
        ),
        ("max_turns: 3", "ignored-field", "warning", "maxTurns: 3"),
        ("Model: opus", "ignored-field", "warning", "model: opus"),
        ("version: 2\nargument-hint: file", "ignored-field", "notice", None),
        ("model: claude-haiku-4-5\neffort: low", "ignored-field", "notice", None),
    ],
)
def test_one_finding_and_its_fix(fields, rule, severity, fixed):
    files = with_fields(fields)
    [finding] = findings(files)
    assert (finding.rule, finding.severity) == (rule, severity)
    result = finding.fix and apply_fixes(files[PATH].encode(), [finding.fix]).decode()
    assert result == (fixed and with_fields(fixed)[PATH])


@pytest.mark.parametrize(
    "fields",
    [
        "tools: Read, Task, TodoWrite, mcp__db__query, Bash(git add *)",
        'tools: "*"',
        "tools: Read, AskUserQuestion\ninitialPrompt: Start.",
        "tools: Read\ndisallowedTools: Bash(rm *)",
        "model: Sonnet\neffort: 3\nmaxTurns: 5\nbackground: true\ncolor: teal",
        "model: opus[1m]",
        "model: claude-sonnet-4-5@20250929",
        "model: anthropic/claude-sonnet-4.5",
        "hooks:\n  TaskCompleted:\n    - hooks: [{type: command, command: x}]\n  Stop:",
        "model: us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "model: haiku\neffort: low",
    ],
)
def test_what_works_is_left_alone(fields):
    assert findings(with_fields(fields)) == []


def test_the_config_admits_what_a_newer_host_has():
    files = with_fields("tools: Teleport\nmodel: house\nmodels: 2")
    config = Config(extra_tools=("Teleport",), extra_models=("house",), extra_keys=("models",))
    assert len(findings(files)) == 3
    assert findings(files, config=config) == []


def test_only_a_newly_listed_unknown_tool_is_new():
    before = with_fields("tools: Read, git, docker")
    assert findings(with_fields("tools: Read, git"), before=before) == []
    assert report(with_fields("tools: Read, git"), before=before).change.resolved == ()
    assert len(findings(with_fields("tools: Read, git, helm"), before=before)) == 1


@pytest.mark.parametrize(
    ("fields", "severity"), [("permissionMode: plan", "warning"), ("initialPrompt: Go.", "notice")]
)
def test_a_plugin_agents_guards_do_not_hold(fields, severity):
    [finding] = findings({**PLUGIN, "agents/alpha.md": with_fields(fields)[PATH]})
    assert (finding.rule, finding.severity) == ("ignored-field", severity)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ('model = "gpt-5.5"\nmodel_reasoning_effort = "max"', [("invalid-value", "warning")]),
        ('model = "gpt-6-sol"\nmodel_reasoning_effort = "max"', []),
        ('model = "local-model"\nmodel_reasoning_effort = "minimal"', []),
        ('model = "sonnet"', [("invalid-value", "warning")]),
        ('sandbox_mode = "read-only"', [("ignored-field", "warning")]),
        ('sandbox_mode = "workspace-write"', [("ignored-field", "notice")]),
    ],
)
def test_codex_values(fields, expected):
    assert [(f.rule, f.severity) for f in findings(codex(fields))] == expected


def test_a_fleet_of_read_only_agents_gets_one_warning():
    def fleet(names):
        [text] = codex('sandbox_mode = "read-only"').values()
        return {f".codex/agents/{n}.toml": text.replace('"a"', f'"{n}"') for n in names}

    assert [f.severity for f in findings(fleet("abc"))] == ["warning", "notice", "notice"]
    [new] = findings(fleet("abc"), before=fleet("ab"))
    assert (new.path, new.severity) == (".codex/agents/c.toml", "warning")
    assert findings(fleet("bc"), before=fleet("abc")) == []


@pytest.mark.parametrize("field", ["mode: agent", "agent: edit"])
def test_a_short_key_of_an_editor_is_no_near_miss(field):
    assert findings({".github/agents/alpha.md": agent("alpha", extra=field + "\n")}) == []


def test_another_tools_list_is_no_near_miss_on_a_skill():
    path = ".claude/skills/alpha/SKILL.md"
    assert findings({path: agent("alpha", extra="agents: [codex, cursor]\n")}) == []
    assert len(findings({path: agent("alpha", extra="user_invocable: false\n")})) == 1


def test_a_description_cut_at_a_hash_gets_its_words_back():
    [finding] = findings({PATH: agent("alpha", "Use to post in #releases once tagged.")})
    assert finding.fix.replacement == 'description: "Use to post in #releases once tagged."\n'
    assert findings({PATH: agent("alpha", "Use to post notes. # keep it short")}) == []


@pytest.mark.parametrize(
    ("fields", "fixed"),
    [
        ("tools: [Read, Bash(npm test: *)]", 'tools: [Read, "Bash(npm test: *)"]'),
        ("color: a: b\ntools: Read # safe", 'color: "a: b"\ntools: Read # safe'),
        ("color: a: b\nmodel: haiku # cheap", 'color: "a: b"\nmodel: haiku # cheap'),
    ],
)
def test_a_value_that_the_hosts_repair_spoils_is_traced_to_the_yaml(fields, fixed):
    files = with_fields(fields)
    [finding] = [f for f in findings(files) if f.severity == "warning"]
    assert "not valid YAML" in finding.message
    assert apply_fixes(files[PATH].encode(), [finding.fix]).decode() == with_fields(fixed)[PATH]


@pytest.mark.parametrize(("tools", "expected"), [("", ["error"]), ("tools: [read]\n", [])])
def test_copilot_has_no_deny_list(tools, expected):
    files = {".github/agents/a.md": agent("a", extra=f"{tools}disallowedTools: Bash\n")}
    assert [finding.severity for finding in findings(files)] == expected


def test_a_copilot_tool_with_swapped_letters():
    files = {".github/agents/a.agent.md": agent("a", extra="tools: [read, serach]\n")}
    [finding] = report(files).findings
    assert "Write `search`" in finding.message
