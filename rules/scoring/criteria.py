"""The ways to judge one criterion that the cards of agents and of skills share."""

from rules.analysis.prompts.placeholders import find_placeholders
from rules.model.definition import Document, Fault
from rules.scoring.cues import shown
from rules.scoring.model import Criterion


def earned(evidence: str) -> Criterion:
    return Criterion(True, evidence)


def lost(reason: str, *, remedy: str = "", hint: str = "") -> Criterion:
    """A lost point. A `remedy` names a line, a value or a neighbour; a `hint` fits any file."""
    return Criterion(False, reason, remedy, hint)


def not_assessed(reason: str) -> Criterion:
    return Criterion(None, reason)


def lost_to_fault(fault: Fault) -> Criterion:
    reason = sentence(fault.reason)
    return lost(reason, remedy=f"Mend line {fault.line}: {reason} {fault.remedy}".rstrip())


def lost_to_placeholder(document: Document) -> Criterion | None:
    """The loss for the first unfinished part, or None if there is no such part."""
    placeholders = find_placeholders(document)
    if not placeholders:
        return None
    line, text = placeholders[0]
    quote = shown(text)
    return lost(f"Line {line} is unfinished: {quote}.", remedy=f"Finish {quote} on line {line}.")


def sentence(clause: str) -> str:
    return clause[:1].upper() + clause[1:].removesuffix(".") + "."
