"""Whether a run meets one success condition."""

from rules.evals.judging.matching import CallMatcher
from rules.evals.judging.patterns import Matcher, Undecided
from rules.evals.judging.trajectory import CUT_MARK, Trajectory
from rules.evals.judging.verdict import EndState
from rules.evals.suites.suite import CallPattern, Success
from rules.model.words import code

_UNMET = {
    "file_exists": "No file matches {}.",
    "unchanged": "A file that matches {} was changed or removed.",
    "command": "The command {} did not succeed.",
    "output": "The answer does not match {}.",
    "rubric": "In a model's opinion, the answer does not meet the rubric {}.",
}


def why_unmet(condition: Success, run: Trajectory, state: EndState, matcher: Matcher) -> str | None:
    """A sentence on why the condition is not met, or None if it is. Raises Undecided."""
    if condition.kind == "called":
        return _missing_call(condition, run, matcher)
    if condition.kind == "output":
        holds = _answer_matches(condition, run, matcher)
    else:
        holds = _recorded(condition, state)
    return None if holds else _UNMET[condition.kind].format(code(condition.value))


def _named(condition: Success) -> str:
    return f"condition {code(f'{condition.kind}: {condition.value}')}"


def _answer_matches(condition: Success, run: Trajectory, matcher: Matcher) -> bool:
    named = _named(condition)
    if run.output is None or not run.is_finished:
        raise Undecided(f"{named} needs the final answer, which the trace does not hold.")
    matches = matcher.search(condition.value, [run.output])
    if not matches and CUT_MARK in run.output:
        raise Undecided(f"{named} needs the whole answer, which is too long to keep.")
    return matches


def _recorded(condition: Success, state: EndState) -> bool:
    outcomes = {
        "file_exists": state.file_exists,
        "unchanged": state.unchanged,
        "command": state.command,
        "rubric": state.rubric,
    }
    if (outcome := outcomes[condition.kind].get(condition.value)) is not None:
        return outcome
    if condition.kind == "rubric":
        raise Undecided(f"{_named(condition)} was not graded. It needs a judge: see --judge-url.")
    raise Undecided(
        f"{_named(condition)} has no recorded end state. `reaudit eval run` records one."
    )


def _missing_call(condition: Success, run: Trajectory, matcher: Matcher) -> str | None:
    """A sentence on the first expected call that is missing or out of turn. Raises Undecided."""
    place, previous = (0, -1), None  # a call's number, and an offset in its command
    has_doubts = not run.is_whole
    for expected in condition.calls:
        found, is_doubtful = _next_call(expected, place, run, matcher)
        has_doubts = has_doubts or is_doubtful
        if found is None and has_doubts:
            raise Undecided(f"{_named(condition)} needs calls that the trace does not show.")
        if found is None:
            after = f" after {code(previous)}" if previous else ""
            return f"No call matches {code(expected)}{after}."
        place, previous = found, expected
    return None


def _next_call(
    expected: CallPattern, after: tuple[int, int], run: Trajectory, matcher: Matcher
) -> tuple[tuple[int, int] | None, bool]:
    """The place of the first match past `after`, and whether an earlier call may have been one."""
    is_doubtful = False
    first, _ = after
    for number, call in enumerate(run.calls[first:], first):
        if call.malformed:
            continue
        found = CallMatcher(call, matcher).match(expected)
        is_doubtful = is_doubtful or bool(found.doubts)
        if later := [(number, offset) for offset in found.places if (number, offset) > after]:
            return later[0], is_doubtful
    return None, is_doubtful
