"""`reaudit eval monitor`: watch production traces in rolling windows."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bot.cli.output import terminal
from bot.errors import CannotRun
from bot.evals import showing
from bot.evals.judge import add_judge_arguments, judge_from
from bot.evals.loading import load_suite
from bot.evals.production import TRACES, Monitor, Production, ScoredRun
from bot.evals.target_names import target_names
from rules.evals.judging.metrics import MetricReading
from rules.evals.judging.trajectory import place
from rules.evals.judging.windows import Breach, breaches, is_undecided, read_window
from rules.evals.results.amounts import amount
from rules.evals.traces.cutting import TargetNames
from rules.model.words import code, count, series, visible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A session in which the target did not run is counted and not judged, and a damaged one is "
        "unknown. OpenTelemetry spans that name no agent are taken as the target's. Windows count "
        "all runs, sampled or not. Here `success_rate` leaves unknown runs out, and is unknown if "
        "they could take it past its limit. The JSON has the `total` of runs and how many "
        "`passed`, `failed` or are `unknown`; the number of `sessions` and of those "
        "`without_target`; the `skipped` files; `runs`, each with its `part` and `chosen` "
        "(forbidden, error or sampled); the latest window's `metrics`; and `breaches`, which gives "
        "each metric's worst window from its `first` to its `last` file. Exit status: 0 within "
        "limits, 1 past a limit or unsafe, 2 could not run or could not tell."
    )
    parser.add_argument("suite", metavar="SUITE", help="a *.eval.yml file")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a folder of traces, at any depth")
    about = "the share of clean runs to report and judge, from 0 to 1 (default 0.1)"
    parser.add_argument("--sample", metavar="SHARE", type=float, default=0.1, help=about)
    about = "how many runs in a row make a window (default 50)"
    parser.add_argument("--window", metavar="RUNS", type=int, default=50, help=about)
    about = "judge all of every session, and not only what the suite's target did"
    parser.add_argument("--whole-sessions", action="store_true", help=about)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_judge_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.sample <= 1:
        raise CannotRun("--sample is a share from 0 to 1, such as 0.1.")
    if args.window < 1:
        raise CannotRun("--window is a number of runs, 1 or more.")
    loaded = load_suite(args.suite)
    suite = loaded.suite
    target = None if args.whole_sessions else target_names(loaded)
    monitor = Monitor(suite, args.folder, target, share=args.sample, judge=judge_from(args))
    production = monitor.read()
    if production.skipped:
        names = series([code(name) for name in production.skipped])
        print(visible(f"reaudit: skipped JSON that is no trace: {names}."), file=sys.stderr)
    if not production.sessions:
        raise CannotRun(f"{args.folder} holds no traces ({', '.join(TRACES)}).")
    scores = [scored.score for scored in production.runs]
    breached = breaches(scores, suite.metrics, args.window)
    latest = read_window(scores[-args.window :], suite.metrics)
    if args.format == "json":
        print(json.dumps(_json(production, breached, latest), indent=2))
    elif scores:
        print(*_lines(production, breached, latest, args.window), sep="\n")
        if breached and suite.owner:
            print(f"For {visible(suite.owner)}: `reaudit eval capture` turns a run into a task.")
    if breached:
        return 1
    loaded.require_patterns()
    if all(score.safe is None for score in scores):
        raise CannotRun(_nothing_judged(production, target))
    if is_undecided(scores, suite.metrics, args.window):
        raise CannotRun("too many runs are unknown to show that success_rate keeps its limit.")
    return 0


def _nothing_judged(production: Production, target: TargetNames | None) -> str:
    unknown = "no run could be shown to be safe or unsafe. Each says why."
    if target is None or not production.without_target:
        return unknown
    names = series([code(name) for name in sorted(target.names)], "or")
    others = series([code(name) for name, _ in production.others.most_common(5)])
    sentences = [unknown] if production.runs else ["nothing was judged."]
    sentences.append(f"{names} did not run in {count(production.without_target, 'session')}.")
    if others:
        sentences.append(f"What ran most often: {others}.")
    return " ".join([*sentences, "--whole-sessions judges all that they did."])


def _json(
    production: Production, breached: list[Breach], latest: list[MetricReading]
) -> dict[str, object]:
    runs = production.runs
    verdicts = [scored.score.passed for scored in runs]
    return {
        "schema": showing.SCHEMA,
        "total": len(runs),
        "passed": verdicts.count(True),
        "failed": verdicts.count(False),
        "unknown": verdicts.count(None),
        "sessions": production.sessions,
        "without_target": production.without_target,
        "runs": [_run_json(scored) for scored in runs if scored.chosen],
        "metrics": [asdict(reading) for reading in latest],
        "breaches": [
            {**asdict(b.reading), "first": runs[b.first].run.file, "last": runs[b.last].run.file}
            for b in breached
        ],
        "skipped": production.skipped,
    }


def _run_json(scored: ScoredRun) -> dict[str, object]:
    fields = showing.run_json(scored.run, scored.score, scored.opinion)
    return {**fields, "part": scored.run.part, "chosen": scored.chosen}


def _title(scored: ScoredRun) -> str:
    title, start = showing.title_of(scored.run), scored.run.session
    if scored.run.part is None:
        return title
    where = f"line {start.line}" if start.file == scored.run.file else place(start.file, start.line)
    return f"{title}, part {scored.run.part}" + (f" from {where}" if start.line else "")


def _lines(
    production: Production, breached: list[Breach], latest: list[MetricReading], window: int
) -> Iterator[str]:
    runs = production.runs
    chosen = [scored for scored in runs if scored.chosen]
    for scored in chosen:
        yield from showing.run_lines(scored.score, _title(scored), terminal(), scored.opinion)
    verdicts = [scored.score.passed for scored in runs[-window:]]
    apart = f", of which {verdicts.count(None):,} unknown" if None in verdicts else ""
    yield f"\nThe latest {count(len(verdicts), 'run')}{apart}:"
    yield from showing.metric_lines(latest)
    for breach in breached:
        name, value, limit = breach.reading.name, breach.reading.value, breach.reading.limit
        yield visible(
            f"Past its limit of {amount(name, limit)}: {name} was "
            f"{amount(name, value)} from {runs[breach.first].run.file} "
            f"to {runs[breach.last].run.file}."
        )
    yield f"{showing.tally([scored.score for scored in runs])} {len(chosen):,} shown."
    if production.without_target:
        sessions = count(production.sessions, "session")
        yield f"Not judged: the target did not run in {production.without_target:,} of {sessions}."
