"""Recognise a definition or a finding on a later commit, from the hashes in a marker.

This is `rules.engine.compare` for two audits that never meet: only one of them is at hand.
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

    path: str
    likeness: tuple[str, ...]  # what a rename leaves alone; empty unless it is a definition
    twins: tuple[str, ...]  # other files that were like it already, so are not its new place

    @classmethod
    def load(cls, stored: Any) -> "Member":
        path, likeness, twins = stored
        return cls(path, tuple(likeness), tuple(twins))


class Mark(NamedTuple):
    """A finding. One about a group of files has several members, and its subjects do not count."""

    rule: str
    subjects: tuple[str, ...]
    members: tuple[Member, ...]

    @classmethod
    def load(cls, stored: Any) -> "Mark":
        rule, subjects, members = stored
        return cls(rule, tuple(subjects), tuple(map(Member.load, members)))


def paths_of(finding: Finding) -> tuple[str, ...]:
    """The files that make the finding what it is."""
    rule = all_rules().get(finding.rule)
    return (finding.path, *finding.related) if rule and rule.group else (finding.path,)


def subjects_of(finding: Finding) -> frozenset[str]:
    return frozenset(map(digest, finding.subject.split("\n")))


def content_of(row: Row) -> str:
    # A whole SHA-256, because an accepted warning hangs on it.
    return hashlib.sha256(row.main.document.data).hexdigest()


def file_of(row: Row) -> RowId:
    return RowId(row.real, row.id.role)


def one_per_file(rows: Iterable[Row]) -> dict[RowId, Row]:
    """Hosts can reach one file by several paths. Its own stands for them all, if it has a row."""
    return {file_of(row): row for row in sorted(rows, key=lambda row: row.path == row.real)}


def aliases(report: Report, row: Row) -> set[str]:
    return {other.path for other in report.rows if other.real == row.real}


class Today:
    """One audit's files and findings, as markers name them."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.rows = {row.path: row for row in report.rows}
        renames = report.change.renames if report.change else {}
        self._origins = {new: old for old, new in renames.items()}
        self._findings: dict[tuple[str, str], list[Finding]] = defaultdict(list)
        for finding in (*report.all_findings, *report.suppressed):
            for path in paths_of(finding):
                self._findings[finding.rule, path].append(finding)
        self._paths = {digest(p): p for p in (*self.rows, *(p for _, p in self._findings))}

    def member(self, path: str) -> Member:
        likeness = self._likeness(self.rows[path]) if path in self.rows else ()
        twins = sorted(self._alike(likeness).keys() - {path})[:MAX_FOLLOWED]
        return Member(digest(path), likeness, tuple(map(digest, twins)))

    def mark(self, finding: Finding) -> Mark:
        paths = paths_of(finding)
        rest = (Member(digest(path), (), ()) for path in paths[MAX_FOLLOWED:])
        members = (*map(self.member, paths[:MAX_FOLLOWED]), *rest)
        return Mark(finding.rule, tuple(sorted(subjects_of(finding))), members)

    def find(self, member: Member) -> str | None:
        """Its path today. Likeness counts only when the file is gone, as two can share a name."""
        if member.path in self._paths:
            return self._paths[member.path]
        alike = (path for path, _ in self._alike(member.likeness).most_common())
        return next((path for path in alike if digest(path) not in member.twins), None)

    def left_out(self, members: Iterable[Member]) -> frozenset[str]:
        """The paths of those that the fleet has and the report does not hold."""
        change = self.report.change
        if self.report.is_whole or change is None:
            return frozenset()
        wanted = {member.path for member in members} - set(map(digest, change.own))
        paths = self.report.totals.paths if wanted else ()
        return frozenset(path for path in paths if digest(path) in wanted)

    def _likeness(self, row: Row) -> tuple[str, ...]:
        names = {digest(row.kind, name) for d in row.definitions for name in names_of(d)}
        origin = digest("origin", self._origins.get(row.path, row.path))
        # A new name usually comes with the new path, and then only these are left.
        texts = row.main.description or "", row.main.document.body.strip()
        kept = (digest(row.kind, "text", text) for text in texts if text)
        return origin, digest("content", row.main.document.data), *sorted(names), *kept

    def _alike(self, likeness: Iterable[str]) -> Counter[str]:
        return Counter(path for trait in likeness for path in self._changed.get(trait, ()))

    @cached_property
    def _changed(self) -> dict[str, list[str]]:
        """By trait. A file that the change leaves alone is no file's new place."""
        found = defaultdict(list)
        changed = self.report.change.paths if self.report.change else frozenset()
        for path in sorted(changed & self.rows.keys()):
            for trait in self._likeness(self.rows[path]):
                found[trait].append(path)
        return found

    def paths(self, mark: Mark) -> set[str]:
        return {path for member in mark.members if (path := self.find(member))}

    def remains(self, mark: Mark) -> list[Finding]:
        """The findings, old and suppressed ones too, in which some of the marked one lives on."""
        paths = self.paths(mark)
        near = {
            f: None for path in sorted(paths) for f in self._findings.get((mark.rule, path), ())
        }
        if len(mark.members) > 1:
            return [f for f in near if len(paths.intersection(paths_of(f))) > 1]
        return [f for f in near if subjects_of(f).intersection(mark.subjects)]

    def covered(self, marks: Iterable[Mark]) -> set[Finding]:
        """The findings that hold nothing beyond what these marks say."""
        found: set[Finding] = set()
        said: dict[Finding, set[str]] = defaultdict(set)
        for mark in marks:
            for finding in self.remains(mark):
                if len(paths_of(finding)) == 1:
                    said[finding].update(mark.subjects)
                elif self.paths(mark).issuperset(paths_of(finding)):
                    found.add(finding)
        return found | {f for f, subjects in said.items() if subjects >= subjects_of(f)}
