import json

import pytest

from tests.support.files import agent, cli, report, write

CONFIG = ".github/reaudit.yml"
JOBS = {
    "colours": "Use to choose a palette.",
    "type": "Use to pair two typefaces.",
    "icons": "Use to draw a missing icon.",
}


def agents(folder, extra="tools: Read\n", ending=".md"):
    return {f"{folder}/{name}{ending}": agent(name, job, extra) for name, job in JOBS.items()}


def skills(folder):
    return {f"{folder}/{name}/SKILL.md": agent(name, job) for name, job in JOBS.items()}


def pages(folder, head):
    return {f"{folder}/{name}.md": f"---\n{head.format(name)}\n---\nSome text.\n" for name in JOBS}


def check(tmp_path, files, *options):
    run = cli("check", write(tmp_path, files), "--no-user", *options)
    return json.loads(run.out) if "json" in options else run


def serious(result):
    return [(f.rule, f.severity, f.path) for f in result.findings if f.severity != "notice"]


CODEX = 'name = "{}"\ndescription = "{}"\ndeveloper_instructions = "Do it."\n'
COMMAND = "---\ndescription: {1}\n---\nWork on $ARGUMENTS.\n"


@pytest.mark.parametrize(
    ("files", "host", "kind"),
    [
        (agents("design"), "claude-code", "agent"),
        (agents("catalogue/agents/docs", extra=""), "claude-code", "agent"),
        (agents("content"), "claude-code", "agent"),
        (pages("design", "name: {}-pro\ndescription: Expert in print."), "claude-code", "agent"),
        ({f"commands/{n}.md": "Work on $ARGUMENTS.\n" for n in JOBS}, "claude-code", "command"),
        (agents("team", ending=".agent.md"), "copilot", "agent"),
        (agents("team", extra="mode: subagent\n"), "opencode", "agent"),
        (agents("team", extra="max_turns: 5\n"), "gemini", "agent"),
        ({f"x/{n}.toml": CODEX.format(n, job) for n, job in JOBS.items()}, "codex", "agent"),
        ({f"x/{n}.md": COMMAND.format(n, j) for n, j in JOBS.items()}, "claude-code", "command"),
        ({f"commands/{n}.toml": 'prompt = "Go."\n' for n in JOBS}, "gemini", "command"),
    ],
)
def test_a_catalogue_is_audited_for_the_host_that_its_shape_shows(tmp_path, files, host, kind):
    found = check(tmp_path, files | {"README.md": "# Things\n"}, "--format", "json")
    assert {(d["path"], d["host"], d["kind"]) for d in found["definitions"]} == {
        (path, host, kind) for path in files
    }


@pytest.mark.parametrize(
    "files",
    [
        pages("guides", "title: {}\ndescription: How to do it."),
        pages("people", "name: {}\ndescription: Writes for the blog."),
        pages("posts", "name: {}\ndescription: Use to learn.\ndate: 2026-01-01"),
        pages("reference/commands", "description: What `tool {}` prints."),
        pages("ISSUE_TEMPLATE", "name: {}\nabout: Use to report a fault."),
        pages("reference/rules", "name: {}\ndescription: Use to format a file."),
        pages("src/content/agents", "name: {}\ndescription: Watches one machine."),
        pages("cars", "name: {}\ndescription: A small car.\nmodel: Corolla"),
        pages("projects", "name: {}\ndescription: A shop that I built.\ntools: [React, C#]"),
        pages("team/roles", "name: {}\ndescription: Security expert.\navatar: me.png"),
        pages("memory", "name: {}\ndescription: Use when testing.\ntype: feedback"),
        {f"manual/commands/{name}.md": "Write `$ARGUMENTS` for the rest.\n" for name in JOBS},
        agents("src/agents/builtin"),
        agents("docs/agents"),
        agents("i18n/fr/agents"),
        agents("agents/zh-CN"),
        agents("examples/agents"),
        {f"settings/{name}.toml": 'prompt = "> "\n' for name in JOBS},
    ],
)
def test_what_is_no_catalogue(files):
    found = report(files)
    assert (found.catalogues, found.rows) == ((), ())


@pytest.mark.parametrize(
    "broken",
    [
        "---\nname: type\ntools: Read\n---\nText.\n",
        "---\ndescription: Use to pair two typefaces.\ntools: Read\n---\nText.\n",
        "---\nname: type\ndescription: Use to pair two typefaces.\nText.\n",
        agent("type").encode("utf-16"),
    ],
)
def test_a_broken_file_among_sound_ones_is_a_warning(broken):
    before = agents("design")
    found = report(before | {"design/type.md": broken}, before)
    assert serious(found) == [("not-loaded", "warning", "design/type.md")]


def test_the_lines_to_paste_make_errors_count(tmp_path):
    files = agents("design") | {"design/type.md": "---\nname: type\ntools: Read\n---\nText.\n"}
    strict = "fail-on: warning\nrules: {not-loaded: error}\n"
    guessed = check(tmp_path, files | {CONFIG: strict})
    assert guessed.code == 0
    assert " ".join(guessed.out.split()).count("their findings stop at warning") == 1
    lines = [line[2:] for line in guessed.out.split("\n") if line.startswith(("  coll", "    - {"))]
    named = check(tmp_path, {CONFIG: "\n".join(lines)})
    assert (named.code, "catalogue" in named.out) == (1, False)


def test_empty_collections_turn_the_guess_off(tmp_path):
    found = check(tmp_path, agents("design") | {CONFIG: "collections: []"}, "--format", "json")
    assert (found["definitions"], found["catalogues"]) == ([], [])


def test_a_mirror_is_no_collision_and_a_namesake_is():
    assert serious(report(agents("design") | agents("bundle/design"))) == []
    other = {"print/inks.md": agent("colours", "Use to mix inks.", "tools: Read\n")}
    assert [rule for rule, *_ in serious(report(agents("design") | other))] == ["name-collision"]


def test_a_copy_below_its_original_is_a_collision():
    files = agents("design") | {"design/print/icons.md": agents("design")["design/icons.md"]}
    assert [rule for rule, *_ in serious(report(files))] == ["name-collision"]


def test_a_catalogues_skills_draw_no_warning_for_where_they_lie():
    own = {".claude/skills/water/SKILL.md": agent("water")}
    assert serious(report(own | skills("catalogue/skills/print"))) == []


def test_a_programs_built_in_skills_are_neither_a_catalogue_nor_misplaced():
    found = report(skills("src/skills/builtin") | {".claude/settings.json": "{}"})
    assert (found.catalogues, serious(found)) == ((), [])


def test_a_catalogue_may_use_one_of_its_own_skills():
    files = skills("skills") | {"skills/grids/SKILL.md": agent("grids")}
    found = report(files | {".claude/skills/grids": {"symlink": "../../skills/grids"}})
    assert found.catalogues and not serious(found)


def test_a_skill_that_a_plugin_leaves_out_is_not_taken_for_a_catalogue():
    found = report({".claude-plugin/plugin.json": '{"name": "kit"}'} | skills("skills/print"))
    assert {rule for rule, *_ in serious(found)} == {"skill-undiscovered"}


def test_a_catalogues_copy_does_not_answer_a_call_to_a_removed_agent():
    caller = agent("lead", body='Start it with subagent_type: "icons".\n')
    after = agents("design") | {".claude/agents/lead.md": caller}
    found = report(after, after | {".claude/agents/icons.md": agent("icons")})
    assert ("dangling-agent", "error", ".claude/agents/lead.md") in serious(found)


def test_a_linters_settings_are_no_member_of_a_catalogue():
    files = {f"team/{name}.toml": CODEX.format(name, job) for name, job in JOBS.items()}
    assert serious(report(files | {"team/ruff.toml": "line-length = 100\n"})) == []
    assert serious(report(files | {"team/new.toml": 'name = "new"\n'}))


def test_a_command_that_a_link_brings_to_a_host_is_not_removed():
    text = "---\nname: {0}\ndescription: {1}\nargument-hint: x\n---\nRun `/{0}`.\n"
    before = {f"commands/{n}.md": text.format(n, job) for n, job in JOBS.items()}
    after = before | {".gemini/skills/icons/SKILL.md": {"symlink": "../../../commands/icons.md"}}
    assert "unresolved-skill" not in {finding.rule for finding in report(after, before).findings}
