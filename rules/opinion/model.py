"""What a model is asked about, and what it said. Plain data: it is pickled."""

from enum import StrEnum
from typing import NamedTuple

from rules.model.definition import Kind
from rules.model.fix import Fix
from rules.model.snapshot import Entry


class Listed(NamedTuple):
    """A definition as a host lists it for the model that chooses."""

    path: str
    name: str
    description: str


class Brief(NamedTuple):
    """All that may be sent about one definition of the project. Its secrets are masked."""

    listed: Listed
    kind: Kind
    text: str  # its plain settings and its prompt
    neighbours: tuple[Listed, ...]  # those that it most likely overlaps


class ConfirmedOverlap(NamedTuple):
    other: Listed
    request: str  # one that would fit both
    reason: str


class Assessment(NamedTuple):
    criterion: str
    verdict: str  # "yes" or "no"; for `tier`, the tier
    quote: str
    reason: str


class PassageKind(StrEnum):
    """What a model may write."""

    DESCRIPTION = "description"
    BOUNDARY = "boundary"
    RETURN_CONTRACT = "return_contract"


class Proposal(NamedTuple):
    """A model's wording as a proven edit."""

    fix: Fix
    file: str  # the one that holds the definition, links followed
    data: bytes  # its content before the edit
    at_head: Entry | None  # that file in the change's own commit, where a suggestion goes


class DefinitionOpinion(NamedTuple):
    listed: Listed
    overlaps: tuple[ConfirmedOverlap, ...] = ()
    apart: tuple[Listed, ...] = ()  # the neighbours that it does not overlap
    assessments: tuple[Assessment, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    discarded: int = 0  # answers that were malformed, or quoted what is not there
    unproven: int = 0  # wordings that failed their proof
