from collections.abc import Iterator
from functools import lru_cache, partial

from rules.checks.examples import agent
from rules.formats.markdown import Markdown
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule
from rules.scoring import tiers
from rules.scoring.edits import to_tier
from rules.scoring.settings import settings_for
from rules.scoring.task import Task

PATH = ".claude/agents/locator.md"
LOOKS_UP = "Use to look up the file that defines a symbol."


@rule(
    "model-tier",
    Severity.NOTICE,
    what="An agent's model is clearly too large or too small for the work that it describes.",
    why="Look-up and extraction on the largest model cost several times what they need to. "
    "Architecture and threat models on the smallest come back shallow. The work is estimated from "
    "the description, so only these two extremes are reported.",
    fix="Names the model that suits the work.",
    bad={PATH: agent("locator", LOOKS_UP, "model: opus", body="You locate files.")},
    good={PATH: agent("locator", LOOKS_UP, "model: haiku", body="You locate files.")},
)
def check(context: Context) -> Iterator[Hit]:
    fleet, seen = context.fleet, set()
    for definition in fleet.sound(kind=Kind.AGENT):
        if definition.path in seen or "model" not in definition.document.fields:
            continue
        seen.add(definition.path)
        task = _task(definition.label, (definition.description or "")[:1000])
        if not task.is_tier_clear:
            continue
        model = tiers.choose_model(definition, settings_for(fleet, definition))
        tier = tiers.estimate_tier(definition.host, task)
        reason = tiers.mismatch(model, tier, task)
        # Where a setting overrides the field, editing the field would change nothing.
        if reason and model.effective == model.declared:
            way_out = f"Use {tier.suits or 'a model of that tier'}."
            message = f"{reason} {way_out} {tiers.prices(model, tier)}".rstrip()
            fixes = partial(to_tier, definition, tier.tier)
            yield Hit(definition.path, *definition.document.span("model"), message, fixes=fixes)


@lru_cache(maxsize=4096)
def _task(name: str, description: str) -> Task:
    """The tier does not depend on the prompt."""
    return Task(name, description, Markdown(""))
