"""Past a limit the check says so and does not pass, and nobody else is held up."""

import asyncio
import time
from dataclasses import replace

import pytest

from bot.review.pool import AuditFailed, Pool
from rules.model.config import CONFIG_PATH, Config
from rules.model.limits import MAX_DEFINITIONS, MAX_FILE_BYTES, MAX_TOTAL_BYTES, OverLimit
from rules.review import Request, build_report
from tests.support.app import REVIEWER
from tests.support.files import agent, cli, sources, write

BIG, DEEP = ".codex/agents/big.toml", ".claude/agents/deep.md"
CROWD = {f"old/.claude/agents/{n}.md": agent("old") for n in range(MAX_DEFINITIONS + 1)}


async def conclusion(app, repo, files):
    pr = repo.open_pr(files)
    await app.settle()
    return pr.check.conclusion, pr.check.summary


async def test_a_file_past_its_limit_fails_only_the_change_that_touches_it(github, app):
    big = "#" * (MAX_FILE_BYTES + 1)
    deep = agent("deep", extra=f"x: {'[' * 500}{']' * 500}\n")
    repo = github.create_repo("acme/shop", {BIG: big, DEEP: deep})
    assert (await conclusion(app, repo, {REVIEWER: agent("reviewer")}))[0] == "success"
    verdict, summary = await conclusion(app, repo, {BIG: big + "More.\n"})
    assert verdict == "failure"
    assert f"limit of {MAX_FILE_BYTES:,} bytes" in summary
    assert (await conclusion(app, repo, {DEEP: deep + "More.\n"}))[0] == "failure"


async def test_too_many_definitions_until_the_config_ignores_them(github, app):
    repo = github.create_repo("acme/shop", CROWD)
    change, config = {REVIEWER: agent("reviewer")}, {CONFIG_PATH: "ignore: [old]\n"}
    verdict, summary = await conclusion(app, repo, change)
    assert verdict == "failure"
    assert f"the limit is {MAX_DEFINITIONS:,}" in summary
    assert (await conclusion(app, repo, config))[0] == "success"
    repo.commit(config)
    assert (await conclusion(app, repo, change))[0] == "success"


async def test_a_change_that_adds_no_definition_is_judged_past_the_limit(github, app):
    steps = ".claude/skills/plan/steps.md"
    files = {"src/a.py": "a = 1\n", steps: "Plan.\n"}
    files[".claude/skills/plan/SKILL.md"] = agent("plan") + "\nFollow [the steps](steps.md).\n"
    repo = github.create_repo("acme/shop", CROWD | files)
    assert (await conclusion(app, repo, {"src/a.py": None, "src/b.py": "a = 1\n"}))[0] == "success"
    assert "broken-reference" in (await conclusion(app, repo, {steps: None}))[1]


def test_a_fleet_past_the_limit_can_shrink(monkeypatch):
    monkeypatch.setattr("rules.model.limits.MAX_DEFINITIONS", 10)
    crowd = dict([*CROWD.items()][:15])
    before = sources(crowd)
    after = replace(before, project=before.project.changed(dict.fromkeys([*crowd][:2])))
    assert build_report(Request(after, Config(), merge_base=before.project)).passed
    with pytest.raises(OverLimit, match="there are 15 definitions"):
        build_report(Request(before, Config(), merge_base=after.project))


def test_too_many_bytes(tmp_path):
    for number in range(MAX_TOTAL_BYTES // MAX_FILE_BYTES + 1):
        path = f".codex/agents/{number}.toml"
        with (write(tmp_path, {path: ""}) / path).open("wb") as file:
            file.truncate(MAX_FILE_BYTES)
    run = cli("check", tmp_path, "--no-user")
    assert run.code == 2
    assert f"limit of {MAX_TOTAL_BYTES:,} bytes" in run.err


class Endless:
    """Unpickled in a worker, it never returns."""

    def __reduce__(self):
        return time.sleep, (600,)


async def test_an_endless_audit_is_stopped_and_leaves_a_worker_for_others():
    pool = Pool(2, timeout=100)
    request = Request(sources({REVIEWER: agent("reviewer")}), Config())
    stuck = [asyncio.create_task(pool.run(Endless(), request, 1, repository=1)) for _ in range(3)]
    try:
        assert (await pool.run(build_report, request, 1, repository=2)).definitions
        assert not any(task.done() for task in stuck)
    finally:
        for task in stuck:
            task.cancel()
        await asyncio.gather(*stuck, return_exceptions=True)
        await pool.close()
    with pytest.raises(AuditFailed, match="time limit"):
        await Pool(1, timeout=0.5).run(Endless(), request, 1, repository=1)
