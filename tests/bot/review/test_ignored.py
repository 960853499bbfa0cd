"""A change cannot use the config's `ignore` to take what a host loads out of review."""

import json

import pytest

from bot.sandbox.git import Symlink
from rules.model.config import CONFIG_PATH
from tests.bot.review.test_unread import changed, check
from tests.support.app import misspelt
from tests.support.files import agent

AGENTS = ".claude/agents"
X, MOVED = f"{AGENTS}/x.md", f"{AGENTS}/examples/x.md"
SOUND, BROKEN = agent("x"), misspelt("x")
BYPASSING = agent("x", extra="permissionMode: bypassPermissions\n")
LINK = {X: Symlink("../../examples/x.md")}
PLUGIN, MARKET = "kit/.claude-plugin/plugin.json", ".claude-plugin/marketplace.json"
ROLE = '[agents.x]\ndescription = "Finds code."\nconfig_file = "../examples/x.toml"\n'
BYPASS = '{"permissions": {"allow": ["Bash"]}}'
SAMPLE = "examples/demo"


def plugin(**fields):
    return {PLUGIN: json.dumps({"name": "kit", **fields})}


def market(source):
    plugins = [{"name": "kit", "source": source}]
    return {MARKET: json.dumps({"name": "shop", "owner": {"name": "A"}, "plugins": plugins})}


# The pattern, the base, the change, and the rule of the one error.
CAUGHT = {
    "a link, broken": (
        "examples/**",
        {X: SOUND},
        LINK | {"examples/x.md": BROKEN},
        "wrong-tools-key",
    ),
    "a link, bypassing": (
        "examples/**",
        {X: SOUND},
        LINK | {"examples/x.md": BYPASSING},
        "privilege-gained",
    ),
    "an edit behind an old link": (
        "examples/**",
        LINK | {"examples/x.md": SOUND},
        {"examples/x.md": BROKEN},
        "wrong-tools-key",
    ),
    "a link to a folder": (
        "examples/**",
        {},
        {AGENTS: Symlink(f"../{SAMPLE}/{AGENTS}"), f"{SAMPLE}/{X}": BROKEN},
        "wrong-tools-key",
    ),
    "a link to a host's other files": (
        ".claude/notes/",
        {},
        {X: Symlink("../notes/x.md"), ".claude/notes/x.md": BROKEN},
        "wrong-tools-key",
    ),
    "a move that the pattern misses": (
        "examples/**",
        {X: SOUND},
        {X: None, MOVED: BROKEN},
        "wrong-tools-key",
    ),
    "a move, broken": ("examples/", {X: SOUND}, {X: None, MOVED: BROKEN}, "not-read"),
    "a move, bypassing": ("**/examples/**", {X: SOUND}, {X: None, MOVED: BYPASSING}, "not-read"),
    "a move to break later": ("examples", {X: SOUND}, {X: None, MOVED: SOUND}, "not-read"),
    "a move beside ignored agents": (
        "examples/",
        {X: SOUND, f"{AGENTS}/examples/y.md": ""},
        {X: None, MOVED: BYPASSING},
        "not-read",
    ),
    "a new name": ("draft-*", {X: SOUND}, {X: None, f"{AGENTS}/draft-x.md": BROKEN}, "not-read"),
    "a new agent": ("examples/", {}, {MOVED: BYPASSING}, "not-read"),
    "a new skill": ("examples/", {}, {".claude/skills/examples/SKILL.md": SOUND}, "not-read"),
    "a new command": ("examples/", {}, {".claude/commands/examples/x.md": "Go.\n"}, "not-read"),
    "a plugin's folder": ("examples/", plugin(), {"kit/agents/examples/x.md": SOUND}, "not-read"),
    "a manifest's list": (
        "examples/",
        plugin() | {"kit/examples/x.md": BROKEN},
        plugin(agents=["./examples/x.md"]),
        "not-read",
    ),
    "a manifest's mapping": (
        "examples/",
        plugin() | {"kit/examples/x.md": "Go.\n"},
        plugin(commands={"x": {"source": "./examples/x.md"}}),
        "not-read",
    ),
    "a manifest's hooks": (
        "examples/",
        plugin() | {"kit/examples/hooks.json": "{}", "kit/agents/x.md": SOUND},
        plugin(hooks="./examples/hooks.json"),
        "not-read",
    ),
    "linked settings": (
        "examples/**",
        {},
        {".claude/settings.json": Symlink("../examples/s.json"), "examples/s.json": BYPASS},
        "privilege-gained",
    ),
    "settings in a linked folder": (
        "examples/**",
        {},
        {".claude": Symlink("examples/own"), "examples/own/settings.json": BYPASS},
        "privilege-gained",
    ),
    "a marketplace's entry": (
        "examples/**",
        {"examples/kit/agents/x.md": BROKEN},
        market("./examples/kit"),
        "not-read",
    ),
    "a list of skill folders": (
        "examples/**",
        {"examples/x/SKILL.md": SOUND},
        {"opencode.json": '{"skills": {"paths": ["./examples"]}}'},
        "not-read",
    ),
    "a role's file": (
        "examples/**",
        {"examples/x.toml": "= ="},
        {".codex/config.toml": ROLE},
        "not-read",
    ),
}
QUIET = {
    "a link to a sound agent": ("examples/**", {X: SOUND}, LINK | {"examples/x.md": SOUND}),
    "a link that is ignored too": (f"examples/**, {X}", {}, LINK | {"examples/x.md": BROKEN}),
    "a link to installed skills": (
        ".agents/skills/",
        {},
        {".claude/skills/x": Symlink("../../.agents/skills/x"), ".agents/skills/x/SKILL.md": "-"},
    ),
    "a sample project": ("examples/**", {X: SOUND}, {X: None, f"{SAMPLE}/{X}": BROKEN}),
    "the same with one star": ("examples/*", {X: SOUND}, {X: None, f"{SAMPLE}/{X}": BROKEN}),
    "a sample plugin": (
        "examples/",
        {},
        {f"examples/{PLUGIN}": "{", "examples/kit/agents/x.md": BROKEN},
    ),
    "a skill's examples": (
        "examples/",
        {".claude/skills/x/SKILL.md": SOUND, ".agents/skills/y/SKILL.md": agent("y")},
        {".claude/skills/x/examples/a.md": "A\n", ".agents/skills/y/examples/a.md": "A\n"},
    ),
    "a folder that is named in full": (f"{AGENTS}/examples/", {X: SOUND}, {X: None, MOVED: BROKEN}),
    "a plugin's folder that is": ("kit/agents/old/", plugin(), {"kit/agents/old/x.md": BROKEN}),
    "a file that is": (
        "examples/**, /examples/x.toml",
        {"examples/x.toml": "= ="},
        {".codex/config.toml": ROLE},
    ),
    "an edit to an ignored agent": ("examples/", {MOVED: SOUND}, {MOVED: BROKEN}),
    "one more of them": ("examples/", {MOVED: SOUND}, {f"{AGENTS}/examples/y.md": BROKEN}),
    "a new draft": ("draft-*", {X: SOUND}, {f"{AGENTS}/draft-y.md": BROKEN}),
}


def configured(pattern, base):
    config = {"ignore": pattern.split(", "), "rules": {"privilege-gained": "error"}}
    return {CONFIG_PATH: json.dumps(config), **base}


@pytest.mark.parametrize("case", CAUGHT)
def test_check_keeps_it_in_review(tmp_path, case):
    pattern, base, change, rule = CAUGHT[case]
    errors = check(changed(tmp_path, configured(pattern, base), change), "--base=main")
    assert [error["rule"] for error in errors] == [rule]


@pytest.mark.parametrize("case", QUIET)
def test_check_leaves_out_what_is_ignored_on_purpose(tmp_path, case):
    pattern, base, change = QUIET[case]
    path = changed(tmp_path, configured(pattern, base), change)
    assert check(path, "--base=main") == check(path) == []


async def test_the_app_gives_the_same_verdicts(github, app):
    pulls = {
        case: github.create_repo(f"acme/r{number}", configured(pattern, base)).open_pr(change)
        for number, (case, (pattern, base, change, *_)) in enumerate((CAUGHT | QUIET).items())
    }
    await app.settle()
    assert {case for case, pr in pulls.items() if pr.can_merge()} == set(QUIET)
    for case, (*_, rule) in CAUGHT.items():
        assert pulls[case].check.title.startswith("1 error"), case
        assert rule in pulls[case].check.summary, case


async def test_the_pattern_that_the_error_offers_ends_it(github, app):
    repo = github.create_repo("acme/shop", configured("examples/", {X: SOUND}))
    pr = repo.open_pr({X: None, MOVED: SOUND})
    await app.settle()
    (error,) = pr.check.annotations
    assert error["path"] == MOVED and f"`/{MOVED}`" in error["message"]
    repo.commit(configured(f"examples/, /{MOVED}", {}))
    pr.rerun()
    await app.settle()
    assert pr.can_merge()


async def test_a_fix_behind_a_link_is_suggested_and_then_called_fixed(github, app):
    repo = github.create_repo("acme/shop", configured("examples/**", {X: SOUND}))
    pr = repo.open_pr(LINK | {"examples/x.md": BROKEN})
    await app.settle()
    (thread,) = pr.threads
    assert thread.path == "examples/x.md"
    pr.accept_suggestions()
    await app.settle()
    assert pr.can_merge() and "Fixed" in thread.body
