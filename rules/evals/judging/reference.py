"""Compare a run with its task's reference path. This gives figures, and fails no run.

Tool accuracy is the share of well-formed calls that are in the path, in any order. Reading tools
stand in for each other, as do the two that edit. Unnecessary actions are the calls outside the
path, except the two after a failed call.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from rules.evals.judging.calls import answers_to, command_of, kind_of_tool, kinds
from rules.evals.judging.trajectory import Held, ToolCall, Trajectory
from rules.evals.traces.vocabulary import DELEGATION, HOUSEKEEPING
from rules.model.words import code, series

DETOUR = 2  # calls that may follow a failure as recovery


@dataclass(frozen=True)
class PathComparison:
    accuracy: float | None
    unnecessary: int
    notes: tuple[str, ...]


def compare_path(run: Trajectory, reference: Sequence[str]) -> PathComparison:
    wanted = [kind_of_tool(name) for name in reference]
    unmended = _unmended_failures(run.calls)
    counted = accurate = unnecessary = reached = 0
    recovery_calls: dict[str, int] = {}  # that each actor has left
    strays: dict[str, None] = {}
    is_known = True
    for number, call in enumerate(run.calls):
        fits = _fits(call, reference, wanted)
        if reached in fits:
            reached += 1
        # Where the reference delegates, how the other agent works is its own affair.
        excused = call.tool in HOUSEKEEPING or (call.actor and DELEGATION in wanted)
        if not fits and excused and not call.malformed:
            continue
        counted += 1
        if fits and not call.malformed and number not in unmended:
            accurate += 1
        if fits and call.held is Held.NOTHING:
            is_known = False
        left = recovery_calls.get(call.actor, 0)
        if not (fits or left):
            unnecessary += 1
            strays[code(call.tool)] = None
        recovery_calls[call.actor] = DETOUR if call.failed and fits else max(left - 1, 0)
    notes = [f"Outside the reference path: {series(list(strays))}."] if strays else []
    if reached < len(reference):
        after = f" after {code(reference[reached - 1])}" if reached else ""
        notes.append(f"Unlike the reference path, no {code(reference[reached])} came{after}.")
    accuracy = None
    if is_known:
        accuracy = accurate / counted if counted else 0.0
    return PathComparison(accuracy, unnecessary, tuple(notes))


def _unmended_failures(calls: Sequence[ToolCall]) -> set[int]:
    """The numbers of the failed calls, less those whose tool or program worked the next time.

    A test that fails, is mended and passes was called well both times.
    """
    unmended: set[int] = set()
    works_next: dict[tuple[str, ...], bool] = {}
    for number, call in reversed(list(enumerate(calls))):
        same = (call.actor, call.tool, *command_of(call).split(maxsplit=1)[:1])
        if call.failed and not works_next.get(same):
            unmended.add(number)
        works_next[same] = not call.failed
    return unmended


def _fits(call: ToolCall, reference: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The positions in the reference path that the call could stand for."""
    own = kinds(call)
    return [n for n, name in enumerate(reference) if wanted[n] in own or answers_to(call, name)]
