"""A scorecard. Plain data: it is pickled with the report. Its text is written like messages."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from rules.model.access import ModelChoice
from rules.model.finding import Severity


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


# The criteria that are judged from wording, and so can be wrong.
ESTIMATES = frozenset(
    {"when-to-delegate", "distinct", "model-fits", "least-privilege", "delegation-limited"}
    | {"role-first", "boundaries", "return-contract", "no-placeholder", "no-user-prompt"}
    | {"clear-description", "focused-outcome", "actionable-workflow", "safety-boundaries"}
    | {"proportionate-validation"}
)
# The criteria that only a recorded run can settle.
OBSERVED = frozenset({"observed-routing", "verified-runtimes"})
# The one criterion that counts towards neither the points nor the band.
BONUS = "field-hygiene"


class Criterion(NamedTuple):
    earned: bool | None  # None: not assessed, as nothing shows it either way
    reason: str  # one line: the evidence, or what is lacking
    remedy: str = ""  # what to change in this very file; it can become a priority fix
    hint: str = ""  # what would earn the point in any file; it is only given as advice


class TierEstimate(NamedTuple):
    tier: Tier
    reason: str  # a sentence
    suits: str  # the host's model for such work, such as "`haiku`"; empty if it has none
    price: str | None = None  # of that model; only a published one
    is_shown: bool = True  # False where the tier is only a default or a guess from a job title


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
    assessed: int  # the criteria that are earned or lost
    max: int
    band: Band
    criteria: Mapping[str, Criterion]  # by id, in the order to show; the bonus is among them
    fixes: tuple[str, ...] = ()  # at most three, the most useful first
    bonus: int | None = None  # None where the card has no bonus point
    held_by: Severity | None = None  # of the finding that keeps the band below its points
    model: ModelChoice | None = None  # this and the next two are for agents
    tier: TierEstimate | None = None
    tools: str | None = None  # such as "`Read`, `Grep`" or "All tools"
    readiness: Readiness | None = None  # for skills

    @property
    def share(self) -> float:
        """The part of the assessed criteria that it earns."""
        return self.points / self.assessed

    @property
    def verdicts(self) -> dict[str, bool | None]:
        return {name: criterion.earned for name, criterion in self.criteria.items()}
