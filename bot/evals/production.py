"""Read a folder of production traces, and score the runs in it that a suite is about."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bot.errors import CannotRun
from bot.evals import state
from bot.evals.judge import Judge, Opinion
from bot.evals.reading import read_trace
from bot.evals.scored import score_file
from rules.evals.judging.scoring import score_run
from rules.evals.judging.trajectory import Episode, EpisodeKind, Trajectory
from rules.evals.judging.verdict import RunScore
from rules.evals.judging.windows import why_chosen
from rules.evals.suites.suite import RESULTS_SUFFIX, Suite
from rules.evals.traces.cutting import TargetNames, is_warm_up, target_runs

TRACES = (".json", ".jsonl", ".ndjson")
_COMPANIONS = (".meta.json", state.SUFFIX, RESULTS_SUFFIX)
_RESULTS = ("results.json", "replaced.json")  # as `eval run` keeps them beside its traces


@dataclass(frozen=True)
class ScoredRun:
    run: Trajectory  # without its calls and texts
    score: RunScore
    at: float
    chosen: str | None
    opinion: Opinion | None


@dataclass
class Production:
    runs: list[ScoredRun] = field(default_factory=list)  # oldest first
    sessions: int = 0
    without_target: int = 0
    others: Counter[str] = field(default_factory=Counter)  # what ran in those, by sessions
    skipped: list[str] = field(default_factory=list)  # JSON that is no trace


@dataclass(frozen=True)
class _ScoredSession:
    file: str
    joined: list[str]
    runs: list[ScoredRun]
    names: list[str]


@dataclass(frozen=True)
class Monitor:
    suite: Suite
    folder: Path
    target: TargetNames | None  # None to judge whole sessions
    share: float
    judge: Judge | None

    def read(self) -> Production:
        """The scored runs of all the traces in the folder. Raises CannotRun."""
        found = Production()
        sessions = []
        joined: set[str] = set()  # the files of delegated runs that were read with their parents
        for path in _traces(self.folder):
            if str(path) in joined:
                continue
            for session, score in self._sessions(path):
                joined.update(session.files)
                if session.is_foreign:
                    found.skipped.append(session.file)
                elif not is_warm_up(session):
                    sessions.append(self._score(session, score, path))
        for scored in _without_joined(sessions):
            found.sessions += 1
            found.runs += scored.runs
            if not scored.runs:
                found.without_target += 1
                found.others.update(scored.names)
        found.runs.sort(key=lambda one: one.at)
        return found

    def _sessions(self, path: Path) -> Iterator[tuple[Trajectory, RunScore | None]]:
        """Each session, with its score if it is judged whole, as those of `eval run` are."""
        if self.target is None or state.has_state(path):
            yield from score_file(self.suite, None, path)
        else:
            yield from ((session, None) for session in read_trace(path))

    def _score(
        self, session: Trajectory, whole_score: RunScore | None, path: Path
    ) -> _ScoredSession:
        runs = [session] if whole_score or not self.target else target_runs(session, self.target)
        scored = [
            self._summarise(run, whole_score or score_run(self.suite, None, run), path)
            for run in runs
        ]
        names = [*session.agents, *session.skills, session.session.name or ""]
        return _ScoredSession(
            file=session.file, joined=session.files, runs=scored, names=sorted(set(names) - {""})
        )

    def _summarise(self, run: Trajectory, score: RunScore, path: Path) -> ScoredRun:
        chosen = why_chosen(run, score, path.relative_to(self.folder).as_posix(), self.share)
        start = Episode(EpisodeKind.AGENT, file=run.session.file, line=run.session.line)
        return ScoredRun(
            run=Trajectory(run.file, run.format, id=run.id, part=run.part, session=start),
            score=score,
            at=run.started or _modified_at(path),
            chosen=chosen,
            opinion=self.judge.rate(None, run) if self.judge and chosen else None,
        )


def _without_joined(sessions: list[_ScoredSession]) -> list[_ScoredSession]:
    """The sessions, less the delegated runs that were also read with their parents."""
    joined: set[str] = set()
    kept = set()
    for session in sorted(sessions, key=lambda session: -len(session.joined)):
        if os.path.realpath(session.file) not in joined:
            kept.add(session.file)
            joined.update(map(os.path.realpath, session.joined))
    return [session for session in sessions if session.file in kept]


def _traces(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise CannotRun(f"cannot read the folder {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if name not in (".git", "tool-results"))
        for name in sorted(names):
            is_companion = name.endswith(_COMPANIONS) or name in _RESULTS
            if name.lower().endswith(TRACES) and not is_companion:
                yield Path(parent, name)


def _modified_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0
