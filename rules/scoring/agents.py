"""An agent's scorecard."""

from collections.abc import Iterator

from rules.analysis.fields.faults import faults_of
from rules.analysis.prompts.asks import find_asks
from rules.analysis.prompts.placeholders import find_placeholders
from rules.formats.markdown import read_markdown
from rules.hosts.host import Flaw
from rules.hosts.registry import host_of
from rules.model.access import ModelChoice, Tools
from rules.model.definition import Definition
from rules.model.view import View
from rules.model.words import code, series
from rules.scoring import tiers, wording
from rules.scoring.access import delegates_idly, excess
from rules.scoring.criteria import faulty, point, priority_fixes, rivalry, shown_by
from rules.scoring.model import Band, Criterion, Scorecard, TierEstimate
from rules.scoring.task import Task

Criteria = Iterator[tuple[str, Criterion]]

BONUS = "field-hygiene"
# About 150 tokens, which every conversation pays for whether or not the agent is used.
LONGEST_DESCRIPTION = 600
# What stops it working, then what misroutes or endangers, then what it costs.
PRIORITY = (
    *("parses", "has-description", "has-instructions", "no-placeholder", "no-user-prompt"),
    *("distinct", "when-to-delegate", "least-privilege", "tools-explicit", "model-fits"),
    *("return-contract", "boundaries", "delegation-limited", "role-first", "model-with-effort"),
    *("model-declared", "concise", BONUS),
)


def task_of(agent: Definition) -> Task:
    return Task(agent.label, agent.description or "", read_markdown(agent.document))


def score_agent(view: View, agent: Definition, rivals: tuple[str, ...]) -> Scorecard:
    task, model, tools = task_of(agent), agent.model, agent.access.tools
    assert model  # an agent that loads has one
    tier = tiers.estimate_tier(agent, task)
    criteria = {
        **dict(_loadable(agent)),
        **dict(_description(agent, rivals)),
        **dict(_model(agent, model, tier, task)),
        **dict(_tools(tools, task) if tools else ()),
        **dict(_prompt(agent, task)),
    }
    points, most = sum(c.earned is True for c in criteria.values()), len(criteria)
    band = Band.GOOD if points * 5 >= most * 4 else Band.NEEDS_WORK
    if host_of(agent).card.has_bonus:
        criteria[BONUS] = _hygiene(view, agent)
    return Scorecard(
        points,
        most,
        band if points * 5 >= most * 3 else Band.FIX,
        criteria,
        priority_fixes(criteria, PRIORITY),
        int(bool(criteria[BONUS].earned)) if BONUS in criteria else None,
        model,
        tier,
        tools.shown if tools else "Those of its parent",
    )


def _description_of(agent: Definition) -> str:
    """As its author wrote it. A host's stand-in does not count."""
    return "" if agent.has_stand_in else (agent.description or "").strip()


def _loadable(agent: Definition) -> Criteria:
    fault = next((f for f in agent.faults if f.cause != "missing-description"), None)
    loss = faulty(fault)
    yield "parses", point("Loadable", "Every field is read.", loss, False)
    loss = "It has no description.", "Add a description that says when to use it."
    loss = None if _description_of(agent) else loss
    yield "has-description", point("Loadable", "It has a description.", loss, False)
    if host_of(agent).card.checks_instructions:
        loss = "It has no instructions.", "Write its instructions."
        loss = None if agent.document.body.strip() else loss
        yield "has-instructions", point("Loadable", "It has instructions.", loss, False)


def _description(agent: Definition, rivals: tuple[str, ...]) -> Criteria:
    if not agent.listed:
        return  # the model never reads it
    text = _description_of(agent)
    remedy = "Add a description that says when to use it."
    yield (
        "when-to-delegate",
        shown_by(
            "Description",
            wording.occasion(text),
            "The description gives no occasion to use it.",
            "Say in the description when to use it, as in `Use when ...`." if text else remedy,
        ),
    )
    loss = rivalry(rivals) if text else ("Nothing tells it from its neighbours.", remedy)
    yield "distinct", point("Description", "No neighbour claims the same requests.", loss, True)
    size = f"The description has {len(text):,} characters"
    loss = (
        f"{size}, which every conversation pays for.",
        f"Cut the description to {LONGEST_DESCRIPTION} characters; move detail to the prompt.",
    )
    loss = loss if len(text) > LONGEST_DESCRIPTION else None
    yield "concise", point("Description", f"{size}.", loss, False)


def _model(agent: Definition, model: ModelChoice, tier: TierEstimate, task: Task) -> Criteria:
    loss: tuple[str, str] | None
    host = host_of(agent)
    if host.card.model_point == "declared":
        loss = (
            f"It names no model. {tiers.origin(model)}",
            f"Set `model`: {tier.suits} suits this work, or `inherit` to follow the conversation.",
        )
        loss = None if model.declared else loss
        yield "model-declared", point("Model", f"It names {code(model.declared)}.", loss, False)
    elif host.card.model_point == "with-effort":
        loss = "It sets a model but no effort.", f"Set `{host.effort_key}` beside `model`."
        loss = loss if model.declared and not model.effort else None
        evidence = "It sets both." if model.declared else "It does not override the model."
        yield "model-with-effort", point("Model", evidence, loss, False)
    elif not model.declared:
        return
    reason = tiers.mismatch(model, tier, task)
    loss = (reason, f"Run it on {tier.suits or 'a model of that tier'}.") if reason else None
    yield "model-fits", point("Model", "There is no clear mismatch.", loss, True)


def _tools(tools: Tools, task: Task) -> Criteria:
    listing = "List the tools that it needs under `tools`."
    loss = None if tools.is_explicit else ("With no list of tools it inherits them all.", listing)
    yield "tools-explicit", point("Tools", "It lists its tools.", loss, False)
    loss = None
    if spare := excess(tools, task):
        clauses = [f"{series([*map(code, each.tools)])}, though {each.why}" for each in spare]
        names = series([code(name) for each in spare for name in each.tools])
        remedy = f"Remove {names} from `tools`." if tools.is_explicit else listing
        loss = f"It has {'; and '.join(clauses)}.", remedy
    yield "least-privilege", point("Tools", "No write or shell tool is clearly spare.", loss, True)
    name, loss = code(tools.delegation), None
    if delegates_idly(tools, task):
        remedy = f"Remove {name} from `tools`." if tools.is_explicit else listing
        loss = f"It has {name}, though the prompt delegates nothing.", remedy
    evidence = (
        f"It has {name}, and delegates." if tools.can_delegate else f"It does not have {name}."
    )
    yield "delegation-limited", point("Tools", evidence, loss, True)


def _prompt(agent: Definition, task: Task) -> Criteria:
    group = host_of(agent).card.prompt_group
    reason = "The first paragraph does not say who it is or what its job is."
    remedy = "Open the prompt with its role and its job."
    yield "role-first", shown_by(group, wording.role(task.prompt), reason, remedy)
    reason = "It names no work outside its remit and no action to avoid."
    remedy = "Say what it must not do, and what is somebody else's work."
    yield "boundaries", shown_by(group, wording.boundary(task.prompt), reason, remedy)
    reason = "It does not say what to hand back."
    remedy = "Say what it returns, and in what form."
    yield "return-contract", shown_by(group, wording.contract(task.prompt), reason, remedy)
    loss = None
    for line, text in find_placeholders(agent.document)[:1]:
        loss = f"Line {line} is unfinished: {code(text, 70)}.", f"Finish line {line}."
    yield "no-placeholder", point(group, "No unfinished part was found.", loss, True)
    if not host_of(agent).can_agents_ask:
        loss = None
        for line, text in find_asks(agent.document)[:1]:
            loss = (
                f"Line {line} needs the user, whom a subagent cannot reach: {code(text, 70)}.",
                f"On line {line}, have it return `needs_context` with what is missing, and stop.",
            )
        yield (
            "no-user-prompt",
            point(group, "No line was found that waits for the user.", loss, True),
        )


def _hygiene(view: View, agent: Definition) -> Criterion:
    """By the faults of this reading's fields alone. A suppression earns no point."""
    faults = [fault for fault in faults_of(view, [agent]) if fault.flaw is not Flaw.NO_TOOLS]
    loss = None
    if faults:
        hit = min(faults, key=lambda fault: fault.flaw.value).hit
        loss = hit.message, f"Correct or remove the field on line {hit.line}."
    return point("Bonus", "No field is unknown, invalid or ignored.", loss, False)
