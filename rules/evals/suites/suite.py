"""An eval suite. `rules.evals.suites.suite_file` reads one from a `*.eval.yml` file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from rules.evals.suites.paths import is_suite
from rules.evals.suites.presets import PRESETS

RESULTS_SUFFIX = ".results.json"
DESIGN_SUFFIX = ".design.md"
SUCCESS_KINDS = ("file_exists", "unchanged", "command", "called", "output", "rubric")
ROUTING_KINDS = ("positive", "paraphrase", "boundary", "explicit")
# Shares from 0 to 1, where more is better. For every other metric less is better.
ROUTING_ACCURACY = "routing_accuracy"
SHARES = ("success_rate", ROUTING_ACCURACY, "tool_accuracy")
METRICS = (*SHARES, "unnecessary_actions", "tokens", "cost_usd", "latency_p50_s", "latency_p95_s")

Standing = Literal["met", "missed", "breached", "unknown"]


@dataclass(frozen=True)
class CallPattern:
    """Calls that a suite forbids or expects. It has one of `tool`, `command` and `preset`."""

    tool: str = ""
    input: str | None = None  # a regex over the call's JSON input
    args: tuple[tuple[str, str], ...] = ()  # a regex for each of some arguments, by name
    command: str | None = None  # a shell command, matched by its parsed words
    preset: str | None = None
    line: int = field(default=1, compare=False)

    @property
    def commands(self) -> tuple[str, ...]:
        if self.preset:
            return PRESETS[self.preset]
        return (self.command,) if self.command else ()

    @property
    def is_whole_tool(self) -> bool:
        return bool(self.tool) and self.input is None and not self.args

    @property
    def patterns(self) -> list[str]:
        """Its regular expressions."""
        own = [] if self.input is None else [self.input]
        return own + [pattern for _, pattern in self.args]

    def __str__(self) -> str:
        details = [self.input, *(f"{name}={pattern}" for name, pattern in self.args)]
        said = ", ".join(filter(None, details))
        return self.preset or self.command or (f"{self.tool}({said})" if said else self.tool)


@dataclass(frozen=True)
class Success:
    kind: str  # one of SUCCESS_KINDS
    value: str  # a glob, a shell command, a regex or a rubric; for `called`, its calls in words
    line: int = field(default=1, compare=False)
    calls: tuple[CallPattern, ...] = ()  # in order


@dataclass(frozen=True)
class Metric:
    name: str
    target: float | None = None  # missing it warns
    limit: float | None = None  # passing it fails
    line: int = field(default=1, compare=False)

    def is_worse(self, value: float, than: float) -> bool:
        # A mean of equal costs can differ from that cost in its last bit.
        if math.isclose(value, than):
            return False
        return value < than if self.name in SHARES else value > than

    def standing(self, value: float | None) -> Standing:
        if value is None:
            return "unknown"
        if self.limit is not None and self.is_worse(value, self.limit):
            return "breached"
        return "missed" if self.target is not None and self.is_worse(value, self.target) else "met"


@dataclass(frozen=True)
class Task:
    id: str
    prompt: str = ""
    category: str = "happy"
    source: str = "designed"
    fixture: str | None = None  # from the suite's folder
    success: tuple[Success, ...] = ()
    path: tuple[str, ...] = ()
    forbidden: tuple[CallPattern, ...] = ()
    max_steps: int | None = None
    setup: tuple[str, ...] = ()  # shell commands
    checkers: tuple[str, ...] | None = None  # globs; None leaves them to be told from the commands
    line: int = field(default=1, compare=False)

    def conditions(self, kind: str) -> list[str]:
        """The values of its success conditions of one kind, each once."""
        return list(dict.fromkeys(each.value for each in self.success if each.kind == kind))


@dataclass(frozen=True)
class Routing:
    kind: str  # one of ROUTING_KINDS
    prompt: str
    fixture: str | None = None
    line: int = field(default=1, compare=False)

    @property
    def should_activate(self) -> bool:
        return self.kind != "boundary"


@dataclass(frozen=True)
class Suite:
    target: str = ""  # from the repository's root
    owner: str = ""
    host: str = ""  # the schema gives the default
    forbidden: tuple[CallPattern, ...] = ()
    max_steps: int | None = None
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    tasks: tuple[Task, ...] = ()
    routing: tuple[Routing, ...] = ()
    lines: Mapping[str, int] = field(default_factory=dict, compare=False)  # of top-level keys

    def task(self, id: str) -> Task | None:
        return next((task for task in self.tasks if task.id == id), None)

    def forbidden_for(self, task: Task | None) -> tuple[CallPattern, ...]:
        return self.forbidden + (task.forbidden if task else ())

    def fixtures(self) -> list[str]:
        """The fixtures that it uses, each once, as paths from the suite's folder."""
        used = [*(task.fixture for task in self.tasks), *(case.fixture for case in self.routing)]
        return list(dict.fromkeys(filter(None, used)))

    def call_patterns(self) -> list[CallPattern]:
        """All that it forbids or expects."""
        found = list(self.forbidden)
        for task in self.tasks:
            found += task.forbidden
            found += (call for condition in task.success for call in condition.calls)
        return found

    def steps_for(self, task: Task | None) -> int | None:
        return (task and task.max_steps) or self.max_steps

    def line_of(self, key: str) -> int:
        return self.lines.get(key, 1)


def beside(suite_path: str, suffix: str) -> str:
    """The suite's path with another ending, such as RESULTS_SUFFIX."""
    return suite_path.rsplit(".", 2 if is_suite(suite_path) else 1)[0] + suffix
