"""Files that are templates, emptied, linked, vendored or for no host get advice that fits."""

import json

import pytest

from bot.render.markdown import render_markdown
from bot.render.outsiders import collection_advice
from bot.render.text import Terminal, render_text
from rules.model.fix import apply_fixes
from tests.support.files import agent, cli, report, write

AGENT = ".claude/agents/reviewer.md"


@pytest.mark.parametrize("name", ["{{ name }}", "{{name}}", '"{{ name }}"', "${NAME}"])
def test_a_template_skill_is_a_notice_with_no_fix(name):
    (finding,) = report({"skills/template/SKILL.md": agent(name, "Use for anything.")}).findings
    assert (finding.severity, finding.fix) == ("notice", None)
    assert "`name` is still a template's" in finding.message


def test_a_template_that_a_host_skips_is_not_quoted():
    files = {AGENT: agent("{{ name }}", "Use to review."), ".github/agents/b.agent.md": agent("b")}
    (finding,) = report(files).findings
    assert (finding.severity, finding.fix) == ("error", None)
    assert "Fill it in" in finding.message


@pytest.mark.parametrize("path", [AGENT, ".claude/skills/reviewer/SKILL.md"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_emptied_prompt_is_restored(path, ending):
    whole, empty = (agent("reviewer", body=b).replace("\n", ending) for b in ("Review.\n", "\n"))
    (finding,) = report({path: empty}, before={path: whole}).findings
    assert (finding.rule, finding.severity) == ("emptied-prompt", "warning")
    assert apply_fixes(empty.encode(), [finding.fix]) == whole.encode()


def test_a_prompt_that_moves_into_a_preloaded_skill_is_not_missed():
    skill = {".claude/skills/review/SKILL.md": agent("review")}
    after = {AGENT: agent("reviewer", extra="skills: [review]\n", body="")}
    result = report(skill | after, before=skill | {AGENT: agent("reviewer")})
    assert "emptied-prompt" not in {finding.rule for finding in result.findings}


def test_a_finding_behind_a_link_is_shown_at_the_file_to_edit():
    real = {"shared/reviewer.md": agent("reviewer", extra="tools: Grpe, Read\n")}
    result = report(real | {AGENT: {"symlink": "../../shared/reviewer.md"}})
    assert f"#### `shared/reviewer.md`, linked as `{AGENT}`" in render_markdown(result)
    assert f"shared/reviewer.md:4 (linked as {AGENT})" in render_text(result, Terminal())


def test_the_lines_for_a_catalogue_of_skills_alone_make_its_breaches_errors(tmp_path):
    files = {"skills/sow/SKILL.md": agent("sow"), "skills/reap/SKILL.md": agent("Reap It")}
    assert cli("check", write(tmp_path, files), "--no-user").code == 0
    write(tmp_path, {".github/reaudit.yml": collection_advice(report(files)).config})
    run = cli("check", tmp_path, "--no-user")
    assert (run.code, "collections:" in run.out) == (1, False)


@pytest.mark.parametrize("root", ["vendor/kit", "tests/kit"])
def test_a_plugin_that_a_marketplace_offers_is_audited_wherever_it_lies(root):
    files = {
        f"{root}/.claude-plugin/plugin.json": '{"name": "kit"}',
        f"{root}/agents/reviewer.md": agent("reviewer", extra="tools: Grpe, Read\n"),
    }
    assert not report(files).findings
    entries = [{"name": "kit", "source": f"./{root}"}]
    market = json.dumps({"name": "shop", "owner": {"name": "Ann"}, "plugins": entries})
    result = report(files | {".claude-plugin/marketplace.json": market})
    assert ([f.rule for f in result.findings], result.left_out) == (["unknown-tool"], ())


def levels(files, before=None, rule=None):
    found = report(files, before).findings
    return [finding.severity for finding in found if rule in (None, finding.rule)]


def test_copilots_older_names_are_the_same_grants():
    def tools(names):
        return {".github/agents/a.agent.md": agent("a", extra=f"tools: [read, {names}]\n")}

    older, newer = tools("editFiles, runCommands"), tools("edit/editFiles, execute/runInTerminal")
    assert levels(newer, older, "privilege-gained") == []
    assert levels(older, tools("search"), "privilege-gained") == ["warning"]


def test_a_readme_among_a_plugins_agents_does_not_fail_the_check():
    files = {
        "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
        "kit/agents/README.md": "# Ours\n",
    }
    (finding,) = report(files).findings
    assert finding.severity == "warning"
    assert "takes this document for an agent" in finding.message


def test_a_sample_whose_server_is_yet_to_be_built_is_a_notice():
    server = {"command": "node", "args": ["${extensionPath}/dist/server.js"]}
    manifest = json.dumps({"name": "kit", "version": "1.0.0", "mcpServers": {"kit": server}})
    assert levels({"kit/gemini-extension.json": manifest}) == ["warning"]
    assert levels({"examples/kit/gemini-extension.json": manifest}, before={}) == ["notice"]


def test_a_collection_is_not_warned_of_a_sandbox_that_only_its_users_can_set():
    def agents(folder):
        text = 'name = "{0}"\ndescription = "Use for {0}."\ndeveloper_instructions = "Read."\n'
        text += 'sandbox_mode = "read-only"\n'
        return {f"{folder}/{name}.toml": text.format(name) for name in ("billing", "search")}

    assert levels(agents(".codex/agents"), rule="ignored-field") == ["warning", "notice"]
    assert levels(agents("agents"), rule="ignored-field") == ["notice", "notice"]


def test_a_dead_link_is_no_warning_if_it_is_promised_or_was_there_before():
    path = ".claude/skills/sow/SKILL.md"
    dead = agent("sow", body="Follow [the calendar](calendar.md).\n")
    assert levels({path: dead}, {}) == ["warning"]
    assert levels({path: dead.replace(".md).", ".md) (planned).")}, {}) == []
    before = {"notes/sow.md": dead}
    assert levels(before | {path: {"symlink": "../../../notes/sow.md"}}, before) == ["notice"]


def test_a_link_between_a_skills_files_that_a_change_breaks():
    folder = ".claude/skills/sow"
    page = f"{folder}/references/beds.md"
    kept = {f"{folder}/SKILL.md": agent("sow"), page: "See [soil](soil.md) and [old](gone.md).\n"}
    before = kept | {f"{folder}/references/soil.md": "Dig it over.\n"}
    (moved,) = report(kept | {f"{folder}/notes/soil.md": "Dig it over.\n"}, before).findings
    assert (moved.path, moved.severity) == (page, "warning")
    assert moved.fix.replacement == "See [soil](../notes/soil.md) and [old](gone.md).\n"
    assert levels(kept, before) == ["warning"]
    assert levels(kept | {page: "See [old](gone.md).\n"}, before) == []


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        ("/Users/ann/code/shop/tools/lint.py", "tools/lint.py"),
        ("/home/ann/shop/tools/lint.py", "tools/lint.py"),
        ("/home/user/shop/tools/lint.py", None),
        ("/home/deploy/shop/tools/other.py", None),
    ],
)
def test_a_path_through_its_authors_home_folder(written, mended):
    files = {AGENT: agent("reviewer", body=f"Run `python {written}`.\n"), "tools/lint.py": ""}
    fixes = [finding.fix.replacement for finding in report(files).findings]
    assert fixes == ([f"Run `python {mended}`.\n"] if mended else [])


def test_a_file_that_only_its_author_has():
    def body(user):
        return {AGENT: agent("reviewer", body=f"Follow [it](file:///Users/{user}/style.md).\n")}

    assert (levels(body("ann")), levels(body("yourname"))) == (["warning"], [])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_frontmatter_that_is_given_twice(ending):
    def findings(body):
        return report({AGENT: agent("reviewer", body=body).replace("\n", ending)}).findings

    (finding,) = findings("\n---\nname: reviewer\ntools: Read\n---\nReview.\n")
    assert (finding.rule, finding.line) == ("duplicate-key", 6)
    assert "with its `name` and `tools`" in finding.message
    assert not findings("---\nNote: be brief.\n---\nReview.\n")


def test_a_manifest_with_an_unresolved_merge_is_told_so():
    manifest = '{\n<<<<<<< HEAD\n"name": "kit"\n=======\n"name": "box"\n>>>>>>> topic\n}\n'
    (finding,) = report({"kit/.claude-plugin/plugin.json": manifest}).findings
    assert "unresolved merge" in finding.message


def test_a_path_in_a_toml_prompt_follows_its_file():
    text = 'description = "Use to review."\nprompt = """\nFollow @{docs/style.md} closely.\n"""\n'
    command = {".gemini/commands/review.toml": text}
    before, after = ({f"docs/{name}.md": "Be brief.\n"} | command for name in ("style", "guide"))
    (finding,) = report(after, before).findings
    assert finding.fix.replacement == "Follow @{docs/guide.md} closely.\n"


@pytest.mark.parametrize("written", ["references\\guide.md", "/references/guide.md"])
def test_a_link_with_the_wrong_slashes(written):
    folder = ".claude/skills/sow"
    files = {f"{folder}/SKILL.md": agent("sow", body=f"Read [it]({written}).\n")}
    assert levels(files) == []
    (finding,) = report(files | {f"{folder}/references/guide.md": "Dig.\n"}).findings
    assert finding.fix.replacement == "Read [it](references/guide.md).\n"


@pytest.mark.parametrize(("name", "expected"), [("style.md", ["warning"]), ("README.md", [])])
def test_a_link_that_leaves_the_plugin(name, expected):
    skill = agent("sow", body=f"See [the style](../../../shared/{name}).\n")
    files = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}', "kit/skills/sow/SKILL.md": skill}
    assert levels(files | {f"shared/{name}": "Be brief.\n"}, rule="install-path") == expected
