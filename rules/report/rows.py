"""A fleet as people count it: one row for a file, however many hosts read it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rules.model.definition import Definition, Kind, Status
from rules.model.fleet import Fleet, ManifestFault
from rules.scoring.model import Scorecard

Cards = Mapping[tuple[str, str], Scorecard]  # by `Definition.key`
WORST_FIRST = (Status.SKIPPED, Status.DEGRADED, Status.AMBIGUOUS, Status.SHADOWED, Status.LOADS)


class RowId(NamedTuple):
    path: str
    role: str = ""  # a host's settings can declare several agents in one file


@dataclass(frozen=True, eq=False)
class Row:
    id: RowId
    definitions: tuple[Definition, ...]  # the one that stands for them all comes first
    card: Scorecard | None  # of that first one
    is_document: bool  # such as a README beside the agents: read, and rightly skipped
    lost_to: tuple[ManifestFault, ...] = ()  # the faults in other files that cost it

    @property
    def real(self) -> str:
        """The file that holds its content: another path, if it is reached through a link."""
        return self.main.real

    @property
    def path(self) -> str:
        return self.id.path

    @property
    def main(self) -> Definition:
        return self.definitions[0]

    @property
    def name(self) -> str:
        return self.main.label

    @property
    def kind(self) -> Kind:
        return self.main.kind

    @property
    def hosted(self) -> tuple[Definition, ...]:
        """Without the specification's view, which is a gate and runs nothing."""
        return tuple(d for d in self.definitions if d.is_hosted)

    @property
    def status(self) -> Status:
        """The worst that any host makes of it. One that only borrows it does not count."""
        own = [d for d in self.hosted if not d.is_borrowed] or self.hosted or self.definitions
        return min((d.status for d in own), key=WORST_FIRST.index)


def make_rows(fleet: Fleet, paths: Collection[str] | None, cards: Cards) -> tuple[Row, ...]:
    """For the files at these paths, or for None all."""
    # What a broken manifest takes has no fault of its own.
    lost = defaultdict(list)
    for fault in fleet.manifest_faults:
        for path in set(fault.lost):
            lost[path].append(fault)
    groups = defaultdict(list)
    for path in fleet.by_path if paths is None else fleet.by_path.keys() & paths:
        for definition in fleet.by_path[path]:
            groups[RowId(path, definition.role)].append(definition)
    rows = []
    for id, group in sorted(groups.items()):
        group.sort(key=lambda d: (not d.is_hosted, d.key not in cards, d.interpreter.rank))
        is_document = id.path not in lost and not any(d.is_sound or d.faults for d in group)
        row = Row(
            id=id,
            definitions=tuple(group),
            card=cards.get(group[0].key),
            is_document=is_document,
            lost_to=tuple(lost.get(id.path, ())),
        )
        rows.append(row)
    return tuple(rows)
