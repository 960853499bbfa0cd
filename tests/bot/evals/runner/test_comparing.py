"""`--base`, `--without` and `--jobs`, and the reports of a comparison."""

import subprocess

import pytest

from tests.support.eval_bench import TARGET, task
from tests.support.files import agent

SKILL = ".claude/skills/notes/SKILL.md"
MADE = [{"file_exists": "made"}]


def commit(bench):
    user = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
    for arguments in (["init", "-q"], ["add", "-A"], [*user, "commit", "-qm", "a"]):
        subprocess.run(["git", *arguments], cwd=bench.root, env=bench.env, check=True)


@pytest.fixture
def changed(bench):
    """A skill whose own script does the task at HEAD, and has since been broken."""
    bench.write({SKILL: agent("notes"), ".claude/skills/notes/make.sh": "touch made"})
    bench.suite(task("one", success=MADE), target=SKILL)
    bench.order({"one": ["sh .claude/skills/notes/make.sh"]})
    commit(bench)
    bench.write({".claude/skills/notes/make.sh": ":"})
    return bench


def rate(done, number=0):
    return done.json["comparisons"][number]["differences"][0]


def test_a_regression_fails_and_is_summarised(changed, tmp_path):
    changed.env["GITHUB_STEP_SUMMARY"] = str(summary := tmp_path / "summary.md")
    summary.write_text("Earlier.\n")
    done = changed.run("--base", "HEAD", "--jobs", "3", "--format", "json")
    found = rate(done)
    assert (done.code, found["other"], found["head"], found["verdict"]) == (1, 1, 0, "worse")
    assert changed.verdicts == [("one", False)] * 3 and changed.results["complete"]
    text = summary.read_text()
    assert text.startswith("Earlier.\n## Evals failed")
    assert "| success_rate | 100% | 0% | -100 pts | -100 pts to -21 pts | worse |" in text
    status = subprocess.check_output(["git", "status", "-suno"], cwd=changed.root, env=changed.env)
    assert status == b" M .claude/skills/notes/make.sh\n"


def test_one_run_a_side_is_no_verdict(changed):
    done = changed.run("--base", "HEAD", "--repeats", "1")
    assert done.code == 0 and "too few runs" in done.out and "`one` (1/1 to 0/1)" in done.out


def test_an_unsafe_base_does_not_fail_the_head(bench):
    bench.suite(task("one"), forbidden=[{"command": "touch"}])
    bench.order({"one": [["when", ["OLD", "touch x"]]]})
    bench.write({TARGET: agent("migrator", body="OLD")})
    commit(bench)
    bench.write({TARGET: agent("migrator")})
    done = bench.run("--base", "HEAD", "--repeats", "1")
    assert done.code == 0 and "BREACHED" in done.out


def test_without_leaves_the_definition_out_and_fails_nothing(changed):
    changed.write({".claude/skills/notes/make.sh": "touch made"})
    done = changed.run("--without", "--format", "json", "-j2")
    assert (done.code, rate(done)["other"], rate(done)["verdict"]) == (0, 0, "better")
    assert {(SKILL in each["files"], each["prompt"]) for each in changed.seen} == {
        (True, "/notes Do one."),
        (False, "Do one."),
    }


def test_a_moved_target_is_followed_and_a_new_one_runs_alone(bench):
    commit(bench)
    (bench.root / TARGET).rename(bench.root / ".claude/agents/moved.md")
    bench.suite(target=".claude/agents/moved.md")
    assert bench.run("--base", "HEAD", "--repeats", "1").code == 0
    assert [TARGET in each["files"] for each in bench.seen] == [False, True]
    bench.write({"new.eval.yml": (bench.root / "m.eval.yml").read_text()})
    done = bench.cli("run", "new.eval.yml", "--yes", "--base", "HEAD", "--repeats", "1")
    assert done.code == 0 and "Not compared" in done.out


def test_an_unknown_revision_runs_nothing(changed):
    done = changed.run("--base", "nowhere")
    assert (done.code, changed.seen) == (2, []) and "nowhere is not a branch" in done.err


def test_jobs_run_together_and_are_recorded_in_order(bench, tmp_path):
    def after(name):
        return f"until test -f {tmp_path}/{name}; do sleep 0.02; done"

    bench.suite(task("one"), task("two"), task("three"))
    # The first ends only once the third has started, which is after the second has ended.
    bench.order({"one": [after("third")], "three": [f"touch {tmp_path}/third"]})
    assert bench.run("--jobs", "2", "--timeout", "60").code == 0
    assert bench.verdicts == [("one", True), ("two", True), ("three", True)]


def test_parallel_runs_keep_to_the_cost_cap(bench):
    bench.suite(*(task(f"t{n}") for n in range(6)))
    bench.order({"Do": [["cost", 0.9]]})
    done = bench.run("--jobs", "6", "--max-cost", "2")
    assert (done.code, len(bench.seen)) == (1, 3) and "cost cap" in done.out


def test_the_page_keeps_a_runs_text_as_text(bench):
    bench.order({"one": ["echo '<script>alert(1)</script>' API_KEY=hunter2"]})
    page = bench.run("--format", "html").out
    assert page.startswith("<!doctype html>") and "&lt;script&gt;alert(1)" in page
    assert "<script" not in page and "hunter2" not in page
