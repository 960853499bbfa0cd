from collections.abc import Iterator
from functools import partial

from rules.checks.examples import agent
from rules.formats.markdown import Markdown
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.scoring import tiers
from rules.scoring.edits import to_tier
from rules.scoring.model import Tier
from rules.scoring.task import AgentTask

PATH = ".claude/agents/locator.md"
LOOKS_UP = "Use to look up the file that defines a symbol."


@rule(
    "model-tier",
    Severity.NOTICE,
    reach=Reach.FILE,
    kinds=[Kind.AGENT],
    what="An agent's model is clearly too large or too small for the work that it describes.",
    why="Look-up and extraction on the largest model cost several times what they need to. "
    "Architecture and threat models on the smallest come back shallow. The work is estimated from "
    "the description, so only these two extremes are reported.",
    fix="Names the model that suits the work.",
    bad={PATH: agent("locator", LOOKS_UP, "model: opus", body="You locate files.")},
    good={PATH: agent("locator", LOOKS_UP, "model: haiku", body="You locate files.")},
)
def check(view: View) -> Iterator[Hit]:
    seen = set()
    for definition in view.sound():
        model = definition.model
        if not model or definition.path in seen or "model" not in definition.document.fields:
            continue
        seen.add(definition.path)
        if tiers.served(model) in (None, Tier.BOUNDED):
            continue  # only the two ends of the scale can be clearly wrong
        # The tier does not depend on the prompt.
        task = AgentTask(definition.label, definition.description or "", Markdown(""))
        if not task.is_tier_clear:
            continue
        tier = tiers.estimate_tier(definition, task)
        reason = tiers.mismatch(model, tier, task)
        # Where a setting overrides the field, editing the field would change nothing.
        if reason and model.effective == model.declared:
            way_out = f"Use {tier.suits or 'a model of that tier'}."
            message = f"{reason} {way_out} {tiers.prices(model, tier)}".rstrip()
            fixes = partial(to_tier, definition, tier.tier)
            yield Hit(definition.path, *definition.document.span("model"), message, fixes=fixes)
