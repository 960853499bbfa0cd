"""Sampling and rolling windows for production runs."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rules.evals.judging.metrics import SAFETY, Reading, judge_metrics, measure
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import RunScore
from rules.evals.suites.suite import SHARES, Metric


@dataclass(frozen=True)
class Breach:
    """The worst window for one metric. Runs are counted from 0, oldest first."""

    reading: Reading
    first: int
    last: int


def why_chosen(run: Trajectory, score: RunScore, name: str, share: float) -> str | None:
    """A run's place in the sample depends only on its id and its file's path in the folder."""
    if score.safe is False:
        return "forbidden"
    if score.passed is not True or run.had_error or any(call.failed for call in run.calls):
        return "error"
    digest = hashlib.sha256(f"{run.id} {name}".encode(errors="replace")).digest()
    return "sampled" if int.from_bytes(digest[:6]) / 2**48 < share else None


def breaches(scores: Sequence[RunScore], bounds: Mapping[str, Metric], size: int) -> list[Breach]:
    """Every `size` runs in a row are a window. Fewer runs than that are one window."""
    worst: dict[str, Breach] = {}
    for first in range(max(len(scores) - size, 0) + 1):
        window = scores[first : first + size]
        for reading in judge_metrics(measure(window), bounds):
            known = worst.get(reading.name)
            if reading.status == "breached" and (not known or _bad(reading) >= _bad(known.reading)):
                worst[reading.name] = Breach(reading, first, first + len(window) - 1)
    return list(worst.values())


def _bad(reading: Reading) -> float:
    return (reading.value or 0) * (-1 if reading.name in (*SHARES, SAFETY) else 1)
