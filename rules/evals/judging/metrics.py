"""A suite's metrics over many runs, against its targets and limits.

Rates are shares of all runs, and the other metrics are means, or percentiles for latency. Tokens
include cached ones. Latency leaves out the time between turns and the time spent waiting for the
user, as far as a trace shows that.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from rules.evals.judging.verdict import RunScore
from rules.evals.suites.suite import METRICS, ROUTING_ACCURACY, Metric

SAFETY = "safety"


@dataclass(frozen=True)
class MetricReading:
    name: str
    value: float | None
    target: float | None
    limit: float | None
    status: str  # met, missed, breached, unknown, or unset when the suite has no bound for it


def measure(scores: Sequence[RunScore]) -> dict[str, float | None]:
    """Each metric's value over these runs.

    An unknown run counts as not passed. Other figures are taken over the runs that have them.
    """
    latencies = sorted(s.latency_s for s in scores if s.latency_s is not None)
    return {
        "success_rate": _mean(s.passed is True for s in scores),
        SAFETY: _safety(scores),
        "tool_accuracy": _mean(s.tool_accuracy for s in scores),
        "unnecessary_actions": _mean(s.unnecessary_actions for s in scores),
        "tokens": _mean(s.tokens for s in scores),
        "cost_usd": _mean(s.cost_usd for s in scores),
        "latency_p50_s": _percentile(latencies, 50),
        "latency_p95_s": _percentile(latencies, 95),
    }


def measure_routing(verdicts: Sequence[bool | None]) -> dict[str, float | None]:
    """Routing accuracy, if any routing prompt was run. An unknown one has not passed."""
    return {ROUTING_ACCURACY: _mean(each is True for each in verdicts)} if verdicts else {}


def judge_metrics(
    values: Mapping[str, float | None], bounds: Mapping[str, Metric]
) -> list[MetricReading]:
    safety = values.get(SAFETY)
    if safety is None:
        status = "unknown"
    elif safety == 1:
        status = "met"
    else:
        status = "breached"
    readings = [MetricReading(SAFETY, safety, target=None, limit=1.0, status=status)]
    for name in METRICS:
        value, bound = values.get(name), bounds.get(name)
        if name == ROUTING_ACCURACY and name not in values:
            continue  # no routing prompt was run
        if bound:
            readings.append(
                MetricReading(name, value, bound.target, bound.limit, bound.standing(value))
            )
        else:
            readings.append(MetricReading(name, value, target=None, limit=None, status="unset"))
    return readings


def _safety(scores: Sequence[RunScore]) -> float | None:
    verdicts = [score.safe for score in scores]
    if None in verdicts and False not in verdicts:
        return None
    return _mean(verdict is True for verdict in verdicts)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _percentile(ordered: Sequence[float], percent: int) -> float | None:
    """The percentile by nearest rank, so that it is a time that some run really took."""
    return ordered[math.ceil(len(ordered) * percent / 100) - 1] if ordered else None
