"""The one result that every format and the App are rendered from. Plain data: it is pickled."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple

from rules.analysis.overlap.model import Overlap
from rules.evals.results.behaviour import Behaviour
from rules.formats.secrets import KnownSecrets
from rules.hosts.registry import all_hosts
from rules.model.config import Config
from rules.model.definition import Definition, Scope
from rules.model.finding import Finding, Severity
from rules.model.fix import Fix
from rules.model.fleet import Catalogue, Fleet, Stray
from rules.model.gain import GAINED, Gain
from rules.model.snapshot import BrokenLink, Unreadable
from rules.model.sources import in_project
from rules.model.view import View
from rules.report.focus import Focus
from rules.report.impact import ListingShift
from rules.report.rows import Cards, Row
from rules.report.shifts import Shift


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


class Withheld(NamedTuple):
    """What a report does not show of a file that holds a secret."""

    data: bytes
    fixes: frozenset[Fix]  # proven, and their lines hold the secret


@dataclass(frozen=True)
class Totals:
    """Of the whole fleet, however little of it the report holds."""

    paths: tuple[str, ...] = ()
    hosts: Mapping[str, int] = field(default_factory=dict)  # files that each reads
    unhosted: int = 0  # skills that no target host reads


@dataclass(frozen=True)
class Change:
    """What a change does to the fleet."""

    paths: frozenset[str]  # added, edited and removed, and definitions that link to such files
    renames: Mapping[str, str] = field(default_factory=dict)  # old path to new
    own: frozenset[str] = frozenset()  # the files whose old findings a report always holds
    alters_definitions: bool = False  # it edits one or a manifest, or alters a name or a status
    old: tuple[Finding, ...] = ()  # still there, but not the change's doing
    resolved: tuple[Finding, ...] = ()
    shifts: tuple[Shift, ...] = ()
    gains: tuple[Gain, ...] = ()  # what it newly lets run, and the safeguards that it removes
    alters_parts: bool = False  # it edits the hooks, servers or rules of settings or a plugin
    listings: tuple[ListingShift, ...] = ()
    old_overlaps: tuple[Overlap, ...] = ()
    # By path, the host that needs a restart to see a new folder.
    new_folders: Mapping[str, str] = field(default_factory=dict)
    suppressions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # added, by path


@dataclass(frozen=True)
class Report:
    config: Config
    targets: frozenset[str] = frozenset()
    findings: tuple[Finding, ...] = ()  # worst first; under review, only what the change introduces
    # If not, rows, cards and old findings are only those of the files that the change concerns.
    is_whole: bool = True
    totals: Totals = field(default_factory=Totals)
    overlaps: tuple[Overlap, ...] = ()
    suppressed: tuple[Finding, ...] = ()
    change: Change | None = None
    catalogues: tuple[Catalogue, ...] = ()
    strays: tuple[Stray, ...] = ()
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what was not checked, and why; written like messages
    files: Mapping[str, bytes] = field(default_factory=dict)  # of every path with a finding
    # In `files`, and in all its texts, these are masked. See `rules.report.redaction`.
    secrets: KnownSecrets = field(default_factory=KnownSecrets)
    withheld: Mapping[str, Withheld] = field(default_factory=dict, repr=False)  # never rendered
    # The findings' paths that lead through a link, each to the file that git holds.
    links: Mapping[str, str] = field(default_factory=dict)
    cards: Cards = field(default_factory=dict)
    rows: tuple[Row, ...] = ()  # one for each file, by path
    conflicts: tuple[Conflict, ...] = ()
    focus: tuple[Focus, ...] = ()  # what matches `Request.focus`
    included: tuple[Included, ...] = ()
    behaviour: tuple[Behaviour, ...] = ()
    project: str = "project"
    revision: str = ""  # empty for a working folder
    today: date | None = None  # when it was made, if its maker said

    def audited(self, path: str) -> bytes | None:
        """The very bytes of one of its files, to compare and never to show."""
        return self.withheld[path].data if path in self.withheld else self.files.get(path)

    def real(self, path: str) -> str:
        """The file that git holds for a path of one of its findings."""
        return self.links.get(path, path)

    @cached_property
    def definitions(self) -> list[Definition]:
        """Those of its rows, host by host, with collections last."""
        found = (definition for row in self.rows for definition in row.definitions)
        return sorted(found, key=lambda d: (d.scope is Scope.COLLECTION, d.interpreter.rank))

    @cached_property
    def all_findings(self) -> tuple[Finding, ...]:
        """Old ones too, worst first."""
        old = self.change.old if self.change else ()
        return tuple(sorted((*self.findings, *old), key=lambda finding: finding.order))

    @cached_property
    def echoes(self) -> Mapping[Finding, list[Finding]]:
        """For each error or warning that stands for others of its cause, those notices."""
        firsts = {f.chorus: f for f in self.findings if f.chorus and f.severity != Severity.NOTICE}
        found = defaultdict(list)
        for finding in self.findings:
            if finding.severity is Severity.NOTICE and finding.chorus in firsts:
                found[firsts[finding.chorus]].append(finding)
        return dict(found)

    @cached_property
    def echoing(self) -> frozenset[Finding]:
        """The notices that are shown with the finding which stands for them."""
        return frozenset(echo for echoes in self.echoes.values() for echo in echoes)

    @property
    def all_overlaps(self) -> tuple[Overlap, ...]:
        return (*self.overlaps, *(self.change.old_overlaps if self.change else ()))

    @property
    def failing(self) -> tuple[Finding, ...]:
        return tuple(filter(self._fails, self.findings))

    def _fails(self, finding: Finding) -> bool:
        config = self.config
        if config.approve_gains and finding.rule == GAINED and finding.severity != Severity.NOTICE:
            return True
        if config.fail_on == "never" or finding.is_guess:
            return False
        return finding.severity.rank <= Severity(config.fail_on).rank

    @property
    def passed(self) -> bool:
        return not self.failing

    @property
    def is_affected(self) -> bool:
        """False for a change that touches no agent or skill and causes nothing."""
        if self.change is None or self.findings or self.behaviour:
            return True
        if self.change.gains or self.change.alters_parts:
            return True
        return bool(self.change.resolved or self.change.shifts or self.change.alters_definitions)


def totals_of(view: View) -> Totals:
    files = view.tally(_count_readers)
    return Totals(
        paths=tuple(view.fleet.by_path),
        hosts={host: files[host] for host in all_hosts() if files[host]},
        unhosted=files[None],
    )


def _count_readers(readings: Sequence[Definition]) -> list[tuple[str | None, int]]:
    """One for each host that reads the file, and one for None if only a specification does."""
    readers: set[str | None] = {definition.host for definition in readings}
    if len(readings) == 1 and not readings[0].is_hosted:
        readers.add(None)
    return [(reader, 1) for reader in readers]


def conflicts_of(fleet: Fleet, paths: Set[str] | None) -> tuple[Conflict, ...]:
    """Those with a member at one of these paths, or for None all."""
    found = (
        Conflict(
            type=clash.type,
            name=clash.name,
            paths=tuple(sorted(set(clash.paths))),
            winner=clash.winner.path if clash.winner else None,
        )
        for clash in fleet.clashes
        if clash.concerns(fleet.targets) and (paths is None or not paths.isdisjoint(clash.paths))
    )
    return tuple(dict.fromkeys(found))


def links_of(fleet: Fleet, findings: Iterable[Finding]) -> dict[str, str]:
    paths = {path for finding in findings for path in (finding.path, *finding.related)}
    return {path: real for path in sorted(paths) if (real := _held_by_git(fleet, path)) != path}


def _held_by_git(fleet: Fleet, path: str) -> str:
    """The file that the path leads to, or the link at which it ends."""
    try:
        return (in_project(path) and fleet.sources.project.resolve(path)) or path
    except BrokenLink as error:
        return error.link
    except Unreadable:
        return path


def contents_of(fleet: Fleet, shown: Iterable[Finding | Focus]) -> dict[str, bytes]:
    """The files that these lie in, by path."""
    files = {}
    for path in {each.path for each in shown}:
        with suppress(Unreadable):
            files[path] = fleet.sources.read(path)
    return files
