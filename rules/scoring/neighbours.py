"""How a description stands among those that a host lists beside it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from rules.analysis.overlap.members import is_described
from rules.analysis.overlap.model import BUILT_IN
from rules.analysis.overlap.search import built_in_profiles, overlap_pool, overlaps_at
from rules.model.definition import Definition
from rules.model.fleet import Audience, audiences_of
from rules.model.view import View
from rules.model.words import code, series
from rules.scoring.criteria import lost
from rules.scoring.model import Criterion


class Neighbours(NamedTuple):
    rivals: tuple[str, ...]  # the names of those that claim the same requests, closest first
    related: tuple[str, ...]  # those that come close to it
    is_compared: bool  # some host lists another description beside it


def find_neighbours(view: View, paths: Collection[str] | None) -> Mapping[str, Neighbours]:
    """The neighbours of the files at these paths, or for None of all."""
    fleet = view.fleet
    names = defaultdict(list)
    for overlap in overlaps_at(view, None if paths is None else fleet.with_links(paths)):
        for path, other in ((overlap.a, overlap.b), (overlap.b, overlap.a)):
            readings = fleet.by_path.get(other)
            name = readings[0].label if readings else other.removeprefix(BUILT_IN)
            names[fleet.real(path), overlap.level].append(name)
    return {
        path: Neighbours(
            rivals=tuple(names.get((fleet.real(path), "warning"), ())),
            related=tuple(names.get((fleet.real(path), "related"), ())),
            is_compared=_is_compared(view, path),
        )
        for path in (fleet.by_path if paths is None else fleet.by_path.keys() & paths)
    }


def _is_compared(view: View, path: str) -> bool:
    sizes = view.tally(_count_audiences)
    return any(
        sizes[audience] > 1 or built_in_profiles(audience.host, audience.kind)
        for member in view.fact(overlap_pool).members([path])
        for audience in member.audiences
    )


def _count_audiences(readings: Sequence[Definition]) -> list[tuple[Audience, int]]:
    offered = (d for d in readings if is_described(d))
    found = {(audience, d.label) for d in offered for audience in audiences_of(d)}
    return [(audience, 1) for audience, _ in found]


def lost_to_rivals(rivals: tuple[str, ...]) -> Criterion:
    return lost(
        f"It claims the same requests as {series([code(name) for name in rivals], limit=3)}.",
        remedy=f"Say in the description when to use {code(rivals[0])} instead.",
    )
