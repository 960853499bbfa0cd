"""`reaudit eval monitor`: watch production traces in rolling windows."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bot.cli.output import terminal
from bot.errors import CannotRun
from bot.evals import showing, state
from bot.evals.judge import Judge, Opinion, add_judge_arguments, judge_from
from bot.evals.loading import load_suite
from bot.evals.scored import score_file
from rules.evals.judging.metrics import Reading, judge_metrics, measure
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import RunScore
from rules.evals.judging.windows import Breach, breaches, why_chosen
from rules.evals.results.behaviour import amount
from rules.evals.suites.suite import RESULTS_SUFFIX, Suite
from rules.model.words import code, count, series, visible

TRACES = (".json", ".jsonl", ".ndjson")
COMPANIONS = (".meta.json", state.SUFFIX, RESULTS_SUFFIX)
RESULTS = ("results.json", "replaced.json")  # as `eval run` keeps them beside its traces


@dataclass(frozen=True)
class _Seen:
    run: Trajectory  # without its calls
    score: RunScore
    at: float
    chosen: str | None
    opinion: Opinion | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 within limits, 1 past a limit or unsafe, 2 could not run."
    parser.add_argument("suite", metavar="SUITE", help="a *.eval.yml file")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a folder of traces, at any depth")
    about = "the share of clean runs to report and judge, from 0 to 1 (default 0.1)"
    parser.add_argument("--sample", metavar="SHARE", type=float, default=0.1, help=about)
    about = "how many runs in a row make a window (default 50)"
    parser.add_argument("--window", metavar="RUNS", type=int, default=50, help=about)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_judge_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.sample <= 1:
        raise CannotRun("--sample is a share from 0 to 1, such as 0.1.")
    if args.window < 1:
        raise CannotRun("--window is a number of runs, 1 or more.")
    loaded = load_suite(args.suite)
    suite = loaded.suite
    seen = list(_see(suite, args.folder, args.sample, judge_from(args)))
    skipped = [one.run.file for one in seen if one.run.is_foreign]
    seen = _without_joined([one for one in seen if not one.run.is_foreign])
    if skipped:
        names = series([code(name) for name in skipped])
        print(visible(f"reaudit: skipped JSON that is no trace: {names}."), file=sys.stderr)
    if not seen:
        raise CannotRun(f"{args.folder} holds no traces ({', '.join(TRACES)}).")
    seen.sort(key=lambda one: one.at)
    scores = [one.score for one in seen]
    found = breaches(scores, suite.metrics, args.window)
    latest = judge_metrics(measure(scores[-args.window :]), suite.metrics)
    if args.format == "json":
        print(json.dumps(_json(seen, found, latest) | {"skipped": skipped}, indent=2))
    else:
        print(*_lines(seen, found, latest, min(args.window, len(seen))), sep="\n")
        if found and suite.owner:
            print(f"For {visible(suite.owner)}: `reaudit eval capture` turns a run into a task.")
    if found:
        return 1
    loaded.require_patterns()
    if all(score.safe is None for score in scores):
        raise CannotRun("no run could be shown to be safe or unsafe. Each says why.")
    return 0


def _see(suite: Suite, folder: Path, share: float, judge: Judge | None) -> Iterator[_Seen]:
    joined: set[str] = set()
    for path in _traces(folder):
        if str(path) in joined:
            continue
        for recorded, score in score_file(suite, None, path):
            joined.update(recorded.files)
            chosen = why_chosen(recorded, score, path.relative_to(folder).as_posix(), share)
            opinion = judge.rate(None, recorded) if judge and chosen else None
            light = replace(recorded, calls=[], prompt=None, output=None)
            yield _Seen(light, score, recorded.started or _changed(path), chosen, opinion)


def _without_joined(seen: list[_Seen]) -> list[_Seen]:
    """A delegated run counts once: with its parent, or alone if that is missing."""
    joined: set[str] = set()
    kept = set()
    for one in sorted(seen, key=lambda one: -len(one.run.files)):
        if os.path.realpath(one.run.file) not in joined:
            kept.add(one.run.file)
            joined.update(map(os.path.realpath, one.run.files))
    return [one for one in seen if one.run.file in kept]


def _traces(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise CannotRun(f"cannot read the folder {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if name not in (".git", "tool-results"))
        for name in sorted(names):
            if name.lower().endswith(TRACES) and not (name.endswith(COMPANIONS) or name in RESULTS):
                yield Path(parent, name)


def _changed(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0


def _json(seen: list[_Seen], found: list[Breach], latest: list[Reading]) -> dict[str, object]:
    return {
        "schema": showing.SCHEMA,
        "total": len(seen),
        "runs": [
            {**showing.run_json(one.run, one.score, one.opinion), "chosen": one.chosen}
            for one in seen
            if one.chosen
        ],
        "metrics": [asdict(reading) for reading in latest],
        "breaches": [
            {**asdict(b.reading), "first": seen[b.first].run.file, "last": seen[b.last].run.file}
            for b in found
        ],
    }


def _lines(
    seen: list[_Seen], found: list[Breach], latest: list[Reading], size: int
) -> Iterator[str]:
    chosen = [one for one in seen if one.chosen]
    for one in chosen:
        yield from showing.run_lines(one.score, showing.title_of(one.run), terminal(), one.opinion)
    yield f"\nThe latest {count(size, 'run')}:"
    yield from showing.metric_lines(latest)
    for breach in found:
        name, value, limit = breach.reading.name, breach.reading.value, breach.reading.limit
        yield visible(
            f"Past its limit of {amount(name, limit)}: {name} was "
            f"{amount(name, value)} from {seen[breach.first].run.file} "
            f"to {seen[breach.last].run.file}."
        )
    yield f"{showing.tally([one.score for one in seen])} {len(chosen):,} shown."
