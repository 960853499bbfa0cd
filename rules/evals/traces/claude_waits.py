"""Find the time that Claude Code spent waiting for the user within a turn.

A trace does not mark a permission prompt, so it is told from what surrounds it.
"""

import math

from rules.evals.judging.trajectory import Episode, ToolCall
from rules.evals.traces.values import amount, mapping

_ASKS_THE_USER = ("AskUserQuestion", "ExitPlanMode", "EnterPlanMode")
_DECLINED = "The user doesn't want to"
_INSTANT = ("Read", "Edit", "Write", "Skill")
_LONGEST_INSTANT_S = 30  # leaves room for hooks
_LONGEST_COMMAND_S = 600  # the host stops it then, unless the call sets a longer limit
_NOISE_S = 2


class UserWaits:
    def __init__(self) -> None:
        self._since: float | None = None
        self._waited = 0.0
        self._slow_calls: list[tuple[Episode, float, float]] = []

    def restart(self, at: float | None) -> None:
        """Begin a turn, at the time from which the host's own clock counts it."""
        self._since = at
        self._waited = 0.0
        self._slow_calls = []

    def answered(self, call: ToolCall, output: str, episode: Episode, at: float | None) -> None:
        start = episode.ended
        if start is None or at is None or at <= start:
            return
        is_held_up = call.tool in _INSTANT and at - start > _LONGEST_INSTANT_S
        if is_held_up or call.tool in _ASKS_THE_USER or output.startswith(_DECLINED):
            self._add(episode, start, at)
        elif at - start > _NOISE_S:
            ran_from = max(start, at - _time_limit(call))
            if ran_from > start:
                self._add(episode, start, ran_from)
            self._slow_calls.append((episode, ran_from, at))

    def command_started(self, episode: Episode, at: float) -> None:
        """Note when a command began to run. One that starts late had to be allowed first."""
        if episode.ended is not None and at - episode.ended > _NOISE_S:
            self._add(episode, episode.ended, at)
            episode.saw_time(at)

    def turn_timed(self, seconds: float, at: float) -> None:
        """End a turn that took `seconds` by the host's clock, which stops while it waits.

        What that leaves out is put down as waits in the slowest calls.
        """
        if self._since is not None:
            excess = at - self._since - self._waited - seconds
            for episode, start, end in sorted(self._slow_calls, key=lambda c: c[1] - c[2]):
                if excess > _NOISE_S:
                    self._add(episode, start, min(start + excess, end))
                    excess -= end - start
        self.restart(None)

    def _add(self, episode: Episode, start: float, end: float) -> None:
        episode.waits.append((start, end))
        self._waited += end - start


def _time_limit(call: ToolCall) -> float:
    """The most seconds that a call can have run for."""
    if call.name != "Bash":
        return math.inf
    return max(_LONGEST_COMMAND_S, (amount(mapping(call.input).get("timeout")) or 0) / 1000)
