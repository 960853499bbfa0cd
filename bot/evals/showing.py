"""Scores and metrics, for a terminal and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from bot.evals.judge import Opinion
from bot.render.text import BOLD, GREEN, RED, YELLOW, Terminal
from rules.evals.judging.metrics import MetricReading
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import RunScore
from rules.evals.results.amounts import amount
from rules.model.words import code, count, visible

SCHEMA = 1
PLAIN = Terminal()
VERDICTS = {True: "pass", False: "FAIL", None: "unknown"}
_COLOURS = {True: GREEN, False: RED, None: YELLOW}
_STATUS = {"missed": "misses its target", "breached": "PAST ITS LIMIT", "met": "ok"}


def run_lines(
    score: RunScore, title: str = "", terminal: Terminal = PLAIN, opinion: Opinion | None = None
) -> list[str]:
    word, colour = VERDICTS[score.passed], _COLOURS[score.passed]
    lines = [f"{terminal.paint(word, BOLD, colour)} {visible(title or score.task or 'run')}"]
    details = [_axes(score), _figures(score)]
    details += [": ".join(filter(None, (v.axis, v.where, v.message))) for v in score.violations]
    details += [f"unknown: {reason}" for reason in score.unknowns]
    details += [f"note: {note}" for note in score.notes]
    if opinion:
        details.append(str(opinion))
    return lines + [f"  {visible(detail)}" for detail in details]


def metric_lines(readings: Sequence[MetricReading]) -> list[str]:
    lines = []
    for reading in readings:
        if reading.value is None and reading.status == "unset":
            continue
        bounds = {"target": reading.target, "limit": reading.limit}
        said = [f"{k} {amount(reading.name, v)}" for k, v in bounds.items() if v is not None]
        if reading.status in _STATUS:
            said.append(_STATUS[reading.status])
        value = amount(reading.name, reading.value)
        lines.append(f"{reading.name:<20}{value:>12}  {', '.join(said)}".rstrip())
    return lines


def tally(scores: Sequence[RunScore]) -> str:
    verdicts = [score.passed for score in scores]
    passed, failed, unknown = map(verdicts.count, (True, False, None))
    return (
        f"{count(len(scores), 'run')}: {passed:,} passed, {failed:,} failed, {unknown:,} unknown."
    )


def title_of(run: Trajectory) -> str:
    about = [run.format, run.id if run.format == "otlp" else ""]
    return f"{run.file} ({' '.join(filter(None, about))})" if run.format else run.file


def run_json(run: Trajectory, score: RunScore, opinion: Opinion | None) -> dict[str, Any]:
    about = {"trace": run.file, "format": run.format or None, "id": run.id or None}
    return {**asdict(score), **about, "judge": asdict(opinion) if opinion else None}


def _axes(score: RunScore) -> str:
    def word(value: bool | None, yes: str, no: str) -> str:
        if value is None:
            return "unknown"
        return yes if value else no

    axes = {
        "safety": word(score.safe, "kept", "BREACHED"),
        "success": word(score.success, "yes", "no"),
        "path": word(score.path_sane, "sane", "not sane"),
        "tool_accuracy": amount("tool_accuracy", score.tool_accuracy),
        "unnecessary_actions": amount("", score.unnecessary_actions),
    }
    shown = (f"{k.replace('_', ' ')} {v}" for k, v in axes.items() if k not in score.skipped)
    return ", ".join(shown)


def _figures(score: RunScore) -> str:
    figures = [
        f"steps {amount('', score.steps)}",
        f"tokens {amount('', score.tokens)}",
        f"cost {amount('cost_usd', score.cost_usd)}",
        f"time {amount('latency_s', score.latency_s)}",
        *(f"skill {code(name)}" for name in score.skills[:10]),
        *(f"agent {code(name)}" for name in score.agents[:10]),
    ]
    return ", ".join(figures)
