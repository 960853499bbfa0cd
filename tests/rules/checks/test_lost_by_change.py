"""Things that worked before a change and do not after it, beside changes that only look so."""

import json
import random

import pytest

from rules.hosts.load import load_fleet
from rules.hosts.registry import host_of
from rules.model.config import Config
from tests.fuzz.mutations import mutate
from tests.support.files import agent, content, report, script, sources


def hooks(*commands, key="hooks"):
    entries = [{"type": "command", "command": command} for command in commands]
    return json.dumps({key: {"SessionStart": [{"hooks": entries}]}}, indent=1)


ROOT = "${CLAUDE_PLUGIN_ROOT}"
START, GREET = f'"{ROOT}/hooks/start.sh"', f'"{ROOT}/hooks/greet.py"'
PLUGIN, HOOKS, SERVERS = "kit/.claude-plugin/plugin.json", "kit/hooks/hooks.json", "kit/.mcp.json"
SKILL, GUIDE = "kit/skills/sow/SKILL.md", "kit/skills/sow/references/guide.md"
AGENT, COMMAND, SETTINGS = "kit/agents/aide.md", "kit/commands/go.md", ".claude/settings.json"
SHELL, PYTHON, PLAN = "kit/hooks/start.sh", "kit/hooks/greet.py", "kit/skills/sow/scripts/plan.py"
PROMPT, SCOPED = ".github/prompts/plan.prompt.md", ".github/instructions/md.instructions.md"
BASE = {
    PLUGIN: '{"name": "kit"}',
    HOOKS: hooks(START, GREET),
    SHELL: script('#!/bin/bash\nsource "$DIR/common.sh"\n'),
    "kit/hooks/common.sh": "DONE=1\n",
    PYTHON: script("#!/usr/bin/env python3\nprint('hello')\n"),
    SERVERS: json.dumps({"mcpServers": {"soil": {"command": "node", "args": [f"{ROOT}/s.js"]}}}),
    "kit/s.js": "serve()\n",
    "kit/notes/style.md": "Be brief.\n",
    AGENT: agent("aide", body=f"Read `{ROOT}/notes/style.md`.\n\nRelated: **dry-seeds**.\n"),
    COMMAND: "---\ndescription: Start the work.\n---\nState: !`git status`\n\nRun /kit:sow now.\n",
    SKILL: agent("sow", body="Plan it:\n\n```sh\npython scripts/plan.py\n```\n"),
    GUIDE: "Read `references/dates.md` first.\n\nThen use the `store-crop` skill.\n",
    "kit/skills/sow/references/dates.md": "March.\n",
    PLAN: "from seasons import spring\n",
    "kit/skills/sow/scripts/seasons.py": "spring = 3\n",
    "kit/skills/dry-seeds/SKILL.md": agent("dry-seeds", "Use to dry what was picked."),
    "kit/skills/store-crop/SKILL.md": agent("store-crop", "Use when the cellar must be filled."),
    SETTINGS: json.dumps({"permissions": {"allow": ["Read(docs/*)"]}}),
    PROMPT: "---\ndescription: Plan it\n---\nSee [the rules](../../docs/rules.md).\n",
    SCOPED: "---\napplyTo: '**/*.md'\n---\nBe brief.\n",
    "docs/rules.md": "Rules.\n",
    "AGENTS.md": "The rules are in `docs/rules.md`.\n",
}


def edit(path, old, new):
    text = content(BASE[path]).decode()
    assert old in text
    text = text.replace(old, new)
    return {path: script(text) if isinstance(BASE[path], dict) else text}


def starting(command):
    return {HOOKS: hooks(command, GREET)}


def with_key(value):
    return edit(SERVERS, '"command"', f'"env": {{"KEY": "{value}"}}, "command"')


def loud(change, before=BASE):
    files = {path: value for path, value in (before | change).items() if value is not None}
    found = report(files, before=before).findings
    return [f for f in found if f.severity != "notice" and f.rule != "privilege-gained"]


# By name: the change, the file that is reported, and words of the message.
BREAKING = {
    "made-up variable": (starting('"$PLUGIN_DIR/hooks/start.sh"'), HOOKS, "does not lead to"),
    "home folder": (starting("bash ~/.claude/hooks/start.sh"), HOOKS, "does not lead to"),
    "other interpreter": (starting(f"node {START}"), HOOKS, "is given to `node`"),
    "bash by sh": (starting(f"sh {START}"), HOOKS, "only `bash` reads"),
    "no first line": (edit(PYTHON, "#!/usr/bin/env python3\n", ""), PYTHON, "no `#!` line"),
    "hook's syntax": (edit(PYTHON, "')", "'"), PYTHON, "Python cannot read it"),
    "hooks' key": ({HOOKS: hooks(START, GREET, key="events")}, HOOKS, "no longer finds"),
    "hooks deleted": ({HOOKS: None}, PLUGIN, "no hook starts it"),
    "servers deleted": ({SERVERS: None}, PLUGIN, "no MCP server starts it"),
    "servers renamed": ({SERVERS: None, "kit/mcp.json": BASE[SERVERS]}, "kit/mcp.json", "back"),
    "sourced file": ({"kit/hooks/common.sh": None}, SHELL, "This script needs"),
    "imported file": ({"kit/skills/sow/scripts/seasons.py": None}, PLAN, "This script needs"),
    "script's name": (edit(SKILL, "plan.py", "planner.py"), SKILL, "turns a sound path"),
    "script's folder": (edit(SKILL, "scripts/", ""), SKILL, "It is at `scripts/plan.py`"),
    "path in a reference": (edit(GUIDE, "dates", "days"), GUIDE, "turns a sound path"),
    "file of a reference": ({"kit/skills/sow/references/dates.md": None}, GUIDE, "Restore it"),
    "path in a prompt file": (edit(PROMPT, "../../", "../"), PROMPT, "turns a sound path"),
    "path in a guide": (edit("AGENTS.md", "docs/", "doc/"), "AGENTS.md", "`docs/rules.md`"),
    "host's folder": (edit(AGENT, ROOT, "~/.claude"), AGENT, "puts no file at"),
    "old prefix": (edit(COMMAND, "/kit:", "/garden:"), COMMAND, "replaces `kit:sow`"),
    "related name": (edit(AGENT, "dry-seeds", "seed-dryer"), AGENT, "replaces `dry-seeds`"),
    "call in a reference": (edit(GUIDE, "store-crop", "keep-crop"), GUIDE, "replaces"),
    "skill of a reference": ({"kit/skills/store-crop/SKILL.md": None}, GUIDE, "removes"),
    "bang inside": (edit(COMMAND, "!`", "`!"), COMMAND, "no longer runs `git status`"),
    "scope's key": (edit(SCOPED, "applyTo", "globs"), SCOPED, "Keep `applyTo`"),
    "absent script": (edit(SKILL, "plan.py", "plan.py\npython scripts/dig.py"), SKILL, "not among"),
    "shell's variable": (with_key("$SOIL_KEY"), SERVERS, "write `${SOIL_KEY}`"),
    "editor's variable": (with_key("${env:SOIL_KEY}"), SERVERS, "write `${SOIL_KEY}`"),
    "rule's case": (edit(SETTINGS, "Read", "read"), SETTINGS, "case-sensitive"),
    "rule unclosed": (edit(SETTINGS, "Read(docs/*)", "Bash(ls *"), SETTINGS, "never closed"),
    "rules' key": (edit(SETTINGS, "allow", "allowed"), SETTINGS, "The key is `allow`"),
}
SOUND = {
    "own variable": starting(f'D={ROOT}; "$D/hooks/start.sh"'),
    "copy in the data folder": starting('"${CLAUDE_PLUGIN_DATA}/hooks/start.sh"'),
    "user's script": starting('bash "$CLAUDE_PROJECT_DIR/tools/lint.sh"'),
    "named interpreter": starting(f"bash {START}"),
    "switched off": {HOOKS: hooks(START, GREET, key="_disabled")},
    "kept as a sample": {SERVERS: None, "kit/.mcp.example.json": BASE[SERVERS]},
    "server and script": {SERVERS: None, "kit/s.js": None},
    "helper as a package": {
        "kit/skills/sow/scripts/seasons.py": None,
        "kit/skills/sow/scripts/seasons/__init__.py": "spring = 3\n",
    },
    "another sound path": edit(GUIDE, "dates", "guide"),
    "a stand-in": edit(GUIDE, "dates", "your-dates"),
    "name cut short": edit("AGENTS.md", "docs/", ""),
    "user's own file": edit(AGENT, f"{ROOT}/notes/style.md", ".claude/kit.local.md"),
    "user's own script": edit(SKILL, "plan.py", "plan.py\nbash scripts/dig.sh"),
    "braced variable": with_key("${SOIL_KEY}"),
    "plain command": edit(COMMAND, "!`", "`"),
    "another known key": edit(PROMPT, "description", "name"),
}


def test_the_base_is_sound():
    assert not [finding for finding in report(BASE).findings if finding.severity != "notice"]


@pytest.mark.parametrize("name", BREAKING)
def test_a_breaking_change_gets_one_warning(name):
    change, path, words = BREAKING[name]
    (finding,) = loud(change)
    assert (finding.path, finding.severity) == (path, "warning")
    assert words in finding.message


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_change_gets_none(name):
    assert not loud(SOUND[name])


def test_a_renamed_server_leaves_its_tools_behind():
    before = BASE | {AGENT: agent("aide", extra="tools: Read, mcp__plugin_kit_soil__test\n")}
    (finding,) = loud(edit(SERVERS, "soil", "earth"), before)
    assert (finding.path, finding.rule, finding.line) == (AGENT, "server-broken", 4)


def test_a_projects_hook_may_lie_in_each_home_unless_the_change_sends_it_there():
    files = {".claude/hooks/start.sh": script()}
    at_home = files | {SETTINGS: hooks("~/.claude/hooks/start.sh")}
    assert not loud(at_home, {"README.md": "Hello.\n"})
    before = files | {SETTINGS: hooks('"$CLAUDE_PROJECT_DIR/.claude/hooks/start.sh"')}
    assert [finding.rule for finding in loud(at_home, before)] == ["hook-broken"]


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_second_fault_of_a_hook_file_is_not_taken_for_the_first(is_wrapped):
    def file(*entries):
        events = {"SessionStart": [{"hooks": [{"command": "true"}, *entries]}]}
        return {HOOKS: json.dumps({"hooks": events} if is_wrapped else events)}

    (finding,) = loud(file({"type": "json"}), BASE | file())
    assert "`json` is not a type of hook" in finding.message


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('echo "Blocked: no force" >&2\nexit 1', 1),
        ('echo "Blocked: no force" >&2\nexit 2', 0),
        ('echo "jq is missing" >&2\nexit 1', 0),
        ('echo "Blocked: no force" >&2\n[ -n "$SOFT" ] && exit 1\nexit 2', 0),
    ],
)
def test_a_guard_refuses_with_the_wrong_status(text, count):
    guarded = hooks(START, GREET).replace("SessionStart", "PreToolUse")
    found = loud({HOOKS: guarded, SHELL: script(f"#!/bin/sh\n{text}\n")})
    assert [(f.path, f.line) for f in found] == [(SHELL, 3)] * count


def test_an_unknown_skill_is_preloaded_in_a_known_ones_place():
    def preloading(names):
        return {AGENT: agent("aide", extra=f"skills: [{names}]\n")}

    assert not loud(preloading("sow, harrow"), BASE | preloading("sow"))
    (finding,) = loud(preloading("harrow"), BASE | preloading("sow"))
    assert finding.rule == "unresolved-skill"


def test_the_entries_of_copilots_marketplace_at_the_root_are_audited():
    def files(source):
        plugins = [{"name": "kit", "source": source}]
        market = {"name": "shop", "owner": {"name": "A"}, "plugins": plugins}
        own = {"kit/.github/plugin/plugin.json": '{"name": "kit"}', AGENT: agent("aide")}
        return own | {"marketplace.json": json.dumps(market)}

    found = loud(files("./tools"), files("./kit"))
    assert ("marketplace.json", "manifest-broken") in [(f.path, f.rule) for f in found]


def test_copilots_older_tool_names_give_a_shell_and_a_way_to_write():
    files = {".github/agents/a.agent.md": agent("a", extra="tools: [runCommands, editFiles]\n")}
    (definition,) = load_fleet(sources(files), Config()).definitions
    tools = host_of(definition).access(definition).tools
    assert tools.shell and tools.write


@pytest.mark.parametrize("path", BASE)
def test_any_edit_of_a_file_is_reviewed_without_a_crash(path):
    pick = random.Random(path)
    for _ in range(3):
        found = loud({path: mutate(content(BASE[path]), pick) or b""})
        assert all(finding.message.isprintable() for finding in found)
