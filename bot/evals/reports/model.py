"""What every report of many runs shows, and the words and tables that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.evals.reports.steps import Step
from rules.evals.judging.metrics import MetricReading
from rules.evals.judging.verdict import RunScore
from rules.evals.results.amounts import amount
from rules.evals.results.comparison import Comparison, MetricDifference, Variant
from rules.evals.suites.suite import SHARES
from rules.model.words import code, series

STANDINGS = {"missed": "misses its target", "breached": "past its limit", "met": "ok", "unset": ""}
VERDICTS = {"better": "better", "worse": "worse", "unclear": "no clear change"}

Table = list[list[str]]  # its first row is the heading; no cell holds a user's text


@dataclass(frozen=True)
class ShownRun:
    case: str  # a task's id, or a routing prompt's label
    prompt: str
    title: str  # such as "run 2"
    passed: bool | None
    score: RunScore
    steps: Sequence[Step]
    variant: Variant = Variant.HEAD
    remarks: Sequence[str] = ()  # beyond those of the score


@dataclass(frozen=True)
class EvalReport:
    suite: str
    passed: bool
    sentences: Sequence[str]
    readings: Sequence[MetricReading]
    runs: Sequence[ShownRun]
    comparisons: Sequence[Comparison] = ()
    base: str | None = None  # the revision, as the user named it


def metric_table(readings: Sequence[MetricReading]) -> Table:
    rows = [["Metric", "Value", "Target", "Limit", "Standing"]]
    for each in readings:
        if each.value is not None or each.status != "unset":
            bounds = ["" if v is None else amount(each.name, v) for v in (each.target, each.limit)]
            standing = STANDINGS.get(each.status, each.status)
            rows.append([each.name, amount(each.name, each.value), *bounds, standing])
    return rows


def comparison_title(comparison: Comparison, base: str | None) -> str:
    if comparison.against is Variant.BASE:
        return f"Compared with the definition at {code(base)}"
    return "Compared with no definition"


def difference_table(comparison: Comparison) -> Table:
    rows = [["Metric", comparison.against.title(), "Head", "Change", "95% interval", "Verdict"]]
    for each in comparison.differences:
        values = [amount(each.metric, value) for value in (each.other, each.head)]
        change = _signed(each.metric, each.head - each.other)
        rows.append([each.metric, *values, change, _interval(each), VERDICTS[each.verdict]])
    return rows


def _interval(difference: MetricDifference) -> str:
    if difference.low is None or difference.high is None:
        return "too few runs"
    ends = (_signed(difference.metric, end) for end in (difference.low, difference.high))
    return " to ".join(ends)


def _signed(metric: str, change: float) -> str:
    size = amount(metric, abs(change))
    if metric in SHARES:
        points = abs(change) * 100
        size = f"{round(points, 1 if points < 1 else 0):g} pts"
    rounds_to_zero = not size.partition(" ")[0].strip("0.")
    if rounds_to_zero:
        return size
    return f"+{size}" if change > 0 else f"-{size}"


def comparison_sentences(comparison: Comparison) -> list[str]:
    if not comparison.has_rate:
        return ["The two could not be compared: no run on the other side has a known outcome."]
    sentences = []
    if comparison.regressions and comparison.against is Variant.BASE:
        fallen = series([code(name) for name in comparison.regressions])
        sentences.append(f"A regression: {fallen} fell by more than noise. That fails the suite.")
    passed_less = [
        f"{code(each.case, 60)} ({each.other_passed}/{each.other_runs} to "
        f"{each.head_passed}/{each.head_runs})"
        for each in comparison.cases
        if each.head_passed * each.other_runs < each.other_passed * each.head_runs
    ]
    if passed_less:
        sentences.append(f"Passed less often: {series(passed_less, limit=10)}.")
    if passed_less and not comparison.regressions:
        sentences.append("Over so few runs that may be noise. More --repeats would tell.")
    return sentences


def findings_of(run: ShownRun) -> list[str]:
    """Sentences on why a run failed or is unknown, and its notes."""
    score = run.score
    return [*run.remarks, *(v.message for v in score.violations), *score.unknowns, *score.notes]
