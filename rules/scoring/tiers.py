"""Whether the model that an agent runs on suits its work."""

from rules.hosts.models import price, served_tier
from rules.hosts.registry import host_of
from rules.model.access import ModelChoice
from rules.model.definition import Definition
from rules.model.words import code
from rules.scoring.criteria import earned, lost, not_assessed
from rules.scoring.model import Criterion, Tier, TierEstimate
from rules.scoring.task import AgentTask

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


def estimate_tier(agent: Definition, task: AgentTask) -> TierEstimate:
    tier, words = task.tier
    is_shown = bool(words) if tier is Tier.BOUNDED else task.is_tier_clear
    reason = "Nothing in its description shows how much judgement the work takes."
    if is_shown:
        reason = f"{code(words)} points to {WORK[tier]}."
    best = host_of(agent).suited_model(tier)
    suits = code(best["model"]) if best else ""
    if "effort" in best:
        suits += f" at {best['effort']} effort"
    return TierEstimate(tier, reason, suits, price(best.get("model")), is_shown)


def judge_fit(choice: ModelChoice, estimate: TierEstimate, task: AgentTask) -> Criterion:
    """Earned where the work shows the model's own tier, and lost only at opposite ends."""
    if reason := mismatch(choice, estimate, task):
        remedy = f"Run it on {estimate.suits or 'a model of that tier'}: {reason}"
        return lost(reason, remedy=remedy)
    if choice.effective is None:
        return not_assessed("Its model is that of whoever starts it.")
    model, tier = code(choice.effective), served(choice)
    if tier is None:
        return not_assessed(f"The tier of {model} is not known.")
    if not estimate.is_shown:
        return not_assessed(estimate.reason)
    if tier is estimate.tier:
        return earned(f"{estimate.reason} That is what {model} is for.")
    return not_assessed(f"{estimate.reason} That neither calls for {model} nor rules it out.")


def mismatch(choice: ModelChoice, estimate: TierEstimate, task: AgentTask) -> str | None:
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
