"""The settings outside an agent's file that decide its model."""

import json
from typing import Any, NamedTuple

from rules.formats.toml import parse_toml
from rules.hosts.cache import by_content
from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.hosts.tree import join
from rules.model.definition import Definition, Scope
from rules.model.fleet import Fleet
from rules.model.snapshot import Unreadable
from rules.model.sources import MANAGED_PREFIX, USER_PREFIX

DEFAULT = "CLAUDE_CODE_SUBAGENT_MODEL"
FORCE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE"


class Settings(NamedTuple):
    default: str | None = None  # for an agent that names no model
    default_from: str = ""  # the file that sets it
    forced_from: str = ""  # the file that overrides every agent's own model
    available: tuple[str, ...] | None = None
    available_from: str = ""


def settings_for(fleet: Fleet, agent: Definition) -> Settings:
    root = agent.root if agent.scope is Scope.PROJECT else ""
    key = agent.host, root if fleet.sources.cwd is None else fleet.sources.cwd
    known = fleet.derive(_known)
    if key not in known:
        read = {CLAUDE: _claude, CODEX: _codex}.get(agent.host)
        known[key] = read(fleet, key[1]) if read else Settings()
    return known[key]


def _known(fleet: Fleet) -> dict[tuple[str, str], Settings]:
    return {}


def _claude(fleet: Fleet, start: str) -> Settings:
    """A later file beats an earlier one, but their lists of models add up."""
    settings = Settings()
    managed = f"{MANAGED_PREFIX}managed-settings.json"
    for path in (
        f"{USER_PREFIX}.claude/settings.json",
        join(start, ".claude/settings.json"),
        join(start, ".claude/settings.local.json"),
        managed,
    ):
        values = _values(fleet, path)
        env = _table(values, "env")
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


def _codex(fleet: Fleet, start: str) -> Settings:
    for folder in (join(start, ".codex"), ".codex", f"{USER_PREFIX}.codex"):
        path = f"{folder}/config.toml"
        model = _table(_values(fleet, path), "agents").get("default_subagent_model")
        if model and isinstance(model, str):
            return Settings(model, path)
    return Settings()


def _table(values: dict[str, Any], key: str) -> dict[str, Any]:
    value = values.get(key)
    return value if isinstance(value, dict) else {}


def _values(fleet: Fleet, path: str) -> dict[str, Any]:
    try:
        return _parse(fleet.sources.read(path), path.endswith(".toml"))
    except Unreadable:
        return {}


@by_content
def _parse(data: bytes, is_toml: bool) -> dict[str, Any]:
    """A file that does not parse sets nothing."""
    try:
        values = parse_toml(data).values if is_toml else json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return dict(values) if isinstance(values, dict) else {}
