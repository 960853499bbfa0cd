"""Changes that break what was sound, in ways of which no host says a word."""

import json
import random

import pytest

from rules.model.fix import apply_fixes
from tests.fuzz.mutations import mutate
from tests.support.files import agent, report


def manifest(**keys):
    return json.dumps({"name": "kit", "version": "1.0.0"} | keys, indent=2)


def prompt(head, body="You review one change and report on it.\n"):
    return f"---\n{head}\n---\n{body}"


def with_tools(tools, body):
    return {AGENT: agent("aide", extra=f"tools: {tools}\n", body=body)}


AGENT, COMMAND = "kit/agents/aide.md", "kit/commands/go.md"
SKILL, GUIDE = "kit/skills/sow/SKILL.md", "kit/skills/sow/references/guide.md"
SCRIPT, DATA = "kit/skills/sow/scripts/plan.py", "kit/skills/sow/dates.json"
MARKET, PLUGIN = ".claude-plugin/marketplace.json", "kit/.claude-plugin/plugin.json"
CURSOR, CURSOR_HOOKS = "kit/.cursor-plugin/plugin.json", "kit/hooks/hooks-cursor.json"
CODEX, PROMPT = "kit/.codex-plugin/plugin.json", "prompts/plan.prompt.md"
OWN_COMMAND, COPILOT_AGENT = ".claude/commands/ship.md", ".github/agents/tour.agent.md"
GUIDE_OF_HOST = "GEMINI.md"
SAYS = "description: Use when the garden needs a plan for the year."
BASE = {
    MARKET: manifest(
        name="shop", owner={"name": "A"}, plugins=[{"name": "kit", "source": "./kit"}]
    ),
    PLUGIN: manifest(),
    CURSOR: manifest(agents="./agents/"),
    CURSOR_HOOKS: '{"hooks": {}}',
    AGENT: agent("aide"),
    COMMAND: prompt("description: Start the work.\nallowed-tools: Read"),
    SKILL: agent("sow", body="Read [the guide](references/guide.md) \u2014 all of it.\n"),
    GUIDE: "# Guide\n\n```text\nsow\n```\n\n## Then\n\nWater.\n",
    SCRIPT: "print('plan')\n",
    DATA: "[1, 2]\n",
    PROMPT: prompt("description: 'Plan it'"),
    "prompts/test.prompt.md": prompt("description: Test it"),
    "prompts/ship.prompt.md": prompt("description: Ship it"),
    GUIDE_OF_HOST: "Be brief.\n",
    OWN_COMMAND: prompt("description: Ship the release."),
    COPILOT_AGENT: agent("Tour"),
}
LISTED = {
    PLUGIN: manifest(agents=["./one.md", "./two.md"]),
    "kit/one.md": agent("one"),
    "kit/two.md": agent("two"),
    "kit/README.md": agent("readme"),
}
# By name: the change, the one rule that speaks, and words of its message.
BREAKING = {
    "agent loses name": ({AGENT: prompt(SAYS)}, "definition-damaged", "no `name`"),
    "command loses all": ({OWN_COMMAND: "Ship it.\n"}, "definition-damaged", "first line"),
    "description is a sign": ({AGENT: agent("aide", '">"')}, "definition-damaged", "only `>`"),
    "description is a title": ({AGENT: agent("aide", "Aide")}, "definition-damaged", "only"),
    "name is a title": (
        {AGENT: BASE[AGENT].replace("name: aide", "name: The Aide")},
        "definition-damaged",
        "exact text",
    ),
    "key renamed": (
        {COMMAND: BASE[COMMAND].replace("allowed-tools", "permissions")},
        "definition-damaged",
        "Keep `allowed-tools`",
    ),
    "garbled": (
        {SKILL: BASE[SKILL].encode().decode("cp1252")},
        "definition-damaged",
        "another encoding",
    ),
    "repaired yaml": ({AGENT: agent("aide", "Use so: now.")}, "not-portable", "not valid YAML"),
    "marked agent": ({AGENT: "\ufeff" + BASE[AGENT]}, "not-portable", "byte order mark"),
    "title for name": (
        {COPILOT_AGENT: BASE[COPILOT_AGENT].replace("name:", "title:")},
        "ignored-field",
        "The key is `name`",
    ),
    "model with no version": (
        {COPILOT_AGENT: agent("Tour", extra="model: [GPT-5.4, claude-sonnet]\n")},
        "invalid-value",
        "no model `claude-sonnet`",
    ),
    "marketplace at root": (
        {MARKET: None, "marketplace.json": BASE[MARKET]},
        "manifest-broken",
        f"Move it to `{MARKET}`",
    ),
    "manifest at root": (
        {PLUGIN: None, "kit/plugin.json": BASE[PLUGIN]},
        "manifest-broken",
        f"Move it to `{PLUGIN}`",
    ),
    "path added dead": (
        {CURSOR: manifest(agents="./agents/", rules="./rules/")},
        "manifest-broken",
        "`./rules/` does not exist",
    ),
    "target removed": ({AGENT: None}, "manifest-broken", "`./agents/` does not exist"),
    "codex hooks dead": ({CODEX: manifest(hooks="./no.json")}, "manifest-broken", "`hooks` path"),
    "misspelt key": ({PLUGIN: manifest(mcp_servers={})}, "manifest-broken", "`mcpServers`"),
    "fails validation": ({PLUGIN: manifest(author="A")}, "manifest-broken", "plugin validate"),
    "import added dead": ({GUIDE_OF_HOST: "@./gone.md\n"}, "convention-dead-link", "./gone.md"),
    "ending dropped": (
        {PROMPT: None, "prompts/plan.md": BASE[PROMPT]},
        "not-loaded",
        "`.prompt.md`",
    ),
    "manifest deleted": ({PLUGIN: None}, "manifest-broken", "still offers"),
    "foreign json": ({CURSOR: '{"name": "kit",}'}, "manifest-broken", "not valid JSON"),
    "marked hooks": ({CURSOR_HOOKS: "\ufeff{}"}, "manifest-broken", "byte order mark"),
    "version left": ({PLUGIN: manifest(version="1.1.0")}, "version-mismatch", "agreed before"),
    "singular folder": ({COMMAND: None, "kit/command/go.md": BASE[COMMAND]}, "not-loaded", "back"),
    "ending lost": ({COMMAND: None, "kit/commands/go": BASE[COMMAND]}, "not-loaded", "back"),
    "tool lacking": (with_tools("Read", "1. Use the Write tool.\n"), "withheld-tool", "`Write`"),
    "reference link": ({GUIDE: "See [more](./more.md).\n"}, "support-file-broken", "./more.md"),
    "reference fence": (
        {GUIDE: BASE[GUIDE].replace("sow\n```", "sow")},
        "support-file-broken",
        "never closed",
    ),
    "python": ({SCRIPT: "print('plan'\n"}, "support-file-broken", "Python"),
    "json": ({DATA: "[1, 2,]\n"}, "support-file-broken", "not valid JSON"),
    "prompt file": ({PROMPT: prompt("description: 'Plan")}, "support-file-broken", "YAML"),
}
HARMLESS = {
    "archived": {COMMAND: None, "kit/archive/go.md": BASE[COMMAND]},
    "switched off": {COMMAND: None, "kit/commands/go.md.disabled": BASE[COMMAND]},
    "new file with repaired yaml": {"kit/agents/new.md": agent("new", "Use so: now.")},
    "generated path": {
        CURSOR: manifest(agents="./agents/", hooks="./dist/hooks.json"),
        ".gitignore": "dist/\n",
    },
    "another tool's marketplace": {"data/marketplace.json": '{"plugins": [{"name": "x"}]}'},
    "newer python": {SCRIPT: 'print(f"{row["a"]}")\ntype Row = dict\n'},
    "json with comments": {DATA: "// dates\n[1, 2]\n"},
    "link in a sample": {GUIDE: "```md\n[more](./more.md)\n```\n"},
    "link from the skill's folder": {GUIDE: "Run [it](scripts/plan.py).\n"},
    "tool forbidden": with_tools("Read", "Never use the Write tool.\n"),
    "tool is another's": with_tools("Read", "The caller will then use the Write tool.\n"),
    "tool is a choice": with_tools("Read", "Use `WebFetch` if available.\n"),
    "tool in an example": with_tools("Read", "<example>\nUse the Write tool.\n</example>\n"),
    "tool by its alias": with_tools("Agent", "Use the Task tool.\n"),
}


def changed(change, base=BASE):
    return {path: text for path, text in (base | change).items() if text is not None}


def loud(files, before=BASE):
    return [f for f in report(files, before=before).findings if f.severity != "notice"]


@pytest.mark.parametrize("name", BREAKING)
def test_a_breaking_change_gets_one_warning(name):
    change, rule, words = BREAKING[name]
    (finding,) = loud(changed(change))
    assert (finding.rule, finding.severity) == (rule, "warning")
    assert words in finding.message
    if finding.fix:
        files = changed(change)
        assert not loud(
            files | {finding.path: apply_fixes(files[finding.path].encode(), [finding.fix])}
        )


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_change_is_quiet(name):
    assert not loud(changed(HARMLESS[name]))


@pytest.mark.parametrize(
    ("tools", "step", "words"),
    [
        ("Read, Write", "Run `npm test`.", "takes `Bash`"),
        ("Read", "Write the report to `report.md`.", "takes `Write`"),
        ("Read, Bash", "Write the report to `report.md`.", None),
        ("Read, Bash", "Mark it as done via TaskUpdate.", "takes `TaskUpdate`"),
        ("Read, Bash", "Use the `TaskUpdate` tool.", "keeps from it"),
        ("Read, Bash", "Look it up with `mcp__db__find`.", "every MCP tool"),
        ("Read, Bash", "Never call TaskUpdate.", None),
        ("Read", "## Make a change\n\nDescribe it.", None),
        ("Read", "Say what you found.", None),
    ],
)
def test_a_step_needs_a_tool_that_the_change_takes_away(tools, step, words):
    before = BASE | with_tools("Read, Write, Bash, TaskUpdate, mcp__db__find", step)
    found = loud(BASE | with_tools(tools, step), before)
    assert [words in finding.message for finding in found] == ([True] if words else [])


@pytest.mark.parametrize(
    ("command", "is_reported"),
    [
        ('prettier --write "$CLAUDE_FILE_PATHS"', True),
        ('echo "${TOOL_INPUT}"', True),
        ('TOOL_NAME=$(jq -r .tool_name); echo "$TOOL_NAME"', False),
        ('echo "${TOOL_INPUT:-$(cat)}"', False),
    ],
)
def test_a_hook_looks_for_its_call_in_a_variable(command, is_reported):
    hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": command}]}]}
    found = loud({".claude/settings.json": json.dumps({"hooks": hooks})}, None)
    assert [finding.rule for finding in found] == (["hook-broken"] if is_reported else [])


def test_a_skill_is_linked_with_no_folder_of_its_own():
    shared = {PLUGIN: manifest(), "skills/sow/SKILL.md": agent("sow")}
    before = shared | {SKILL: {"symlink": "../../../skills/sow/SKILL.md"}}
    (finding,) = loud(
        shared | {"kit/skills/SKILL.md": {"symlink": "../../skills/sow/SKILL.md"}}, before
    )
    assert (finding.path, finding.rule) == ("kit/skills/SKILL.md", "skill-undiscovered")


def test_a_projects_own_agent_comes_to_need_repair():
    path = ".claude/agents/aide.md"
    (finding,) = loud({path: agent("aide", "Use so: now.")}, {path: agent("aide")})
    assert finding.rule == "not-portable"


@pytest.mark.parametrize(("step", "count"), [("node lib/plan.js", 1), ("cat lib/plan.json", 0)])
def test_a_root_plugins_skill_runs_a_script_from_the_users_project(step, count):
    files = {".claude-plugin/plugin.json": manifest(), "lib/plan.js": "", "lib/plan.json": "{}"}
    skill = {"skills/sow/SKILL.md": agent("sow", body=f"Start:\n\n```sh\n{step}\n```\n")}
    assert [f.rule for f in loud(files | skill, None)] == ["install-path"] * count


def test_a_tool_that_is_kept_under_another_name_is_not_lost():
    def tour(tools):
        return {COPILOT_AGENT: agent("Tour", extra=f"tools: {tools}\n", body="Run `npm test`.\n")}

    assert not loud(tour("[read, runCommands]"), tour("[read, execute]"))


def test_a_hint_loses_its_quotes():
    before = BASE | {COMMAND: prompt("description: Start it.\nargument-hint: '[file]'")}
    (finding,) = loud(before | {COMMAND: before[COMMAND].replace("'", "")}, before)
    assert "is a list" in finding.message


def test_beside_dead_links_only_the_loss_of_a_sound_one_counts():
    before = BASE | {GUIDE: "[a](./old.md) and [b](../SKILL.md)\n"}
    assert not loud(before | {GUIDE: before[GUIDE] + "[c](./new.md)\n"}, before)
    (finding,) = loud(before | {GUIDE: before[GUIDE].replace("../", "./")}, before)
    assert finding.subject == "./SKILL.md"


def test_a_path_that_was_dead_already_is_not_the_changes():
    before = BASE | {CURSOR: manifest(rules="./rules/")}
    assert not loud(before | {CURSOR: manifest(rules="./rules/", license="MIT")}, before)


def test_a_marketplace_at_the_root_is_copilots_too():
    files = {"marketplace.json": BASE[MARKET], "kit/agents/aide.md": BASE[AGENT]}
    assert not loud(files | {"kit/.github/plugin/plugin.json": manifest()}, None)
    (finding,) = loud(files | {PLUGIN: manifest()}, None)
    assert (finding.path, finding.rule) == ("marketplace.json", "manifest-broken")


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({PLUGIN: manifest(agents=["./one.md"])}, "kit/two.md"),
        ({"kit/three.md": agent("three")}, "kit/three.md"),
    ],
)
def test_an_agent_is_left_out_beside_those_that_are_listed(change, path):
    assert not loud(LISTED, None)
    (finding,) = loud(LISTED | change, LISTED)
    assert (finding.path, finding.rule, finding.severity) == (path, "not-loaded", "warning")


def test_a_count_may_leave_out_the_skills_inside_a_skill():
    folders = ("sow", "reap", "reap/skills/dry", "reap/skills/store")
    skills = {f"kit/{each}/SKILL.md": agent(each.rpartition("/")[2]) for each in folders}
    before = skills | {PLUGIN: manifest(description="2 garden skills")}
    (finding,) = loud(before | {PLUGIN: manifest(description="3 garden skills")}, before)
    assert "the change leaves 2 skills" in finding.message


@pytest.mark.parametrize("path", BASE)
def test_any_edit_of_a_file_is_reviewed_without_a_crash(path):
    pick = random.Random(path)
    for _ in range(8):
        files = BASE | {path: mutate(BASE[path].encode(), pick) or b""}
        assert all(f.message.isprintable() for f in report(files, before=BASE).findings)
