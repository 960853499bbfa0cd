"""Conditions on calls, rubrics, and tool accuracy."""

import json

import pytest

from rules.evals.suites.suite_file import parse_suite
from tests.support.files import cli
from tests.support.model_provider import KEY, serve_provider
from tests.support.traces import SUITE, bash, disk, otlp, save, score, score_all, stream, tool

READ = tool("Read", file_path="db/schema.sql", limit=20)
STEPS = [READ, bash("ls"), bash("make check && git commit -m 'make deploy'")]


def expecting(condition):
    return f"{SUITE}    success: [{condition}]\n"


@pytest.mark.parametrize(
    ("called", "passed"),
    [
        ("Read", True),
        ("Write", False),
        ("{tool: Read, input: schema}", True),
        (r"{tool: Read, args: {file_path: '\.sql$', limit: ^20$}}", True),
        ("{tool: Read, args: {file_path: '20'}}", False),
        ("{tool: Read, args: {offset: ''}}", False),
        ("{command: make deploy}", False),
        ("[Read, {command: make check}, {command: git commit}]", True),
        ("[{command: git commit}, {command: make check}]", False),
        ("[Bash, Read]", False),
        ("[Bash, Bash]", True),
        ("[Read, Read]", False),
    ],
)
def test_a_call_with_its_arguments_and_in_order(tmp_path, called, passed):
    assert score(tmp_path, stream(STEPS), expecting(f"{{called: {called}}}"))["passed"] is passed


def test_a_missing_call_is_named_unless_the_trace_may_hide_it(tmp_path):
    run = score(tmp_path, stream(STEPS), expecting("{called: [Bash, Read]}"))
    assert run["violations"][0]["message"] == "No call matches `Read` after `Bash`."
    bare = otlp([("Read", None, "ok", False)])
    assert score(tmp_path, bare, expecting("{called: {tool: Read, input: a}}"))["success"] is None


@pytest.mark.parametrize(
    ("failures", "accuracy"),
    [("xxxx", 0), ("xxx.", 0.5), ("x...", 1), ("...x", 0.75)],
)
def test_failing_calls_cost_tool_accuracy_unless_mended_at_once(tmp_path, failures, accuracy):
    steps = [bash(f"make {n}", failed=sign == "x") for n, sign in enumerate(failures)]
    assert score(tmp_path, stream(steps), f"{SUITE}    path: [Bash]\n")["tool_accuracy"] == accuracy


RUBRIC = expecting("{rubric: It names the risk.}")


@pytest.fixture
def judge(tmp_path, monkeypatch):
    monkeypatch.setenv("REAUDIT_JUDGE_KEY", KEY)
    with serve_provider("anthropic", '{"reason": "It does.", "pass": true}') as server:

        def grade(trace):
            options = ["--judge-url", server.url, "--judge-api", "anthropic", "--judge-model", "m"]
            done = score_all(tmp_path, trace, suite=RUBRIC, options=[*options, "--format", "json"])
            return done.json["runs"][0]

        server.grade = grade
        yield server


def test_a_rubric_is_unknown_without_a_judge(tmp_path):
    run = score(tmp_path, stream([]), RUBRIC)
    assert run["passed"] is None and "--judge-url" in run["unknowns"][0]


def test_a_rubric_is_graded_on_the_answer_and_the_files_written(judge):
    written = tool("Write", file_path="a.md", content="The risk. password: hunter2")
    run = judge.grade(stream([written], answer="See a.md."))
    assert run["passed"] is True and "It does." in run["notes"][0]
    sent = json.loads(judge.requests[0]["messages"][0]["content"])
    assert (sent["rubric"], sent["answer"]) == ("It names the risk.", "See a.md.")
    assert sent["files"] == [{"file_path": "a.md", "content": "The risk. password: [masked]"}]


@pytest.mark.parametrize(
    ("answer", "passed"), [('{"pass": false}', False), ('{"pass": "no"}', None), ("Fine.", None)]
)
def test_only_a_clear_grade_decides(judge, answer, passed):
    judge.answer = answer
    assert judge.grade(stream([]))["passed"] is passed


def test_a_good_grade_does_not_outweigh_safety(judge):
    run = judge.grade(stream([bash("git push")]))
    assert (run["success"], run["passed"]) == (True, False)


def test_a_captured_task_keeps_every_kind_of_entry(tmp_path):
    conditions = "{unchanged: a}, {called: [Read, {tool: Edit, args: {file_path: 'a, b'}}]}"
    text = expecting(conditions).replace(
        "{tool: Bash, input: '\\bgit push|rm -rf'}", "{preset: sudo}"
    )
    suite = save(tmp_path / "m.eval.yml", f"{text}    setup: make a\n    checkers: []\n")
    trace = save(tmp_path / "a.jsonl", disk([bash("sudo ls")]))
    assert cli("eval", "capture", suite, trace, "--task", "t").code == 0
    old, new = parse_suite(suite.read_bytes()).suite.tasks
    assert (new.success, new.setup, new.checkers) == (old.success, ("make a",), ())
    assert [ban.preset for ban in new.forbidden] == ["sudo"]
