"""What the agents' and the skills' cards share: making criteria, and adding them up."""

from collections.abc import Mapping, Sequence

from rules.model.definition import Fault
from rules.model.words import code, series
from rules.scoring.model import Criterion

MOST_FIXES = 3


def point(group: str, evidence: str, loss: tuple[str, str] | None, guess: bool) -> Criterion:
    """Earned unless there is a `loss`, which is its reason and its remedy."""
    if loss:
        return Criterion(False, loss[0], group, guess, loss[1])
    return Criterion(True, evidence, group, guess)


def shown_by(group: str, quote: str | None, reason: str, remedy: str) -> Criterion:
    """A point that only something in the text can earn."""
    return point(group, f"It says {quote}.", None if quote else (reason, remedy), guess=True)


def faulty(fault: Fault | None) -> tuple[str, str] | None:
    if fault is None:
        return None
    return sentence(fault.reason), fault.remedy or f"Repair line {fault.line}."


def rivalry(rivals: Sequence[str]) -> tuple[str, str] | None:
    if not rivals:
        return None
    return (
        f"It claims the same requests as {series([code(name) for name in rivals], limit=3)}.",
        f"Say in the description when to use {code(rivals[0])} instead.",
    )


def priority_fixes(criteria: Mapping[str, Criterion], order: Sequence[str]) -> tuple[str, ...]:
    remedies = (criteria[name].remedy for name in order if name in criteria)
    return tuple(dict.fromkeys(filter(None, remedies)))[:MOST_FIXES]


def sentence(clause: str) -> str:
    return clause[:1].upper() + clause[1:].removesuffix(".") + "."
