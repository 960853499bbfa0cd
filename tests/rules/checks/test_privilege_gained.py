import pytest

from rules.model.config import Config
from tests.support.files import agent, report

PATH = ".claude/agents/helper.md"
READ = "tools: Read\n"
HOOK = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: {}\n"
SERVER = "mcpServers:\n  - db:\n      command: npx\n      args: [{}]\n"
IGNORE = "# reaudit: ignore[privilege-gained]\n"
CODEX = 'name = "a"\ndescription = "Use for a."\ndeveloper_instructions = "Work."\n'


def files(fields, path=PATH):
    return {path: agent("helper", extra=fields)}


def found(before, after, **options):
    findings = report(after, before=before, **options).findings
    return [f for f in findings if f.rule == "privilege-gained"]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        (READ, "tools: Read, Bash(git *)\n", 4, "the shell tool `Bash`"),
        (READ, "tools: Read, Edit\n", 4, "the write tool `Edit`"),
        (READ, "", 2, "every tool"),
        (READ, 'tools: "*"\n', 4, "every tool"),
        (READ, READ + "memory: project\n", 5, "through `memory`"),
        ("disallowedTools: Write, Edit, NotebookEdit\n", "disallowedTools: Edit\n", 4, "`Write`"),
        ("disallowedTools: Write\n", "", 2, "`Write`"),
        ("disallowedTools: Bash\n", "", 2, "`Bash`"),
        (READ, READ + "permissionMode: bypassPermissions\n", 5, "bypassPermissions"),
        (READ, READ + HOOK.format("./a.sh"), 9, "`Stop` hook that runs `./a.sh`"),
        (HOOK.format("./a.sh"), HOOK.format("./b.sh"), 8, "`./b.sh`"),
        (READ, READ + "mcpServers: [github]\n", 5, "MCP server `github`"),
        (SERVER.format("one"), SERVER.format("two"), 5, "`npx two`"),
    ],
)
def test_a_gain_is_named_on_its_line(old, new, line, words):
    [finding] = found(files(old), files(new))
    assert (finding.line, finding.severity) == (line, "warning")
    assert words in finding.message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "tools: Read, Bash, Write, PowerShell\n"),
        ("tools: Read, Bash\n", "tools: [Bash, Read, Grep]\n"),
        ("tools: Write, MultiEdit\n", "tools: Write, Edit\n"),
        (READ, "tools: Read, Bash\ndisallowedTools: Bash\n"),
        (HOOK.format("./a.sh"), HOOK.format("./a.sh") + "          timeout: 5\n"),
        (READ, READ + "permissionMode: plan\n"),
    ],
)
def test_other_edits_are_quiet(old, new):
    assert found(files(old), files(new)) == []


def test_a_new_agent_may_have_tools_but_not_standing_privileges():
    assert found({}, files("tools: Bash, Write\n")) == []
    assert found(None, files(HOOK.format("./a.sh"))) == []
    assert "This new agent has" in found({}, files(HOOK.format("./a.sh")))[0].message


def test_a_rename_neither_hides_a_gain_nor_makes_one():
    moved, hook = ".claude/agents/team/other.md", HOOK.format("./a.sh")
    assert [f.path for f in found(files(READ), files("tools: Bash\n", moved))] == [moved]
    assert found(files(hook), files(hook, moved)) == []


def test_a_field_that_plugins_ignore_counts_once_the_agent_leaves_the_plugin():
    fields = READ + "permissionMode: bypassPermissions\n"
    plugin = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
    inside = plugin | files(fields, "kit/agents/helper.md")
    assert found(plugin, inside) == []
    assert found(inside, plugin | files(fields))


def test_a_broken_limit_is_left_to_the_rule_that_explains_it():
    before, after = files(READ), files("allowed-tools: Read\n")
    assert [f.rule for f in report(after, before=before).findings if f.severity != "notice"] == [
        "wrong-tools-key"
    ]
    assert found(before, after, config=Config(rules={"wrong-tools-key": "off"}))
    cut = {PATH: agent("helper", "Use for a --- b.", READ)}
    rules = {f.rule for f in report(cut, before=before).findings}
    assert "fields-lost" in rules and "privilege-gained" not in rules


def test_only_the_base_branch_can_suppress_it():
    assert found(files(READ), files(IGNORE + "tools: Bash\n"))
    assert found(files(IGNORE + READ), files(IGNORE + "tools: Bash\n")) == []


@pytest.mark.parametrize(
    "added", ['[mcp_servers.db]\ncommand = "db"\n', 'sandbox_mode = "danger-full-access"\n']
)
def test_codex_agents(added):
    path = ".codex/agents/a.toml"
    assert [f.line for f in found({path: CODEX}, {path: CODEX + added})] == [4]


def test_copilot_agents_and_a_file_that_two_hosts_read():
    path = ".github/agents/helper.agent.md"
    before = files("tools: [read]\n", path)
    assert "shell tool" in found(before, files("tools: [read, shell]\n", path))[0].message
    assert found(files("tools: [execute]\n", path), files("tools: [Bash]\n", path)) == []
    assert len(found(before | files(READ), before | files("tools: Bash\n"))) == 1
