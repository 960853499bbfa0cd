"""A repository too large to list: an unrelated change is cheap, and none slips through."""

import pytest

from bot.readers import trees
from bot.sandbox.git import Symlink
from rules.model.config import CONFIG_PATH
from tests.support.app import FLEET, REVIEWER, misspelt
from tests.support.files import agent
from tests.support.monorepo import edits, monorepo

PACKAGES = 40
FAR, NEAR = "packages/p0038", "packages/p0039"  # both lie past the end of the first listing
SOUND = agent("reviewer", "Reviews code.")
UNAFFECTED = "No agent or skill is affected."


@pytest.fixture
def propose(github, app, monkeypatch):
    """Opens a pull request. Gives its check, and how many requests that took."""
    github.limits.tree_entries = 100
    monkeypatch.setattr(trees, "BATCH", 8)

    async def propose(repo, change):
        asked, pr = len(github.requests), repo.open_pr(change)
        await app.settle()
        return pr.check, len(github.requests) - asked

    return propose


async def test_an_unrelated_change_is_cheap_however_the_base_moves(github, propose):
    repo = github.create_repo("acme/mono", monorepo(PACKAGES, 5))
    changes = {"README.md": "# New\n"}, {f"{NEAR}/src/file0.py": "new = 1\n"}
    for turn, moved in enumerate([1, PACKAGES, 1, PACKAGES]):
        repo.commit(edits(PACKAGES, moved, turn))
        check, requests = await propose(repo, changes[turn // 2])
        assert check.conclusion == "success" and requests <= 10
        assert "links from other packages" in check.summary


async def test_a_listed_repository_needs_no_such_note(github, propose):
    repo = github.create_repo("acme/mono", monorepo(PACKAGES, 5))
    assert (await propose(repo, {REVIEWER: misspelt()}))[0].title == "1 error"
    repo.commit(edits(PACKAGES, 1, turn=1))
    check, requests = await propose(repo, {"README.md": "# New\n"})
    assert check.summary.strip() == UNAFFECTED and requests <= 6


ROLE = '[agents.scout]\ndescription = "Finds code."\nconfig_file = "../../../roles/scout"\n'
WAYS_IN = {
    "a link from another package": (
        {f"{FAR}/{REVIEWER}": Symlink("../../../../shared/r.txt"), "shared/r.txt": SOUND},
        {"shared/r.txt": "Reviews code.\n"},
    ),
    "a link that led nowhere": (
        {f"{FAR}/{REVIEWER}": Symlink("../../../../shared/r.txt")},
        {"shared/r.txt": misspelt()},
    ),
    "a role of another package": (
        {f"{FAR}/.codex/config.toml": ROLE, "roles/scout": 'developer_instructions = "Find."\n'},
        {"roles/scout": "developer_instructions = Find\n"},
    ),
    "a skill's own file": (
        {f"{NEAR}/.claude/skills/pdf": Symlink("../../pdf"), f"{NEAR}/pdf/SKILL.md": agent("pdf")},
        {f"{NEAR}/pdf/notes.txt": "More.\n"},
    ),
    "a plugin's own file": (
        {f"{NEAR}/.claude-plugin/plugin.json": '{"name": "kit"}'},
        {f"{NEAR}/src/file0.py": "new = 1\n"},
    ),
    "a config behind a link": (
        {
            CONFIG_PATH: Symlink(f"../{FAR}/src/reaudit.yml"),
            f"{FAR}/src/reaudit.yml": "collections: [{path: 'people/*', host: claude-code}]\n",
        },
        {"people/reviewer.md": "Reviews code.\n"},
    ),
    "a removal": ({}, {f"{FAR}/src/file0.py": None}),
}


@pytest.mark.parametrize("way", WAYS_IN)
async def test_a_change_that_may_matter_is_audited(github, app, propose, way):
    files, change = WAYS_IN[way]
    await propose(github.create_repo("acme/mono", monorepo(PACKAGES, 5) | files), change)
    assert "Keeps ledger39" in str([request.reply for request in github.requests])


@pytest.mark.parametrize(
    "text", ["# Notes\n", "---\ntitle: Notes\n---\n", "# CI\n\n```yaml\nname: build\n```\n"]
)
async def test_ordinary_markdown_costs_at_most_eight_requests(github, app, text):
    files = {"docs/old.md": "# Old\n", ".claude/settings.json": "{}", "a.eval.yml": "target: x\n"}
    pr = github.create_repo("acme/shop", FLEET | files).open_pr(
        {"docs/new.md": text, "docs/old.md": text}
    )
    await app.settle()
    assert pr.check.summary.strip() == UNAFFECTED and len(github.requests) <= 8
