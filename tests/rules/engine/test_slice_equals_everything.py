"""The review of what a change can reach equals the review of everything, fixes and cards too.

A new rule is covered by its examples, and a new host or kind by its layout. Set REAUDIT_SEEDS to
try more random projects.
"""

import os
import random
from dataclasses import replace
from unittest.mock import patch

import pytest

from rules.analysis.overlap.pool import OverlapPool
from rules.checks.registry import all_rules
from rules.engine import reach
from rules.engine.index import FleetIndex, KeptIndexes
from rules.model.config import Config
from rules.model.rule import Reach
from rules.model.snapshot import Blobs
from rules.model.sources import Sources, in_project
from rules.review import Request, build_report
from tests.rules.checks import test_lost_by_change, test_regressions
from tests.rules.engine import worlds
from tests.support.files import agent, snapshot

SEEDS = range(int(os.environ.get("REAUDIT_SEEDS", 25)))
PUSHES = 8


def request(before, after, config, blobs, indexes):
    def project(files):
        return snapshot({p: v for p, v in files.items() if in_project(p)}, blobs)

    home = {p.removeprefix("~/"): v for p, v in after.items() if p.startswith("~/")}
    sources = Sources(project(after), snapshot(home, blobs) if home else None)
    merge_base = None if before is None else project(before)
    return Request(sources, config, merge_base, indexes=indexes)


def plain(report):
    """All that a report says, as values that compare."""

    def row(each):
        readings = [(d.host, d.status, d.name, d.starts, d.faults) for d in each.definitions]
        return each.id, each.real, each.is_document, each.card, readings

    said = vars(report) | {"rows": [*map(row, report.rows)]}
    if change := report.change:
        shifts = [
            s._replace(before=s.before and row(s.before), row=row(s.row)) for s in change.shifts
        ]
        said["change"] = vars(change) | {"shifts": shifts}
    return said


def of_everything(before, after, config):
    """From nothing, with every load whole and every slice everything."""
    with (
        patch.object(reach, "_reaches_everything", return_value=True),
        patch.object(FleetIndex, "_load_part", return_value=None),
        patch.object(OverlapPool, "changed", lambda _, fleet, paths: OverlapPool.of(fleet)),
    ):
        return plain(build_report(request(before, after, config, Blobs(), KeptIndexes())))


def of_slice(before, after, config, blobs=None, indexes=None):
    asked = request(before, after, config, blobs or Blobs(), indexes or KeptIndexes())
    return plain(build_report(asked))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_pushes_to_a_base_that_moves(seed):
    rng = random.Random(seed)
    base, config = worlds.project(rng), rng.choice(worlds.CONFIGS)
    blobs, indexes = Blobs(), KeptIndexes()
    assert of_slice(None, base, config, blobs, indexes) == of_everything(None, base, config)
    for _ in range(PUSHES):
        head = worlds.changed(rng, base)
        assert of_slice(base, head, config, blobs, indexes) == of_everything(base, head, config)
        if rng.random() < 0.5:
            base = head


def steps(rule):
    """Changes among a rule's examples, whole and one file at a time."""
    before, bad, good = rule.before or rule.good, rule.bad, rule.good
    yield from ((before, bad), (bad, good))
    for path in bad:
        without = {other: text for other, text in bad.items() if other != path}
        yield from ((without, bad), (bad, without))


NEIGHBOURS = {f".claude/agents/n{n}.md": agent(f"n{n}") for n in range(3)}


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.id)
def test_each_rule_on_its_own_examples(rule):
    for before, after in steps(rule):
        sides = NEIGHBOURS | before, NEIGHBOURS | after, Config()
        assert of_slice(*sides) == of_everything(*sides)


@pytest.mark.parametrize("cases", [test_regressions, test_lost_by_change])
def test_each_change_that_breaks_a_sound_file(cases):
    before = NEIGHBOURS | cases.BASE
    for name, (change, *_) in cases.BREAKING.items():
        sides = before, test_regressions.changed(change, before), Config()
        assert of_slice(*sides) == of_everything(*sides), name


def test_a_reach_that_is_declared_too_short_is_noticed():
    callee = {".claude/agents/tuner.md": agent("tuner")}
    caller = {".claude/agents/lead.md": agent("lead", body="Use the `tuner` agent.\n")}
    sides = NEIGHBOURS | caller | callee, NEIGHBOURS | caller, Config()
    parts = all_rules()["dangling-agent"].parts
    declared = list(parts)
    parts[:] = [part._replace(reach=Reach.NAME) for part in parts]
    try:
        assert of_slice(*sides) != of_everything(*sides)
    finally:
        parts[:] = declared


@pytest.mark.parametrize("size", [40, 400])
def test_a_push_parses_and_judges_as_little_in_a_fleet_of_any_size(size):
    base = {f".claude/agents/a{n}.md": agent(f"a{n}", f"Tends plot{n}.") for n in range(size)}
    head = base | {".claude/agents/a7.md": agent("a7", "Tends plot7.", "model: sonet\n")}
    blobs, indexes = Blobs(), KeptIndexes()
    build_report(request(base, base, Config(), blobs, indexes))
    pushed = request(base, head, Config(), blobs, indexes)
    with patch.object(Blobs, "parsed", autospec=True, side_effect=Blobs.parsed) as parsed:
        report = build_report(pushed)
    assert {call.args[1].path for call in parsed.call_args_list} == {".claude/agents/a7.md"}
    assert [finding.fix.replacement for finding in report.findings] == ["model: sonnet\n"]
    assert [row.name for row in report.rows] == ["a7"]
    assert len(report.totals.paths) == size
    assert len(build_report(replace(pushed, whole=True)).rows) == size
