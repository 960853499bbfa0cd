"""Tell what a change did from what was there before."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial

from rules.hosts.causes import real_path
from rules.model.finding import Finding
from rules.model.fleet import Fleet
from rules.model.rule import all_rules

Placed = dict[Finding, Finding]  # each finding, to its copy at the path that is compared


def by_real_file(
    old: Iterable[Finding],
    before: Fleet,
    new: Iterable[Finding],
    after: Fleet,
    renames: Mapping[str, str],
) -> tuple[Placed, Placed]:
    """Both sides' findings where their text lies today, however hosts reach it through links."""

    def moved(path: str) -> str:
        is_there = path in renames or path in after.by_path
        path = path if is_there else real_path(before, path)
        return real_path(after, renames.get(path, path))

    def placed(findings: Iterable[Finding], place: Callable[[str], str]) -> Placed:
        return {
            f: replace(f, path=place(f.path), related=tuple(map(place, f.related)))
            for f in findings
        }

    return placed(old, moved), placed(new, partial(real_path, after))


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
    rule = all_rules().get(finding.rule)
    return bool(rule and rule.group and finding.related)
