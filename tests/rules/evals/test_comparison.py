"""The intervals of a comparison."""

import random

import pytest

from rules.evals.judging.verdict import RunScore
from rules.evals.results.comparison import ComparedRun, Variant, compare


def trials(outcomes, case="a", **figures):
    return [ComparedRun(case, False, each, RunScore(case, each, **figures)) for each in outcomes]


def rate(before, after):
    return compare(Variant.BASE, trials(before), trials(after)).differences[0]


def test_newcombes_published_example():
    found = rate([True] * 48 + [False] * 32, [True] * 56 + [False] * 14)
    assert (found.low, found.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(("passes", "verdict"), [(2, "unclear"), (1, "unclear"), (0, "worse")])
def test_three_repeats(passes, verdict):
    assert rate([True] * 3, [n < passes for n in range(3)]).verdict == verdict


def test_an_unknown_run_never_helps_the_head():
    assert rate([True, True, True, None], [None] * 3).verdict == "worse"


@pytest.mark.parametrize("tasks", [1, 5])
def test_noise_is_seldom_called_a_regression(tasks):
    chance = random.Random(1)

    def side():
        return [t for n in range(tasks) for t in trials([chance.random() < 0.6 for _ in "abc"], n)]

    alarms = sum(bool(compare(Variant.BASE, side(), side()).regressions) for _ in range(400))
    assert alarms / 400 < 0.05


def test_an_amount_has_welchs_interval_and_fails_nothing():
    def side(*tokens):
        return [trial for each in tokens for trial in trials([True], tokens=each)]

    comparison = compare(Variant.BASE, side(10, 12, 14), side(20, 22, 24))
    tokens = comparison.differences[1]
    assert (tokens.low, tokens.high) == pytest.approx((5.466, 14.534), abs=0.01)
    assert (tokens.verdict, comparison.regressions) == ("worse", [])
