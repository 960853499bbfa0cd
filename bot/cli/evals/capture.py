"""`reaudit eval capture`: add a failed run to a suite as a regression task."""

import argparse
import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.atomic import write_atomically
from bot.errors import CannotRun
from bot.evals.capture import CannotAdd, add_task, regression_task
from bot.evals.loading import LoadedSuite, load_suite
from bot.evals.reading import read_trace
from bot.evals.scored import find_task
from bot.evals.state import UnusableState, has_state, read_state
from bot.evals.target_names import target_names
from rules.evals.judging.scoring import score_run
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import EndState
from rules.evals.suites.suite import Suite, Task
from rules.evals.traces.cutting import TargetNames, target_runs
from rules.evals.traces.failure import Scorer, gravest, with_failing_prompt
from rules.formats.secrets import MASK, mask
from rules.model.words import code, count, series, visible

NO_PROMPT = "add the `prompt`, which this trace does not hold."
NO_FAILURE = "nothing here fails the captured run. Add a `success` or `forbidden` entry that does."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The task gets the prompt that the agent was handed, or that made the skill load. If the "
        "failure lies outside the target's part, or with --whole-sessions, it gets the prompt of "
        "the turn that went wrong, or else of the last turn that made a call. Secrets are masked, "
        "but personal data is not."
    )
    parser.add_argument("suite", metavar="SUITE", help="the *.eval.yml file to add to")
    parser.add_argument("trace", metavar="TRACE", type=Path, help="the failed run")
    parser.add_argument("--task", metavar="ID", help="copy this task's fixture and conditions")
    parser.add_argument("--prompt", help="the prompt, for a trace that does not hold it")
    parser.add_argument("--id", help="the new task's id")
    parser.add_argument("--source", help="the incident (default: the trace's name)")
    parser.add_argument("--run", metavar="ID", dest="run_id", help="which of the file's runs")
    about = "which of the target's parts of the session, as `monitor` numbers them"
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--part", metavar="N", type=int, help=about)
    about = "look at all of the session, and not only at what the suite's target did"
    scope.add_argument("--whole-sessions", action="store_true", help=about)


def run(args: argparse.Namespace) -> int:
    loaded = load_suite(args.suite)
    suite, like = loaded.suite, find_task(loaded.suite, args.task)
    scorer = partial(score_run, suite, like)
    session = _choose(suite, like, read_trace(args.trace), args.run_id)
    recorded = session
    remarks: list[str] = []
    if not (args.whole_sessions or has_state(args.trace)):
        recorded, remarks = _choose_part(session, target_names(loaded), args.part, scorer)
    recorded = with_failing_prompt(recorded, scorer)
    prompt = (args.prompt or recorded.prompt or (like.prompt if like else "")).strip()
    like = like or next((t for t in _designed(suite) if prompt and t.prompt == prompt), None)
    task = regression_task(suite, like, recorded, prompt)
    source = (args.source or "").strip() or f"trace {args.trace.name}"
    task = replace(task, id=(args.id or "").strip() or task.id, source=mask(source))
    if suite.task(task.id):
        if args.id:
            raise CannotRun(f"the suite has a task {code(task.id)} already. Choose another --id.")
        print(f"This run is in the suite already, as {code(task.id)}.")
        return 0
    score = score_run(suite, task, recorded, _state(args.trace))
    reminders = [] if prompt else [NO_PROMPT]
    if score.passed is not False:
        reminders.append(NO_FAILURE)
    _write(loaded, task, reminders)
    lines = [f"Added {code(task.id)} to {loaded.path}.", *(f"  {note}" for note in remarks)]
    lines += [f"  It fails this run: {violation.message}" for violation in score.violations]
    lines += [f"  unknown: {reason}" for reason in score.unknowns]
    lines += [f"  To do: {reminder}" for reminder in reminders]
    if masked := task.prompt.count(MASK):
        lines.append(f"  Masked {count(masked, 'secret')} in the prompt.")
    lines.append("Read the task before you commit it: masking cannot know every secret.")
    print(*map(visible, lines), sep="\n")
    return 0


def _designed(suite: Suite) -> list[Task]:
    """The tasks that no capture added.

    A run that was modelled on a captured task would get a new id each time, and be added again.
    """
    return [task for task in suite.tasks if task.category != "regression"]


def _choose(suite: Suite, task: Task | None, runs: list[Trajectory], id: str | None) -> Trajectory:
    if not runs[0].format:
        raise CannotRun(str(runs[0].problems[0]))
    chosen = [one for one in runs if id in (None, one.id)]
    if len(chosen) > 1:
        chosen = [one for one in chosen if score_run(suite, task, one).passed is False]
    if len(chosen) != 1:
        ids = series([code(one.id) for one in chosen or runs], "or")
        raise CannotRun(f"say which run in {runs[0].file} to capture, with --run: {ids}.")
    return chosen[0]


def _choose_part(
    session: Trajectory, target: TargetNames, number: int | None, score: Scorer
) -> tuple[Trajectory, list[str]]:
    """The target's run that went wrong, and what the user should know of that choice."""
    parts = target_runs(session, target)
    if number is not None:
        if not 1 <= number <= len(parts):
            has = count(len(parts), "part")
            raise CannotRun(f"--part {number}: the target has {has} in {session.file}.")
        return parts[number - 1], []
    parts = [part for part in parts if part.calls or part.prompt or part is session]
    chosen = gravest(parts, score)
    if chosen is None and (not parts or gravest([session], score)):
        finds = "no failure in the target's part" if parts else "no run of the target"
        return session, [f"The trace shows {finds}, so the whole session was captured."]
    chosen = chosen or parts[-1]
    if len(parts) > 1:
        return chosen, [f"The target ran {len(parts)} times. This is --part {chosen.part}."]
    return chosen, []


def _state(trace: Path) -> EndState | None:
    with contextlib.suppress(UnusableState):  # the conditions are then reported as unknown
        return read_state(trace)
    return None


def _write(loaded: LoadedSuite, task: Task, reminders: list[str]) -> None:
    try:
        data = add_task(loaded.data, task, reminders)
        if loaded.path.read_bytes() != loaded.data:
            raise CannotRun(f"{loaded.path} changed meanwhile. Run the command again.")
        write_atomically(loaded.path, data)
    except CannotAdd as error:
        print(error)
        reason = "its layout, encoding or size does not allow it"
        message = f"cannot add to {loaded.path}: {reason}. Paste the task above under `tasks`."
        raise CannotRun(message) from None
    except OSError as error:
        raise CannotRun(f"cannot write {loaded.path}: {error.strerror}.") from None
