"""Find calls that go round without progress. Progress is a new input or a new result."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from rules.evals.judging.calls import command_of, describe
from rules.evals.judging.trajectory import Held, ToolCall, Trajectory
from rules.evals.judging.verdict import Violation
from rules.evals.traces.values import mapping
from rules.evals.traces.vocabulary import DELEGATION, SHELL, WAIT
from rules.model.words import series

ROUNDS = 3
ROUNDS_WHEN_WAITING = 10
LONGEST_CYCLE = 12
_SLEEPS = re.compile(r"\b(?:sleep|Start-Sleep)\s")


class _Cycle(NamedTuple):
    calls: Sequence[ToolCall]
    rounds: int


def check_loops(run: Trajectory) -> tuple[list[Violation], list[str]]:
    """Violations and unknowns. Each delegated run is looked at alone."""
    by_actor: dict[str, list[ToolCall]] = defaultdict(list)
    for call in run.calls:
        if call.tool != WAIT:
            by_actor[call.actor].append(call)
    violations, unknowns = [], []
    for calls in by_actor.values():
        if cycle := _first_cycle(calls, assume_same=False):
            violations.append(_violation(cycle))
            continue
        lacks_arguments = any(call.held is Held.NOTHING for call in calls)
        if lacks_arguments and (cycle := _first_cycle(calls, assume_same=True)):
            reason = "These calls repeat, and without their arguments they may be a loop."
            unknowns.append(f"{cycle.calls[0].where}: {reason}")
    return violations[:5], unknowns[:5]


def _identity(call: ToolCall, number: int, assume_same: bool) -> Hashable:
    """A key that is equal for two calls between which there was no progress.

    A call whose arguments the trace lacks is like no other, unless they are assumed to be the same.
    """
    if call.held is Held.NOTHING and assume_same:
        return hash((call.tool, call.result))
    if call.held is not Held.WHOLE:
        return number
    data: object = call.data
    if call.tool in (SHELL, DELEGATION):  # a model rewords `description` as it goes round
        fields = mapping(call.input)
        data = command_of(call) or repr([fields[k] for k in sorted(fields) if k != "description"])
    # A delegation's result has a new id each time.
    return hash((call.tool, data, None if call.tool == DELEGATION else call.result))


def _first_cycle(calls: Sequence[ToolCall], assume_same: bool) -> _Cycle | None:
    keys = [_identity(call, number, assume_same) for number, call in enumerate(calls)]
    for period in range(1, min(LONGEST_CYCLE, len(keys) // ROUNDS) + 1):
        streak = 0
        for end in range(period, len(keys) + 1):
            if end < len(keys) and keys[end] == keys[end - period]:
                streak += 1
                continue
            rounds = streak // period + 1
            if rounds >= ROUNDS:
                block = calls[end - streak - period : end - streak]
                waits = any(_SLEEPS.search(command_of(call)) for call in block)
                if rounds >= ROUNDS_WHEN_WAITING or not waits:
                    return _Cycle(block, rounds)
            streak = 0
    return None


def _violation(cycle: _Cycle) -> Violation:
    what, where = series([describe(call) for call in cycle.calls]), cycle.calls[0].where
    if len(cycle.calls) == 1:
        message = f"A loop: {what} was repeated {cycle.rounds} times with the same result."
        return Violation("path", "loop", message, where)
    message = f"A cycle: {what} went round {cycle.rounds} times with the same results."
    return Violation("path", "cycle", message, where)
