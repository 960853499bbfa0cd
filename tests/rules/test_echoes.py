import json

from bot.cli.output import render
from bot.render.markdown import render_markdown
from bot.render.text import Terminal, render_text
from rules.model.config import Config
from tests.browser.fleet import crowd
from tests.support.files import agent, report

TYPO = "tools: Read, Grpe\n"
SERVER = json.dumps({"mcpServers": {"notes": {"command": "notes-server"}}})
HOOK = {"hooks": [{"type": "command", "command": "make warm"}]}
HOOKS = json.dumps({"hooks": {"SessionStart": [HOOK]}})


def of_rule(result, rule):
    return [finding for finding in result.findings if finding.rule == rule]


def levels(result, rule):
    return [finding.severity for finding in of_rule(result, rule)]


def plugin(root, description="Helps."):
    manifest = json.dumps({"name": "kit", "description": description})
    return {f"{root}/.claude-plugin/plugin.json": manifest}


def skill(folder, body="Tag it.\n"):
    return {f"{folder}/SKILL.md": agent(folder.rpartition("/")[2], body=body)}


def test_one_message_in_many_files_is_said_once_and_loses_no_file_or_fix():
    files = crowd(6, extra=TYPO)
    result = report(files, before={})
    first, *echoes = of_rule(result, "unknown-tool")
    assert [first.severity, *{echo.severity for echo in echoes}] == ["warning", "notice"]
    assert {first.path, *first.related} == {f.path for f in (first, *echoes) if f.fix} == set(files)
    markdown = render_markdown(result).partition("scorecards")[0]
    for text in (markdown, render_text(result, Terminal())):
        assert text.count("has no tool") == 1
    assert all(path in markdown for path in files)
    listed = json.loads(render(result, "json"))["findings"]
    assert [f["own_severity"] for f in listed if f["rule"] == "unknown-tool"] == ["warning"] * 6


def test_commands_that_hide_a_plugins_skills_are_one_warning_about_its_own_pair():
    before = plugin("kit") | skill("kit/skills/sow") | skill("kit/skills/water")
    commands = {f"kit/commands/{name}.md": agent(name, body="Go.\n") for name in ("sow", "water")}
    first, echo = of_rule(report(before | commands, before), "shadowed")
    assert (first.severity, echo.severity) == ("warning", "notice")
    assert first.related == ("kit/skills/sow/SKILL.md",)


def test_a_whole_check_and_warnings_to_be_accepted_stay_apart():
    assert levels(report(crowd(4, extra=TYPO)), "unknown-tool") == ["warning"] * 4
    strict = report(crowd(4, extra=TYPO), before={}, config=Config(fail_on="warning"))
    assert len(strict.failing) == 4


def test_a_move_is_one_warning_that_shows_each_path_it_breaks():
    prompts = {
        f".claude/agents/{name}.md": agent(name, body=f"First read `notes/{name}.md`.\n")
        for name in ("billing", "search")
    }
    notes = {"billing.md": "Bill monthly.\n", "search.md": "Index nightly.\n"}
    before = prompts | {f"notes/{name}": text for name, text in notes.items()}
    result = report(prompts | {f"guides/{name}": text for name, text in notes.items()}, before)
    assert levels(result, "broken-reference") == ["warning", "notice"]
    assert "also breaks paths in `.claude/agents/search.md`" in result.findings[0].message
    for text in (render_markdown(result), render_text(result, Terminal(width=300))):
        assert text.count("It is at `guides/search.md`") == 1


def test_a_whole_check_has_one_warning_for_a_files_misplaced_paths():
    folder = ".claude/skills/release"
    files = skill(folder, "Follow [the tags](tags.md).\n\nThen follow [the notes](notes.md).\n")
    files |= {f"{folder}/references/{name}.md": "Do it.\n" for name in ("tags", "notes")}
    first, echo = of_rule(report(files), "broken-reference")
    assert (first.severity, echo.severity) == ("warning", "notice")
    assert first.message.endswith(f"on line {echo.line}.")
    assert first.fix and echo.fix


def test_the_counts_that_one_skill_makes_stale_are_one_warning():
    before = plugin("kit", "2 garden skills") | {"kit/README.md": "# 2 skills\n"}
    before |= skill("kit/skills/sow") | skill("kit/skills/water")
    result = report(before | skill("kit/skills/prune"), before)
    assert levels(result, "stale-count") == ["warning", "notice"]


def test_a_new_plugin_is_one_gain_and_an_old_one_has_one_for_each_file():
    files = plugin("kit") | {"kit/.mcp.json": SERVER, "kit/hooks/hooks.json": HOOKS}
    result = report(files, before={})
    assert levels(result, "privilege-gained") == ["warning", "notice"]
    assert "make warm" in render_markdown(result).partition("What this lets run")[0]
    assert levels(report(files, plugin("kit")), "privilege-gained") == ["warning"] * 2
    assert len(report(files, {}, Config(approve_gains=True)).failing) == 2


def test_sarif_marks_each_place_at_its_own_level():
    sarif = json.loads(render(report(crowd(3, extra=TYPO), before={}), "sarif", everything=False))
    results = [each for each in sarif["runs"][0]["results"] if each["ruleId"] == "unknown-tool"]
    assert [each["level"] for each in results] == ["warning"] * 3
