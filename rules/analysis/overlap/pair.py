"""Judge two descriptions, from those two alone.

Their words are stemmed and weighted by rarity. A pair whose cosine reaches the floor gets one
score, from a logistic regression over `signs`.
"""

import math
from typing import Literal, NamedTuple

from rules.analysis.overlap.boundary import is_bounded
from rules.analysis.overlap.copies import are_opposites, are_rivals, is_copy
from rules.analysis.overlap.lexicon import weigh
from rules.analysis.overlap.profile import Profile
from rules.analysis.overlap.signs import BIAS, FLOOR, SIGNS, cosine, share_a_trigger

# In log odds.
RELATED = 0.25
WARNING = 0.75
MAIN_CLAIM = 0.65  # the share of an opening that the other must use, for a warning
BEST_ODDS = BIAS + sum(sign.weight for sign in SIGNS if sign.weight > 0)


class PairVerdict(NamedTuple):
    score: float
    level: Literal["warning", "related"]
    is_copy: bool = False


def judge(a: Profile, b: Profile) -> PairVerdict | None:
    """The same whichever comes first."""
    if a.text == b.text:
        return PairVerdict(1.0, "warning", is_copy=True)
    # The index relies on the conditions from here to the floor: change the two together.
    if are_siblings(a, b):
        return None
    if is_copy(a, b):
        is_apart = are_opposites(a, b) or is_bounded(a, b, is_copy=True)
        return None if is_apart else PairVerdict(0.95, "warning", is_copy=True)
    found = odds(a, b, least=RELATED)
    if found < RELATED or cosine(a, b) < FLOOR or are_told_apart(a, b):
        return None
    score = min(round(1 / (1 + math.exp(-found)), 2), 0.94)  # below any copy's
    return PairVerdict(score, "warning" if found >= WARNING and is_central(a, b) else "related")


def is_central(a: Profile, b: Profile) -> bool:
    """Whether one claims what the other opens with or quotes, and not only a side job of it."""
    return share_a_trigger(a, b) or any(
        weigh(one.opening & other.known) >= MAIN_CLAIM * weigh(one.opening) > 0
        for one, other in ((a, b), (b, a))
    )


def are_siblings(a: Profile, b: Profile) -> bool:
    """Cast from one template, with other words in its blanks."""
    return a.template == b.template and a.sequence != b.sequence


def are_told_apart(a: Profile, b: Profile) -> bool:
    return are_rivals(a, b) or is_bounded(a, b)


def odds(a: Profile, b: Profile, least: float = -math.inf) -> float:
    """The log odds of an overlap, or some figure below `least` as soon as that is out of reach."""
    reach = BEST_ODDS
    for measure, weight in SIGNS:
        shown = measure(a, b)
        reach -= weight * (1 - shown) if weight > 0 else -weight * shown
        if reach < least:
            break
    return reach
