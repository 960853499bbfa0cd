"""A run's path in short, for showing. It is kept when the trace itself is let go."""

import re
from dataclasses import dataclass

from rules.evals.judging.calls import gist
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import RunScore

MOST_STEPS = 300
LONGEST_INPUT = 300
# Each run has another, which would make equal steps differ.
SCRATCH_COPY = re.compile(r"(?:/[\w.-]+)*/reaudit-\w+/repo\b")


@dataclass(frozen=True)
class Step:
    tool: str
    input: str  # with secrets masked
    agent: str | None  # who made it, if the run's own agent did not
    failed: bool
    faults: tuple[str, ...]  # the kinds of the violations that point at it


def steps_of(run: Trajectory, score: RunScore) -> tuple[Step, ...]:
    return tuple(
        Step(
            tool=call.tool,
            input=SCRATCH_COPY.sub(".", gist(call, LONGEST_INPUT)),
            agent=(run.actors.get(call.actor) or "delegated") if call.actor else None,
            failed=bool(call.failed),
            faults=tuple(each.kind for each in score.violations if each.where == call.where),
        )
        for call in run.calls[:MOST_STEPS]
    )
