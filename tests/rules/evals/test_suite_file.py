"""Reading suites and results."""

import json
from dataclasses import fields
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from rules.evals.judging.verdict import RunScore
from rules.evals.results.file import RoutingRecord, read_results, write_results
from rules.evals.results.fingerprints import content_hash
from rules.evals.suites.regex_syntax import backtracks
from rules.evals.suites.suite import CallPattern, Metric, Success, Task
from rules.evals.suites.suite_file import parse_suite
from rules.formats.own_files.documents import InvalidFile
from tests.support.suites import PUSHED, RESULTS_PATH, SUITE, recorded, routed, run

DOCS = Path(__file__).parents[3] / "docs"


def schema(name):
    return json.loads((DOCS / f"schemas/eval-{name}.schema.json").read_text())


def edited(old, new):
    assert old in SUITE
    return SUITE.replace(old, new)


def test_a_suite_is_read_with_its_lines():
    parsed = parse_suite(SUITE.encode())
    suite = parsed.suite
    assert parsed.problems == ()
    assert (suite.owner, suite.host, suite.max_steps) == ("@acme/platform", "claude-code", 30)
    assert suite.metrics["cost_usd"] == Metric("cost_usd", 0.1, 0.5)
    success = Success("file_exists", "migrations/*.sql"), Success("command", "make check")
    path = "Read", "Write", "Bash"
    assert suite.tasks[0] == Task("add-column", "Add a column.", success=success, path=path)
    both = CallPattern("Bash", "git push|rm -rf"), CallPattern("WebFetch")
    assert suite.forbidden_for(suite.task("add-index")) == both
    assert [task.line for task in suite.tasks] == [10, 16]
    assert (suite.forbidden[0].line, suite.metrics["cost_usd"].line) == (4, 8)


SAVED = {
    "crlf": SUITE.replace("\n", "\r\n").encode(),
    "cr": SUITE.replace("\n", "\r").encode(),
    "bom": SUITE.encode("utf-8-sig"),
    "utf-16": SUITE.encode("utf-16"),
    "cp1252": f"# café\n{SUITE}".encode("cp1252"),
    "tabs": SUITE.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t"),
    "no-break spaces": SUITE.replace("  ", "\u00a0\u00a0").replace("owner: ", "owner:\u00a0"),
    "curly quotes": edited("'git push|rm -rf'", "‘git push|rm -rf’"),
    "markers": f"---\n{SUITE}...\n",
    "key spellings": edited("max_steps", "Max-Steps").replace("multi-step", "Multi step"),
    "percent and dollars": edited("0.95", "95%").replace("0.50", "$0.50"),
    "quoted number": edited("30", '"30"'),
    "windows path": edited(".claude/agents/", ".\\.claude\\agents\\"),
    "commas": edited("[Read, Write, Bash]", "Read, Write, Bash"),
    "one for a list": edited("[{tool: WebFetch}]", "WebFetch"),
    "merge": "x-base: &b {prompt: Add a column., id: x}\n"
    + edited("prompt: Add a column.", "<<: *b"),
    "json": json.dumps(YAML(typ="safe").load(SUITE), indent="\t"),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_suite_reads_the_same_however_it_was_saved(data):
    parsed = parse_suite(data if isinstance(data, bytes) else data.encode())
    assert parsed.problems == ()
    assert parsed.suite == parse_suite(SUITE.encode()).suite


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("forbidden:\n", "forbiden:\n", 3, "Did you mean `forbidden`?"),
        ("git push|", "git push(", 4, "not a valid regular expression"),
        ("git push|", "(a{1000}){1000}|", 4, "repeats too many times"),
        ("git push|", "a{99999999999999999999}|", 4, "not a valid regular expression"),
        ("git push|", "(" * 900 + ")" * 900, 4, "nested too deeply"),
        ("git push|", "a" * 2001, 4, "longer than"),
        ("'git push|rm -rf'", '"\\bgit push"', 4, "backspace"),
        ("[Read, Write, Bash]", "[[]," * 40 + "]" * 40, 15, "nested too deeply"),
        ("git push", "git\u00a0push", 4, "looks like a space"),
        ("target: .claude", "```yaml\ntarget: .claude", 1, "Markdown fence"),
        ("tool: Bash", "tool: Bash(git push)", 4, "match its arguments with `input`"),
        ('"@acme/platform"', "@acme/platform", 2, "single quotes"),
        ("0.85", "85", 7, "share from 0 to 1"),
        ("0.50", ".nan", 8, "Expected a number"),
        ("{target: 0.10, limit: 0.50}", "0.5", 8, "Write a metric as"),
        ("success_rate", "safety", 7, "not a key of `metrics`"),
        ("max_steps: 30", "max_steps: 0", 5, "above 0"),
        ("max_steps: 30", "max_steps: 30\nmax_steps: 40", 6, "set twice"),
        ("max_steps: 30", "version: 2", 5, "version 1"),
        ("max_steps: 30", "host: copilot", 5, "not a host that can be run"),
        ("id: add-index", "id: add-column", 16, "Two tasks"),
        ("{command: make check}", "it works", 14, "Write a success condition as"),
        ("target: .claude", "target: ../.claude", 1, "leads out"),
        ("target: .claude", "target: /.claude", 1, "not a relative path"),
        ("target: .claude/agents/migrator.md\n", "", 1, "needs `target`"),
        (SUITE[SUITE.index("tasks:") :], "", 1, "needs `tasks` or `routing`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line(old, new, line, words):
    (problem,) = parse_suite(edited(old, new).encode()).problems
    assert problem.line == line
    assert words in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "target: a.md\nx-a: &a [" + "Bash, " * 2000 + "]\nx-t: &t {id: a, forbidden: *a}\n"
        "tasks: [" + "*t, " * 2000 + "]",
        "target: a.md\ntasks: [&t {<<: *t}]",
        "tasks: " + "[" * 5000,
        "#" * 600_000,
    ],
    ids=["aliases", "self", "deep", "large"],
)
def test_an_enormous_suite_is_refused(text):
    assert parse_suite(text.encode()).problems


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.integers(0, len(SUITE)), st.integers(0, 30), st.text("[]{}:&*!|'\"\\\n -a0<?", max_size=6)
)
def test_no_damage_crashes_the_reader(start, length, text):
    parsed = parse_suite((SUITE[:start] + text + SUITE[start + length :]).encode())
    assert parsed.problems or (parsed.suite.target and parsed.suite.tasks)


@pytest.mark.parametrize(
    ("pattern", "slow"),
    [
        ("(a+)+$", True),
        (r"(\w+\s?)*$", True),
        ("x(?:.*|b)*y", True),
        (r"(\w+/)+x", False),
        (r"git\s+(\S+\s+)*push", False),
        ("a.*b.*c", False),
    ],
)
def test_only_a_bare_repeat_of_a_repeat_is_called_slow(pattern, slow):
    assert backtracks(pattern) is slow


def test_the_suite_schema_agrees_with_the_reader():
    validator = jsonschema.Draft202012Validator(schema("suite"))
    load = YAML(typ="safe").load
    for text in (SUITE, (DOCS / "examples/migrator.eval.yml").read_text()):
        validator.validate(load(text))
    for old, new in (("forbidden:\n", "forbiden:\n"), ("0.85", "85"), ("multi-step", "hard")):
        assert not validator.is_valid(load(edited(old, new)))
    names = {field.name for field in fields(Task)} - {"line"}
    assert set(schema("suite")["$defs"]["task"]["properties"]) == names


def results_data():
    runs = [run("a", safe=False, passed=False, violations=PUSHED), run("b", cost_usd=None)]
    return recorded(runs=runs, routing=(routed("boundary", "Explain."),))[RESULTS_PATH]


def test_results_survive_writing_and_fit_their_schema():
    data = results_data()
    results = read_results(data.replace(b"\n", b"\r\n"))
    assert write_results(results) == data
    assert (results.runs[0].violations, results.runs[1].cost_usd) == (PUSHED, None)
    jsonschema.validate(json.loads(data), schema("results"))
    for name, record in (("run", RunScore), ("routing", RoutingRecord)):
        assert set(schema("results")["$defs"][name]["properties"]) == {
            f.name for f in fields(record)
        }


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b'"schema": 1', b'"schema": 2', "schema 1"),
        (b'"scripted": false,', b"", "`scripted` is missing"),
        (b'"cost_usd": 0.05', b'"cost_usd": NaN', "`runs[0].cost_usd` is not a number"),
        (b'"cost_usd": 0.05', b'"cost_usd": -1', "`runs[0].cost_usd` is not a number"),
        (b'"passed": true', b'"passed": "yes"', "is not true or false"),
        (b"2026-06-01", b"June", "`date`"),
        (b'"runs": [', b'"runs": [<<<<<<<', "not valid JSON"),
    ],
)
def test_damaged_results_are_refused(old, new, words):
    with pytest.raises(InvalidFile) as error:
        read_results(results_data().replace(old, new))
    assert words in error.value.problem.message


def test_a_run_with_a_safety_violation_is_unsafe_whatever_it_claims():
    data = recorded(runs=[run("a", violations=PUSHED)])[RESULTS_PATH]
    (only,) = read_results(data).runs
    assert (only.passed, only.safe) == (False, False)


def test_a_hash_survives_a_checkout_on_windows():
    assert content_hash(b"a\nb\n") == content_hash(b"\xef\xbb\xbfa\r\nb\r\n")
    assert content_hash(b"a\nb\n") != content_hash(b"a\nc\n")
