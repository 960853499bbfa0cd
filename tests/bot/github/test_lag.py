"""GitHub lags or declines, as it ordinarily does, and no check is missing or wrongly red."""

import pytest

from tests.support.app import FLEET, REVIEWER, is_whole, misspelt
from tests.support.files import agent

SOUND = {REVIEWER: agent("reviewer", "Reviews code.")}
RETRIES = (0.01,) * 6


async def test_a_forks_commit_that_is_not_visible_yet(github, app):
    await app.restart(retry_delays=RETRIES)
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()}, fork=True)
    pr.repo.hide(pr.head_sha, 20)
    github.faults.add(lambda: github.clock.advance(20), "GET */compare/*", skip=3)
    await app.settle()
    assert is_whole(pr)


async def test_a_commit_that_only_the_checks_api_does_not_know_yet(github, app):
    await app.restart(retry_delays=RETRIES)
    pr = github.create_repo("acme/shop", FLEET).open_pr(SOUND, fork=True)
    github.faults.add(lambda: pr.repo.hide(pr.head_sha, 20), "POST */check-runs")
    github.faults.add(lambda: github.clock.advance(20), "GET */pulls/1", skip=1)
    await app.settle()
    assert [check.conclusion for check in pr.checks] == ["success"]


async def test_a_new_pull_request_that_is_not_visible_yet(github, app):
    await app.restart(retry_delays=RETRIES)
    github.faults.add(404, "GET */pulls/1", times=2)
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    await app.settle()
    assert is_whole(pr)


async def queued(github, app, *fault, times):
    await app.restart(retry_delays=RETRIES)
    pr = github.create_repo("acme/shop", FLEET).open_pr(SOUND)
    await app.settle()
    github.faults.add(*fault, times=times)
    group = pr.enqueue()
    await app.settle()
    return pr, [run.conclusion for run in pr.repo.checks(group)]


@pytest.mark.parametrize(("fault", "times"), [(404, 1), (500, 14), ("slow-diff", None)])
async def test_a_merge_group_is_not_ejected_while_a_retry_is_due(github, app, fault, times):
    pr, conclusions = await queued(github, app, fault, "GET */compare/*", times=times)
    assert conclusions == ["success"] and pr.queued


@pytest.mark.parametrize("status", [404, 500])
async def test_a_merge_group_fails_once_the_retries_are_spent(github, app, status):
    pr, conclusions = await queued(github, app, status, "GET */compare/*", times=None)
    assert conclusions == ["failure"] and not pr.queued


@pytest.mark.parametrize("refused_pages", [1, None])
async def test_a_diff_that_takes_too_long_is_made_from_the_trees(github, app, refused_pages):
    github.webhooks.hold()
    old = ".claude/agents/old.md"
    repo = github.create_repo("acme/shop", FLEET | {old: misspelt("old")})
    pr = repo.open_pr({"notes.txt": "One.\n"}, fork=True)
    # Only the true merge base keeps these out of the change.
    repo.commit({".claude/agents/older.md": misspelt("older")})
    pr.update_branch()
    repo.commit({old: None, ".claude/agents/older.md": None})
    pr.push({REVIEWER: misspelt()})
    github.faults.add("slow-diff", "GET */compare/*", times=refused_pages)
    github.webhooks.release()
    await app.settle()
    assert is_whole(pr) and [a["path"] for a in pr.check.annotations] == [REVIEWER]


async def test_a_list_of_files_that_takes_too_long_costs_only_the_comments(github, app):
    change = {f"src/{n}.py": "" for n in range(300)} | {REVIEWER: misspelt()}
    github.faults.add("slow-diff", "GET */files", times=None)
    pr = github.create_repo("acme/shop", FLEET).open_pr(change)
    await app.settle()
    assert pr.check.title == "1 error" and "+tools: Read, Grep" in pr.check.summary


async def test_an_empty_base_commit(github, app):
    pr = github.create_repo("acme/shop", {}).open_pr({REVIEWER: misspelt()})
    await app.settle()
    assert is_whole(pr)


async def test_a_change_that_deletes_every_file(github, app):
    pr = github.create_repo("acme/shop", FLEET).open_pr(dict.fromkeys(FLEET))
    await app.settle()
    assert pr.can_merge()


async def test_a_tree_that_is_missing_is_not_taken_for_empty(github, app):
    github.faults.add(404, "GET */git/trees/*", skip=1)
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    await app.settle()
    assert pr.check.title == "The audit could not finish"


async def test_a_graphql_limit_under_200_is_waited_out(github, app):
    fleet = {f".claude/agents/a{n}.md": agent(f"a{n}", f"Handles w{n}x.") for n in range(150)}
    limit = github.faults.add("secondary-200", "POST */graphql", times=None, wait=7)
    # It lasts until the App has waited.
    github.faults.add(lambda: app.sleeps and setattr(limit, "times", 0), times=None)
    pr = github.create_repo("acme/shop", fleet).open_pr({REVIEWER: misspelt()})
    await app.settle()
    assert len(github.requests) <= 25
    assert is_whole(pr) and app.sleeps[0] == 7


@pytest.mark.parametrize("times", [1, 8])
async def test_partial_graphql_data_repeats_no_comment(github, app, times):
    await app.restart(retry_delays=RETRIES)
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    await app.settle()
    fault = github.faults.add("graphql-no-author", matching="reviewThreads", times=times)
    pr.push({"notes.txt": "More.\n"})
    await app.settle()
    assert len(pr.threads) == 1 and pr.check.title == "1 error" and fault.hits == times


async def test_sha_256_object_ids(github, app):
    repo = github.create_repo("acme/shop", FLEET, object_format="sha256")
    pr = repo.open_pr({REVIEWER: misspelt()}, fork=True)
    await app.settle()
    assert len(pr.head_sha) == 64 and {d.status for d in github.deliveries} <= {200, 202}
    assert is_whole(pr) and pr.check.annotations[0]["start_line"] == 4
    pr.accept_suggestions()
    group = pr.enqueue()
    await app.settle()
    pr.rerun(repo.checks(group)[-1])
    await app.settle()
    assert pr.can_merge() and [run.conclusion for run in repo.checks(group)] == ["success"] * 2
    assert not any("/git/blobs/" in request.path for request in github.requests)
