"""The evidence about a pair, each piece from 0 to 1, and what it weighs.

Similarity alone would favour siblings from one template, so half of the signs count against.
`python -m tests.bench.overlap_fit` makes the weights.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from rules.analysis.overlap.copies import are_a_family, have_own_marks, is_a_variant, phrasing
from rules.analysis.overlap.lexicon import rarity, weigh
from rules.analysis.overlap.profile import Profile

FLOOR = 0.18  # the least cosine of a pair that is scored
CLOSE = 0.38  # the cosine past which more says nothing, as it then comes from a template
EARLY = 5  # terms into a description, where a word counts half as much as at its start
FEWEST_OWN_TERMS = 3


def cosine(a: Profile, b: Profile) -> float:
    # fsum, because a set's order differs between runs and a verdict must not.
    return math.fsum([a.vector[word] * b.vector[word] for word in a.known & b.known])


def closeness(a: Profile, b: Profile) -> float:
    """How far the cosine is from the floor to being close."""
    return min(max((cosine(a, b) - FLOOR) / (CLOSE - FLOOR), 0.0), 1.0)


def unclaimed_subjects(a: Profile, b: Profile) -> float:
    """A name has a subject word that the other never uses."""
    return ((not a.subject <= b.known) + (not b.subject <= a.known)) / 2


def unclaimed_products(a: Profile, b: Profile) -> float:
    """A name is tied to a product that the other never mentions."""
    return ((not a.products <= b.known) + (not b.products <= a.known)) / 2


def are_a_series(a: Profile, b: Profile) -> bool:
    """The names end alike, as in `x-generator` and `y-generator`, and each keeps its subject."""
    return a.name_words[-1:] == b.name_words[-1:] and unclaimed_subjects(a, b) == 1


def is_either_thin(a: Profile, b: Profile) -> bool:
    """A description adds next to nothing to its name."""
    return min(len(a.known) - len(a.named), len(b.known) - len(b.named)) < FEWEST_OWN_TERMS


def is_either_about_a_file(a: Profile, b: Profile) -> bool:
    """Whoever names the file that it reads or writes has one narrow job."""
    return a.names_a_file or b.names_a_file


def are_steps(a: Profile, b: Profile) -> bool:
    """Each gives its place in a workflow, whose steps all speak of the same things."""
    return a.is_a_step and b.is_a_step


def share_boilerplate(a: Profile, b: Profile) -> bool:
    """They open differently, and have a later sentence word for word."""
    return bool(boilerplate(a, b))


def boilerplate(a: Profile, b: Profile) -> set[str]:
    return set(a.claims[1:]).intersection(b.claims[1:]) if a.claims[:1] != b.claims[:1] else set()


def terms_covered(a: Profile, b: Profile) -> float:
    """The share of one's terms that the other uses, for the one that is better covered."""
    shared = a.known & b.known
    return weigh(shared) / min(a.weight, b.weight) if shared else 0.0


def role_claimed(a: Profile, b: Profile) -> bool:
    """One uses the last word of the other's name, which says what it is, past any prefix."""
    return a.head in b.known or b.head in a.known


def name_taken_up(a: Profile, b: Profile) -> float:
    """How early one's text takes up the other's subject."""
    return max(_taken_up(a.subject, b), _taken_up(b.subject, a))


def _taken_up(subject: frozenset[str], other: Profile) -> float:
    found = [rarity(w) / (1 + other.sequence.index(w) / EARLY) for w in subject & other.claimed]
    return math.fsum(found) / weigh(subject) if found else 0.0


def best_requests(a: Profile, b: Profile) -> float:
    """How well each covers the other's best-covered request."""
    return (_best_covered(a, b) + _best_covered(b, a)) / 2


def _best_covered(one: Profile, other: Profile) -> float:
    """The greatest share, by rarity, of one of its requests that the other uses."""
    shared = one.claimed & other.known
    if not one.requests:
        return weigh(shared) / weigh(one.claimed) if shared else 0.0
    best = 0.0
    for request in one.requests:
        if request.terms <= shared:
            return 1.0
        if found := request.terms & shared:
            best = max(best, weigh(found) / request.weight)
    return best


def share_a_trigger(a: Profile, b: Profile) -> bool:
    """Both quote the same words as a request for them."""
    return not a.triggers.isdisjoint(b.triggers)


class OverlapSign(NamedTuple):
    measure: Callable[[Profile, Profile], float]
    weight: float  # in log odds. Its direction is fixed beforehand, and only its size is fitted


# The cheap and the weighty come first, because most pairs are out of reach after a few.
SIGNS = (
    OverlapSign(share_a_trigger, 1.33),
    OverlapSign(unclaimed_subjects, -1.03),
    OverlapSign(closeness, 0.81),
    OverlapSign(name_taken_up, 0.72),
    OverlapSign(role_claimed, 0.35),
    OverlapSign(are_a_family, -0.88),
    OverlapSign(share_boilerplate, -0.47),
    OverlapSign(terms_covered, 0.41),
    OverlapSign(unclaimed_products, -0.81),
    OverlapSign(are_a_series, -1.06),
    OverlapSign(is_either_thin, -0.72),
    OverlapSign(is_a_variant, -0.42),
    OverlapSign(is_either_about_a_file, -0.97),
    OverlapSign(are_steps, -1.26),
    OverlapSign(have_own_marks, -0.40),
    OverlapSign(phrasing, -1.83),
    OverlapSign(best_requests, 1.06),
)
BIAS = -1.24
