"""The one result that every format and the App are rendered from. Plain data: it is pickled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from rules.analysis.overlap.model import Overlap
from rules.evals.results.behaviour import Behaviour
from rules.model.config import Config
from rules.model.definition import Definition
from rules.model.finding import Finding, Severity
from rules.model.fleet import Stray
from rules.report.focus import Focus
from rules.report.impact import Listing, Shift
from rules.report.rows import Cards, Row


class Conflict(NamedTuple):
    """Files that want one name; see `rules.model.fleet.Clash`."""

    type: Literal["collision", "shadow", "built-in"]
    name: str
    paths: tuple[str, ...]
    winner: str | None


class Included(NamedTuple):
    """Another tool's finding. It is shown with credit and never decides the verdict."""

    tool: str
    rule: str
    severity: Severity
    path: str
    line: int
    message: str  # plain text, not a message in the sense of `rules.model.words`


@dataclass(frozen=True)
class Change:
    """What a change does to the fleet."""

    paths: frozenset[str]  # added, edited and removed, and definitions that link to such files
    renames: Mapping[str, str]  # old path to new
    before: tuple[Definition, ...]  # the fleet without it
    old: tuple[Finding, ...]  # still there, but not the change's doing
    resolved: tuple[Finding, ...]
    shifts: tuple[Shift, ...] = ()
    listings: tuple[Listing, ...] = ()
    old_overlaps: tuple[Overlap, ...] = ()
    new_folders: tuple[str, ...] = ()  # agents folders that a running Claude Code does not watch
    suppressions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # added, by path


@dataclass(frozen=True)
class Report:
    config: Config
    targets: frozenset[str]
    definitions: tuple[Definition, ...]
    findings: tuple[Finding, ...]  # worst first; under review, only what the change introduces
    overlaps: tuple[Overlap, ...] = ()
    suppressed: tuple[Finding, ...] = ()
    change: Change | None = None
    strays: tuple[Stray, ...] = ()
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what was not checked, and why; written like messages
    files: Mapping[str, bytes] = field(default_factory=dict)  # of every path with a finding
    cards: Cards = field(default_factory=dict)
    rows: tuple[Row, ...] = ()  # the definitions again, one for each file, by path
    conflicts: tuple[Conflict, ...] = ()
    focus: tuple[Focus, ...] = ()  # what matches `Request.focus`
    included: tuple[Included, ...] = ()
    behaviour: tuple[Behaviour, ...] = ()
    project: str = "project"
    revision: str = ""  # empty for a working folder

    @cached_property
    def all_findings(self) -> tuple[Finding, ...]:
        """Old ones too, worst first."""
        old = self.change.old if self.change else ()
        return tuple(sorted((*self.findings, *old), key=lambda finding: finding.order))

    @property
    def all_overlaps(self) -> tuple[Overlap, ...]:
        return (*self.overlaps, *(self.change.old_overlaps if self.change else ()))

    @property
    def failing(self) -> tuple[Finding, ...]:
        if self.config.fail_on == "never":
            return ()
        limit = Severity(self.config.fail_on).rank
        return tuple(f for f in self.findings if f.severity.rank <= limit)

    @property
    def passed(self) -> bool:
        return not self.failing

    @property
    def is_affected(self) -> bool:
        """False for a change that touches no agent or skill and causes nothing."""
        if self.change is None or self.findings or self.behaviour:
            return True
        if self.change.resolved or self.change.shifts:
            return True
        if any(d.path in self.change.paths for d in (*self.definitions, *self.change.before)):
            return True
        was = {(d.key, d.status, d.name) for d in self.change.before}
        return was != {(d.key, d.status, d.name) for d in self.definitions}
