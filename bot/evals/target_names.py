"""Find the names by which production traces speak of a suite's target."""

from pathlib import PurePosixPath

from bot.errors import CannotRun
from bot.evals.loading import LoadedSuite
from bot.evals.runner.target import find_target
from rules.evals.judging.trajectory import EpisodeKind
from rules.evals.traces.cutting import TargetNames
from rules.model.definition import Scope


def target_names(loaded: LoadedSuite) -> TargetNames:
    """The names that its host gives it. If no host loads it, its file's or its folder's name.

    Traces are often scored away from the repository, and a service's agent is no host's.
    """
    try:
        target = find_target(loaded)
    except CannotRun:
        path = PurePosixPath(loaded.suite.target)
        if path.name.lower() == "skill.md":
            kind, name = EpisodeKind.SKILL, path.parent.name or loaded.root.name
        else:
            kind, name = EpisodeKind.AGENT, path.stem.removesuffix(".agent")
        return TargetNames(kind, frozenset([name]), in_any_plugin=True)
    return TargetNames(
        kind=EpisodeKind.AGENT if target.is_agent else EpisodeKind.SKILL,
        names=frozenset(target.aliases),
        in_any_plugin=target.definition.scope is Scope.COLLECTION,
    )
