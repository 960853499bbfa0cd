"""How the runs of one definition differ from those of another, with 95% intervals."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

from rules.evals.judging.verdict import RunScore
from rules.evals.suites.suite import ROUTING_ACCURACY, SHARES

Z = NormalDist().inv_cdf(0.975)
FEWEST_RUNS = 3  # on each side, for a verdict on a rate
# Student's t at 97.5%, where the expansion in `_student_t` is too rough.
_SMALL_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}
_AMOUNTS: dict[str, Callable[[RunScore], float | None]] = {
    "tool_accuracy": lambda score: score.tool_accuracy,
    "unnecessary_actions": lambda score: score.unnecessary_actions,
    "steps": lambda score: score.steps,
    "tokens": lambda score: score.tokens,
    "cost_usd": lambda score: score.cost_usd,
    "latency_s": lambda score: score.latency_s,
}
RATES = ("success_rate", ROUTING_ACCURACY)

ByCase = Mapping[str, Sequence[float]]


class Variant(StrEnum):
    WITHOUT = "without"  # no definition
    BASE = "base"  # the definition at another revision
    HEAD = "head"  # the definition as it is now


class ComparedRun(NamedTuple):
    case: str  # a task's id, or a routing prompt's label
    is_routing: bool
    passed: bool | None
    score: RunScore


@dataclass(frozen=True)
class MetricDifference:
    metric: str
    other: float
    head: float
    low: float | None  # of `head - other`; None with too few runs
    high: float | None
    verdict: str  # better, worse, or unclear while the interval holds zero


@dataclass(frozen=True)
class CaseTally:
    case: str
    other_passed: int
    other_runs: int
    head_passed: int
    head_runs: int


@dataclass(frozen=True)
class Comparison:
    against: Variant
    differences: tuple[MetricDifference, ...]
    cases: tuple[CaseTally, ...]

    @property
    def regressions(self) -> list[str]:
        """The rates that fell by more than noise. Amounts are held by the suite's limits."""
        return [d.metric for d in self.differences if d.metric in RATES and d.verdict == "worse"]

    @property
    def has_rate(self) -> bool:
        return any(each.metric in RATES for each in self.differences)


def compare(
    against: Variant, other: Sequence[ComparedRun], head: Sequence[ComparedRun]
) -> Comparison:
    """The differences over the cases that both sides ran.

    An unknown run of the head has not passed. One of the other side is left out, since as a
    failure it would flatter the head.
    """
    known = [trial for trial in other if trial.passed is not None]
    found = []
    for metric, is_routing in zip(RATES, (False, True), strict=True):
        sides = (_passes(t for t in side if t.is_routing == is_routing) for side in (known, head))
        found.append(_difference(metric, *sides, interval=_rate_interval))
    for metric, figure in _AMOUNTS.items():
        sides = (_figures(side, figure) for side in (other, head))
        found.append(_difference(metric, *sides, interval=_mean_interval))
    before, after = _passes(other), _passes(head)
    cases = tuple(
        CaseTally(
            case=case,
            other_passed=int(sum(before[case])),
            other_runs=len(before[case]),
            head_passed=int(sum(passes)),
            head_runs=len(passes),
        )
        for case, passes in after.items()
        if case in before
    )
    return Comparison(against, tuple(filter(None, found)), cases)


def _passes(trials: Iterable[ComparedRun]) -> ByCase:
    by_case = defaultdict(list)
    for trial in trials:
        by_case[trial.case].append(1.0 if trial.passed else 0.0)
    return by_case


def _figures(trials: Iterable[ComparedRun], figure: Callable[[RunScore], float | None]) -> ByCase:
    by_case = defaultdict(list)
    for trial in trials:
        if not trial.is_routing and (value := figure(trial.score)) is not None:
            by_case[trial.case].append(value)
    return by_case


Samples = Sequence[Sequence[float]]  # each case's values
Interval = tuple[float, float] | None


def _difference(
    metric: str, other: ByCase, head: ByCase, *, interval: Callable[[Samples, Samples], Interval]
) -> MetricDifference | None:
    if not (cases := [case for case in head if case in other]):
        return None
    before, after = [other[case] for case in cases], [head[case] for case in cases]
    low, high = interval(before, after) or (None, None)
    verdict = "unclear"
    is_equal = math.isclose(_mean(before), _mean(after))
    if low is not None and high is not None and not low <= 0 <= high and not is_equal:
        has_risen, more_is_better = low > 0, metric in SHARES
        verdict = "better" if has_risen == more_is_better else "worse"
    return MetricDifference(metric, _mean(before), _mean(after), low, high, verdict)


def _mean(samples: Samples) -> float:
    """The mean of the cases' means, so that each weighs the same however many runs it has."""
    return fmean(map(fmean, samples))


def _rate_interval(before: Samples, after: Samples) -> Interval:
    """Newcombe's interval, which stays honest when every run passes or fails."""
    runs_before, runs_after = sum(map(len, before)), sum(map(len, after))
    if min(runs_before, runs_after) < FEWEST_RUNS:
        return None
    rate_before, rate_after = _mean(before), _mean(after)
    low_before, high_before = _wilson(rate_before, runs_before)
    low_after, high_after = _wilson(rate_after, runs_after)
    change = rate_after - rate_before
    return (
        change - math.hypot(rate_after - low_after, high_before - rate_before),
        change + math.hypot(high_after - rate_after, rate_before - low_before),
    )


def _wilson(rate: float, runs: int) -> tuple[float, float]:
    centre = rate + Z**2 / (2 * runs)
    spread = Z * math.sqrt(rate * (1 - rate) / runs + Z**2 / (4 * runs**2))
    scale = 1 + Z**2 / runs
    return (centre - spread) / scale, (centre + spread) / scale


def _mean_interval(before: Samples, after: Samples) -> Interval:
    """Welch's interval from the spread between repeats, or without repeats a paired one."""
    changes = [fmean(new) - fmean(old) for old, new in zip(before, after, strict=True)]
    samples = [*before, *after]
    if all(len(sample) > 1 for sample in samples):
        parts = [(variance(sample) / len(sample), len(sample) - 1) for sample in samples]
        total = sum(part for part, _ in parts)
        error = math.sqrt(total) / len(changes)
        freedom = 1 / sum((part / total) ** 2 / n for part, n in parts) if total else 1
    elif len(changes) > 1:
        error, freedom = math.sqrt(variance(changes) / len(changes)), len(changes) - 1
    else:
        return None
    margin = _student_t(max(int(freedom), 1)) * error
    return fmean(changes) - margin, fmean(changes) + margin


def _student_t(freedom: int) -> float:
    """Student's t at 97.5%, by the Cornish-Fisher expansion."""
    first = (Z**3 + Z) / (4 * freedom)
    second = (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
    return _SMALL_T.get(freedom, Z + first + second)
