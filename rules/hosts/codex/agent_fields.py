"""What a Codex agent's fields come to: its model, its effort and its sandbox."""

from collections.abc import Iterator, Mapping

from rules.formats import toml_edits
from rules.hosts import claude
from rules.hosts.bad_values import bad_value, way_out
from rules.hosts.codex import facts
from rules.hosts.codex.config import read_layer
from rules.hosts.codex.form import EFFORT
from rules.hosts.host import IdleField
from rules.hosts.models import choice, field_text, own_or_parents
from rules.hosts.site import Site
from rules.model.access import ModelChoice
from rules.model.config import Config
from rules.model.definition import Definition, Document
from rules.model.finding import Hit
from rules.model.fix import Fix, apply_fixes, fix_between
from rules.model.words import code, nearest


def bad_values(agent: Definition, config: Config) -> Iterator[Hit]:
    models: dict[str, list[str]] = facts()["models"]
    model, effort = agent.document.get("model"), agent.document.get(EFFORT)
    if model in config.extra_models:
        return
    if model in claude.facts()["values"]["model"] and "model_provider" not in agent.document.fields:
        message = (
            f"{code(model)} is a Claude Code word: Codex sends it to its provider as a model name. "
            "Name a Codex model, or remove the line to use the parent's."
        )
        yield bad_value(agent, "model", message)
    every = list(dict.fromkeys(level for levels in models.values() for level in levels))
    is_bundled = isinstance(model, str) and model in models
    levels = models[model] if is_bundled else every
    if not isinstance(effort, str) or effort in levels:
        return
    meant = levels[-1] if effort in every else nearest(effort, levels)
    # Of a model that is not bundled, only a slip of the pen is known to be wrong.
    if is_bundled or meant:
        message = (
            f"Spawning this agent fails: {code(model) if model else 'the model'} has no reasoning "
            f"effort {code(effort)}. {way_out(meant, levels)}"
        )
        yield bad_value(agent, EFFORT, message, meant)


def idle_fields(agent: Definition) -> Iterator[IdleField]:
    for key in (key for key in facts()["ineffective_keys"] if key in agent.document.fields):
        message = f"Codex accepts {code(key)} here, but the agent runs with its parent's."
        is_guard = agent.document.get(key) == "read-only"
        if is_guard:
            message += " It can write whenever the parent can: start the parent read-only."
        yield IdleField(key, message, is_guard)


def agent_model(site: Site, agent: Definition) -> ModelChoice:
    default = site.once(_default_model, site.start_of(agent))
    if default is None or field_text(agent, "model"):
        return own_or_parents(agent, EFFORT)
    model, path = default
    return choice(agent, model, f"`agents.default_subagent_model` in {code(path)}.", EFFORT)


def _default_model(site: Site, start: str) -> tuple[str, str] | None:
    """The model of agents that name none, and the file that sets it."""
    for tree, root in ((site.project, start), (site.project, ""), (site.user, "")):
        layer = tree and read_layer(tree, root, site.config.extra_keys)
        model = layer and layer.table("agents").get("default_subagent_model")
        if layer and model and isinstance(model, str):
            return model, layer.path
    return None


def set_model(document: Document, suited: Mapping[str, str]) -> list[Fix]:
    # An effort that the old model had may be one that the new model lacks.
    values = {"model": suited["model"], EFFORT: suited.get("effort", "low")}
    data = document.data
    for key, value in values.items():
        edit = toml_edits.set_value if key in document.fields else toml_edits.add_key
        data = apply_fixes(data, edit(Document(data), key, value)[:1])
    title = f"Use {code(suited['model'])} at {values[EFFORT]} effort"
    fix = fix_between(title, document.data, data, values)
    return [fix] if fix else []
