"""The neighbours of one description that are worth a closer reading than words can give."""

import math
from collections.abc import Iterator

from rules.analysis.overlap.members import Contender
from rules.analysis.overlap.pair import are_siblings, are_told_apart, judge, odds
from rules.analysis.overlap.pool import Match
from rules.analysis.overlap.search import overlap_pool
from rules.analysis.overlap.signs import cosine
from rules.model.definition import Definition
from rules.model.sources import in_project
from rules.model.view import View

MOST = 4
FAINTEST = 0.08  # the least cosine; well below the floor, since a reader needs few shared words
LEAST_ODDS = -2.0


def neighbours_of(view: View, file: str) -> list[Definition]:
    """The few of the project's definitions that a file most likely overlaps, likeliest first."""
    fleet = view.fleet
    found: dict[tuple[str, str], Definition] = {}
    for _, path, label in sorted(_rated(view, file)):
        other = next(d for d in fleet.by_path[path] if d.label == label and d.starts)
        found.setdefault((other.real, other.role), other)
    return list(found.values())[:MOST]


def _rated(view: View, file: str) -> Iterator[tuple[float, str, str]]:
    """The odds against each neighbour, with its path and label."""
    pool = view.fact(overlap_pool)
    paths = view.fleet.with_links([file])
    for one in pool.members(paths):
        for other in pool.members():
            is_met = not one.audiences.isdisjoint(other.audiences) and other.path not in paths
            if is_met and in_project(other.path) and (found := _odds(one, other)) >= LEAST_ODDS:
                yield -found, other.path, other.label


def _odds(one: Contender, other: Contender) -> float:
    a, b = one.profile, other.profile
    if a.text != b.text and cosine(a, b) < FAINTEST:
        return -math.inf
    verdict = judge(a, b)
    if one.label == other.label or (verdict and Match(one, other, verdict).is_one_definition):
        return -math.inf
    if verdict and verdict.is_copy:
        return math.inf
    if are_siblings(a, b) or are_told_apart(a, b):
        return -math.inf
    return odds(a, b, least=LEAST_ODDS)
