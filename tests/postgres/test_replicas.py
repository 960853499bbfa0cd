"""Several real servers on one PostgreSQL."""

import asyncio
import time

import aiohttp
import pytest

from tests.support.app import FLEET, REVIEWER, is_whole, misspelt
from tests.support.jobs import query, settled
from tests.support.serve import killing_workers

pytestmark = pytest.mark.postgres


def open_pr(github, name="acme/shop"):
    return github.create_repo(name, FLEET).open_pr({REVIEWER: misspelt()})


async def held_at(github, route):
    """Opens a pull request, and keeps its review waiting for the answer to `route`."""
    go = asyncio.Event()
    fault = github.faults.add(go.wait, route, after=True)
    pr = open_pr(github)
    await github.wait_for(lambda: fault.hits)
    return pr, go


async def test_replicas_start_together_and_never_share_a_pull_request(github, database, replicas):
    await replicas(3)
    github.webhooks.copies = 2  # each to another replica
    steps = []

    async def begin():
        steps.append("begin")
        await asyncio.sleep(0.3)

    github.faults.add(begin, "GET */compare/*", times=None)
    github.faults.add(lambda: steps.append("end"), "POST */check-runs", times=None)
    pr = open_pr(github)
    for number in range(6):
        pr.comment("/reaudit")
        pr.push({"notes.txt": str(number)})
        await asyncio.sleep(0.2)
    await settled(github, database)
    assert len(steps) > 12 and steps == ["begin", "end"] * (len(steps) // 2)
    assert pr.check.title == "1 error" and len(pr.threads) == 1
    assert all(comment.reactions == [(github.bot, "eyes")] for comment in pr.comments)
    assert len(query(database, "SELECT DISTINCT executor_id FROM dbos.workflow_status")) > 1


async def test_a_replica_that_cannot_audit_leaves_its_jobs_to_another(github, database, replicas):
    (sick,) = await replicas(1, retry_delays=[0.1])
    async with killing_workers(sick):
        prs = [open_pr(github, f"owner{number}/shop") for number in range(4)]
        await github.wait_for(lambda: sick.said("(3 in a row)"))
        assert (await sick.readiness())[0] == 503
        await replicas(1)
        await settled(github, database)
    assert all(map(is_whole, prs))


async def test_a_dead_replicas_job_is_taken_over_and_a_slow_ones_is_not(github, database, replicas):
    (first,) = await replicas(1, request_timeout=120)
    pr, go = await held_at(github, "POST */reviews")
    (second,) = await replicas(1, lease=10)  # which a busy machine does not make the first miss
    asked = len(github.requests)
    await asyncio.sleep(13)  # more than a lease, and a look for jobs to take over
    assert len(github.requests) == asked
    first.kill()
    go.set()
    await settled(github, database)
    assert is_whole(pr) and second.said("is gone")


async def test_a_frozen_replica_that_comes_back_does_nothing_twice(github, database, replicas):
    (first,) = await replicas(1, request_timeout=120)
    pr, go = await held_at(github, "GET */compare/*")
    await replicas(1)
    first.freeze()
    go.set()
    await settled(github, database)
    assert is_whole(pr)
    first.thaw()
    await github.wait_for(lambda: first.said("was taken over"))
    assert is_whole(pr)
    github.webhook_urls = [f"{first.url}/webhook"]
    pr.accept_suggestions()
    assert (await pr.wait_for_check()).conclusion == "success"


async def test_a_replica_that_stops_hands_its_jobs_over_at_once(github, database, replicas):
    (first,) = await replicas(1, lease=3600)
    pr, go = await held_at(github, "GET */compare/*")
    assert await first.stop() == 0
    go.set()
    await replicas(1, lease=3600)
    await settled(github, database)
    assert is_whole(pr)


async def test_the_database_crashes_and_nothing_is_lost(github, cluster, database, replicas):
    servers = await replicas(2, catch_up=1)
    running, go = await held_at(github, "GET */compare/*")
    cluster.crash()
    try:
        go.set()
        refused = open_pr(github, "acme/other")
        await github.delivered()
        assert [d.status for d in github.deliveries if d.action == "opened"] == [202, 503]
        async with aiohttp.request("GET", f"{servers[0].url}/readyz") as response:
            assert response.status == 503
        await asyncio.sleep(3)  # every lease runs out
    finally:
        cluster.start()
    await refused.wait_for_check(timeout=90)
    await settled(github, database, 90)
    assert is_whole(running) and is_whole(refused)


async def test_one_replica_looks_for_missed_deliveries(github, database, replicas):
    await replicas(2, catch_up=1)
    await asyncio.sleep(0.5)
    began, before = time.monotonic(), len(github.requests)
    github.webhooks.hold()
    pr = open_pr(github)
    github.webhooks.drop()
    await pr.wait_for_check()
    await asyncio.sleep(4)
    routes = [request.route for request in github.requests[before:]]
    assert routes.count("/app/hook/deliveries") <= time.monotonic() - began + 1
    assert routes.count("/app/hook/deliveries/{delivery_id}") == 1 and is_whole(pr)


async def test_replicas_take_turns_to_write(github, database, replicas):
    await replicas(2, write_gap=0.5)
    times = []
    github.faults.add(lambda: times.append(time.monotonic()), "POST /repos/*", times=None)
    prs = [open_pr(github, f"acme/shop{number}") for number in range(6)]
    began = time.monotonic()  # not the first write, which may be held up until near the second
    await settled(github, database)
    assert all(map(is_whole, prs)) and len(times) == 12
    assert times[-1] - began > 11 * 0.5 - 0.01


async def test_old_jobs_are_pruned(github, database, replicas):
    await replicas(2, keep=2)
    pr = open_pr(github)
    await settled(github, database)
    rows = "SELECT 1 FROM reaudit_inbox UNION ALL SELECT 1 FROM dbos.workflow_status"
    await github.wait_for(lambda: not query(database, rows))
    assert is_whole(pr)


async def test_a_replica_can_stop_while_the_database_is_down(github, cluster, database, replicas):
    (first,) = await replicas(1)
    pr, go = await held_at(github, "GET */compare/*")
    cluster.crash()
    try:
        go.set()
        await asyncio.sleep(2)
        assert await first.stop() == 0
    finally:
        cluster.start()
    await replicas(1)
    await settled(github, database)
    assert is_whole(pr)
