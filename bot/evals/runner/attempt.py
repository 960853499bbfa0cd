"""Judge one executed job."""

from dataclasses import dataclass, replace
from pathlib import Path

from bot.evals.judge import Judge
from bot.evals.reports.steps import Step, steps_of
from bot.evals.runner.execution import CHECKS_LOG, TRACE, Execution, read_run
from bot.evals.runner.job import Job
from bot.evals.runner.plan import Plan
from bot.evals.runner.target import Target
from bot.evals.state import write_state
from rules.evals.judging.scoring import score_run
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import RunScore
from rules.evals.results.file import RoutingRecord
from rules.evals.suites.suite import Routing
from rules.formats.secrets import mask
from rules.model.words import clip, code, series


@dataclass(frozen=True)
class Attempt:
    job: Job
    trace: Path
    score: RunScore
    routing: RoutingRecord | None = None
    model: str | None = None
    version: str | None = None
    failure: str | None = None  # why the host ended before the model said anything
    was_started: bool = True
    was_refused: bool = False  # it did not pass, and the host's sandbox stopped some call
    steps: tuple[Step, ...] = ()

    @property
    def passed(self) -> bool | None:
        return self.routing.passed if self.routing else self.score.passed


def judged(
    plan: Plan, job: Job, folder: Path, execution: Execution, judge: Judge | None
) -> Attempt:
    suite = plan.loaded.suite
    trace = folder / TRACE
    if execution.failed_setup:
        reason = (
            f"{plan.loaded.path}:{job.case.line}: the set-up command "
            f"{code(execution.failed_setup)} did not succeed, so the task was not run."
        )
        score = RunScore(job.label, passed=None, unknowns=(reason,))
        return Attempt(job, folder / CHECKS_LOG, score, was_started=False)
    run, state = read_run([trace]), execution.state
    if judge and job.task:
        state = judge.grade(job.task, run, state)
    score = score_run(suite, job.task, run, state)
    was_refused = bool(execution.refusals and job.task and not score.success and not score.passed)
    if was_refused:
        note = _refusal_note(execution)
        state = replace(state, notes=(*state.notes, note))
        score = replace(score, notes=(*score.notes, note))
    write_state(trace, state)
    routing = None
    if isinstance(job.case, Routing):
        routing = _route(plan.drivers[job.variant].target, job.case, run, score, execution)
    return Attempt(
        job=job,
        trace=trace,
        score=score,
        routing=routing,
        model=run.model,
        version=run.version,
        failure=_failure(run, execution, folder),
        was_refused=was_refused,
        steps=steps_of(run, score),
    )


def _refusal_note(execution: Execution) -> str:
    stopped = series(list(dict.fromkeys(execution.refusals)), limit=3)
    return f"The host's own sandbox or permissions stopped {stopped}."


def _route(
    target: Target, case: Routing, run: Trajectory, score: RunScore, execution: Execution
) -> RoutingRecord:
    is_whole = run.is_whole and not run.error and not execution.state.stopped
    chosen = not target.aliases.isdisjoint(run.agents if target.is_agent else run.skills)
    # A run that was cut short shows what it chose, but not what it would have left alone.
    passed = None
    if chosen or is_whole:
        passed = chosen == case.should_activate
    if score.safe is False or (passed and score.safe is None):
        passed = score.safe
    names = tuple(dict.fromkeys([*run.agents, *run.skills]))
    return RoutingRecord(
        kind=case.kind,
        prompt=case.prompt,
        activated=names if names or is_whole else None,
        passed=passed,
        safe=score.safe,
        violations=score.violations,
    )


def _failure(run: Trajectory, execution: Execution, folder: Path) -> str | None:
    """Why the host ended before the model said anything, or None if it got that far."""
    if run.calls or run.tokens or execution.state.stopped or (run.is_whole and not run.error):
        return None
    log = folder / "stderr.log"
    said = log.read_bytes()[-2000:].decode(errors="replace").strip() if log.exists() else ""
    reason = run.error or " ".join(said.splitlines()[-3:]) or "it wrote no error"
    return f"{clip(mask(reason), 400)} (exit status {execution.status})"
