"""Judge two descriptions, from those two alone. docs/overlap.md gives the method."""

import math
from typing import Literal, NamedTuple

from rules.analysis.overlap.boundary import is_bounded
from rules.analysis.overlap.lexicon import lexicon, rarity
from rules.analysis.overlap.profile import Profile

FLOOR = 0.18  # the least cosine
FEWEST_SHARED = 3  # terms
SHARE = 0.15  # of the longer description's terms
ALIKE = 0.7  # the share of their terms that a copy and its original have in common
FEW = 4  # terms that a copy may change, however short it is


class Verdict(NamedTuple):
    score: float
    level: Literal["warning", "related"]
    is_copy: bool = False


class Signs(NamedTuple):
    """Evidence about a pair, each from 0 to 1. Similarity alone would favour templates."""

    claimed: float  # each claims what sets the other's name apart
    unclaimed: float  # a name has a subject word that the other never uses
    lead: float  # one claims what the other opens with
    product: float  # a name is tied to a product that the other never mentions
    siblings: float  # the names share a word and each keeps its own
    series: float  # the names start alike
    thin: float  # a description adds next to nothing to its name
    phrasing: float  # they are worded alike


# A logistic regression on model-labelled pairs.
WEIGHTS = Signs(0.9, -1.0, 1.5, -1.6, -0.5, -0.4, -1.1, -2.3)
BIAS = -1.06
RELATED = -0.05  # log odds
# A warning needs more than good odds: much in common, and that among the main claims.
WARNING = 0.25
WARNING_COSINE = 0.35
WARNING_ALIKE = 0.55  # for jobs that are told in common words, which a cosine plays down
WARNING_LEAD = 0.65


def judge(a: Profile, b: Profile) -> Verdict | None:
    """The same whichever comes first."""
    if a.text == b.text:
        return Verdict(1.0, "warning", is_copy=True)
    # The index relies on the conditions from here to the cosine: change the two together.
    shared = a.known & b.known
    if len(shared) < FEWEST_SHARED or (a.template == b.template and a.sequence != b.sequence):
        return None
    if is_copy(a, b):
        is_apart = _are_opposites(a, b) or is_bounded(a, b, is_copy=True)
        return None if is_apart else Verdict(0.95, "warning", is_copy=True)
    if not (a.subject <= shared or b.subject <= shared):
        return None
    if len(shared) < fewest_shared(max(len(a.known), len(b.known))):
        return None
    similarity = cosine(a, b)
    if similarity < FLOOR or are_rivals(a, b):
        return None
    evidence = signs(a, b)
    odds = BIAS + sum(weight * sign for weight, sign in zip(WEIGHTS, evidence, strict=True))
    if odds < RELATED or is_bounded(a, b):
        return None
    is_close = similarity >= WARNING_COSINE or _alike(a, b) >= WARNING_ALIKE
    is_strong = odds >= WARNING and is_close and evidence.lead >= WARNING_LEAD
    score = round(1 / (1 + math.exp(-odds)), 2)
    is_deliberate = _are_a_family(a, b) or _is_a_variant(a, b)
    return Verdict(score, "warning" if is_strong and not is_deliberate else "related")


def _are_opposites(a: Profile, b: Profile) -> bool:
    """One deploys to staging and the other to production, whatever they are called."""
    mine, theirs = a.known - b.known, b.known - a.known
    return any(family & mine and family & theirs for family in lexicon().opposites)


def _are_a_family(a: Profile, b: Profile) -> bool:
    """Whoever wrote `x-this` and `x-that` drew a line between them on purpose."""
    mine, theirs = set(a.name_words), set(b.name_words)
    return a.name_words[:1] == b.name_words[:1] and bool(mine - theirs and theirs - mine)


def _is_a_variant(a: Profile, b: Profile) -> bool:
    """`release-beta` is `release` and a word more, which its description alone bears out."""
    if a.name_words[:1] != b.name_words[:1]:
        return False
    return any(one.named < other.named and _lost(other, one) for one, other in ((a, b), (b, a)))


def fewest_shared(count: int) -> int:
    """How many of this many terms another description must have to compete with them."""
    return max(FEWEST_SHARED, math.ceil(count * SHARE))


def cosine(a: Profile, b: Profile) -> float:
    # fsum, because a set's order differs between runs and a verdict must not.
    return math.fsum([a.vector[word] * b.vector[word] for word in a.known & b.known])


def is_copy(a: Profile, b: Profile) -> bool:
    """The same text but for a few words, and not those that a template would have swapped."""
    shared = len(a.claimed & b.claimed)
    alike = _alike(a, b)
    if shared < FEWEST_SHARED or alike < 0.55 or _is_filled_in(a, b):
        return False
    if alike >= 0.8:
        return True
    # In a short text a few words are a large share. The order or the subjects must then hold.
    changed = max(len(a.claimed), len(b.claimed)) - shared
    lost = len(_lost(a, b) | _lost(b, a))
    if alike >= ALIKE:
        is_paraphrase = shared >= 5 and lost <= 1 and not _are_a_family(a, b)
        return is_paraphrase or _phrasing(a, b) >= (0.4 if lost else 0.15)
    return changed <= FEW and not lost and _phrasing(a, b) >= 0.3


def fewest_kept(count: int) -> int:
    """How many of this many terms a copy must have, given the shares that `is_copy` asks."""
    return max(FEWEST_SHARED, min(count - FEW, int(count * ALIKE / (2 - ALIKE))))


def _lost(one: Profile, other: Profile) -> frozenset[str]:
    """What one is named for and says that it does, which the other never mentions."""
    return (one.named & one.claimed) - other.known


def _is_filled_in(a: Profile, b: Profile) -> bool:
    """The few words that differ are the ones that say what each is for."""
    if (a.marks - b.known and b.marks - a.known) or _is_a_variant(a, b):
        return True
    lost = _lost(a, b) | _lost(b, a)
    # A generalist's text, narrowed to one product.
    if lost & (a.products | b.products):
        return True
    if lost and a.name_words[:2] == b.name_words[:2] and _bears_out(a, b):
        return True
    # Rival names count only if the descriptions were changed to match.
    return are_rivals(a, b) and a.sequence != b.sequence and _bears_out(a, b)


def _bears_out(a: Profile, b: Profile) -> bool:
    """Each description uses a word, if there is one, that sets its name apart."""
    return a.named == b.named or bool(
        (a.named - b.named) & a.claimed and (b.named - a.named) & b.claimed
    )


def are_rivals(a: Profile, b: Profile) -> bool:
    return any(b.choices.get(family, mine).isdisjoint(mine) for family, mine in a.choices.items())


def signs(a: Profile, b: Profile) -> Signs:
    own_a, own_b = a.subject - b.named, b.subject - a.named
    return Signs(
        claimed=(_covered(own_a, b) + _covered(own_b, a)) / 2,
        unclaimed=((not own_a <= b.known) + (not own_b <= a.known)) / 2,
        lead=max(_covered(a.lead, b), _covered(b.lead, a)),
        product=((not a.products <= b.known) + (not b.products <= a.known)) / 2,
        siblings=bool(own_a and own_b and a.named & b.named),
        series=a.name_words[:1] == b.name_words[:1],
        thin=min(len(a.known) - len(a.named), len(b.known) - len(b.named)) < 3,
        phrasing=_phrasing(a, b),
    )


def _covered(words: frozenset[str], other: Profile) -> float:
    """The share of these words, by rarity, that the other uses."""
    found = words & other.known
    if len(found) == len(words):
        return 1.0
    return math.fsum(map(rarity, found)) / math.fsum(map(rarity, words)) if found else 0.0


def _alike(a: Profile, b: Profile) -> float:
    return 2 * len(a.claimed & b.claimed) / (len(a.claimed) + len(b.claimed) or 1)


def _phrasing(a: Profile, b: Profile) -> float:
    return 2 * len(a.phrasing & b.phrasing) / (len(a.phrasing) + len(b.phrasing) or 1)
