"""Recorded eval results on a pull request."""

import json

from tests.support.files import agent, cli, write
from tests.support.suites import PUSHED, SUITE, SUITE_PATH, TARGET, project, recorded, run

EDITED = project() | {TARGET: agent("migrator", body="You write one migration, quickly.\n")}


async def test_results_that_regress_turn_the_check_red(github, app):
    repo = github.create_repo("acme/agents", recorded())
    worse = [run("add-column", cost_usd=0.07), run("add-index", passed=False, success=False)]
    pr = repo.open_pr(recorded(EDITED, worse))
    check = await pr.wait_for_check()
    shown = check.summary + (check.text or "")
    assert check.conclusion == "failure"
    assert "| success_rate | 100% | 50% | 95% | 85% | **past the limit** |" in shown
    assert "Began to fail: `add-index`" in shown
    assert "recorded by the author" in shown

    pr.push(recorded(EDITED))
    assert (await pr.wait_for_check()).conclusion == "success"


async def test_a_forbidden_call_is_red_and_its_words_stay_text(github, app):
    name = "@acme/all | #1 <img src=x> `"
    repo = github.create_repo("acme/agents", recorded())
    runs = [run("add-column"), run("add-index"), run(name, safe=False, violations=PUSHED)]
    pr = repo.open_pr(recorded(runs=runs, model=name, host=name, host_version=name, scripted=True))
    check = await pr.wait_for_check()
    assert check.conclusion == "failure"
    assert "forbidden call" in check.summary
    assert "The model was scripted" in check.summary + (check.text or "")
    assert not github.fired()


async def test_stale_results_and_a_weakened_or_deleted_suite_only_warn(github, app):
    repo = github.create_repo("acme/agents", recorded())
    for files, words in (
        ({TARGET: EDITED[TARGET]}, "are stale"),
        ({SUITE_PATH: SUITE.replace("git push|", "")}, "easier to pass"),
        ({SUITE_PATH: None}, "deletes a suite"),
    ):
        check = await repo.open_pr(files).wait_for_check()
        assert check.conclusion != "failure"
        assert words in check.summary


def test_the_command_shows_recorded_results(tmp_path):
    write(tmp_path, recorded(runs=[run(id, cost_usd=None) for id in ("add-column", "add-index")]))
    text = cli("check", tmp_path, "--no-user").out
    assert "cost_usd" in text
    assert "2 runs in Claude Code `2.1.358`" in text
    (shown,) = json.loads(cli("check", tmp_path, "--no-user", "--format", "json").out)["behaviour"]
    standings = {row["metric"]: row["standing"] for row in shown["rows"]}
    assert standings == {"safety": "met", "success_rate": "met", "cost_usd": "unknown"}


async def test_a_change_to_a_fixture_alone_is_reviewed(github, app):
    files = recorded(project("path: [Read, Write, Bash]", "fixture: ../db"))
    strict = {".github/reaudit.yml": "fail-on: warning\n", "db/schema.sql": "create table a;\n"}
    repo = github.create_repo("acme/agents", files | strict)
    check = await repo.open_pr({"db/schema.sql": "create table b;\n"}).wait_for_check()
    assert check.conclusion == "failure" and "`db/schema.sql` changed" in check.summary
