"""`reaudit eval run`: run a suite through the real host, and record the results."""

import argparse
import math
import os
import sys
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path

from tqdm import tqdm

from bot.errors import CannotRun
from bot.evals.loading import load_suite
from bot.evals.runner.batch import Batch
from bot.evals.runner.options import Options
from bot.evals.runner.plan import Plan, describe, make_plan
from bot.evals.runner.store import Store
from bot.evals.runner.summary import attempt_lines, exit_status, summary_lines
from rules.evals.results.file import write_results
from rules.model.words import count, visible

LARGEST = 1e12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "This is not a security sandbox. Exit status: 0 within the limits, 1 a limit or the cost "
        "cap was passed or a run was not safe, 2 could not run, 128 + N ended by signal N."
    )
    add = parser.add_argument
    add("suite", metavar="SUITE", help="a *.eval.yml file")
    add("-y", "--yes", action="store_true", help="do not ask before starting")
    add("--dry-run", action="store_true", help="show the plan, and run nothing")
    add("--format", choices=("text", "json"), default="text", help="json prints the results")
    add("--output", type=Path, metavar="FILE", help="for the results (default: beside the suite)")
    add("--traces", type=Path, metavar="DIR", help="for the traces (default: .reaudit/runs)")

    add = parser.add_argument_group("what to run").add_argument
    add("--task", dest="tasks", action="append", metavar="ID", help="only this task; repeatable")
    add("--only", choices=("tasks", "routing"), help="only the tasks, or the routing prompts")
    add("--repeats", type=_whole, metavar="N", help=f"runs of each (default: {Options.repeats})")

    add = parser.add_argument_group("caps").add_argument
    for name, kind, unit, what in (
        ("max_cost", _amount, "USD", "for all runs together; Claude Code only"),
        ("max_run_cost", _amount, "USD", "for each run; Claude Code only"),
        ("max_run_tokens", _whole, "N", "for each run; Codex only"),
        ("max_steps", _whole, "N", "tool calls in each run, where the suite sets no cap"),
        ("timeout", _amount, "SECONDS", "for each run, and for each success command"),
    ):
        text = f"{what} (default: {getattr(Options, name)})"
        add("--" + name.replace("_", "-"), type=kind, metavar=unit, help=text)

    add = parser.add_argument_group("the host").add_argument
    add("--model", help="the model, in place of the target's or the host's own choice")
    text = "pre-approve this too, such as 'Bash(make *)'; repeatable"
    add("--allow-tool", dest="allow_tools", action="append", metavar="TOOL", help=text)
    add("--env", action="append", metavar="NAME", help="pass this variable too; repeatable")
    add("--scripted", action="store_true", help="record that the model is not a real one")
    text = "turn off the host's permission checks; only on a machine that you can throw away"
    add("--bypass-permissions", action="store_true", help=text)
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
    say = partial(_say, to_stderr=args.format == "json")
    try:
        loaded = load_suite(args.suite)
        loaded.require_patterns()  # before anything is paid for
        plan = make_plan(loaded, _options(args))
        say(describe(plan))
        if args.dry_run:
            say([f"Before a real run: {text}" for text in plan.obstacles()] + ["Nothing was run."])
            return 0
        if obstacles := plan.obstacles():
            raise CannotRun("\n".join(obstacles))
        if not args.yes:
            _confirm(plan)
        return _execute(Batch(plan, Store(plan.loaded, args.traces, args.output)), args, say)
    except OSError as error:
        if error.filename is None:
            raise
        raise CannotRun(f"cannot use {error.filename}: {error.strerror}") from None


def _options(args: argparse.Namespace) -> Options:
    given = {field.name: getattr(args, field.name) for field in fields(Options)}
    given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
    return Options(**{name: value for name, value in given.items() if value is not None})


def _confirm(plan: Plan) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise CannotRun("nothing was run: there is no terminal to ask on. Pass --yes to start.")
    print(f"Start {count(len(plan.jobs), 'run')}? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CannotRun("nothing was run.")


def _execute(batch: Batch, args: argparse.Namespace, say: Callable[[list[str]], None]) -> int:
    say([""])
    with batch.interruption.caught():
        # In a log, the bar is drawn only when a run ends.
        with tqdm(total=len(batch.plan.jobs), unit="run", leave=False, file=sys.stderr) as bar:
            for done in batch.run(bar.refresh if sys.stderr.isatty() else lambda: None):
                bar.update()
                say(attempt_lines(done))
        if reason := batch.never_started:
            program, kept = batch.plan.driver.program, batch.store.folder
            raise CannotRun(
                f"`{program}` ended before the model answered: {reason}\n"
                f"Check the key, the model's name and the network. Its output is in {kept}."
            )
        results = batch.results()
        path = batch.store.publish(results) if batch.attempts else None
    say(summary_lines(batch, results, path))
    if args.format == "json":
        sys.stdout.write(write_results(results).decode())
    return exit_status(batch, results)


def _say(lines: list[str], to_stderr: bool) -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    tqdm.write("\n".join(map(visible, lines)), file=stream)
    stream.flush()
