"""What holds for every rule, found from the registry."""

from pathlib import Path

import pytest

from rules.checks.registry import all_rules
from rules.model.finding import Severity
from rules.model.fix import apply_fixes
from tests.support.files import cli, report

RULES = list(all_rules().values())
every_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)


def raised(rule, files):
    return [f for f in report(files, before=rule.before).findings if f.rule == rule.id]


@every_rule
def test_the_bad_example_raises_the_rule(rule):
    assert raised(rule, rule.bad)


@every_rule
def test_the_good_example_is_clean(rule):
    findings = report(rule.good, before=rule.before).findings
    assert [f for f in findings if f.rule == rule.id or f.severity is not Severity.NOTICE] == []


@every_rule
def test_a_rule_that_promises_a_fix_has_one_that_settles(rule):
    finding = raised(rule, rule.bad)[0]
    assert bool(finding.fix) == bool(rule.fix)
    if finding.fix:
        fixed = apply_fixes(rule.bad[finding.path].encode(), [finding.fix])
        left = raised(rule, {**rule.bad, finding.path: fixed})
        assert (finding.path, finding.subject) not in {(f.path, f.subject) for f in left}


@every_rule
def test_explain_describes_it(rule):
    run = cli("explain", rule.id)
    assert run.code == 0
    assert rule.why in run.out
    assert f"\n{rule.id} " in "\n" + cli("explain").out


def test_explain_suggests_the_nearest_rule():
    run = cli("explain", "not-loded")
    assert run.code == 2
    assert "Did you mean `not-loaded`?" in run.err


def test_the_reference_is_current():
    page = Path(__file__).parents[2] / "docs/rules.md"
    assert page.read_text() == cli("explain", "--all").out, "run `make docs`"
