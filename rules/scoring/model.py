"""A scorecard. Plain data: it is pickled with the report. Its text is written like messages."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from rules.model.access import ModelChoice


class Band(StrEnum):
    GOOD = "good"
    NEEDS_WORK = "needs work"
    FIX = "fix"
    # A skill is ready, usable, in need of work or not ready.
    READY = "ready"
    USABLE = "usable"
    NOT_READY = "not ready"


class Tier(StrEnum):
    MECHANICAL = "mechanical"
    BOUNDED = "bounded"
    SYNTHESIS = "synthesis"


class Criterion(NamedTuple):
    earned: bool | None  # None: it needs a recorded run, and is shown as "not observed"
    reason: str  # one line: the evidence, or why the point is lost
    group: str  # such as "Description"; a skill's criteria are all "Readiness"
    is_estimate: bool = False  # judged from wording, so it can be wrong
    remedy: str = ""  # an imperative sentence, where the point is lost


class TierEstimate(NamedTuple):
    tier: Tier
    reason: str  # a sentence
    suits: str  # the host's model for such work, such as "`haiku`"; empty if it has none
    price: str | None = None  # of that model; only a published one


class Gate(NamedTuple):
    passed: bool
    reason: str


class Readiness(NamedTuple):
    """What frames a skill's ten points. The revision is the report's to state."""

    runtimes: tuple[str, ...]  # the audit target, with versions
    folders: tuple[str, ...]  # from which those runtimes are expected to load skills
    valid: Gate  # by the specification
    discovered: Mapping[str, Gate]  # by each target runtime; empty when there is none
    checked: tuple[str, ...]  # the evidence boundary, as noun phrases
    not_checked: tuple[str, ...]


class Scorecard(NamedTuple):
    points: int  # without the bonus
    max: int
    band: Band
    criteria: Mapping[str, Criterion]  # by id, in the order to show; the bonus is among them
    fixes: tuple[str, ...] = ()  # at most three sentences, the most useful first
    bonus: int | None = None  # None where the card has no bonus point
    model: ModelChoice | None = None  # this and the next two are for agents
    tier: TierEstimate | None = None
    tools: str | None = None  # such as "`Read`, `Grep`" or "All tools"
    readiness: Readiness | None = None  # for skills

    @property
    def verdicts(self) -> dict[str, bool | None]:
        return {name: criterion.earned for name, criterion in self.criteria.items()}
