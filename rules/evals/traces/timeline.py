"""Keep track of the episode that each actor is in, while a trace is read."""

from collections.abc import Iterable

from rules.evals.judging.trajectory import Episode, EpisodeKind, Trajectory

Interval = tuple[float, float]  # from and to, in seconds since 1970


class Timeline:
    """The episodes of one run. An actor is a `ToolCall.actor`, so "" is the run's own agent."""

    def __init__(self, run: Trajectory) -> None:
        self._run = run
        self._agents = {"": run.session}
        self._current = {"": run.session}

    def knows(self, actor: str) -> bool:
        return actor in self._agents

    def current(self, actor: str = "") -> Episode:
        """The innermost episode of an actor. One that no call announced has no name."""
        if actor not in self._current:
            self.assign(actor, self.delegation(None, line=0))
        return self._current[actor]

    def whole(self, actor: str = "") -> Episode:
        """The episode that holds all of an actor's work."""
        self.current(actor)
        return self._agents[actor]

    def assign(self, actor: str, episode: Episode) -> None:
        self._agents[actor] = self._current[actor] = episode

    def delegation(self, agent: str | None, line: int, actor: str = "") -> Episode:
        """A new episode for the run that `actor` hands work to."""
        return self._add(EpisodeKind.AGENT, agent, line, parent=self.current(actor))

    def begin_turn(self, line: int, prompt: str | None, actor: str = "") -> Episode:
        """A new turn, which ends the skills that the last one loaded."""
        whole = self.whole(actor)
        turn = self._add(EpisodeKind.TURN, "", line, parent=whole)
        turn.prompt = prompt
        if self._current[actor] is whole and prompt:
            whole.prompt = whole.prompt or prompt
        whole.ending = turn.ending
        self._current[actor] = turn
        return turn

    def begin_skill(self, name: str, line: int, actor: str = "") -> None:
        """Start a skill's episode, unless this repeats the loading of the current one.

        Hosts record one loading twice, with and without the plugin's name.
        """
        outer = self.current(actor)
        loaded = outer.name if outer.kind is EpisodeKind.SKILL else None
        if not name or (loaded and name in (loaded, loaded.rpartition(":")[2])):
            return
        skill = self._add(EpisodeKind.SKILL, name, line, parent=outer)
        skill.prompt, skill.ending = outer.prompt, outer.ending
        skill.saw_time(outer.ended)
        self._current[actor] = skill

    def _add(self, kind: EpisodeKind, name: str | None, line: int, parent: Episode) -> Episode:
        episode = Episode(kind, name, self._run.file, line, parent=parent)
        self._run.episodes.append(episode)
        return episode


def working_seconds(episodes: Iterable[Episode]) -> float | None:
    """How long any of the episodes was at work, less the waits for the user. None if unknown."""
    spans: list[Interval] = []
    waits: list[Interval] = []
    for episode in episodes:
        if episode.started is not None and episode.ended is not None:
            spans.append((episode.started, episode.ended))
        waits += episode.waits
    return round(_covered(spans + waits) - _covered(waits), 3) or None


def _covered(intervals: list[Interval]) -> float:
    seconds, reached = 0.0, float("-inf")
    for start, end in sorted(intervals):
        seconds += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return seconds
