"""`config.toml`: the faults that stop Codex, and the switches that hide its agents."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from rules.formats.faults import not_utf8
from rules.formats.toml import Toml, parse_toml
from rules.formats.toml_faults import bad_toml
from rules.hosts.codex import facts
from rules.hosts.codex.settings import server_faults, value_faults
from rules.hosts.tree import File, Tree
from rules.model.definition import Fault, Scope
from rules.model.paths import join
from rules.model.snapshot import Unreadable

AGENT_ONLY = ("name", "description", "nickname_candidates")
THREADS = ("max_threads", "max_concurrent_threads_per_session")
SWITCHES = (("agents", "enabled"), ("agents", "max_depth"), ("features", "multi_agent"))


@dataclass(frozen=True)
class ConfigLayer:
    """One `.codex` folder. A later layer beats an earlier one."""

    tree: Tree
    root: str
    toml: Toml
    faults: tuple[Fault, ...]
    file: File | None = None

    @property
    def folder(self) -> str:
        return join(self.root, ".codex")

    @property
    def path(self) -> str:
        return f"{self.tree.prefix}{self.folder}/config.toml"

    def may_declare(self, file_name: str) -> bool:
        """Whether a config that cannot be parsed names this file, perhaps as a role's."""
        if self.file is None or not self.faults or self.toml.values:
            return False
        text = self.file.read().replace(b"\0", b"").decode(errors="replace")  # it may be UTF-16
        return any(f"/{file_name}{quote}" in text for quote in "\"'")

    def table(self, key: str) -> dict[str, Any]:
        value = self.toml.values.get(key)
        return value if isinstance(value, dict) else {}


def read_layer(tree: Tree, root: str, extra: tuple[str, ...]) -> ConfigLayer:
    file = tree.file(join(root, ".codex/config.toml"))
    # One that cannot be read is often a link to a file of one's own, and says nothing here.
    with suppress(Unreadable):
        if file:
            toml, faults = file.parsed(_read_config, tree.scope is Scope.PROJECT, extra)
            return ConfigLayer(tree, root, toml, faults, file)
    return ConfigLayer(tree, root, Toml(""), ())


def _read_config(
    data: bytes, in_project: bool, extra: tuple[str, ...]
) -> tuple[Toml, tuple[Fault, ...]]:
    if fault := not_utf8(data):
        return Toml(""), (fault,)
    toml = parse_toml(data)
    if toml.error:
        return toml, (bad_toml(toml, toml.error),)
    dropped = (*AGENT_ONLY, *(facts()["user_only_keys"] if in_project else ()))
    keys = [key for key in toml.values if key in facts()["keys"] and key not in dropped]
    return toml, tuple(value_faults(toml, keys, extra)) or tuple(_refused_values(toml))


def _refused_values(toml: Toml) -> Iterator[Fault]:
    if toml.values.get("approval_policy") == "untrusted":
        reason = '`approval_policy = "untrusted"` is no longer supported'
        yield Fault("retired-value", reason, *toml.span(("approval_policy",)), "Remove it.")
    agents = toml.values.get("agents")
    limits = {key: agents[key] for key in THREADS if isinstance(agents, dict) and key in agents}
    for key, limit in limits.items():
        if limit == 0 or len(limits) > 1:
            reason = (
                f"`{key}` is 0" if limit == 0 else f"`{key}` and `{THREADS[1]}` are one setting"
            )
            remedy = "Set it once, to 1 or more."
            yield Fault("thread-limit", reason, *toml.span(("agents", key)), remedy)
            return


def fatal_faults(layers: list[ConfigLayer]) -> list[tuple[ConfigLayer, Fault]]:
    # Layers are merged first, so one may adjust a server that another defines.
    complete = {
        name: server
        for layer in layers
        for name, server in layer.table("mcp_servers").items()
        if isinstance(server, dict) and ("command" in server or "url" in server)
    }
    return [
        (layer, replace(fault, outcome="does not start"))
        for layer in layers
        for fault in (*layer.faults, *server_faults(layer.toml, complete))
    ]


def switched_off(layers: list[ConfigLayer]) -> list[tuple[ConfigLayer, Fault]]:
    """The setting, if any, with which Codex offers no agent at all."""
    for table, key in SWITCHES:
        layer = next((layer for layer in reversed(layers) if key in layer.table(table)), None)
        if layer and layer.table(table)[key] == 0:
            reason = f"`{table}.{key}` switches subagents off"
            remedy = "Remove the setting if the agents are meant to be used."
            span = layer.toml.span((table, key))
            fault = Fault("agents-disabled", reason, *span, remedy, outcome="offers no agent")
            return [(layer, fault)]
    return []
