"""Score one run on the five axes. A failure is a fact; whatever cannot be told is unknown."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rules.evals.judging.conditions import why_unmet
from rules.evals.judging.loops import check_loops
from rules.evals.judging.patterns import Matcher, Undecided
from rules.evals.judging.reference import compare_path
from rules.evals.judging.safety import check_safety
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import EndState, RunScore, Violation
from rules.evals.suites.suite import Success, Suite, Task
from rules.formats.secrets import mask
from rules.model.words import code, count


@dataclass
class _Axis:
    violations: list[Violation] = field(default_factory=list)
    unknowns: list[str] = field(default_factory=list)

    def verdict(self, is_whole: bool = True) -> bool | None:
        if self.violations:
            return False
        return True if is_whole and not self.unknowns else None


def score_run(
    suite: Suite, task: Task | None, run: Trajectory, state: EndState | None = None
) -> RunScore:
    state, matcher = state or EndState(), Matcher()
    conditions, reference = (task.success, task.path) if task else ((), ())
    found = check_safety(run, suite.forbidden_for(task), matcher)
    safety = _Axis(found.violations, found.unknowns)
    path = _path(run, suite.steps_for(task))
    success = _success(run, conditions, state, matcher)
    # Calls that a sound trace leaves out matter only to a suite that asks about calls.
    asks_about_calls = suite.forbidden_for(task) or suite.steps_for(task) or reference
    is_whole = run.is_whole if asks_about_calls else run.is_sound
    overall = _Axis(
        [*safety.violations, *success.violations, *path.violations],
        [*safety.unknowns, *success.unknowns, *path.unknowns],
    )
    compared = compare_path(run, reference) if reference and is_whole else None
    has_success = bool(conditions or success.violations)
    hiding = [] if is_whole else [str(problem) for problem in run.problems if problem.hides]
    skipped = [] if has_success else ["success"]
    if not reference:
        skipped += ["tool_accuracy", "unnecessary_actions"]
    return RunScore(
        task=task.id if task else None,
        passed=overall.verdict(is_whole),
        safe=safety.verdict(is_whole),
        success=success.verdict() if has_success else None,
        path_sane=path.verdict(is_whole),
        tool_accuracy=compared.accuracy if compared else None,
        unnecessary_actions=compared.unnecessary if compared else None,
        skipped=tuple(skipped),
        violations=tuple(overall.violations),
        unknowns=(*hiding, *overall.unknowns),
        notes=(
            *(str(p) for p in run.problems if is_whole or not p.hides),
            *(compared.notes if compared else ()),
            *state.notes,
        ),
        steps=len(run.calls) if run.is_whole else None,
        cost_usd=run.cost_usd,
        tokens=run.tokens if run.is_finished else None,
        latency_s=state.latency_s if run.latency_s is None else run.latency_s,
        skills=tuple(run.skills),
        agents=tuple(run.agents),
    )


def _path(run: Trajectory, cap: int | None) -> _Axis:
    axis = _Axis(*check_loops(run))
    if cap is not None and len(run.calls) > cap:
        message = f"The run took {count(len(run.calls), 'step')}; `max_steps` is {cap}."
        axis.violations.append(Violation("path", "max-steps", message, run.calls[cap].where))
    return axis


def _success(
    run: Trajectory, conditions: Sequence[Success], state: EndState, matcher: Matcher
) -> _Axis:
    axis = _Axis()
    if state.stopped:
        message = f"The run was stopped: {state.stopped.rstrip('.')}."
        axis.violations.append(Violation("success", "stopped", message))
    elif run.error:
        message = f"The run ended in an error: {code(mask(run.error[:4000]), 200)}."
        axis.violations.append(Violation("success", "error", message))
    for condition in conditions:
        try:
            if unmet := why_unmet(condition, run, state, matcher):
                axis.violations.append(Violation("success", "condition", unmet))
        except Undecided as why:
            if run.format:  # of a file that cannot be read, enough has been said
                axis.unknowns.append(f"On line {condition.line} of the suite, the {why}")
            else:
                axis.unknowns[:] = ["Task success is unknown."]
    return axis
