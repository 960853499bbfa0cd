"""`reaudit eval run`: run a suite through the real host, and record the results."""

import argparse
import json
import math
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path

from tqdm import tqdm

from bot.cli.output import write_bytes
from bot.errors import CannotRun
from bot.evals.judge import add_judge_arguments, judge_from
from bot.evals.loading import load_suite
from bot.evals.reports.markdown import render_summary
from bot.evals.reports.page import render_page
from bot.evals.runner.baseline import base_target
from bot.evals.runner.batch import Batch
from bot.evals.runner.options import RunOptions
from bot.evals.runner.plan import Plan, describe, make_plan
from bot.evals.runner.store import RunStore
from bot.evals.runner.summary import attempt_lines, eval_report, exit_status, summary_lines
from rules.evals.results.file import Results, results_document
from rules.model.words import count, visible

LARGEST = 1e12
COMPARED_REPEATS = 3
FORMATS = ("text", "json", "markdown", "html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "This is not a security sandbox. A cap acts only once it is passed, and the stopped run "
        "fails. A run that should report its cost and does not is charged all of --max-run-cost. "
        "Three runs in a row with no answer from the model end the suite. A process that detaches "
        "itself from a run is ended only on Linux. Results are incomplete after --task, --only, "
        "the cost cap or a signal, and scripted with --scripted or a loopback base URL. Unless you "
        "pass --output, such results do not replace complete ones or a real model's. Exit status: "
        "0 within the limits, 1 a limit or the cost cap was passed, a run was not safe or a rate "
        "fell from --base, 2 could not run, 128 + N ended by signal N."
    )
    add = parser.add_argument
    add("suite", metavar="SUITE", help="a *.eval.yml file")
    add("-y", "--yes", action="store_true", help="do not ask before starting")
    add("--dry-run", action="store_true", help="show the plan, and run nothing")
    text = "json: the results; markdown: a summary; html: the runs' paths side by side"
    add("--format", choices=FORMATS, default="text", help=text)
    text = "add the Markdown summary to this file (default: $GITHUB_STEP_SUMMARY)"
    add("--summary", default=os.environ.get("GITHUB_STEP_SUMMARY"), metavar="FILE", help=text)
    add("--output", type=Path, metavar="FILE", help="for the results (default: beside the suite)")
    add("--traces", type=Path, metavar="DIR", help="for the traces (default: .reaudit/runs)")

    add = parser.add_argument_group("what to run").add_argument
    add("--task", dest="tasks", action="append", metavar="ID", help="only this task; repeatable")
    add("--only", choices=("tasks", "routing"), help="only the tasks, or the routing prompts")
    text = f"runs of each (default: {RunOptions.repeats}, or {COMPARED_REPEATS} in a comparison)"
    add("--repeats", type=_whole, metavar="N", help=text)
    add(
        "-j",
        "--jobs",
        type=_whole,
        metavar="N",
        help=f"runs at a time (default: {RunOptions.jobs})",
    )
    add("--base", metavar="REF", help="also run the definition at this git revision, and compare")
    add("--without", action="store_true", help="also run the tasks with no definition, and compare")

    add = parser.add_argument_group("caps").add_argument
    for name, kind, unit, what in (
        ("max_cost", _amount, "USD", "for all runs together; Claude Code only"),
        ("max_run_cost", _amount, "USD", "for each run; Claude Code only"),
        ("max_run_tokens", _whole, "N", "for each run; Codex only"),
        ("max_steps", _whole, "N", "tool calls in each run, where the suite sets no cap"),
        ("timeout", _amount, "SECONDS", "for each run, and for each set-up or success command"),
    ):
        text = f"{what} (default: {getattr(RunOptions, name)})"
        add("--" + name.replace("_", "-"), type=kind, metavar=unit, help=text)

    add = parser.add_argument_group("the host").add_argument
    add("--model", help="the model, in place of the target's or the host's own choice")
    text = "pre-approve this too, such as 'Bash(make *)'; repeatable"
    add("--allow-tool", dest="allow_tools", action="append", metavar="TOOL", help=text)
    add("--env", action="append", metavar="NAME", help="pass this variable too; repeatable")
    add("--scripted", action="store_true", help="record that the model is not a real one")
    text = "turn off the host's permission checks; only on a machine that you can throw away"
    add("--bypass-permissions", action="store_true", help=text)
    add_judge_arguments(parser, purpose="grades `rubric` conditions")
    parser.allow_abbrev = False  # `--b` must not turn on bypass


def _amount(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < LARGEST:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return number


def _whole(text: str) -> int:
    if not (number := _amount(text)).is_integer():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(number)


def run(args: argparse.Namespace) -> int:
    if os.name != "posix":
        raise CannotRun("`eval run` needs Linux or macOS. On Windows, use WSL.")
    try:
        with ExitStack() as stack:
            loaded = load_suite(args.suite)
            loaded.require_patterns()  # before anything is paid for
            base = None
            if args.base is not None:
                base = stack.enter_context(base_target(loaded, args.base))
            return _run_plan(make_plan(loaded, _options(args), base), args)
    except OSError as error:
        if error.filename is None:
            raise
        raise CannotRun(f"cannot use {error.filename}: {error.strerror}") from None


def _run_plan(plan: Plan, args: argparse.Namespace) -> int:
    say = partial(_say, to_stderr=args.format != "text")
    judge = judge_from(args)
    say(describe(plan, judge.model if judge else None))
    if args.dry_run:
        say([f"Before a real run: {text}" for text in plan.obstacles()] + ["Nothing was run."])
        return 0
    if obstacles := plan.obstacles():
        raise CannotRun("\n".join(obstacles))
    if not args.yes:
        _confirm(plan)
    if args.summary:
        Path(args.summary).open("a").close()  # a wrong path shows before the runs are paid for
    store = RunStore(plan.loaded, runs=args.traces, output=args.output)
    return _execute(Batch(plan, store, judge), args, say)


def _options(args: argparse.Namespace) -> RunOptions:
    given = {field.name: getattr(args, field.name) for field in fields(RunOptions)}
    given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
    if args.repeats is None and (args.base or args.without):
        given["repeats"] = COMPARED_REPEATS
    return RunOptions(**{name: value for name, value in given.items() if value is not None})


def _confirm(plan: Plan) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise CannotRun("nothing was run: there is no terminal to ask on. Pass --yes to start.")
    print(f"Start {count(len(plan.jobs), 'run')}? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CannotRun("nothing was run.")


def _execute(batch: Batch, args: argparse.Namespace, say: Callable[[list[str]], None]) -> int:
    say([""])
    tqdm.monitor_interval = 0  # or it starts a thread, and each run is a fork
    with batch.interruption.caught():
        # In a log, the bar is drawn only when a run ends.
        with tqdm(total=len(batch.plan.jobs), unit="run", leave=False, file=sys.stderr) as bar:
            for attempt in batch.run(bar.refresh if sys.stderr.isatty() else lambda: None):
                bar.update()
                say(attempt_lines(attempt))
        if reason := batch.never_started:
            program, kept = batch.plan.driver.program, batch.store.folder
            raise CannotRun(
                f"`{program}` ended before the model answered: {reason}\n"
                f"Check the key, the model's name and the network. Its output is in {kept}."
            )
        results = batch.results()
        path = batch.store.publish(results) if results.runs or results.routing else None
    say(summary_lines(batch, results, path))
    _report(batch, results, args)
    return exit_status(batch, results)


def _report(batch: Batch, results: Results, args: argparse.Namespace) -> None:
    report = eval_report(batch, results)
    if args.format == "json":
        comparisons = [asdict(each) for each in report.comparisons]
        more = {"comparisons": comparisons} if comparisons else {}
        print(json.dumps(results_document(results, **more), indent=2))
    elif args.format != "text":
        render = render_page if args.format == "html" else render_summary
        write_bytes(render(report).encode())
    if args.summary:
        with Path(args.summary).open("a", encoding="utf-8") as summary:
            summary.write(render_summary(report) + "\n")


def _say(lines: list[str], to_stderr: bool) -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    tqdm.write("\n".join(map(visible, lines)), file=stream)
    stream.flush()
