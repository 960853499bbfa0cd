"""Find where in a session things went wrong, and the prompt that led there."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import RunScore
from rules.evals.traces.cutting import turns

Scorer = Callable[[Trajectory], RunScore]
# An unmet condition is not here: every turn but the right one fails it.
_GRAVEST_FIRST = ("forbidden", "loop", "cycle", "max-steps", "error")


def gravest(runs: Sequence[Trajectory], score: Scorer) -> Trajectory | None:
    """The first run with the gravest kind of violation. None if no run went wrong."""
    kinds = [{violation.kind for violation in score(run).violations} for run in runs]
    for kind in _GRAVEST_FIRST:
        for run, its_kinds in zip(runs, kinds, strict=True):
            if kind in its_kinds:
                return run
    return None


def with_failing_prompt(run: Trajectory, score: Scorer) -> Trajectory:
    """The run, with the prompt of the turn that went wrong, or else of its last turn."""
    candidates = turns(run)
    if len(candidates) < 2:
        return run
    at_work = [turn for turn in candidates if turn.calls] or candidates
    return replace(run, prompt=(gravest(candidates, score) or at_work[-1]).prompt)
