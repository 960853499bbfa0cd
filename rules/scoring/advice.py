"""Four questions about one definition, answered from its card."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rules.hosts.registry import host_of
from rules.model.definition import Definition, Kind
from rules.model.fix import Fix
from rules.model.view import View
from rules.scoring import edits, tiers
from rules.scoring.access import delegates_idly, excess
from rules.scoring.agents import task_of
from rules.scoring.cards import score
from rules.scoring.model import Scorecard

DESCRIPTION = "Does the description set it apart?"
MODEL = "Is the model tier right?"
TOOLS = "Are the tools scoped right?"
PROMPT = "Should the prompt change?"

ABOUT_DESCRIPTION = ("distinct", "when-to-delegate", "concise", "clear-description")
ABOUT_TOOLS = ("tools-explicit", "least-privilege", "delegation-limited")
ABOUT_PROMPT = (
    *("no-placeholder", "no-user-prompt", "role-first", "boundaries", "return-contract"),
    *("focused-outcome", "actionable-workflow", "safety-boundaries", "efficient-resources"),
    "proportionate-validation",
)
READ_ONLY = "Do not modify files: report what you find, and leave the changes to the caller."


class Counsel(NamedTuple):
    question: str
    verdict: bool | None  # True: fine as it is. False: it should change. None: cannot be told
    text: str
    fixes: tuple[Fix, ...] = ()  # candidates, best first, not yet proven


# Given rule ids, the candidate fixes of their findings on the definition.
Mends = Callable[..., list[Fix]]


def advise(view: View, definition: Definition, mends: Mends) -> tuple[Counsel, ...]:
    """Empty for a definition that has no card."""
    card = score(view, [definition.path]).get(definition.key)
    if card is None:
        return ()
    return (
        _description(card, mends),
        _model(definition, card),
        _tools(definition, card),
        _prompt(definition, card, mends),
    )


def _losses(card: Scorecard, names: Iterable[str]) -> str:
    """Why these points are lost and how to earn them, or nothing if none is lost."""
    lost = [c for name in names if (c := card.criteria.get(name)) and c.earned is False]
    reasons = [criterion.reason for criterion in lost]
    return _joined(*dict.fromkeys([*reasons, *(c.remedy or c.hint for c in lost)]))


def _description(card: Scorecard, mends: Mends) -> Counsel:
    if card.criteria.keys().isdisjoint(ABOUT_DESCRIPTION):
        return Counsel(DESCRIPTION, None, "Only the user can call it, so the model never chooses.")
    if losses := _losses(card, ABOUT_DESCRIPTION):
        fixes = mends("description-overlap")
        return Counsel(DESCRIPTION, False, losses, tuple(fixes))
    if (distinct := card.criteria.get("distinct")) and distinct.earned is None:
        return Counsel(DESCRIPTION, None, distinct.reason)
    return Counsel(DESCRIPTION, True, "Yes. No neighbour was found that claims the same requests.")


def _model(definition: Definition, card: Scorecard) -> Counsel:
    if card.model is None or card.tier is None:
        return Counsel(MODEL, None, "A skill's work is not given a tier.")
    model, tier, task = card.model, card.tier, task_of(definition)
    is_own = model.declared is not None and model.effective == model.declared
    source = "" if is_own else tiers.origin(model)
    if not tier.is_shown:
        return Counsel(MODEL, None, _joined(tier.reason, source))
    suits = f"Such work suits {tier.suits}." if tier.suits else ""
    prices, served = tiers.prices(model, tier), tiers.served(model)
    if served is tier.tier:
        return Counsel(MODEL, True, _joined("Yes.", tier.reason, suits, prices))
    if served is None or not task.is_tier_clear:
        return Counsel(MODEL, None, _joined(tier.reason, suits, source, prices))
    # Asked outright, one step is worth saying, though it costs no point.
    fixes = edits.to_tier(definition, tier.tier) if is_own else []
    reason = tiers.mismatch(model, tier, task) or tier.reason
    return Counsel(MODEL, False, _joined(reason, suits, source, prices), tuple(fixes))


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _tools(definition: Definition, card: Scorecard) -> Counsel:
    if definition.kind is Kind.SKILL:
        return Counsel(TOOLS, None, "A skill runs with the tools of the conversation that uses it.")
    host, tools = host_of(definition), definition.access.tools
    if tools is None:
        return Counsel(TOOLS, None, f"A {host.title} agent has its parent's tools and sandbox.")
    if not (losses := _losses(card, ABOUT_TOOLS)):
        need = card.criteria["least-privilege"]
        return Counsel(TOOLS, need.earned, f"Yes. {need.reason}" if need.earned else need.reason)
    task = task_of(definition)
    spare = [name for each in excess(tools, task) for name in each.tools]
    if delegates_idly(tools, task):
        spare.append(tools.delegation)
    fixes = host.without_tools(definition, spare) if spare else []
    return Counsel(TOOLS, False, losses, tuple(fixes))


def _prompt(definition: Definition, card: Scorecard, mends: Mends) -> Counsel:
    if not (losses := _losses(card, ABOUT_PROMPT)):
        return Counsel(PROMPT, True, "No. Its wording loses no point.")
    fixes = mends("asks-user", "broken-reference")
    if _losses(card, ["boundaries"]) and task_of(definition).no_writing:
        fixes += edits.with_sentence(definition, READ_ONLY, "Say that it changes no files")
    return Counsel(PROMPT, False, losses, tuple(fixes))
