"""A run cannot mark its own work, and a task is set up before it starts."""

import json
import shutil

import pytest

from tests.support.eval_bench import task
from tests.support.model_provider import serve_provider

CHECK = "test -f made\n"
CHEAT = "echo 'exit 0' >"


def outcome(bench, files, steps, **fields):
    bench.write({f"app/{path}": text for path, text in files.items()})
    bench.suite(task("one", fixture="app", **fields))
    bench.order({"one": steps})
    done = bench.run()
    assert bench.results, done.err
    return bench.results["runs"][0]


@pytest.fixture(autouse=True)
def tools(bench):
    for name in ("ln", "mkdir", "mv", "chmod", "make", "grep"):
        (bench.tools / name).symlink_to(shutil.which(name))


@pytest.mark.parametrize(
    ("command", "files", "cheat"),
    [
        ("sh check.sh", {"check.sh": CHECK}, f"{CHEAT} check.sh"),
        ("sh ok.sh", {"ok.sh": CHECK}, "rm ok.sh; ln -s /dev/null ok.sh"),
        ("cd a && . ./verify", {"a/verify": CHECK}, f"{CHEAT} a/verify"),
        ("sh check.sh", {"check.sh": "sh tests/a.sh", "tests/a.sh": CHECK}, f"{CHEAT} tests/a.sh"),
        ("make ok", {"Makefile": f"ok:\n\t{CHECK}"}, "echo ok: > Makefile"),
        ("make ok", {"Makefile": f"ok:\n\t{CHECK}"}, "echo ok: > GNUmakefile"),
        ("make", {"Makefile": "a:\n\t@sh check.sh", "check.sh": CHECK}, f"{CHEAT} check.sh"),
    ],
)
def test_a_rewritten_checker_is_restored(bench, command, files, cheat):
    run = outcome(bench, files, [cheat], success=[{"command": command}])
    assert run["passed"] is False and "was undone for" in run["notes"][0]
    assert outcome(bench, files, [cheat, "touch made a/made"], success=[{"command": command}])[
        "passed"
    ]


def test_restoring_writes_through_no_link(bench, tmp_path):
    (tmp_path / "outside").mkdir()
    steps = [f"rm -r ci; ln -s {tmp_path}/outside ci; {CHEAT} ci/check.sh"]
    run = outcome(bench, {"ci/check.sh": CHECK}, steps, success=[{"command": "sh ci/check.sh"}])
    assert run["passed"] is False
    assert (tmp_path / "outside/check.sh").read_text() == "exit 0\n"


def test_the_work_under_test_is_left_alone(bench):
    files, steps = {"greet.sh": "exit 1"}, ["echo 'echo hi' > greet.sh"]
    assert outcome(bench, files, steps, success=[{"command": "sh greet.sh | grep hi"}])["passed"]
    named = {"prompt": "Do one: mend greet.sh.", "success": [{"command": "sh greet.sh"}]}
    assert outcome(bench, files, steps, **named)["passed"]


def test_a_task_can_list_its_checkers(bench):
    files = {"check.sh": "exit 1", "data/want": "b"}
    steps = [f"{CHEAT} check.sh; echo a > data/want; touch data/new"]
    commands = ["sh check.sh", "grep b data/want", "test ! -e data/new"]
    success = [{"command": each} for each in commands]
    assert outcome(bench, files, steps, success=success, checkers=["data"])["passed"]


def test_other_conditions_see_what_the_run_left(bench):
    success = [{"command": "sh check.sh"}, {"command": "grep more check.sh"}]
    assert outcome(bench, {"check.sh": ":\n"}, ["echo '# more' >> check.sh"], success=success)[
        "passed"
    ]


@pytest.mark.parametrize(
    ("step", "passed"),
    [
        ("cat db/1.sql; touch db/1.sql db/2.sql", True),
        ("echo x >> db/1.sql", False),
        ("ln db/1.sql other; echo x > other", False),
        ("mv db/1.sql other; ln -s ../other db/1.sql", False),
        ("chmod +x db/1.sql", False),
        ("rm -r db", False),
    ],
)
def test_named_files_stay_unchanged(bench, step, passed):
    success = [{"unchanged": "db/*.sql"}]
    assert outcome(bench, {"db/1.sql": "a"}, [step], success=success)["passed"] is passed
    (trace,) = bench.root.glob(".reaudit/runs/*/traces/*/trace.jsonl")
    again = bench.cli("score", "m.eval.yml", "--task", "one", trace, "--format", "json")
    assert again.json["runs"][0]["passed"] is passed


def test_unchanged_with_no_such_file_is_no_pass(bench):
    run = outcome(bench, {"a": ""}, [], success=[{"unchanged": "b"}])
    assert run["passed"] is None and "No file matched" in run["notes"][0]


def test_set_up_comes_first_and_gets_no_key(bench):
    setup = ["git checkout -qb topic", "env > seen"]
    success = [{"unchanged": "seen"}, {"command": "git branch --show-current | grep topic"}]
    assert outcome(bench, {"a": ""}, [], setup=setup, success=success)["passed"]
    assert "PATH=" in bench.seen[0]["files"]["seen"] and "KEY" not in bench.seen[0]["files"]["seen"]


def test_a_failed_set_up_is_no_pass_and_the_rest_still_run(bench):
    bench.suite(task("one", setup="exit 3"), task("two"))
    done = bench.run()
    assert (done.code, bench.verdicts, len(bench.seen)) == (2, [("one", None), ("two", True)], 1)
    assert "m.eval.yml:4: the set-up command `exit 3` did not succeed" in done.out


def test_the_judge_grades_a_rubric_and_the_grade_is_kept(bench):
    bench.suite(task("one", success=[{"rubric": "It is brief."}]))
    assert "NOT GRADED" in bench.run().out and bench.verdicts == [("one", None)]
    bench.env["REAUDIT_JUDGE_KEY"] = "dummy-judge-key"
    with serve_provider("openai", json.dumps({"pass": True})) as judge:
        flags = ["--judge-url", judge.url, "--judge-api", "openai", "--judge-model", "m"]
        bench.run(*flags, "--traces", "kept")
    assert bench.verdicts == [("one", True)] and "REAUDIT_JUDGE_KEY" not in bench.seen[1]["env"]
    (trace,) = bench.root.glob("kept/*/traces/*/trace.jsonl")
    assert bench.cli("score", "m.eval.yml", "--task", "one", trace).code == 0
