"""Report a fault that recurs in a file once, without losing sight of its other lines."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from rules.model.finding import Hit, Severity, SharedCause, subjects
from rules.model.fix import Fix
from rules.model.words import pair_off, plural, series

MAX_FOLLOWERS = 30
MIN_SHARED = 0.7


class Spot(NamedTuple):
    line: int
    subject: str
    brief: str  # a message that can stand alone
    fixes: Callable[[], Iterable[Fix]] | None = None
    cause: SharedCause | None = None


def gather(
    path: str, spots: Sequence[Spot], advice: str, old: Collection[str] = ()
) -> Iterator[Hit]:
    """A hit for each spot with a fix, one for all the others, and a notice at their other lines.

    The shared hit stands on a spot that is not `old`, so that it lands on the change.
    """
    fixable: dict[str, Spot] = {}
    for spot in spots:
        if spot.fixes:
            fixable.setdefault(spot.subject, spot)
    for line, subject, brief, fixes, cause in fixable.values():
        yield Hit(path, line, line, f"{brief} {advice}".strip(), subject, fixes=fixes, cause=cause)
    rest = [spot for spot in spots if spot.subject not in fixable]
    lead = min(rest, key=lambda spot: spot.subject in old, default=None)
    if lead:
        lines = [str(number) for number in sorted({spot.line for spot in rest} - {lead.line})]
        also = f" See also {plural('line', len(lines))} {series(lines)}." if lines else ""
        subject = subjects(spot.subject for spot in rest)
        message = f"{lead.brief} {advice}".strip() + also
        yield Hit(path, lead.line, lead.line, message, subject, cause=lead.cause)
    followers = [s for s in spots if s is not lead and s is not fixable.get(s.subject)]
    for spot in followers[:MAX_FOLLOWERS]:
        yield Hit(path, spot.line, spot.line, spot.brief, spot.subject, severity=Severity.NOTICE)


def reworded(spots: Sequence[Spot], old: Collection[str]) -> list[Spot]:
    """For subjects made of words: a passage that was only re-wrapped or retouched keeps its own."""
    gone = sorted(set(old) - {spot.subject for spot in spots})[:MAX_FOLLOWERS]
    fresh = sorted({spot.subject for spot in spots} - set(old))[:MAX_FOLLOWERS]
    was = pair_off(((_shared(a, b), a, b) for a in fresh for b in gone), MIN_SHARED)
    return [spot._replace(subject=was.get(spot.subject, spot.subject)) for spot in spots]


def _shared(one: str, other: str) -> float:
    """How much of the shorter is in the longer."""
    a, b = (set(re.findall(r"\w+", text.lower())) for text in (one, other))
    return len(a & b) / (min(len(a), len(b)) or 1)
