"""Whether one description is the other but for a few words, and what else such a pair may be."""

from rules.analysis.overlap.lexicon import lexicon
from rules.analysis.overlap.profile import Profile

FEWEST_SHARED = 3  # terms
# Shares of their terms that two descriptions have in common.
BARELY_ALIKE, ALIKE, MUCH_ALIKE = 0.55, 0.7, 0.8
FEW = 4  # terms that a copy may change, however short it is


def is_copy(a: Profile, b: Profile) -> bool:
    """The same text but for a few words, and not those that a template would have swapped."""
    shared = len(a.claimed & b.claimed)
    if shared < FEWEST_SHARED:
        return False
    alike = 2 * shared / (len(a.claimed) + len(b.claimed))
    if alike < BARELY_ALIKE or _is_filled_in(a, b):
        return False
    if alike >= MUCH_ALIKE:
        return True
    # In a short text a few words are a large share. The order or the subjects must then hold.
    changed = max(len(a.claimed), len(b.claimed)) - shared
    lost = len(_lost(a, b) | _lost(b, a))
    if alike >= ALIKE:
        is_paraphrase = shared >= 5 and lost <= 1 and not are_a_family(a, b)
        return is_paraphrase or phrasing(a, b) >= (0.4 if lost else 0.15)
    return changed <= FEW and not lost and phrasing(a, b) >= 0.3


def fewest_kept(count: int) -> int:
    """How many of this many terms a copy must have, given the shares that `is_copy` asks."""
    return max(FEWEST_SHARED, min(count - FEW, int(count * ALIKE / (2 - ALIKE))))


def phrasing(a: Profile, b: Profile) -> float:
    """The share of their runs of three words that they have in common."""
    return 2 * len(a.phrasing & b.phrasing) / (len(a.phrasing) + len(b.phrasing) or 1)


def are_rivals(a: Profile, b: Profile) -> bool:
    return any(b.choices.get(family, mine).isdisjoint(mine) for family, mine in a.choices.items())


def are_opposites(a: Profile, b: Profile) -> bool:
    """One deploys to staging and the other to production, whatever they are called."""
    mine, theirs = a.known - b.known, b.known - a.known
    return any(family & mine and family & theirs for family in lexicon().opposites)


def are_a_family(a: Profile, b: Profile) -> bool:
    """Whoever wrote `x-this` and `x-that` drew a line between them on purpose."""
    if a.name_words[:1] != b.name_words[:1]:
        return False
    mine, theirs = set(a.name_words), set(b.name_words)
    return bool(mine - theirs and theirs - mine)


def is_a_variant(a: Profile, b: Profile) -> bool:
    """`release-beta` is `release` and a word more, which its description alone bears out."""
    if a.name_words[:1] != b.name_words[:1]:
        return False
    return any(one.named < other.named and _lost(other, one) for one, other in ((a, b), (b, a)))


def have_own_marks(a: Profile, b: Profile) -> bool:
    """Each has a name word, a product or a proper noun that the other lacks."""
    return not (a.marks <= b.known or b.marks <= a.known)


def _lost(one: Profile, other: Profile) -> frozenset[str]:
    """What one is named for and says that it does, which the other never mentions."""
    return (one.named & one.claimed) - other.known


def _is_filled_in(a: Profile, b: Profile) -> bool:
    """The few words that differ are the ones that say what each is for."""
    if have_own_marks(a, b) or is_a_variant(a, b):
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
