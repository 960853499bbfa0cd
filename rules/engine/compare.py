"""Tell what a change did from what was there before."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from typing import NamedTuple

from rules.engine.audit import Audit
from rules.model.finding import Finding, Severity
from rules.model.fleet import Fleet
from rules.model.rule import DECLARED

Placed = dict[Finding, Finding]  # each finding, to its copy at the path that is compared


class FindingsCompared(NamedTuple):
    introduced: tuple[Finding, ...]
    existing: tuple[Finding, ...]  # still there, and not the change's doing
    resolved: tuple[Finding, ...]


def compare(audit_before: Audit, audit_after: Audit) -> FindingsCompared:
    """Both audits must have judged the same slice."""
    view, before, after = audit_after.view, audit_before.view.fleet, audit_after.view.fleet

    def place_today(path: str) -> str:
        """Where its text lies after the change, however hosts reach it through links."""
        if path not in view.renames and path not in after.by_path:
            path = before.real(path)
        return after.real(view.renames.get(path, path))

    placed_before = _placed(audit_before.findings, place_today)
    placed_after = _placed(audit_after.findings + audit_after.suppressed, after.real)
    known = Known(placed_before.values())
    is_old = {finding: known.covers(placed_after[finding]) for finding in audit_after.findings}
    introduced = tuple(finding for finding in is_old if not is_old[finding])
    return FindingsCompared(
        introduced=introduced,
        existing=tuple(finding for finding in is_old if is_old[finding]),
        resolved=_resolved(placed_before, placed_after, introduced, after),
    )


def is_about(finding: Finding, paths: Container[str]) -> bool:
    """Whether one of the files that make the finding what it is lies at these paths."""
    members = (finding.path, *finding.related) if _is_group(finding) else (finding.path,)
    return any(path in paths for path in members)


def _placed(findings: Iterable[Finding], place: Callable[[str], str]) -> Placed:
    placed = {}
    for finding in findings:
        path, related = place(finding.path), tuple(map(place, finding.related))
        is_in_place = (path, related) == (finding.path, finding.related)
        placed[finding] = finding if is_in_place else replace(finding, path=path, related=related)
    return placed


def _resolved(
    placed_before: Placed, placed_after: Placed, introduced: Iterable[Finding], after: Fleet
) -> tuple[Finding, ...]:
    """The findings that the change fixed.

    One that vanished because its file no longer loads is hidden, not fixed. So is one behind a
    new fault at which a parser stops.
    """
    broken = {after.real(path) for fault in after.manifest_faults for path in fault.lost}
    stopped = set()
    for finding in (placed_after[finding] for finding in introduced):
        rule = DECLARED[finding.rule]
        if rule.breaks and finding.severity is not Severity.NOTICE:
            broken.update((finding.path, *finding.related))
        if rule.stops_early:
            stopped.add(finding.path)
    remaining, resolved = Known(placed_after.values()), []
    for finding, placed in placed_before.items():
        rule = DECLARED[finding.rule]
        is_hidden = not broken.isdisjoint((placed.path, *placed.related)) or (
            rule.stops_early and placed.path in stopped
        )
        if not (rule.roams or is_hidden or remaining.has_part_of(placed)):
            resolved.append(finding)
    return tuple(resolved)


class Known:
    """Findings to recognise again, although their lines have moved."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._worst: dict[tuple[str, str, str], int] = {}
        self._groups: dict[tuple[str, str], list[tuple[frozenset[str], int]]] = defaultdict(list)
        for finding in findings:
            rank = finding.severity.rank
            if _is_group(finding):
                members = frozenset((finding.path, *finding.related))
                for path in members:
                    self._groups[finding.rule, path].append((members, rank))
            else:
                for subject in finding.subject.split("\n"):
                    key = finding.rule, finding.path, subject
                    self._worst[key] = min(rank, self._worst.get(key, rank))

    def _ranks(self, finding: Finding) -> list[int | None]:
        subjects = finding.subject.split("\n")
        return [self._worst.get((finding.rule, finding.path, subject)) for subject in subjects]

    def rank(self, finding: Finding) -> int | None:
        """The rank of the worst known finding that is the same as this one."""
        if not _is_group(finding):
            ranks = self._ranks(finding)
            return None if None in ranks else max(rank or 0 for rank in ranks)
        groups = self._groups.get((finding.rule, finding.path), ())
        return min((r for paths, r in groups if paths.issuperset(finding.related)), default=None)

    def has_part_of(self, finding: Finding) -> bool:
        """Some of it is known: one of its subjects, or two of its members together."""
        if not _is_group(finding):
            return any(rank is not None for rank in self._ranks(finding))
        members = {finding.path, *finding.related}
        groups = (g for path in members for g, _ in self._groups.get((finding.rule, path), ()))
        return any(len(group & members) > 1 for group in groups)

    def covers(self, finding: Finding) -> bool:
        """It is known, and has not become worse."""
        rank = self.rank(finding)
        return rank is not None and rank <= finding.severity.rank


def _is_group(finding: Finding) -> bool:
    return bool(finding.related) and DECLARED[finding.rule].group
