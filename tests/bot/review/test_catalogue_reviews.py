"""A catalogue with no config, through the App: a broken file is seen, and prose stays cheap."""

import pytest

from tests.support.files import agent

CATALOGUE = {f"design/{name}.md": agent(name, extra="tools: Read\n") for name in "abcdef"}


@pytest.mark.parametrize(
    "broken",
    [
        "You are a typographer.\n",
        "\n" + agent("type"),
        "---\nname: type\ntools: Read\n---\nPair two typefaces.\n",
        agent("type").encode("utf-16"),
        agent("type").replace("\n", "\r"),
    ],
)
async def test_a_broken_newcomer_is_a_warning(github, app, broken):
    pr = github.create_repo("acme/agents", CATALOGUE).open_pr({"design/type.md": broken})
    await app.settle()
    assert pr.check.title == "1 warning" and pr.can_merge()
    assert pr.check.summary.count("collections:") == 1


@pytest.mark.parametrize(
    "text",
    [
        "# Notes\n",
        "---\ntitle: Notes\ndescription: How to begin.\n---\nYou are ready.\n",
        "# CI\n\n```yaml\nname: build\ndescription: Builds it.\n```\n",
    ],
)
async def test_ordinary_markdown_costs_at_most_eight_requests(github, app, text):
    repo = github.create_repo("acme/agents", CATALOGUE | {"guides/old.md": text})
    pr = repo.open_pr({"guides/old.md": text + "More.\n", "guides/new.md": text + "New.\n"})
    await app.settle()
    assert pr.check.title == "No agent or skill is affected" and len(github.requests) <= 8
