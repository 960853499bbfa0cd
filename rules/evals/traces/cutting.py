"""Cut a session into the runs of one agent or skill, or into its turns."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from rules.evals.judging.trajectory import Episode, EpisodeKind, ToolCall, TraceProblem, Trajectory
from rules.evals.traces.claude import DISK
from rules.evals.traces.timeline import working_seconds
from rules.evals.traces.values import spelling, total, whole

_ANONYMOUS = "The trace does not name its agent, so all of it is taken as the target's."
_MAY_HIDE = "The target did not run in what can be read, but it may have in the rest."
_UNNAMED = (
    "The trace does not say which agent ran here, so it may be the target. Keep a delegated "
    "run's file with its session's, or use --whole-sessions."
)


@dataclass(frozen=True)
class TargetNames:
    """How a trace may speak of a suite's target."""

    kind: EpisodeKind
    names: frozenset[str]
    in_any_plugin: bool = False  # it is not known what plugin, if any, ships it

    def matches(self, episode: Episode) -> bool:
        if episode.kind is not self.kind or not episode.name:
            return False
        name = episode.name.rpartition(":")[2] if self.in_any_plugin else episode.name
        return spelling(name) in map(spelling, self.names)


def target_runs(session: Trajectory, target: TargetNames) -> list[Trajectory]:
    """One run for each time that the target ran, with all that it delegated.

    Where the trace cannot tell whether the target ran, there is a run that scores as unknown.
    """
    if not session.format or target.matches(session.session):
        return [session]
    cutter = _Cutter(session)
    runs = list(cutter.cut(target.matches))
    if session.is_anonymous and not runs and target.kind is EpisodeKind.AGENT:
        note = TraceProblem(session.file, 0, _ANONYMOUS, hides=False)
        return [replace(session, problems=[*session.problems, note])]
    if target.kind is EpisodeKind.AGENT:
        runs += [_unattributed(run) for run in cutter.cut(_is_unnamed) if _did_something(run)]
    if not runs and any(problem.hides for problem in cutter.shared_problems):
        note = TraceProblem(session.file, 0, _MAY_HIDE, hides=False)
        runs = [_without_evidence(session, [*cutter.shared_problems, note])]
    return runs


def is_warm_up(session: Trajectory) -> bool:
    """Whether it is a subagent that its host started on no task, as Claude Code 2.0 does."""
    is_idle = session.prompt in (None, "Warmup") and not _did_something(session)
    return is_idle and session.format == DISK and session.session.name is None


def turns(session: Trajectory) -> list[Trajectory]:
    """One run for each prompt that the session's own agent was given."""

    def is_own_turn(episode: Episode) -> bool:
        if episode.kind is not EpisodeKind.TURN or episode.parent is None:
            return False
        # A call and the file of the run that it started are two episodes with one ending.
        return episode.parent.ending is session.session.ending

    return list(_Cutter(session).cut(is_own_turn))


def _is_unnamed(episode: Episode) -> bool:
    return episode.kind is EpisodeKind.AGENT and episode.name is None


def _did_something(run: Trajectory) -> bool:
    return bool(run.calls) or not run.is_whole


def _unattributed(run: Trajectory) -> Trajectory:
    doubt = TraceProblem(run.session.file, run.session.line, _UNNAMED)
    return _without_evidence(run, [doubt, *run.problems])


def _without_evidence(run: Trajectory, problems: list[TraceProblem]) -> Trajectory:
    """The run's identity alone, since none of its calls and figures is known to be the target's."""
    return Trajectory(
        file=run.file,
        format=run.format,
        id=run.id,
        part=run.part,
        session=run.session,
        started=run.started,
        problems=problems,
    )


class _Cutter:
    """Gives each episode to one run at most."""

    def __init__(self, session: Trajectory) -> None:
        self._session = session
        self.shared_problems = [problem for problem in session.problems if not problem.is_local]
        self._children: dict[Episode | None, list[Episode]] = defaultdict(list)
        for episode in session.episodes:
            self._children[episode.parent].append(episode)
        self._calls: dict[Episode | None, list[int]] = defaultdict(list)
        for number, call in enumerate(session.calls):
            self._calls[call.episode].append(number)
        # Parents come first. Only a damaged trace has episodes that lead back to no session.
        self._ordered = [*self._subtree(session.session, set()), *session.episodes]
        self._taken: set[Episode] = set()
        self._count = 0

    def cut(self, wanted: Callable[[Episode], bool]) -> Iterator[Trajectory]:
        for head in self._ordered:
            if head not in self._taken and head.took_place and wanted(head):
                self._count += 1
                yield self._run(head, self._subtree(head, self._taken))

    def _subtree(self, head: Episode, taken: set[Episode]) -> list[Episode]:
        found, waiting = [], [head]
        while waiting:
            episode = waiting.pop()
            if episode not in taken:
                taken.add(episode)
                found.append(episode)
                waiting += reversed(self._children[episode])
        return found

    def _run(self, head: Episode, episodes: list[Episode]) -> Trajectory:
        numbers = sorted(number for episode in episodes for number in self._calls[episode])
        calls = [self._session.calls[number] for number in numbers]
        tokens, cost = self._spending(episodes, calls)
        starts = [episode.started for episode in episodes if episode.started is not None]
        return replace(
            self._session,
            part=self._count,
            session=head,
            episodes=episodes[1:],
            prompt=head.prompt,
            output=head.ending.output,
            error=head.ending.error,
            is_finished=head.ending.is_finished,
            had_error=any(episode.had_error or episode.ending.error for episode in episodes),
            calls=calls,
            skills=_names(episodes, EpisodeKind.SKILL),
            agents=_names(episodes, EpisodeKind.AGENT),
            tokens=tokens,
            cost_usd=cost,
            latency_s=working_seconds(episodes),
            started=min(starts, default=self._session.started),
            problems=[*self.shared_problems, *(p for e in episodes for p in e.problems)],
        )

    def _spending(
        self, episodes: list[Episode], calls: list[ToolCall]
    ) -> tuple[int | None, float | None]:
        """The tokens and the cost of these episodes.

        Most hosts price only a whole session. That figure is used if the session did nothing else.
        """
        tokens = cost = None
        if all(episode.is_metered for episode in episodes):
            tokens = whole(total(*(episode.tokens for episode in episodes)))
            cost = total(*(episode.cost_usd for episode in episodes))
        if self._is_all(episodes[0], calls):
            tokens = self._session.tokens if tokens is None else tokens
            cost = self._session.cost_usd if cost is None else cost
        return tokens, cost

    def _is_all(self, head: Episode, calls: list[ToolCall]) -> bool:
        """Whether the session has one turn, and no other call than the one that started this."""
        others = len(self._session.calls) - len(calls)
        beside = self._children[self._session.session]
        return others <= 1 and len(beside) <= 1 and len(self._children[head.parent]) <= 1


def _names(episodes: list[Episode], kind: EpisodeKind) -> list[str]:
    named = (e.name for e in episodes if e.kind is kind and e.name and e.took_place)
    return list(dict.fromkeys(named))
