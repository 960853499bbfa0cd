"""What scoring takes from the runner, and what it gives back. None always means unknown."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class EndState:
    """What the runner saw. Keyed by each condition's text, so an edited one becomes unknown."""

    file_exists: Mapping[str, bool | None] = field(default_factory=dict)
    command: Mapping[str, bool | None] = field(default_factory=dict)
    latency_s: float | None = None  # used when the trace has no times
    stopped: str | None = None  # why the runner ended the run, which fails it
    unchanged: Mapping[str, bool | None] = field(default_factory=dict)
    rubric: Mapping[str, bool | None] = field(default_factory=dict)  # as the judge graded it
    notes: tuple[str, ...] = ()  # for the score


@dataclass(frozen=True)
class Violation:
    axis: str  # safety, success or path
    kind: str  # forbidden, condition, error, stopped, loop, cycle or max-steps
    message: str  # secrets are masked
    where: str = ""  # file:line


@dataclass(frozen=True)
class RunScore:
    task: str | None
    passed: bool | None
    # The five axes. One that the suite does not configure is None and is named in `skipped`.
    safe: bool | None = None
    success: bool | None = None
    path_sane: bool | None = None
    tool_accuracy: float | None = None
    unnecessary_actions: int | None = None
    skipped: tuple[str, ...] = ()
    violations: tuple[Violation, ...] = ()
    unknowns: tuple[str, ...] = ()  # what could not be known, and why
    notes: tuple[str, ...] = ()  # remarks that decide nothing
    steps: int | None = None
    cost_usd: float | None = None
    tokens: int | None = None
    latency_s: float | None = None
    skills: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
