"""Who loads the files that reach several hosts, through a folder, a link or two manifests."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from rules.model.definition import Kind, Status
from rules.report.rows import WORST_FIRST, Row

Verdicts = tuple[tuple[str, Status], ...]  # each host's id and what it does, in host order


class SharedFiles(NamedTuple):
    """Files of one kind that the same hosts reach, and on which each host has one verdict."""

    kind: Kind
    paths: tuple[str, ...]  # as git holds them, once links are followed
    verdicts: Verdicts


def find_shared(rows: Iterable[Row]) -> list[SharedFiles]:
    """Worst first, and then the largest. The rows must hold every path to each of their files."""
    by_file = defaultdict(list)
    for row in rows:
        if row.hosted:
            by_file[row.real, row.id.role].append(row)
    groups: dict[tuple[Kind, Verdicts], set[str]] = defaultdict(set)
    for (real, _), ways in by_file.items():
        definitions = [row for row in ways if not row.is_document]
        if definitions and len(verdicts := _verdicts(ways)) > 1:
            own = next((row for row in definitions if row.path == real), definitions[0])
            groups[own.kind, verdicts].add(real)
    found = [
        SharedFiles(kind, tuple(sorted(paths)), verdicts)
        for (kind, verdicts), paths in groups.items()
    ]
    return sorted(found, key=_urgency)


def _verdicts(ways: list[Row]) -> Verdicts:
    """A host that meets the file by several paths has it if one of them works."""
    readings = sorted((d for row in ways for d in row.hosted), key=lambda d: d.interpreter.rank)
    statuses = defaultdict(list)
    for definition in readings:
        statuses[definition.host].append(definition.status)
    return tuple((host, max(found, key=WORST_FIRST.index)) for host, found in statuses.items())


def _urgency(shared: SharedFiles) -> tuple[int, int, tuple[str, ...]]:
    worst = min(WORST_FIRST.index(status) for _, status in shared.verdicts)
    return worst, -len(shared.paths), shared.paths
