"""A fleet as people count it: one row for a file, however many hosts read it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rules.hosts.spec import SPEC
from rules.model.definition import HOST_IDS, Definition, Kind, Status
from rules.scoring.model import Scorecard

Cards = Mapping[tuple[str, str], Scorecard]  # by `Definition.key`
WORST_FIRST = (Status.SKIPPED, Status.DEGRADED, Status.AMBIGUOUS, Status.SHADOWED, Status.LOADS)


class RowId(NamedTuple):
    path: str
    role: str = ""  # Codex's config can declare several agents in one file


@dataclass(frozen=True, eq=False)
class Row:
    id: RowId
    definitions: tuple[Definition, ...]  # the one that stands for them all comes first
    card: Scorecard | None  # of that first one
    is_document: bool  # such as a README beside the agents: read, and rightly skipped
    real: str  # the file that holds its content: another path, if it is reached through a link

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
        return tuple(d for d in self.definitions if d.host != SPEC)

    @property
    def status(self) -> Status:
        """The worst that any host makes of it."""
        return min((d.status for d in self.hosted or self.definitions), key=WORST_FIRST.index)


def make_rows(
    definitions: Iterable[Definition],
    cards: Cards,
    lost: Collection[str],
    real: Callable[[str], str],
) -> tuple[Row, ...]:
    """`lost` holds the paths that a broken manifest takes, which have no fault of their own."""
    groups = defaultdict(list)
    for d in definitions:
        groups[RowId(d.path, d.label if d.path.endswith("/config.toml") else "")].append(d)
    rows = []
    for id, group in sorted(groups.items()):
        group.sort(key=lambda d: (d.host == SPEC, d.key not in cards, HOST_IDS.index(d.host)))
        is_document = id.path not in lost and not any(d.is_sound or d.faults for d in group)
        rows.append(Row(id, tuple(group), cards.get(group[0].key), is_document, real(id.path)))
    return tuple(rows)
