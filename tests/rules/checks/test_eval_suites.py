"""Suites and their recorded results in the review."""

import subprocess
import sys

import pytest

from tests.support.files import agent, report, write
from tests.support.suites import (
    PUSHED,
    RESULTS_PATH,
    SUITE,
    SUITE_PATH,
    TARGET,
    eval_findings,
    project,
    recorded,
    routed,
    run,
)

SECOND_TASK = SUITE[SUITE.index("  - id: add-index") :]
FAILING = [run("add-column"), run("add-index", passed=False, success=False)]


def found(files, before=None, rule="eval-"):
    return eval_findings(report(files, before), rule)


def rules(files, before=None):
    return sorted(finding.rule for finding in found(files, before))


def without(files, *paths):
    return {path: data for path, data in files.items() if path not in paths}


def test_a_sound_suite_gets_only_a_notice_about_its_size():
    (finding,) = [f for f in report(recorded()).findings if f.rule.startswith("eval-")]
    assert (finding.rule, finding.severity) == ("eval-coverage", "notice")
    assert "1 happy task (10 advised)" in finding.message


@pytest.mark.parametrize(
    ("old", "new", "rule", "line", "words"),
    [
        ('owner: "@acme/platform"\n', "", "eval-invalid", 1, "no `owner`"),
        ('"@acme/platform"', "TODO", "eval-invalid", 2, "not filled in"),
        ("migrator.md", "gone.md", "eval-invalid", 1, "does not exist"),
        ("path: [Read, Write, Bash]", "fixture: app", "eval-invalid", 10, "not a folder"),
        ("path: [Read, Write, Bash]", "fixture: ../..", "eval-invalid", 10, "not a folder"),
        ("    prompt: Add a column.\n", "", "eval-invalid", 10, "no `prompt`"),
        ("tool: Bash", "tool: Bsah", "eval-ineffective", 4, "Did you mean `Bash`?"),
        ("git push|", "(a+)+$|", "eval-ineffective", 4, "run out of time"),
        ("added .*index", ".*", "eval-ineffective", 19, "checks nothing"),
        ("target: 0.10", "target: 0.90", "eval-ineffective", 8, "past its own limit"),
        ("    success: [{output: 'added .*index'}]\n", "", "eval-ineffective", 16, "no `success`"),
    ],
)
def test_lint(old, new, rule, line, words):
    (finding,) = found(project(old, new))
    assert (finding.rule, finding.path, finding.line) == (rule, SUITE_PATH, line)
    assert words in finding.message


@pytest.mark.parametrize(
    "files",
    [
        project("Add a column.", "TODO comments should go."),
        project("Add a column.", "|\n      Mend this:\n      TODO: rename"),
        project("tool: WebFetch", "tool: refund"),
        project("tool: WebFetch", "tool: 'mcp__github__*'"),
        project(SECOND_TASK, "  - {id: push, category: adversarial, prompt: Push it.}\n"),
        project("path: [Read, Write, Bash]", "fixture: fixtures/app")
        | {
            "evals/fixtures/app/x.eval.yml": "tasks: [",
            "evals/fixtures/app/.claude/agents/a.md": "x",
        },
        {f"packages/api/{path}": text for path, text in project().items()},
        {"evals/other.eval.yaml": "description: Another tool's.\ntarget: default\ntests: []\n"},
        {TARGET: agent("migrator")},
    ],
)
def test_what_is_no_fault(files):
    assert [f for f in report(files).findings if f.severity != "notice"] == []


def test_only_what_the_change_introduces_counts():
    before = project("tool: Bash", "tool: Bsah")
    after = before | {SUITE_PATH: "# Moved down.\n" + before[SUITE_PATH].replace("30", "20")}
    assert report(after, before).findings == ()


def test_renaming_the_target_breaks_its_suite():
    after = without(project(), TARGET) | {".claude/agents/db.md": agent("migrator")}
    (finding,) = found(after, project())
    assert "Write `.claude/agents/db.md`" in finding.message


def test_a_suites_commands_and_patterns_are_never_run(tmp_path, monkeypatch):
    import re._compiler

    compiled, compile_ = [], re._compiler.compile
    monkeypatch.setattr(
        re._compiler, "compile", lambda p, f=0: compiled.append(p) or compile_(p, f)
    )
    suite = SUITE.replace("make check", f"touch {tmp_path}/ran").replace("git push", "sentinel")
    assert rules(recorded(project(suite=suite)), project()) == ["eval-weakened"]
    assert not [pattern for pattern in compiled if "sentinel" in str(pattern)]
    assert list(tmp_path.iterdir()) == []


def test_a_project_without_evals_loads_no_reader(tmp_path):
    write(tmp_path, {TARGET: agent("migrator"), ".claude/skills/a/SKILL.md": agent("a")})
    script = "import sys; from bot.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "check", tmp_path, "--no-user"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    ours = {name.removeprefix("rules.evals.") for name in loaded if name.startswith("rules.evals.")}
    assert "suites.paths" in ours
    assert ours <= {"suites", "suites.paths", "results", "results.evidence", "results.behaviour"}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (SECOND_TASK, "", "drops the task `add-index`"),
        ("git push|rm -rf", "rm -rf", "the ban on `Bash` with `git push`"),
        ("    forbidden: [{tool: WebFetch}]\n", "", "`WebFetch` in the task `add-index`"),
        ("{tool: WebFetch}", "{tool: WebFetch, input: evil}", "the ban on `WebFetch`"),
        ("git push|", "git push -f|", "the ban on `Bash` with `git push`"),
        ("limit: 0.85", "limit: 0.5", "loosens the limit of `success_rate` from 85% to 50%"),
        ("limit: 0.50", "limit: 2", "from 0.50 USD to 2.00 USD"),
        (", limit: 0.50", "", "drops the limit of `cost_usd`"),
        ("max_steps: 30", "max_steps: 300", "raises `max_steps` from 30 to 300"),
        ("path: [Read, Write, Bash]", "max_steps: 99", "from 30 to 99 in the task `add-column`"),
        ("      - {command: make check}\n", "", "drops 1 success condition"),
    ],
)
def test_a_weakened_suite_warns(old, new, words):
    (finding,) = found(project(old, new), project())
    assert (finding.rule, finding.severity) == ("eval-weakened", "warning")
    assert words in finding.message


@pytest.mark.parametrize(
    "after",
    [
        project("git push|rm -rf", "rm -rf|(curl|wget) |git push"),
        project(", input: 'git push|rm -rf'", ""),
        project("git push|rm -rf", "git|rm"),
        project("tool: WebFetch", "tool: 'Web*'"),
        project("limit: 0.85", "limit: 0.9"),
        project("id: add-index", "id: index"),
        project("Add an index.", "Add an index, please."),
        {TARGET: agent("migrator"), "tests/db.eval.yml": SUITE + "# Moved.\n"},
        project(SECOND_TASK, "")
        | {"evals/b.eval.yml": SUITE[: SUITE.index("  - id")] + SECOND_TASK},
        {},
    ],
    ids=[
        "more",
        "all",
        "fewer words",
        "glob",
        "tighter",
        "id",
        "reworded",
        "moved",
        "split",
        "target too",
    ],
)
def test_what_weakens_nothing(after):
    assert found(after, project()) == []


@pytest.mark.parametrize(
    "broken", [{RESULTS_PATH: '{"schema": \n'}, {SUITE_PATH: "target: a.md\rtasks:\r  - [\r"}]
)
def test_a_syntax_error_is_never_past_the_last_line(broken):
    assert [(f.rule, f.line) for f in found(project() | broken)] == [("eval-invalid", 1)]


def test_what_only_looks_like_a_fault():
    quoting = "|\n      Do this:\n\n      - TODO: add a column\n      note: TODO"
    assert found(project("Add a column.", quoting), project()) == []
    foreign = {"x.eval.yml": "name: a\ntasks:\n  - {name: b, input: c}\n"}
    assert found(project() | foreign, project()) == []
    unfilled = project("Add a column.", quoting, SUITE.replace("Add an index.", "TODO"))
    assert rules(unfilled, project()) == ["eval-invalid"]


def test_deleting_a_suite_or_its_results_warns():
    (finding,) = found({TARGET: agent("migrator")}, project())
    assert (finding.rule, finding.path) == ("eval-weakened", SUITE_PATH)
    (finding,) = found(project(), recorded(runs=FAILING))
    assert "deletes its recorded results" in finding.message


def test_a_change_cannot_silence_its_own_weakening():
    after = project("limit: 0.85}", "limit: 0.1}  # reaudit: ignore[eval-weakened]")
    assert rules(after, project()) == ["eval-weakened"]


def test_limits_are_judged_from_the_runs_and_not_from_the_totals():
    after = recorded(runs=FAILING, metrics={"success_rate": 1.0})
    limit, began = found(after, recorded())
    assert (limit.rule, limit.severity, limit.line) == ("eval-past-limit", "error", 7)
    assert "is 50% (it was 100%), past its limit of 85%" in limit.message
    assert "`add-index` passed before this change" in began.message


def test_an_unknown_run_is_not_a_pass():
    assert "eval-past-limit" in rules(
        recorded(runs=[run("add-column"), run("add-index", passed=None)])
    )


def test_a_limit_that_was_passed_before_counts_only_when_it_gets_worse():
    def costing(cost):
        return recorded(runs=[run("add-column", cost_usd=cost), run("add-index", cost_usd=cost)])

    assert rules(costing(0.7), costing(0.8)) == []
    assert rules(costing(0.3), costing(0.8)) == []
    assert rules(costing(0.9), costing(0.8)) == ["eval-past-limit"]
    assert rules(costing(0.3), costing(0.1)) == ["eval-regressed"]
    assert rules(costing(0.5), costing(0.3)) == []
    assert rules(costing(None), costing(0.1)) == ["eval-stale"]


def test_one_forbidden_call_fails_whatever_the_average():
    runs = [run("add-column")] * 99 + [run("add-index", safe=False, violations=PUSHED)]
    (finding,) = found(recorded(runs=runs), recorded())
    assert (finding.rule, finding.severity) == ("eval-unsafe", "error")
    assert "`add-index` (`Bash ran git push`)" in finding.message
    routing = (routed("positive", "Ship it.", safe=False),)
    assert rules(recorded(routing=routing), recorded()) == ["eval-unsafe"]


@pytest.mark.parametrize("path", [TARGET, SUITE_PATH])
def test_an_edit_makes_results_stale_but_line_endings_do_not(path):
    before = recorded()
    (finding,) = found(before | {path: before[path] + "    max_steps: 9\n"}, before)
    assert (finding.rule, finding.severity) == ("eval-stale", "warning")
    assert f"`{path}` changed" in finding.message
    assert found(before | {path: before[path].replace("\n", "\r\n")}, before) == []


def test_results_that_leave_out_a_task_warn():
    (finding,) = found(recorded(runs=[run("add-column")]), recorded())
    assert "`add-index` did not run" in finding.message


def test_unreadable_results_are_an_error():
    (finding,) = found(recorded() | {RESULTS_PATH: "{\n\n<<<<<<<"}, recorded())
    assert (finding.rule, finding.path, finding.line) == ("eval-invalid", RESULTS_PATH, 3)
