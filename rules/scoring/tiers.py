"""Which model an agent runs on, and whether that suits its work."""

import re
from functools import lru_cache

from rules.formats.packaged import packaged_toml
from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.model.definition import Definition
from rules.model.words import code
from rules.scoring.model import ModelChoice, Tier, TierEstimate
from rules.scoring.settings import DEFAULT, FORCE, Settings
from rules.scoring.task import Task

EFFORT_KEYS = {CLAUDE: "effort", CODEX: "model_reasoning_effort", COPILOT: "reasoning-effort"}
WORK = {
    Tier.MECHANICAL: "mechanical work",
    Tier.BOUNDED: "bounded judgement",
    Tier.SYNTHESIS: "synthesis",
}


def choose_model(agent: Definition, settings: Settings) -> ModelChoice:
    declared = _text(agent.document.get("model"))
    if agent.host == CLAUDE:
        effective, source = _claude_model(declared, settings)
    elif declared:
        effective, source = declared, "Its own `model` field."
    elif effective := settings.default:
        source = f"`agents.default_subagent_model` in {code(settings.default_from)}."
    else:
        source = "The parent's model, as the agent names none."
    effort = _text(agent.document.get(EFFORT_KEYS[agent.host]))
    return ModelChoice(declared, effective, source, effort, price(effective))


def origin(choice: ModelChoice) -> str:
    return f"What runs is decided by {choice.source[:1].lower()}{choice.source[1:]}"


def _text(value: object) -> str | None:
    """Of Copilot's list of models, the first is preferred."""
    value = value[0] if isinstance(value, list) and value else value
    return value.strip() or None if isinstance(value, str) else None


def _claude_model(declared: str | None, settings: Settings) -> tuple[str | None, str]:
    variable = f"`{DEFAULT}` in {code(settings.default_from)}"
    if settings.forced_from:
        model, origin = settings.default, variable if settings.default else "The main conversation"
        source = f"{origin}: `{FORCE}` in {code(settings.forced_from)} overrides an agent's own."
    elif declared and declared.lower() == "inherit":
        model, source = None, "The main conversation, as `inherit` asks."
    elif declared:
        model, source = declared, "Its own `model` field, unless the call names a model."
    elif model := settings.default:
        source = f"{variable}, unless the call names a model."
    else:
        source = f"The main conversation, unless the call or `{DEFAULT}` names a model."
    if model and settings.available and not _is_available(model, settings.available):
        where = code(settings.available_from)
        return None, f"`availableModels` in {where}, which leaves out {code(model)}."
    return model, source


def _is_available(model: str, available: tuple[str, ...]) -> bool:
    """An alias stands for every version of its family, and an id for its dated forms."""
    mine = model.lower().removesuffix("[1m]")
    names = [name.lower().removesuffix("[1m]") for name in available if name]
    return any(name in mine or mine in name for name in names)


@lru_cache(maxsize=256)
def price(model: str | None) -> str | None:
    name = (model or "").lower().replace(".", "-").replace(" ", "-")
    for known in packaged_toml("rules.hosts", "models.toml")["prices"]:
        if name == known["alias"] or known["id"] in name:
            cost = f"${known['input']} in and ${known['output']} out per million tokens"
            return f"{known['title']} costs {cost}"
    return None


def served(choice: ModelChoice) -> Tier | None:
    """The tier that the agent's model is for, if that is known."""
    data = packaged_toml("rules.hosts", "models.toml")
    words = re.findall(r"[a-z]+", (choice.effective or "").lower())
    family = next((word for word in words if word in data["families"]), None)
    if family == "sol" and choice.effort in data["efforts"]["deep"]:
        return Tier.SYNTHESIS
    return Tier(data["families"][family]) if family else None


def suited(host: str, tier: Tier) -> dict[str, str]:
    """`model` and perhaps `effort`. Empty for a host whose models vary by plan."""
    return dict(packaged_toml("rules.hosts", "models.toml")["suits"].get(host, {}).get(tier, {}))


def estimate_tier(host: str, task: Task) -> TierEstimate:
    tier, words = task.tier
    reason = (
        f"{code(words)} points to {WORK[tier]}."
        if words
        else "Nothing marks it as mechanical work or as synthesis."
    )
    best = suited(host, tier)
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
