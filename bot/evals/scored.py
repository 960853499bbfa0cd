"""Score the runs in a trace file, with the end state that lies beside it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bot.errors import CannotRun
from bot.evals.judge import Judge
from bot.evals.reading import read_trace
from bot.evals.state import UnusableState, read_state
from rules.evals.judging.scoring import score_run
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import EndState, RunScore
from rules.evals.suites.suite import Suite, Task
from rules.model.words import code, nearest, series


def score_file(
    suite: Suite, task: Task | None, path: Path, judge: Judge | None = None
) -> Iterator[tuple[Trajectory, RunScore]]:
    runs = read_trace(path)
    state = None
    notes = []
    try:
        state = read_state(path) if len(runs) == 1 else None
    except UnusableState as error:
        notes.append(str(error))
    for run in runs:
        graded = judge.grade(task, run, state or EndState()) if judge and task else state
        score = score_run(suite, task, run, graded)
        yield run, replace(score, notes=(*score.notes, *notes))


def find_task(suite: Suite, id: str | None) -> Task | None:
    """The task with this id, or None if no id is given. Raises CannotRun for an unknown id."""
    if id is None:
        return None
    if task := suite.task(id):
        return task
    ids = [task.id for task in suite.tasks]
    if close := nearest(id, ids):
        way_out = f"Did you mean {code(close)}?"
    else:
        way_out = f"It has {series([code(other) for other in ids]) or 'no tasks'}."
    raise CannotRun(f"the suite has no task {code(id)}. {way_out}")
