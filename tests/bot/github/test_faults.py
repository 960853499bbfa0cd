"""GitHub fails, and the author still gets one right answer."""

import time

import pytest

from tests.support.app import FLEET, REVIEWER, is_whole, misspelt


@pytest.fixture
def open_pr(github, app):
    async def go():
        pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
        await app.settle()
        return pr

    return go


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("kind", [502, "drop"])
async def test_a_failed_write_happens_once(github, open_pr, kind, after):
    for route in ("POST */reviews", "POST */check-runs"):
        github.faults.add(kind, route, after=after)
    assert is_whole(await open_pr())


async def test_rate_limits_are_waited_out(github, app, open_pr):
    github.faults.add("secondary-429", "GET */compare/*", wait=7)
    github.faults.add("secondary-bare", "POST */graphql")
    github.faults.add("too-quick", "POST */reviews")
    github.faults.add("primary-403", "POST */check-runs", wait=30)
    began = time.time()
    assert is_whole(await open_pr())
    *named, until_reset = app.sleeps
    assert named == [7, 60, 60] and 30 - (time.time() - began) <= until_reset <= 31


async def test_tokens_that_lag_or_expire(github, app, open_pr):
    app.expects_refusals = True
    github.limits.token_lag = 1
    github.faults.add(github.expire_tokens, "POST */reviews")
    assert is_whole(await open_pr())


async def test_blobs_come_without_graphql(github, open_pr):
    github.faults.add("graphql-error", "POST */graphql", times=None, matching="object(")
    assert is_whole(await open_pr())


async def test_a_refused_review_loses_no_fix(github, open_pr):
    github.faults.add(422, "POST */reviews")
    pr = await open_pr()
    assert not pr.reviews and "+tools: Read, Grep" in pr.check.summary


async def test_an_overtaken_audit_posts_no_review(github, app):
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    github.faults.add(lambda: pr.push({REVIEWER: None, "x": "y"}), "POST */graphql")
    await pr.repo.wait_for_check(pr.head_sha)
    await app.settle()
    assert pr.can_merge() and not pr.reviews


async def test_an_outage_is_a_failed_check_that_says_how_to_retry(github, app, open_pr):
    github.faults.add(503, "GET */git/trees/*", times=None)
    pr = await open_pr()
    assert pr.check.conclusion == "failure"
    assert "503" in pr.check.summary and "/reaudit" in pr.check.summary


async def test_a_job_comes_back_after_an_outage(github, app, open_pr):
    await app.restart(retry_delays=(0.05,), request_timeout=1)
    github.faults.add("hang", "GET */pulls/*")
    github.faults.add(503, "GET */git/trees/*", times=6)
    pr = await open_pr()
    assert [c.title for c in pr.checks] == ["The audit could not finish", "1 error"]


async def test_an_audit_past_its_time_is_stopped(app, open_pr):
    await app.restart(audit_timeout=0.001)
    pr = await open_pr()
    assert not pr.can_merge() and "time limit" in pr.check.summary


@pytest.mark.parametrize("after", [False, True])
async def test_every_other_write_happens_once_too(github, app, after):
    change = {f".claude/agents/a{n}.md": misspelt(f"w{n}x") for n in range(51)}
    routes = ["PATCH */check-runs/*", "PATCH */pulls/comments/*", "POST */access_tokens"]
    routes += ["POST */reactions", "POST */replies", "POST */issues/*/comments"]
    faults = [github.faults.add(500, route, after=after) for route in routes]
    pr = github.create_repo("acme/shop", FLEET).open_pr(change)
    await app.settle()
    assert [len(check.annotations) for check in pr.checks] == [51]
    thread = pr.threads[0]
    asked = [pr.comment("/reaudit help"), pr.reply(thread, "/reaudit help")]
    pr.accept_suggestions([thread])
    await app.settle()
    assert all(fault.hits for fault in faults)
    assert all(comment.reactions == [(github.bot, "eyes")] for comment in asked)
    assert len(pr.comments) == len(pr.replies(thread)) == 2


@pytest.mark.parametrize("route", ["POST */graphql", "POST */access_tokens", "POST */reviews"])
async def test_every_kind_of_limit_in_a_row(github, app, open_pr, route):
    for kind in ("primary-403", "primary-429", "secondary-403", "secondary-429"):
        github.faults.add(
            kind, route, wait=9, matching="reviewThreads" if "graphql" in route else ""
        )
    began = time.time()
    assert is_whole(await open_pr())
    assert [9 - (time.time() - began) <= wait <= 10 for wait in app.sleeps] == [True] * 4


async def test_rest_stands_in_while_graphql_is_limited(github, app):
    github.faults.add("primary-403", "POST */graphql", wait=3000)
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    await app.settle()
    assert pr.check.title == "1 error"
    assert [r.status for r in github.requests if r.route == "/graphql"] == [200]


async def test_a_long_limit_frees_its_place_and_nothing_is_asked_meanwhile(github, app):
    await app.restart(retry_delays=(0.01,))
    limit = github.faults.add("primary-403", "GET */pulls/*", wait=3000)
    repo = github.create_repo("acme/shop", FLEET)
    repo.open_pr({"a": "1"})
    await github.wait_for(lambda: limit.hits)
    repo.open_pr({"b": "1"})
    other = github.create_repo("other/shop", FLEET).open_pr({"a": "1"})
    await other.wait_for_check()
    await github.delivered()
    assert sum(r.installation_id == repo.installation.id for r in github.requests) == 1
    assert not app.sleeps and await app.running.queue.waiting() >= 2


async def test_a_job_that_owes_a_check_outlasts_its_retries(github, app, open_pr):
    await app.restart(retry_delays=(0.01,))
    github.faults.add(503, times=24)  # all that the first two attempts ask
    assert is_whole(await open_pr())


async def test_a_job_that_has_explained_itself_ends_and_says_it_once(github, app, open_pr):
    await app.restart(retry_delays=(0.01,))
    outage = github.faults.add(503, "GET */compare/*", times=None)
    pr = await open_pr()
    assert [check.conclusion for check in pr.checks] == ["failure"] and outage.hits == 12


async def test_a_suspended_installation_gets_its_check_afterwards(github, app):
    await app.restart(retry_delays=(0.01,))
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    github.suspend(pr.repo.installation)
    await github.wait_for(lambda: len(github.requests) >= 4)
    github.suspend(pr.repo.installation, suspended=False)
    await app.settle()
    assert pr.check.title == "1 error" and len(pr.threads) == 1


async def test_a_job_for_a_removed_installation_is_dropped(github, app):
    await app.restart(retry_delays=(0.01,) * 5)
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    github.uninstall(pr.repo.installation)
    await app.settle()
    assert not pr.checks and len(github.requests) == 2 * 6  # in each attempt, two tries at a token


@pytest.mark.parametrize("stale_answers", [2, 6])
async def test_the_api_lags_behind_a_push(github, app, stale_answers):
    await app.restart(retry_delays=(0.01,) * 3)
    pr = github.create_repo("acme/shop", FLEET).open_pr({"a": "1"})
    await app.settle()
    old, new = pr.head_sha, pr.push({REVIEWER: misspelt()})
    for head, after in ((old, False), (new, True)):
        github.faults.add(
            lambda head=head: setattr(pr, "head_sha", head),
            "GET */pulls/1",
            times=stale_answers,
            after=after,
        )
    await app.settle()
    assert pr.head_sha == new and is_whole(pr)


async def test_a_commit_that_the_api_does_not_know_yet(github, app, open_pr):
    await app.restart(retry_delays=(0.01,))
    github.faults.add(404, "GET */compare/*")
    assert (await open_pr()).check.title == "1 error"


async def test_a_definition_past_the_three_thousandth_file(github, app):
    github.limits.tree_entries = 2000
    change = {f".a/{n // 1000}/{n}.txt": "x\n" for n in range(3001)} | {REVIEWER: misspelt()}
    pr = github.create_repo("acme/shop", FLEET).open_pr(change)
    await app.settle()
    assert pr.check.title == "1 error" and "+tools: Read, Grep" in pr.check.summary
    assert any(isinstance(r.reply, dict) and r.reply.get("truncated") for r in github.requests)


async def test_an_installations_writes_are_spaced(github, app):
    await app.restart(write_gap=0.2)
    times = []
    github.faults.add(lambda: times.append(time.monotonic()), "POST /repos/*", times=None)
    repo = github.create_repo("acme/shop", FLEET)
    for number in range(6):
        repo.open_pr({"a": str(number)})
    began = time.monotonic()
    await app.settle()
    # From the start, since a first write that is held up comes closer to the second.
    assert len(times) == 6 and times[-1] - began > 0.99
