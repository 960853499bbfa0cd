"""The settings outside an agent's file that decide its model, or run it as the main agent."""

import json
from typing import Any, NamedTuple

from rules.hosts.models import choice, field_text
from rules.hosts.site import Site
from rules.model.access import ModelChoice
from rules.model.definition import Definition, Scope
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.sources import MANAGED_PREFIX, USER_PREFIX
from rules.model.words import code

DEFAULT = "CLAUDE_CODE_SUBAGENT_MODEL"
FORCE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE"
SETTINGS = ".claude/settings.json"


class ModelSettings(NamedTuple):
    default: str | None = None  # for an agent that names no model
    default_from: str = ""  # the file that sets it
    forced_from: str = ""  # the file that overrides every agent's own model
    available: tuple[str, ...] | None = None
    available_from: str = ""


def agent_model(site: Site, agent: Definition) -> ModelChoice:
    settings = site.once(_model_settings, site.start_of(agent))
    return choice(agent, *_model(field_text(agent, "model"), settings), effort_key="effort")


def is_main_agent(fleet: Fleet, agent: Definition) -> bool:
    """Whether the project's settings, or its plugin's own, name it under `agent`."""
    is_plugins = agent.scope is Scope.PLUGIN
    places = [SETTINGS, join(agent.root, "settings.json" if is_plugins else SETTINGS)]
    names = {agent.label, agent.label.partition(":")[2]} if is_plugins else {agent.label}
    for path in places:
        try:
            if str(fleet.sources.project.parsed(path, parse_settings).get("agent")) in names:
                return True
        except Unreadable:
            continue
    return False


def _model_settings(site: Site, start: str) -> ModelSettings:
    """A later file beats an earlier one, but their lists of models add up."""
    settings = ModelSettings()
    managed = f"{MANAGED_PREFIX}managed-settings.json"
    for path in (
        USER_PREFIX + SETTINGS,
        join(start, SETTINGS),
        join(start, ".claude/settings.local.json"),
        managed,
    ):
        values = site.parsed(path, parse_settings) or {}
        env = values["env"] if isinstance(values.get("env"), dict) else {}
        if isinstance(model := env.get(DEFAULT), str):
            default = None if model.strip() in ("", "inherit") else model.strip()
            settings = settings._replace(default=default, default_from=path)
        if FORCE in env:
            is_on = str(env[FORCE]).lower() in ("1", "true")
            settings = settings._replace(forced_from=path if is_on else "")
        if isinstance(models := values.get("availableModels"), list):
            earlier = () if path == managed else settings.available or ()
            names = (*earlier, *(name for name in models if isinstance(name, str)))
            settings = settings._replace(available=names, available_from=path)
    return settings


def parse_settings(data: bytes) -> dict[str, Any]:
    """A file that does not parse sets nothing."""
    try:
        values = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return values if isinstance(values, dict) else {}


def _model(declared: str | None, settings: ModelSettings) -> tuple[str | None, str]:
    """The model that runs, and a sentence on where it comes from."""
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
