"""A server that cannot do its work says so, and passes no wrong verdict."""

import asyncio
import resource
import shutil
import sqlite3

import psutil
import pytest

from bot.errors import CannotRun
from tests.support.app import FLEET, REVIEWER, AppUnderTest, is_whole, misspelt
from tests.support.serve import BRISK, Server, killing_workers


@pytest.fixture
async def server(github, tmp_path):
    async with Server(github, tmp_path, retry_delays=[0.05] * 2, **BRISK) as server:
        yield await server.start()


async def until_readiness(server, status):
    async with asyncio.timeout(30):
        while (answer := await server.readiness())[0] != status:
            await asyncio.sleep(0.05)
    return answer[1]


async def test_a_killed_audit_process_is_replaced(github, server):
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    (worker,) = await github.wait_for(server.audit_processes)
    worker.kill()
    await pr.wait_for_check()
    assert is_whole(pr) and (await server.readiness())[0] == 200


async def test_repeated_deaths_fail_readiness_and_the_job_waits(github, server):
    async with killing_workers(server):
        pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
        assert "audit processes" in await until_readiness(server, 503)
        await asyncio.sleep(1)  # longer than the job's retries would last
        assert not pr.checks
    await pr.wait_for_check()
    assert is_whole(pr)
    await until_readiness(server, 200)


async def test_an_old_sqlite_is_refused_at_the_start(github, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(CannotRun, match=r"SQLite 3\.35 or later.* 3\.34\.1"):
        async with AppUnderTest(github, tmp_path):
            pass


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
async def test_a_database_that_takes_no_writes_is_not_ready(github, server):
    process = psutil.Process(server.process.pid)
    usual = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (1, usual[1]))
    status, text = await server.readiness()
    assert status == 503 and "database" in text
    process.rlimit(resource.RLIMIT_FSIZE, usual)
    await until_readiness(server, 200)
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    assert (await pr.wait_for_check()).title == "1 error"


async def test_a_full_data_folder_is_not_ready(app, monkeypatch):
    full = shutil.disk_usage("/")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert await app.request("GET", "/readyz") == (503, "The job database's disk is full.\n")
