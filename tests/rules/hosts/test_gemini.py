"""What is said of Gemini CLI's files. `tests/hosts` holds the verdicts against the real CLI."""

import pytest

from rules.model.config import Collection, Config
from tests.support.files import agent, report
from tests.support.fixing import fixed, said

PATH = ".gemini/agents/a.md"
MANIFEST = {"gemini-extension.json": '{"name": "kit", "version": "1.0.0"}'}


def with_fields(fields, body="You check totals.\n"):
    return f"---\nname: a\ndescription: Use to check totals.\n{fields}---\n{body}"


@pytest.mark.parametrize(
    ("before", "words", "after"),
    [
        ("owner: me\n", "no key `owner`", "# owner: me\n"),
        ("maxTurns: 5\n", "`max_turns` for `maxTurns`", "max_turns: 5\n"),
        ("mcpServers:\n  db: {url: x}\n", "`mcp_servers`", "mcp_servers:\n  db: {url: x}\n"),
        ("tools: read_file, glob\n", "must be a list", "tools: [read_file, glob]\n"),
        (
            "tools: [read_file, glob, Bash]\n",
            "`Bash`",
            "tools: [read_file, glob, run_shell_command]\n",
        ),
        ("temperature: '0.2'\n", "must be a number", "temperature: 0.2\n"),
        ("display_name: 2024-01-01\n", "is a date", 'display_name: "2024-01-01"\n'),
        ("model: opus\n", "no name of a Gemini model", "model: pro\n"),
        ("tools: [glob, invoke_agent]\n", "never gives a subagent", "tools: [glob]\n"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_field_is_mended(before, words, after, ending):
    files = {PATH: with_fields(before).replace("\n", ending)}
    (finding,) = said(files)
    assert words in finding.message
    assert fixed(files)[PATH] == with_fields(after).replace("\n", ending)


@pytest.mark.parametrize(
    "fields",
    [
        "readonly: true\n",
        "tools:\n",
        "tools: ['run_shell_command(git status)']\n",
        "mcpServers:\n  db: {url: x, includeTools: [query]}\n",
    ],
)
def test_no_fix_gives_an_agent_more_than_its_author_did(fields):
    (finding,) = said({PATH: with_fields(fields)})
    assert (finding.rule, finding.fix) == ("not-loaded", None)


def test_a_servers_filter_in_the_settings_spelling_does_not_hold():
    files = {PATH: with_fields("mcp_servers:\n  db:\n    url: x\n    includeTools: [query]\n")}
    (finding,) = said(files)
    assert (finding.rule, finding.line) == ("wrong-tools-key", 7)
    assert "include_tools: [query]" in fixed(files)[PATH]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Run it in ${HOME}/bin.\n", "Run it in $HOME/bin.\n"),
        ("```ts\n`${name}`\n```\n", "```ts\n`${ name }`\n```\n"),
        ("```sh\ncat ${file}_old\n```\n", None),
        ("```xml\n<v>${version}</v>\n```\n", None),
    ],
)
def test_a_variable_in_the_prompt_is_respelt_only_where_it_means_the_same(before, after):
    files = {PATH: with_fields("", before)}
    (finding,) = said(files)
    assert "cannot run it" in finding.message
    assert fixed(files)[PATH] == with_fields("", after or before)


def test_an_extension_has_variables_of_its_own():
    text = with_fields("", "Read ${extensionPath}/guide.md.\n")
    assert said({**MANIFEST, "agents/a.md": text}) == []
    assert [f.rule for f in said({PATH: text})] == ["not-loaded"]


def test_a_draft_and_a_readme_are_no_faults():
    files = {
        PATH: agent("a"),
        ".gemini/agents/_b.md": "---\n[",
        ".gemini/agents/README.md": "# Hi\n",
    }
    assert said(files) == []


def test_a_broken_manifest_is_reported_once_for_all_that_it_ships():
    files = {"gemini-extension.json": '{"name": "kit"}', "agents/a.md": agent("a")}
    (finding,) = said(files | {"skills/s/SKILL.md": agent("s")})
    assert finding.path == "gemini-extension.json"
    assert "does not load 2 definitions" in finding.message


def test_an_agent_that_a_claude_code_plugin_shares_is_not_translated():
    plugin = {".claude-plugin/plugin.json": '{"name": "kit"}'}
    files = {**MANIFEST, **plugin, "agents/a.md": with_fields("tools: Read, Grep\n")}
    assert [f.rule for f in said(files)] == ["not-loaded"]
    assert fixed(files) == files


def test_the_code_review_apps_folder_is_no_sign_of_the_cli():
    files = {".gemini/config.yaml": "have_fun: true\n", ".claude/agents/a.md": agent("a")}
    assert {d.host for d in report(files).definitions} == {"claude-code"}


def test_hosts_that_are_only_presumed_do_not_fail_a_skill_that_it_loads():
    skill = "---\nname: s\ndescription: [a] b\nother: [\n---\nCheck it.\n"
    findings = said({PATH: agent("a"), ".agents/skills/s/SKILL.md": skill})
    assert {f.severity for f in findings if f.rule == "not-loaded"} == {"warning"}


def test_a_collection_is_judged_as_if_installed():
    config = Config(collections=(Collection("team/*.md", "gemini"),))
    (finding,) = said({"team/a.md": with_fields("owner: me\n")}, config)
    assert finding.rule == "not-loaded"


def test_a_shell_that_an_agent_gains_is_named():
    before = {PATH: with_fields("tools: [glob]\n")}
    after = {PATH: with_fields("tools: [glob, run_shell_command]\n")}
    (finding,) = [f for f in report(after, before).findings if f.rule == "privilege-gained"]
    assert "`run_shell_command`" in finding.message
