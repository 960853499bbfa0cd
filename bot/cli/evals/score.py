"""`reaudit eval score`: score recorded runs against one task."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from bot.cli.output import terminal, write_bytes
from bot.errors import CannotRun
from bot.evals.judge import Opinion, add_judge_arguments, judge_from
from bot.evals.loading import load_suite
from bot.evals.reports.model import EvalReport, ShownRun
from bot.evals.reports.page import render_page
from bot.evals.reports.steps import steps_of
from bot.evals.scored import find_task, score_file
from bot.evals.showing import SCHEMA, metric_lines, run_json, run_lines, tally, title_of
from rules.evals.judging.metrics import judge_metrics, measure
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import RunScore
from rules.evals.suites.suite import Task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The JSON has `schema` (1), `runs` and `metrics`. A run has the fields of a run in a "
        "results file, and `trace`, `format`, `id` and `judge` (`model`, `order`, `detours`, "
        "`reason`, `error`). Axes that the task does not define are null and listed in `skipped`. "
        "A violation's `kind` is forbidden, condition, error, stopped, loop, cycle or max-steps. A "
        "metric has `name`, `value`, `target`, `limit` and `status` (met, missed, breached, "
        "unknown or unset). Exit status: 0 all passed, 1 a run failed or is unknown, 2 could not "
        "run."
    )
    parser.add_argument("suite", metavar="SUITE", help="a *.eval.yml file")
    parser.add_argument("traces", metavar="TRACE", nargs="+", type=Path, help="a recorded run")
    parser.add_argument("--task", metavar="ID", required=True, help="the task that was attempted")
    parser.add_argument("--format", choices=("text", "json", "html"), default="text")
    add_judge_arguments(parser, purpose="grades `rubric` conditions, and rates order and detours")


def run(args: argparse.Namespace) -> int:
    loaded = load_suite(args.suite)
    suite = loaded.suite
    task, judge = find_task(suite, args.task), judge_from(args)
    scores = []
    entries = []  # for JSON
    shown = []  # for HTML
    unread = []  # why, for each trace that could not be read
    for path in args.traces:
        for recorded, score in score_file(suite, task, path, judge):
            opinion = judge.rate(task, recorded) if judge else None
            scores.append(score)
            entries.append(run_json(recorded, score, opinion))
            if not recorded.format:
                unread.append(str(recorded.problems[0]))
            if args.format == "html":
                shown.append(_shown(task, recorded, score, opinion))
            elif args.format == "text":
                print(*run_lines(score, title_of(recorded), terminal(), opinion), sep="\n")
    readings = judge_metrics(measure(scores), suite.metrics)
    if args.format == "json":
        metrics = [asdict(reading) for reading in readings]
        print(json.dumps({"schema": SCHEMA, "runs": entries, "metrics": metrics}, indent=2))
    elif args.format == "html":
        report = EvalReport(
            suite=str(loaded.path),
            passed=all(score.passed for score in scores),
            sentences=[tally(scores)],
            readings=readings,
            runs=shown,
        )
        write_bytes(render_page(report).encode())
    else:
        print("", *metric_lines(readings), tally(scores), sep="\n")
    if len(unread) == len(scores):
        raise CannotRun("\n".join(unread))
    if all(score.passed is not False for score in scores):
        loaded.require_patterns()
    return 0 if all(score.passed for score in scores) else 1


def _shown(
    task: Task | None, run: Trajectory, score: RunScore, opinion: Opinion | None
) -> ShownRun:
    return ShownRun(
        case=task.id if task else "",
        prompt=task.prompt if task else "",
        title=title_of(run),
        passed=score.passed,
        score=score,
        steps=steps_of(run, score),
        remarks=[str(opinion)] if opinion else [],
    )
