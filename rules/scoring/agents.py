"""An agent's scorecard."""

from collections.abc import Sequence

from rules.analysis.fields.faults import faults_of
from rules.analysis.prompts.asks import find_asks
from rules.formats.markdown import Markdown, read_markdown
from rules.hosts.host import Flaw
from rules.hosts.registry import host_of
from rules.model.access import ModelChoice
from rules.model.definition import Definition
from rules.model.finding import Finding
from rules.model.view import View
from rules.model.words import code
from rules.scoring import tiers, wording
from rules.scoring.access import judge_tools
from rules.scoring.boundaries import find_boundary
from rules.scoring.criteria import earned, lost, lost_to_fault, lost_to_placeholder, not_assessed
from rules.scoring.cues import shown
from rules.scoring.model import BONUS, Band, Criterion, Scorecard, TierEstimate
from rules.scoring.neighbours import Neighbours, lost_to_rivals
from rules.scoring.task import EXAMPLES, AgentTask
from rules.scoring.totals import Scale, add_up

# About 150 tokens, which every conversation pays for whether or not the agent is used.
LONGEST_DESCRIPTION = 600
SCALE = Scale(
    bands=((80, Band.GOOD), (60, Band.NEEDS_WORK), (0, Band.FIX)),
    # What stops it working, then what misroutes or endangers, then what it costs.
    priority=(
        *("parses", "has-description", "has-instructions", "no-placeholder", "no-user-prompt"),
        *("distinct", "when-to-delegate", "least-privilege", "tools-explicit", "model-fits"),
        *("return-contract", "boundaries", "delegation-limited", "role-first"),
        *("model-with-effort", "model-declared", "concise", BONUS),
    ),
)
NO_DESCRIPTION = "It has no description."
NO_INSTRUCTIONS = "It has no instructions."


def task_of(agent: Definition) -> AgentTask:
    return AgentTask(agent.label, agent.description or "", read_markdown(agent.document))


def score_agent(
    view: View, agent: Definition, neighbours: Neighbours, findings: Sequence[Finding]
) -> Scorecard:
    task, model, tools = task_of(agent), agent.model, agent.access.tools
    assert model  # an agent that loads has one
    tier = tiers.estimate_tier(agent, task)
    criteria = _loadable(agent)
    if agent.listed:  # otherwise the model never reads the description
        criteria |= _description(agent, task.prompt, neighbours)
    criteria |= _model(agent, model, tier, task)
    if tools:
        criteria |= judge_tools(tools, task)
    criteria |= _prompt(agent, task, neighbours)
    if host_of(agent).card.has_bonus:
        criteria[BONUS] = _hygiene(view, agent)
    card = add_up(criteria, findings, SCALE)
    shown_tools = tools.shown if tools else "Those of its parent"
    return card._replace(model=model, tier=tier, tools=shown_tools)


def _description_of(agent: Definition) -> str:
    """The description as its author wrote it. A host's stand-in does not count."""
    return "" if agent.has_stand_in else (agent.description or "").strip()


def _loadable(agent: Definition) -> dict[str, Criterion]:
    criteria = {"parses": _parses(agent), "has-description": _has_description(agent)}
    if host_of(agent).card.checks_instructions:
        criteria["has-instructions"] = _has_instructions(agent)
    return criteria


def _parses(agent: Definition) -> Criterion:
    for fault in agent.faults:
        if fault.cause != "missing-description":
            return lost_to_fault(fault)
    return earned("Every field is read.")


def _has_description(agent: Definition) -> Criterion:
    if _description_of(agent):
        return earned("It has a description.")
    remedy = f"Add a `description` that says when to use {code(agent.label)}."
    return lost(NO_DESCRIPTION, remedy=remedy)


def _has_instructions(agent: Definition) -> Criterion:
    if agent.document.body.strip():
        return earned("It has instructions.")
    return lost(NO_INSTRUCTIONS, remedy=f"Write the instructions of {code(agent.label)}.")


def _description(
    agent: Definition, prompt: Markdown, neighbours: Neighbours
) -> dict[str, Criterion]:
    text = _description_of(agent)
    if not text:
        hint = "Add a description that says when to use it."
        return {
            "when-to-delegate": lost(NO_DESCRIPTION, hint=hint),
            "distinct": lost("Nothing tells it from its neighbours.", hint=hint),
            "concise": not_assessed(NO_DESCRIPTION),
        }
    return {
        "when-to-delegate": _when_to_delegate(text, prompt),
        "distinct": _distinct(neighbours),
        "concise": _concise(text),
    }


def _when_to_delegate(description: str, prompt: Markdown) -> Criterion:
    if quote := wording.occasion(description):
        return earned(f"It says {quote}.")
    return lost(
        "The description gives no occasion to use it.",
        remedy=wording.misplaced_occasion(prompt),
        hint="Say in the description when to use it, as in `Use when ...`.",
    )


def _distinct(neighbours: Neighbours) -> Criterion:
    if neighbours.rivals:
        return lost_to_rivals(neighbours.rivals)
    if neighbours.related:
        return not_assessed(f"It comes close to {code(neighbours.related[0])}, but may differ.")
    if not neighbours.is_compared:
        return not_assessed("No other description is listed beside it.")
    return earned("No neighbour was found that claims the same requests.")


def _concise(description: str) -> Criterion:
    size = f"The description has {len(description):,} characters"
    if len(description) <= LONGEST_DESCRIPTION:
        return earned(f"{size}.")
    remedy = f"Cut the description from {len(description):,} characters to {LONGEST_DESCRIPTION}"
    if examples := EXAMPLES.search(description.lower()):
        remedy += f": its examples take {len(description) - examples.start():,}"
    return lost(f"{size}, which every conversation pays for.", remedy=f"{remedy}.")


def _model(
    agent: Definition, model: ModelChoice, tier: TierEstimate, task: AgentTask
) -> dict[str, Criterion]:
    fit = {"model-fits": tiers.judge_fit(model, tier, task)}
    point = host_of(agent).card.model_point
    if point == "declared":
        return {"model-declared": _model_declared(model, tier)} | fit
    if point == "with-effort":
        return {"model-with-effort": _model_with_effort(agent, model)} | fit
    return fit if model.declared else {}


def _model_declared(model: ModelChoice, tier: TierEstimate) -> Criterion:
    if model.declared:
        return earned(f"It names {code(model.declared)}.")
    reason = f"It names no model. {tiers.origin(model)}"
    if tier.is_shown:
        return lost(reason, remedy=f"Set `model` to {tier.suits}: {tier.reason}")
    return lost(reason, hint="Set `model`, if only to `inherit`.")


def _model_with_effort(agent: Definition, model: ModelChoice) -> Criterion:
    if not model.declared:
        return not_assessed("It does not override the model.")
    if model.effort:
        return earned("It sets both.")
    key, line = code(host_of(agent).effort_key), agent.document.span("model")[0]
    remedy = f"Set {key} beside the model {code(model.declared)} on line {line}."
    return lost("It sets a model but no effort.", remedy=remedy)


def _prompt(agent: Definition, task: AgentTask, neighbours: Neighbours) -> dict[str, Criterion]:
    criteria = {
        "role-first": _role_first(task.prompt),
        "boundaries": _boundaries(task, neighbours),
        "return-contract": _return_contract(task.prompt),
        "no-placeholder": _no_placeholder(agent),
    }
    if not host_of(agent).can_agents_ask:
        criteria["no-user-prompt"] = _no_user_prompt(agent)
    return criteria


def _role_first(prompt: Markdown) -> Criterion:
    if quote := wording.role(prompt):
        return earned(f"It says {quote}.")
    return lost(
        "The first paragraph does not say who it is or what its job is.",
        remedy=wording.late_role(prompt),
        hint="Open the prompt with its role and its job.",
    )


def _boundaries(task: AgentTask, neighbours: Neighbours) -> Criterion:
    if quote := find_boundary(task.prompt):
        return earned(f"It says {quote}.")
    reason = "It names no work outside its remit and no action to avoid."
    if neighbours.rivals:
        remedy = f"Say in the prompt which work it leaves to {code(neighbours.rivals[0])}."
        return lost(reason, remedy=remedy)
    return lost(reason, hint="Say what it must not do, and what is somebody else's work.")


def _return_contract(prompt: Markdown) -> Criterion:
    if quote := wording.contract(prompt):
        return earned(f"It says {quote}.")
    return lost("It does not say what to hand back.", hint="Say what it returns, and in what form.")


def _no_placeholder(agent: Definition) -> Criterion:
    if unfinished := lost_to_placeholder(agent.document):
        return unfinished
    if not agent.document.body.strip():
        return not_assessed(NO_INSTRUCTIONS)
    return earned("No line of the prompt is unfinished.")


def _no_user_prompt(agent: Definition) -> Criterion:
    if asks := find_asks(agent.document):
        line, text = asks[0]
        return lost(
            f"Line {line} needs the user, whom a subagent cannot reach: {shown(text)}.",
            remedy=f"On line {line}, have it stop and return `needs_context` with what is missing.",
        )
    if not agent.document.body.strip():
        return not_assessed(NO_INSTRUCTIONS)
    return earned("No line of the prompt waits for the user.")


def _hygiene(view: View, agent: Definition) -> Criterion:
    """The bonus, by the faults of this reading's fields. A suppression does not earn it."""
    faults = [fault for fault in faults_of(view, [agent]) if fault.flaw is not Flaw.NO_TOOLS]
    if not faults:
        return earned("No field is unknown, invalid or ignored.")
    hit = min(faults, key=lambda fault: fault.flaw.value).hit
    return lost(hit.message, remedy=f"Tidy line {hit.line}: {hit.message}")
