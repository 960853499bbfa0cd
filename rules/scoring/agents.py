"""An agent's scorecard."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rules.analysis.prompts.asks import find_asks
from rules.analysis.prompts.placeholders import find_placeholders
from rules.checks.per_file import alone
from rules.formats.markdown import read_markdown
from rules.hosts.cache import by_content
from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.model.definition import Definition, Document, Scope
from rules.model.fleet import Fleet
from rules.model.rule import all_rules
from rules.model.words import code, series
from rules.scoring import tiers, wording
from rules.scoring.access import DELEGATION, Access, access, delegates_idly, excess
from rules.scoring.criteria import faulty, point, priority_fixes, rivalry, shown_by
from rules.scoring.model import Band, Criterion, ModelChoice, Scorecard, TierEstimate
from rules.scoring.settings import Settings, settings_for
from rules.scoring.task import Task

Criteria = Iterator[tuple[str, Criterion]]

BONUS = "field-hygiene"
FIELD_RULES = ("wrong-tools-key", "invalid-value", "unknown-tool", "withheld-tool", "ignored-field")
# About 150 tokens, which every conversation pays for whether or not the agent is used.
LONGEST_DESCRIPTION = 600
# What stops it working, then what misroutes or endangers, then what it costs.
PRIORITY = (
    *("parses", "has-description", "has-instructions", "no-placeholder", "no-user-prompt"),
    *("distinct", "when-to-delegate", "least-privilege", "tools-explicit", "model-fits"),
    *("return-contract", "boundaries", "delegation-limited", "role-first", "model-with-effort"),
    *("model-declared", "concise", BONUS),
)


@dataclass(frozen=True)
class _Case:
    """All that a card depends on, as a cache key. Documents are shared, so compare by identity."""

    document: Document
    reading: tuple[str, Scope, str, str | None, tuple[str, ...]]
    extras: tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]
    settings: Settings
    rivals: tuple[str, ...]
    agent: Definition = field(compare=False)


def score_agent(fleet: Fleet, agent: Definition, rivals: tuple[str, ...]) -> Scorecard:
    config, faults = fleet.config, tuple(fault.reason for fault in agent.faults)
    reading = agent.host, agent.scope, agent.label, agent.description, faults
    extras = config.extra_keys, config.extra_tools, config.extra_models
    case = _Case(agent.document, reading, extras, settings_for(fleet, agent), rivals, agent)
    return _card(agent.document.data, case)


def task_of(agent: Definition) -> Task:
    return Task(agent.label, agent.description or "", read_markdown(agent.document))


@by_content
def _card(data: bytes, case: _Case) -> Scorecard:
    agent, task = case.agent, task_of(case.agent)
    model = tiers.choose_model(agent, case.settings)
    tier = tiers.estimate_tier(agent.host, task)
    tools = None if agent.host == CODEX else access(agent)
    criteria = {
        **dict(_loadable(agent)),
        **dict(_description(agent, case.rivals)),
        **dict(_model(agent, model, tier, task)),
        **dict(_tools(agent, tools, task) if tools else ()),
        **dict(_prompt(agent, task)),
    }
    points, most = sum(c.earned is True for c in criteria.values()), len(criteria)
    band = Band.GOOD if points * 5 >= most * 4 else Band.NEEDS_WORK
    if agent.host == CLAUDE:
        criteria[BONUS] = _hygiene(case)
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
    """Not the stand-in that Claude Code gives a plugin's agent."""
    keys = ("description", "when_to_use", "when-to-use")
    is_written = agent.scope is not Scope.PLUGIN or any(map(agent.document.get, keys))
    return (agent.description or "").strip() if is_written else ""


def _loadable(agent: Definition) -> Criteria:
    fault = next((f for f in agent.faults if f.cause != "missing-description"), None)
    loss = faulty(fault)
    yield "parses", point("Loadable", "Every field is read.", loss, False)
    loss = "It has no description.", "Add a description that says when to use it."
    loss = None if _description_of(agent) else loss
    yield "has-description", point("Loadable", "It has a description.", loss, False)
    if agent.host != CLAUDE:
        loss = "It has no instructions.", "Write its instructions."
        loss = None if agent.document.body.strip() else loss
        yield "has-instructions", point("Loadable", "It has instructions.", loss, False)


def _description(agent: Definition, rivals: tuple[str, ...]) -> Criteria:
    text, document = _description_of(agent), agent.document
    is_manual = document.get("disable-model-invocation") is True or document.get("infer") is False
    if agent.host == COPILOT and is_manual:
        return  # the model never reads it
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
    if agent.host == CLAUDE:
        loss = (
            f"It names no model. {tiers.origin(model)}",
            f"Set `model`: {tier.suits} suits this work, or `inherit` to follow the conversation.",
        )
        loss = None if model.declared else loss
        yield "model-declared", point("Model", f"It names {code(model.declared)}.", loss, False)
    elif agent.host == CODEX:
        loss = "It sets a model but no effort.", "Set `model_reasoning_effort` beside `model`."
        loss = loss if model.declared and not model.effort else None
        evidence = "It sets both." if model.declared else "It does not override the model."
        yield "model-with-effort", point("Model", evidence, loss, False)
    elif not model.declared:
        return
    reason = tiers.mismatch(model, tier, task)
    loss = (reason, f"Run it on {tier.suits or 'a model of that tier'}.") if reason else None
    yield "model-fits", point("Model", "There is no clear mismatch.", loss, True)


def _tools(agent: Definition, tools: Access, task: Task) -> Criteria:
    listing = "List the tools that it needs under `tools`."
    loss = None if tools.is_explicit else ("With no list of tools it inherits them all.", listing)
    yield "tools-explicit", point("Tools", "It lists its tools.", loss, False)
    loss = None
    if spare := excess(agent.host, tools.granted, task):
        clauses = [f"{series([*map(code, each.tools)])}, though {each.why}" for each in spare]
        names = series([code(name) for each in spare for name in each.tools])
        remedy = f"Remove {names} from `tools`." if tools.is_explicit else listing
        loss = f"It has {'; and '.join(clauses)}.", remedy
    yield "least-privilege", point("Tools", "No write or shell tool is clearly spare.", loss, True)
    name, loss = code(DELEGATION[agent.host]), None
    if delegates_idly(agent.host, tools.granted, task):
        remedy = f"Remove {name} from `tools`." if tools.is_explicit else listing
        loss = f"It has {name}, though the prompt delegates nothing.", remedy
    has_it = DELEGATION[agent.host] in tools.granted
    evidence = f"It has {name}, and delegates." if has_it else f"It does not have {name}."
    yield "delegation-limited", point("Tools", evidence, loss, True)


def _prompt(agent: Definition, task: Task) -> Criteria:
    group = "Instructions" if agent.host == CODEX else "Prompt"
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
    if agent.host == CLAUDE:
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


def _hygiene(case: _Case) -> Criterion:
    """The rules about fields, run on this agent alone: a suppression earns no point."""
    context = alone((case.agent,), case.extras)
    hits = (hit for name in FIELD_RULES for hit in all_rules()[name].check(context))
    hit = next(hits, None)
    loss = (hit.message, f"Correct or remove the field on line {hit.line}.") if hit else None
    return point("Bonus", "No field is unknown, invalid or ignored.", loss, False)
