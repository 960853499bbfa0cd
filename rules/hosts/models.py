"""What is known of models whichever host runs them: their prices and their tiers."""

import re
from functools import lru_cache

from rules.formats.packaged import packaged_toml
from rules.hosts.kin import model_id
from rules.model.access import ModelChoice
from rules.model.definition import Definition


def field_text(agent: Definition, key: str) -> str | None:
    """A field's text. Of a list of models, the first is the one that is preferred."""
    value = agent.document.get(key)
    if isinstance(value, list) and value:
        value = value[0]
    return value.strip() or None if isinstance(value, str) else None


def choice(agent: Definition, effective: str | None, source: str, effort_key: str) -> ModelChoice:
    return ModelChoice(
        declared=field_text(agent, "model"),
        effective=effective,
        source=source,
        effort=field_text(agent, effort_key),
        price=price(effective),
    )


def own_or_parents(agent: Definition, effort_key: str) -> ModelChoice:
    if declared := field_text(agent, "model"):
        return choice(agent, declared, "Its own `model` field.", effort_key)
    return choice(agent, None, "The parent's model, as the agent names none.", effort_key)


@lru_cache(maxsize=256)
def price(model: str | None) -> str | None:
    """A clause, where a price is published."""
    name = (model_id(model) or model or "").lower().replace(".", "-").replace(" ", "-")
    for known in packaged_toml(__package__, "models.toml")["prices"]:
        if known["id"] in name:
            cost = f"${known['input']} in and ${known['output']} out per million tokens"
            return f"{known['title']} costs {cost}"
    return None


def served_tier(model: ModelChoice) -> str | None:
    """The tier of work that a model is for, if that is known."""
    data = packaged_toml(__package__, "models.toml")
    words = re.findall(r"[a-z]+", (model.effective or "").lower())
    family = next((word for word in words if word in data["families"]), None)
    if family == "sol" and model.effort in data["efforts"]["deep"]:
        return "synthesis"
    return str(data["families"][family]) if family else None
