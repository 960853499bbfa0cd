"""`approve-gains`, and `/reaudit keep` for settings, scripts and plugins."""

import json

import pytest

from bot.sandbox.git import Script
from tests.support.app import FLEET
from tests.support.files import agent
from tests.support.parts import PLUGIN, SETTINGS, guard, hooks_file, settings

GUARD = "tools/guard.sh"
BASE = FLEET | {".github/reaudit.yml": "approve-gains: true\n"}
GUARDED = settings(hooks=guard(f'"$CLAUDE_PROJECT_DIR/{GUARD}"')) | {GUARD: Script("exit 2\n")}


@pytest.fixture
def opened(github, app):
    async def opened(change, files=BASE):
        repo = github.create_repo("acme/shop", files)
        repo.collaborators |= {"alice": "write", "bob": "write"}
        pr = repo.open_pr(change, author="alice")
        await app.settle()
        return pr

    return opened


@pytest.fixture
def say(app):
    async def say(pr, text, author):
        pr.comment(text, author)
        await app.settle()
        return pr.comments[-1].body

    return say


async def test_a_gain_fails_until_another_writer_keeps_it(app, opened, say):
    pr = await opened(settings(permissions={"allow": ["Bash(npm test:*)"]}))
    assert pr.check.conclusion == "failure"
    assert "What this lets run" in pr.check.summary and "keep gains" in pr.check.summary
    assert "other than the author" in await say(pr, "/reaudit keep gains", "alice")
    assert "needs write access" in await say(pr, "/reaudit keep gains", "mallory")
    assert pr.check.conclusion == "failure"
    await say(pr, f"/reaudit keep {SETTINGS} the tests are safe", "bob")
    assert pr.check.conclusion == "success" and "What this lets run" in pr.check.summary

    pr.push(settings(model="sonnet", permissions={"allow": ["Bash(npm test:*)"]}))
    await app.settle()
    assert pr.check.conclusion == "success"
    pr.push(settings(permissions={"allow": ["Bash(npm test:*)", "Bash(make:*)"]}))
    await app.settle()
    assert pr.check.conclusion == "failure"


async def test_a_plugin_is_kept_by_name_until_its_script_changes(app, opened, say):
    script = "kit/hooks/start.sh"
    change = hooks_file('"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh"') | {script: Script("date\n")}
    pr = await opened(change, BASE | PLUGIN)
    assert pr.check.conclusion == "failure"
    await say(pr, "/reaudit keep kit", "bob")
    assert pr.check.conclusion == "success"
    pr.push({script: "date; id\n"})
    await app.settle()
    assert pr.check.conclusion == "failure"


async def test_the_author_cannot_keep_their_own_agent(opened, say):
    pr = await opened({".claude/agents/runner.md": agent("runner", extra="mcpServers: [db]\n")})
    assert "other than the author" in await say(pr, "/reaudit keep runner", "alice")
    assert pr.check.conclusion == "failure"
    await say(pr, "/reaudit keep runner", "bob")
    assert pr.check.conclusion == "success"


async def test_the_change_cannot_switch_the_setting_off(opened):
    change = {SETTINGS: json.dumps({"disableAllHooks": True}), ".github/reaudit.yml": "{}\n"}
    assert (await opened(change)).check.conclusion == "failure"


@pytest.mark.parametrize(
    ("script", "conclusion", "words"),
    [
        (Script("exit 2\n", is_executable=False), "failure", "is not executable"),
        (None, "failure", "go ahead unchecked"),
        ("exit 0\n", "success", "Changes the code in `tools/guard.sh`"),
    ],
)
async def test_a_change_to_a_guards_script_alone_is_reviewed(opened, script, conclusion, words):
    pr = await opened({GUARD: script}, FLEET | GUARDED)
    assert pr.check.conclusion == conclusion and words in pr.check.summary
