"""Recognise a definition or a finding on a later commit, from the hashes in a marker.

`rules.engine.compare` does the same when both audits are at hand. Here only the later one is, and a
marker holds all that is left of the earlier one.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from rules.analysis.references import names_of
from rules.checks.registry import all_rules
from rules.model.finding import Finding
from rules.report.model import Report
from rules.report.rows import Row, RowId

MAX_FOLLOWED = 20  # files of one finding that are followed through a rename; markers must be short


def digest(*parts: str | bytes) -> str:
    data = (p if isinstance(p, bytes) else p.encode(errors="backslashreplace") for p in parts)
    return hashlib.sha256(b"\0".join(data)).hexdigest()[:16]


class Member(NamedTuple):
    """A file that a finding or a decision is about."""

    path: str  # every string here is a digest
    likeness: tuple[str, ...]  # traits that survive a rename; empty unless it is a definition
    twins: tuple[str, ...]  # files that shared a trait already, so it was not renamed to them

    @classmethod
    def by_path(cls, path: str) -> "Member":
        """A member that is not followed through a rename."""
        return cls(digest(path), likeness=(), twins=())

    @classmethod
    def load(cls, stored: Any) -> "Member":
        path, likeness, twins = stored
        return cls(path, tuple(likeness), tuple(twins))


class Mark(NamedTuple):
    """A finding as a marker holds it.

    A finding about a group of files has several members, and is recognised by them alone. Any other
    is recognised by its one member and its subjects.
    """

    rule: str
    subjects: tuple[str, ...]
    members: tuple[Member, ...]

    @classmethod
    def load(cls, stored: Any) -> "Mark":
        rule, subjects, members = stored
        return cls(rule, tuple(subjects), tuple(map(Member.load, members)))


def paths_of(finding: Finding) -> tuple[str, ...]:
    """The files that identify the finding: its own, or all of them if it is about a group."""
    rule = all_rules().get(finding.rule)
    return (finding.path, *finding.related) if rule and rule.group else (finding.path,)


def subjects_of(finding: Finding) -> frozenset[str]:
    return frozenset(map(digest, finding.subject.split("\n")))


def content_of(row: Row) -> str:
    """A hash of the file. It is a whole SHA-256, because an accepted warning depends on it."""
    return hashlib.sha256(row.main.document.data).hexdigest()


def file_of(row: Row) -> RowId:
    """The row's id with links followed."""
    return RowId(row.real, row.id.role)


def one_per_file(rows: Iterable[Row]) -> dict[RowId, Row]:
    """One row for each real file.

    Hosts can reach a file by several paths. The row at the file's own path wins, if there is one.
    """
    return {file_of(row): row for row in sorted(rows, key=lambda row: row.path == row.real)}


def aliases(report: Report, row: Row) -> set[str]:
    """Every path by which a host reaches the row's file."""
    return {other.path for other in report.rows if other.real == row.real}


class CurrentAudit:
    """The audit at hand, in which the files and findings that markers name are looked up."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.rows = {row.path: row for row in report.rows}
        renames = report.change.renames if report.change else {}
        self._paths_before = {after: before for before, after in renames.items()}
        self._findings: dict[tuple[str, str], list[Finding]] = defaultdict(list)
        for finding in (*report.all_findings, *report.suppressed):
            for path in paths_of(finding):
                self._findings[finding.rule, path].append(finding)
        paths = [*self.rows, *(path for _, path in self._findings)]
        self._paths_by_digest = {digest(path): path for path in paths}

    def member(self, path: str) -> Member:
        likeness = self._likeness(self.rows[path]) if path in self.rows else ()
        twins = sorted(self._alike(likeness).keys() - {path})[:MAX_FOLLOWED]
        return Member(digest(path), likeness, tuple(map(digest, twins)))

    def mark(self, finding: Finding) -> Mark:
        paths = paths_of(finding)
        followed = map(self.member, paths[:MAX_FOLLOWED])
        members = (*followed, *map(Member.by_path, paths[MAX_FOLLOWED:]))
        return Mark(finding.rule, tuple(sorted(subjects_of(finding))), members)

    def find(self, member: Member) -> str | None:
        """The member's path now, or None if it is gone.

        Likeness counts only when its old path is gone, because two files can share a name.
        """
        if member.path in self._paths_by_digest:
            return self._paths_by_digest[member.path]
        alike = (path for path, _ in self._alike(member.likeness).most_common())
        return next((path for path in alike if digest(path) not in member.twins), None)

    def missing_from_report(self, members: Iterable[Member]) -> frozenset[str]:
        """The paths of the members that are in the fleet, but outside the report's slice."""
        change = self.report.change
        if self.report.is_whole or change is None:
            return frozenset()
        wanted = {member.path for member in members} - set(map(digest, change.own))
        paths = self.report.totals.paths if wanted else ()
        return frozenset(path for path in paths if digest(path) in wanted)

    def _likeness(self, row: Row) -> tuple[str, ...]:
        """Digests of the traits by which the file is recognised after a rename."""
        names = {digest(row.kind, name) for d in row.definitions for name in names_of(d)}
        origin = digest("origin", self._paths_before.get(row.path, row.path))
        # A new name usually comes with the new path, and then only these are left.
        texts = row.main.description or "", row.main.document.body.strip()
        text_digests = (digest(row.kind, "text", text) for text in texts if text)
        return origin, digest("content", row.main.document.data), *sorted(names), *text_digests

    def _alike(self, likeness: Iterable[str]) -> Counter[str]:
        """The changed files that have any of these traits, each with how many."""
        return Counter(path for trait in likeness for path in self._changed_by_trait.get(trait, ()))

    @cached_property
    def _changed_by_trait(self) -> dict[str, list[str]]:
        """The changed files that have each trait. No file is renamed to an unchanged one."""
        found = defaultdict(list)
        changed = self.report.change.paths if self.report.change else frozenset()
        for path in sorted(changed & self.rows.keys()):
            for trait in self._likeness(self.rows[path]):
                found[trait].append(path)
        return found

    def paths(self, mark: Mark) -> set[str]:
        """The paths that the mark's files have now."""
        return {path for member in mark.members if (path := self.find(member))}

    def remains(self, mark: Mark) -> list[Finding]:
        """The findings that still hold some of the marked one, old and suppressed ones included."""
        paths = self.paths(mark)
        nearby = dict.fromkeys(
            finding
            for path in sorted(paths)
            for finding in self._findings.get((mark.rule, path), ())
        )
        if len(mark.members) > 1:
            return [f for f in nearby if len(paths.intersection(paths_of(f))) > 1]
        return [f for f in nearby if subjects_of(f).intersection(mark.subjects)]

    def covered(self, marks: Iterable[Mark]) -> set[Finding]:
        """The findings that hold nothing beyond what these marks say."""
        groups: set[Finding] = set()
        marked_subjects: dict[Finding, set[str]] = defaultdict(set)
        for mark in marks:
            for finding in self.remains(mark):
                if len(paths_of(finding)) == 1:
                    marked_subjects[finding].update(mark.subjects)
                elif self.paths(mark).issuperset(paths_of(finding)):
                    groups.add(finding)
        return groups | {f for f, subjects in marked_subjects.items() if subjects >= subjects_of(f)}
