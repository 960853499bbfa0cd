"""Sound changes that look like the ones in `test_regressions`, and must draw no warning."""

import json

import pytest

from tests.rules.checks.test_regressions import (
    AGENT,
    BASE,
    CODEX,
    COMMAND,
    CURSOR,
    GUIDE,
    MARKET,
    PROMPT,
    SCRIPT,
    SKILL,
    changed,
    loud,
    manifest,
    prompt,
    with_tools,
)
from tests.support.files import agent


@pytest.mark.parametrize(
    ("step", "count"),
    [
        ("Use `Task.Run` for work that keeps the processor busy.", 0),
        ("Use `Task<T>` for results.", 0),
        ("Use `Monitor` for locking.", 0),
        ("Use the `Agent` class.", 0),
        ("Use `Edit` mode in the dashboard.", 0),
        ("Use `Write::flush` at the end.", 0),
        ("Use the `Task` tool.", 1),
        ("Use `Bash` to run the tests.", 1),
        ("Use `Edit`.", 1),
    ],
)
def test_a_word_of_a_program_is_no_tool(step, count):
    assert len(loud(BASE | with_tools("Read", f"{step}\n"), None)) == count


def test_a_lost_tool_is_only_in_an_example():
    step = "Example: the session ran WebFetch.\n"
    assert not loud(BASE | with_tools("Read", step), BASE | with_tools("Read, WebFetch", step))


@pytest.mark.parametrize("key", ["skills", "tags"])
def test_a_list_that_was_quoted_is_mended(key):
    before = BASE | {AGENT: agent("aide", extra=f"{key}: '[sow]'\n")}
    assert not loud(before | {AGENT: before[AGENT].replace("'", "")}, before)


def test_a_command_is_described_by_the_order_that_is_its_name():
    path = "kit/commands/run-all-tests.md"
    before = BASE | {path: prompt("description: Run all of the tests that there are")}
    assert not loud(before | {path: prompt("description: Run all tests")}, before)


@pytest.mark.parametrize("path", ["kit/agents/README.md", "kit/commands/USAGE.md"])
def test_a_document_is_moved_out_of_a_hosts_reach(path):
    before = BASE | {path: "# The kit\n\nThese are its parts.\n"}
    moved = {path: None, f"kit/{path.rpartition('/')[2]}": before[path]}
    assert not loud(changed(moved, before), before)


@pytest.mark.parametrize("folder", [".cursor-plugin", "site/public"])
def test_a_marketplace_for_another_reader_is_not_misplaced(folder):
    before = BASE | {CODEX: manifest()}
    assert not loud(before | {f"{folder}/marketplace.json": BASE[MARKET]}, before)


@pytest.mark.parametrize(("text", "count"), [("model: o3", 0), ("interface: {display_name: A}", 1)])
def test_a_skills_settings_for_an_api_are_not_misplaced(text, count):
    assert len(loud(BASE | {"kit/skills/sow/openai.yaml": text})) == count


def test_an_icon_is_given_by_its_name():
    assert not loud(BASE | {CURSOR: manifest(agents="./agents/", icon="lucide/rocket")})


@pytest.mark.parametrize(("text", "count"), [('{"hooks": {}}', 1), ('{"title": "Hooks"}', 0)])
def test_only_a_file_of_hooks_must_be_strict_json(text, count):
    before = {".editor/hooks.json": text}
    assert len(loud({".editor/hooks.json": f"// Ours\n{text}"}, before)) == count


@pytest.mark.parametrize(
    "line",
    [
        "See [the guide](path/to/guide.md).",
        "See [the pests](pests.md) (planned).",
        "Link it like [Title](your-file.md).",
        "Good: [Use Postgres](0001-use-postgres.md)",
    ],
)
def test_a_reference_shows_a_link_as_a_sample(line):
    assert not loud(BASE | {GUIDE: f"{BASE[GUIDE]}\n{line}\n"})


@pytest.mark.parametrize(
    ("name", "text", "count"),
    [
        ("tsconfig.json", '{"strict": true,}', 0),
        ("rows.json", '{/* Why */ "strict": true}', 0),
        ("rows.json", '{"files": "src/*",}', 1),
    ],
)
def test_json_for_a_lenient_reader(name, text, count):
    path = f"kit/skills/sow/scripts/{name}"
    assert len(loud(BASE | {path: text}, BASE | {path: "{}"})) == count


def test_a_prompt_file_is_not_told_to_take_a_skills_keys():
    (finding,) = loud(BASE | {PROMPT: "Plan it.\n"})
    assert finding.message.endswith("its frontmatter is lost. Restore it.")


@pytest.mark.parametrize(
    ("name", "environment", "count"),
    [
        ("TOOL_NAMESPACE", {}, 0),
        ("TOOL_OUTPUT_DIR", {}, 0),
        ("TOOL_OUTPUT_LOG", {"TOOL_OUTPUT_LOG": "tools.log"}, 0),
        ("TOOL_INPUT_FILE_PATH", {}, 1),
    ],
)
def test_a_hook_reads_a_variable_of_its_authors(name, environment, count):
    hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": f'echo "${name}"'}]}]}
    settings = json.dumps({"hooks": hooks, "env": environment})
    assert len(loud({".claude/settings.json": settings}, None)) == count


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("Call GET /Users/42/photo.jpg for the picture.", 0),
        ("Bad: `/Users/tom/app/src/main.py`", 0),
        ("Remove absolute paths (/Users/kim/a/b.txt) from the log.", 0),
        ("Read /Users/kim/bad/notes.txt first.", 1),
    ],
)
def test_a_path_in_a_home_is_not_one_to_follow(line, count):
    assert len(loud(BASE | {AGENT: agent("aide", body=f"{line}\n")})) == count


def test_a_title_is_no_slip_for_the_name_by_which_an_agent_is_called():
    titled = prompt("description: Use to review a diff.\ntitle: The Reviewer")
    assert not loud({".opencode/agents/aide.md": titled}, None)


@pytest.mark.parametrize(
    ("module", "added", "count"),
    [
        ("email", {}, 0),
        ("six", {"kit/skills/sow/requirements.txt": "six==1.17\n"}, 0),
        ("tables", {".gitignore": "tables.py\n"}, 0),
        ("tables", {}, 1),
    ],
)
def test_a_helper_that_goes_is_still_to_be_had(module, added, count):
    helper = SCRIPT.replace("plan", module)
    before = BASE | {SCRIPT: f"import {module}\n", helper: "ROWS = 1\n"}
    assert len(loud(changed({helper: None} | added, before), before)) == count


def hooked(command, script="#!/bin/sh\ntrue\n"):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    return BASE | {"kit/hooks/hooks.json": json.dumps({"hooks": hooks}), "kit/lint.sh": script}


@pytest.mark.parametrize(
    ("script", "count"),
    [
        ('[ -n "$BASH" ] || exec bash "$0"\nif [[ -n a ]]; then :; fi\n', 0),
        ("awk '\n  total=(1+2)\n'\n", 0),
        ("if [[ -n a ]]; then :; fi\n", 1),
    ],
)
def test_a_script_only_seems_to_need_bash(script, count):
    assert len(loud(hooked('sh "${CLAUDE_PLUGIN_ROOT}/lint.sh"', script), None)) == count


def test_a_hook_first_goes_to_its_plugins_folder():
    assert not loud(hooked('cd "${CLAUDE_PLUGIN_ROOT}" && sh "$PWD/lint.sh"'), None)


def test_a_hook_is_turned_into_a_command():
    before = hooked('sh "${CLAUDE_PLUGIN_ROOT}/lint.sh"')
    command = prompt("description: Lint it.", "Run `sh ${CLAUDE_PLUGIN_ROOT}/lint.sh`.\n")
    found = loud(changed({"kit/hooks/hooks.json": None, COMMAND: command}, before), before)
    assert "hook-broken" not in {finding.rule for finding in found}


@pytest.mark.parametrize(("name", "count"), [("test_example", 0), ("test_foo", 0), ("test_b", 1)])
def test_a_guide_puts_a_stand_in_for_a_real_path(name, count):
    before = {"AGENTS.md": "```sh\npytest tests/test_a.py\n```\n", "tests/test_a.py": ""}
    after = before | {"AGENTS.md": before["AGENTS.md"].replace("test_a", name)}
    assert len(loud(after, before)) == count


@pytest.mark.parametrize(
    ("words", "count"),
    [("jq is missing, so nothing is blocked", 0), ("This would be blocked", 0), ("Blocked", 1)],
)
def test_a_guard_means_only_to_warn(words, count):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": f"echo {words}; exit 1"}]}]}
    assert len(loud({".claude/settings.json": json.dumps({"hooks": hooks})}, None)) == count


@pytest.mark.parametrize(
    ("lead", "count"),
    [
        ("In the target project, run:\n\n```sh\n", 0),
        ("```sh\ngit clone https://example.com/shed\ncd shed\n", 0),
        ("Create `scripts/build.py`, then:\n\n```sh\n", 0),
        ("```sh\necho 'print()' > scripts/build.py\n", 0),
        ("Then:\n\n```sh\n", 1),
    ],
)
def test_a_script_is_the_users_or_is_written_first(lead, count):
    before = BASE | {SKILL: agent("sow", body="```sh\npython scripts/plan.py\n```\n")}
    after = before | {SKILL: f"{before[SKILL]}\n{lead}python scripts/build.py\n```\n"}
    assert [finding.rule for finding in loud(after, before)].count("broken-reference") == count
