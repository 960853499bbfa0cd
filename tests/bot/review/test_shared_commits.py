"""GitHub shows one verdict for a commit, whichever pull requests propose it."""

import asyncio

import pytest

from rules.model.config import CONFIG_PATH
from tests.support.app import FLEET, REVIEWER, misspelt

LAX = {CONFIG_PATH: "fail-on: never\n"}
# The branch that the commit fails in, and the branch that it passes in.
BRANCHES = [("main", "lax"), ("strict", "main")]


def two_branches(github, failing, passing):
    repo = github.create_repo("acme/shop", FLEET)
    repo.create_branch("start")
    repo.create_branch(failing)
    repo.commit(LAX, passing)
    return repo


def propose(repo, base, branch="work"):
    """A fork's branch with a faulty agent, which starts where the two bases part."""
    fork = repo.fork("alice")
    if branch not in fork.branches:
        fork.create_branch(branch, "start")
        fork.commit({REVIEWER: misspelt()}, branch)
    return repo.open_pr(fork=True, branch=branch, base=base)


@pytest.mark.parametrize("failing_first", [True, False])
@pytest.mark.parametrize(("failing", "passing"), BRANCHES)
async def test_one_after_the_other(github, app, failing, passing, failing_first):
    repo, pulls = two_branches(github, failing, passing), {}
    for base in (failing, passing) if failing_first else (passing, failing):
        pulls[base] = propose(repo, base)
        await app.settle()
    assert not pulls[failing].can_merge()
    pulls[passing].comment("/reaudit")
    await app.settle()
    assert not pulls[failing].can_merge()
    assert f"fails in pull request {pulls[failing].number}," in pulls[passing].check.summary


@pytest.mark.parametrize("bases", BRANCHES)
async def test_four_pairs_at_once_are_never_green(github, app, bases):
    repo = two_branches(github, *bases)
    await app.restart(debounce=0.3)
    github.webhooks.hold()
    pulls = [propose(repo, base, f"work{n}") for n in range(4) for base in bases]
    github.webhooks.burst()
    await app.settle()
    assert all(pr.check for pr in pulls)
    assert {run.conclusion for run in repo.check_runs} == {"failure"}


@pytest.mark.parametrize("obstacle", ["a hundred newer pull requests", "no GraphQL"])
async def test_a_twin_that_the_database_has_forgotten(github, app, tmp_path, obstacle):
    repo = two_branches(github, "strict", "main")
    failing = propose(repo, "strict")
    await app.settle()
    app.env["REAUDIT_DATA_DIR"] = str(tmp_path / "empty")
    await app.restart()
    if obstacle == "no GraphQL":
        github.faults.add("graphql-error", "POST /graphql", times=None)
    else:
        github.webhooks.muted.add("pull_request")
        for _ in range(100):
            repo.open_pr({"notes.txt": "More.\n"})
        github.webhooks.muted.clear()
    passing = propose(repo, "main")
    await app.settle()
    assert f"fails in pull request {failing.number}," in passing.check.summary


async def test_a_green_check_that_lands_late_is_taken_back(github, app):
    repo, go = two_branches(github, "main", "lax"), asyncio.Event()
    held = github.faults.add(go.wait, "POST */check-runs")
    propose(repo, "lax")
    await github.wait_for(lambda: held.hits)
    failing = propose(repo, "main")
    await failing.wait_for_check()
    go.set()
    await app.settle()
    assert not failing.can_merge()


@pytest.mark.parametrize("way_out", ["close", "push", "retarget"])
async def test_the_check_turns_green_when_the_cause_is_gone(github, app, way_out):
    repo = two_branches(github, "main", "lax")
    passing = propose(repo, "lax")
    repo.fork("alice").create_branch("copy", passing.head_sha)
    failing = propose(repo, "main", "copy")
    await app.settle()
    assert not passing.can_merge()
    {
        "close": failing.close,
        "push": lambda: failing.push({"notes.txt": "More.\n"}),
        "retarget": lambda: failing.retarget("lax"),
    }[way_out]()
    await app.settle()
    assert passing.can_merge()


@pytest.mark.parametrize("way", ["second pull request", "retarget"])
async def test_a_green_check_from_elsewhere_does_not_stand_while_a_retry_is_due(github, app, way):
    await app.restart(retry_delays=(600,))
    repo = two_branches(github, "main", "lax")
    pr = propose(repo, "lax")
    await app.settle()
    green = pr.check
    github.faults.add(404, "GET */compare/*")
    if way == "retarget":
        pr.retarget("main")
    else:
        propose(repo, "main")
    assert (await pr.wait_for_check(after=green)).conclusion == "failure"
