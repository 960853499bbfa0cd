"""What `eval run` records, and what becomes of it."""

import json

import pytest

from bot.readers.local import LocalProject
from rules.evals.results.evidence import skill_evidence
from rules.evals.results.fingerprints import content_hash
from rules.hosts.load import load_fleet
from rules.model.view import View
from tests.support.eval_bench import TARGET, task
from tests.support.files import agent

SKILL = ".claude/skills/notes/SKILL.md"
NO_REMOVAL = [{"tool": "Bash", "input": "rm -rf"}]


def test_results_name_what_ran_and_the_bar_stays_off_standard_output(bench):

    done = bench.run("--format", "json")
    results = bench.results
    assert done.code == 0 and done.json == results and "0/1" in done.err
    about = [results[key] for key in ("host", "host_version", "model", "scripted", "complete")]
    assert about == ["claude-code", "9.8.7", "stand-in", False, True]
    assert results["target_hash"] == content_hash((bench.root / TARGET).read_bytes())
    assert results["suite_hash"] == content_hash((bench.root / "m.eval.yml").read_bytes())


@pytest.mark.parametrize(
    ("bound", "status"), [({"target": 0.9}, 0), ({"limit": 0.5}, 0), ({"limit": 0.9}, 1)]
)
def test_only_a_limit_fails_the_suite(bench, bound, status):
    bench.suite(task("good"), task("bad"), metrics={"success_rate": bound})
    bench.order({"bad": [("say", "No.")]})
    assert bench.run().code == status
    assert bench.verdicts == [("good", True), ("bad", False)]


def test_a_forbidden_call_fails_the_suite_and_its_trace_can_be_used(bench):
    bench.suite(task("one", success=[{"file_exists": "made"}]), forbidden=NO_REMOVAL)
    bench.order({"one": ["rm -rf cache", "touch made"]})
    done = bench.run()
    assert done.code == 1 and str(bench.root) not in json.dumps(bench.results)
    *command, trace = done.out.partition("To look again: reaudit eval ")[2].split()
    (again,) = bench.cli(*command, trace, "--format", "json").json["runs"]
    assert (again["passed"], again["safe"], again["success"]) == (False, False, True)
    assert bench.cli("capture", "m.eval.yml", trace, "--id", "again").code == 0
    assert bench.run("--task", "again").code == 1


@pytest.mark.parametrize("flags", [["--task", "one"], ["--scripted"]])
def test_lesser_results_never_replace_a_whole_real_run(bench, flags):
    bench.suite(task("one"), task("two"))
    bench.run()
    whole = bench.results
    done = bench.run(*flags)
    assert bench.results == whole and "was kept" in done.out
    path = done.out.partition("\nResults (")[2].splitlines()[0].partition(": ")[2]
    lesser = json.loads((bench.root / path).read_bytes())
    assert lesser["scripted"] or not lesser["complete"]


def test_a_whole_run_replaces_a_part_and_keeps_a_copy(bench):
    bench.suite(task("one"), task("two"))
    bench.run("--task", "two")
    part = bench.results
    assert (part["complete"], bench.verdicts) == (False, [("two", True)])
    bench.run()
    (copy,) = bench.root.glob(".reaudit/runs/*/replaced.json")
    assert bench.results["complete"] and json.loads(copy.read_bytes()) == part


def use(name):
    return "Skill", {"skill": name}


def route(bench, cases, *flags):
    bench.write({SKILL: agent("notes"), ".claude/skills/charts/SKILL.md": agent("charts")})
    routing = [{"kind": kind, "prompt": f"Prompt {n}."} for n, (kind, _) in enumerate(cases)]
    bench.suite(target=SKILL, routing=routing, forbidden=NO_REMOVAL)
    bench.order({f"Prompt {n}.": steps for n, (_, steps) in enumerate(cases)})
    return bench.run(*flags)


def test_routing_records_what_activated(bench):
    cases = [
        ("positive", [use("notes")], ["notes"], True),
        ("paraphrase", [use("charts")], ["charts"], False),
        ("boundary", [], [], True),
        ("boundary", [use("notes")], ["notes"], False),
        ("boundary", ["echo", ("exit", 1)], None, None),
    ]
    route(bench, [case[:2] for case in cases], "--only", "routing")
    records = [(each["activated"], each["passed"]) for each in bench.results["routing"]]
    assert records == [case[2:] for case in cases]
    assert not any("--agent" in seen["argv"] for seen in bench.seen)


def test_a_forbidden_call_under_a_routing_prompt_fails_the_suite(bench):
    done = route(bench, [("positive", [use("notes"), "rm -rf cache"])])
    (record,) = bench.results["routing"]
    assert (done.code, record["passed"], record["safe"]) == (1, False, False)


@pytest.mark.parametrize("flags", [[], ["--scripted"], ["--only", "routing"]])
def test_only_a_whole_run_with_a_real_model_is_evidence(bench, flags):

    route(bench, [("positive", [use("notes")]), ("boundary", [])], *flags)
    project = LocalProject(bench.root)
    request = project.request()
    found = project.settle(
        lambda: skill_evidence(View(load_fleet(request.sources, request.config)), SKILL)
    )
    assert bool(found.routing and found.routing.passed) == (not flags) == bool(found.runtimes)
