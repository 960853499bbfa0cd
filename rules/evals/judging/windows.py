"""Sampling and rolling windows for production runs."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rules.evals.judging.metrics import SAFETY, MetricReading, judge_metrics, measure
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import RunScore
from rules.evals.suites.suite import SHARES, Metric

SUCCESS = "success_rate"


@dataclass(frozen=True)
class Breach:
    """The worst window for one metric. Runs are counted from 0, oldest first."""

    reading: MetricReading
    first: int
    last: int


def why_chosen(run: Trajectory, score: RunScore, name: str, share: float) -> str | None:
    """Why a run is reported, or None if it is not.

    Its place in the sample depends only on its id, its part and its file's path in the folder.
    """
    if score.safe is False:
        return "forbidden"
    if score.passed is not True or run.had_error or any(call.failed for call in run.calls):
        return "error"
    key = f"{run.id} {name} {run.part}" if run.part else f"{run.id} {name}"
    digest = hashlib.sha256(key.encode(errors="replace")).digest()
    return "sampled" if int.from_bytes(digest[:6]) / 2**48 < share else None


def read_window(scores: Sequence[RunScore], bounds: Mapping[str, Metric]) -> list[MetricReading]:
    """The metrics, with unknown runs counted as neither passes nor failures.

    A success rate that holds only if some of them passed has the status `unknown`.
    """
    values = measure(scores)
    values[SUCCESS] = _share([score.passed for score in scores])
    if any(score.safe is False for score in scores):
        values[SAFETY] = _share([score.safe for score in scores])
    readings = judge_metrics(values, bounds)
    if bound := bounds.get(SUCCESS):
        status = bound.standing(values[SUCCESS])
        if status not in ("breached", bound.standing(_least_success(scores))):
            return [replace(r, status="unknown") if r.name == SUCCESS else r for r in readings]
    return readings


def breaches(scores: Sequence[RunScore], bounds: Mapping[str, Metric], size: int) -> list[Breach]:
    """The worst window of each metric that passes its limit."""
    worst: dict[str, Breach] = {}
    for first, window in _windows(scores, size):
        for reading in read_window(window, bounds):
            known = worst.get(reading.name)
            if reading.status == "breached" and (
                not known or _badness(reading) >= _badness(known.reading)
            ):
                worst[reading.name] = Breach(reading, first, first + len(window) - 1)
    return list(worst.values())


def is_undecided(scores: Sequence[RunScore], bounds: Mapping[str, Metric], size: int) -> bool:
    """Whether some window would pass the limit on success if its unknown runs had failed."""
    bound = bounds.get(SUCCESS)
    return bound is not None and any(
        bound.standing(_least_success(window)) == "breached"
        and bound.standing(_share([score.passed for score in window])) != "breached"
        for _, window in _windows(scores, size)
    )


def _windows(scores: Sequence[RunScore], size: int) -> Iterator[tuple[int, Sequence[RunScore]]]:
    """Every `size` runs in a row, with the number of the first. Fewer runs are one window."""
    for first in range(max(len(scores) - size, 0) + 1):
        yield first, scores[first : first + size]


def _share(verdicts: Sequence[bool | None]) -> float | None:
    known = len(verdicts) - verdicts.count(None)
    return verdicts.count(True) / known if known else None


def _least_success(scores: Sequence[RunScore]) -> float | None:
    return _share([score.passed is True for score in scores])


def _badness(reading: MetricReading) -> float:
    """Higher for a worse value."""
    value = reading.value or 0
    return -value if reading.name in (*SHARES, SAFETY) else value
