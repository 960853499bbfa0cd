"""Which recorded results earn a skill its readiness points."""

from datetime import timedelta

import pytest

from rules.evals.results.evidence import Evidence, skill_evidence
from rules.hosts.load import load_fleet
from rules.model.config import Config
from rules.model.view import View
from tests.support.files import agent, sources
from tests.support.suites import RESULTS_PATH, SUITE_PATH, TODAY, recorded, routed, run

SKILL = ".claude/skills/notes/SKILL.md"
SUITE = f"""\
target: {SKILL}
owner: docs
tasks: [{{id: draft, prompt: Draft., success: [{{output: notes}}]}}]
routing:
  - {{kind: positive, prompt: Write the notes.}}
  - {{kind: boundary, prompt: Explain this.}}
"""
CHOSEN, LEFT = routed("positive", "Write the notes."), routed("boundary", "Explain this.")


def files(suite=SUITE, **values):
    values = {"runs": [run("draft")], "routing": (CHOSEN, LEFT)} | values
    return recorded({SKILL: agent("notes"), SUITE_PATH: suite}, target=SKILL, **values)


def evidence(project, path=SKILL):
    return skill_evidence(View(load_fleet(sources(project, today=TODAY), Config())), path)


def test_fresh_results_count_for_ninety_days():
    date = TODAY - timedelta(90)
    found = evidence(files(date=date))
    assert (found.routing.passed, found.routing.date) == (True, date)
    assert {host: o.passed for host, o in found.runtimes.items()} == {"claude-code": True}
    assert f"on {date}, as recorded by the author" in found.routing.detail


@pytest.mark.parametrize(
    ("project", "reason"),
    [
        (files(date=TODAY - timedelta(91)), "lapsed"),
        (files(date=TODAY + timedelta(30)), "future"),
        (files(scripted=True), "scripted"),
        (files(complete=False), "whole suite"),
        (files() | {SKILL: agent("notes", "Use for memos.")}, "has changed"),
        (files() | {SUITE_PATH: SUITE + "max_steps: 9\n"}, "has changed"),
    ],
)
def test_results_that_do_not_count_say_why(project, reason):
    found = evidence(project)
    assert (found.routing, found.runtimes) == (None, {})
    assert reason in found.unused[0]


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ({"routing": (CHOSEN, LEFT, routed("boundary", "Explain this.", False))}, False),
        ({"routing": (CHOSEN, routed("boundary", "Explain this.", None))}, None),
        ({"routing": (CHOSEN,)}, None),
        ({"routing": (CHOSEN,), "suite": SUITE.rpartition("  - ")[0]}, None),
        ({"runs": [run("draft", passed=False)]}, False),
        ({"runs": [run("draft"), run("draft", safe=False)]}, False),
    ],
)
def test_routing_needs_both_sides_and_a_skill_that_is_followed(values, verdict):
    routing = evidence(files(**values)).routing
    assert (routing and routing.passed) is verdict


def test_staying_out_of_a_prompt_verifies_no_runtime():
    assert evidence(files(runs=[], routing=(LEFT,))).runtimes == {}


def test_each_host_has_its_own_suite_and_a_link_shares_them():
    codex = files(SUITE + "host: codex\n", host="codex")
    both = files() | {
        "evals/codex.eval.yml": codex[SUITE_PATH],
        "evals/codex.results.json": codex[RESULTS_PATH],
        ".agents/skills": {"symlink": "../.claude/skills"},
        ".claude/skills/other/SKILL.md": agent("other"),
    }
    assert set(evidence(both, ".agents/skills/notes/SKILL.md").runtimes) == {"claude-code", "codex"}
    assert evidence(both, ".claude/skills/other/SKILL.md") == Evidence()
