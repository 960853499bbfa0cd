"""Whether the model that an agent runs on suits its work."""

from rules.hosts.models import price, served_tier
from rules.hosts.registry import host_of
from rules.model.access import ModelChoice
from rules.model.definition import Definition
from rules.model.words import code
from rules.scoring.model import Tier, TierEstimate
from rules.scoring.task import Task

WORK = {
    Tier.MECHANICAL: "mechanical work",
    Tier.BOUNDED: "bounded judgement",
    Tier.SYNTHESIS: "synthesis",
}


def origin(choice: ModelChoice) -> str:
    return f"What runs is decided by {choice.source[:1].lower()}{choice.source[1:]}"


def served(choice: ModelChoice) -> Tier | None:
    """The tier that the agent's model is for, if that is known."""
    tier = served_tier(choice)
    return Tier(tier) if tier else None


def estimate_tier(agent: Definition, task: Task) -> TierEstimate:
    tier, words = task.tier
    reason = (
        f"{code(words)} points to {WORK[tier]}."
        if words
        else "Nothing marks it as mechanical work or as synthesis."
    )
    best = host_of(agent).suited_model(tier)
    suits = code(best["model"]) if best else ""
    suits += f" at {best['effort']} effort" if "effort" in best else ""
    return TierEstimate(tier, reason, suits, price(best.get("model")))


def mismatch(choice: ModelChoice, estimate: TierEstimate, task: Task) -> str | None:
    """A sentence, when the model is at one end of the scale and the work clearly at the other."""
    if {served(choice), estimate.tier} != {Tier.MECHANICAL, Tier.SYNTHESIS}:
        return None
    if not task.is_tier_clear:
        return None
    size = "more" if estimate.tier is Tier.MECHANICAL else "less"
    work = f"{WORK[estimate.tier]} ({code(task.tier[1])})"
    return f"{code(choice.effective)} is {size} than its {work} needs."


def prices(choice: ModelChoice, estimate: TierEstimate) -> str:
    """A sentence, or nothing where no price is published."""
    known = dict.fromkeys(filter(None, (choice.price, estimate.price)))
    return f"{'; '.join(known)}." if known else ""
