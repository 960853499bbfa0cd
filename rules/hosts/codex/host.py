"""Codex's answers to the audit."""

from collections.abc import Iterable, Iterator, Mapping

from rules.hosts import plugin_files
from rules.hosts.codex import (
    CODEX,
    agent_fields,
    commands,
    loader,
    parts,
    plugins,
    skill_metadata,
    unread_settings,
)
from rules.hosts.codex.form import EFFORT, CodexForm
from rules.hosts.codex.places import FOLDERS, MARKETPLACE, PLUGIN
from rules.hosts.host import CardShape, FieldFault, Flaw, Host, IdleField
from rules.hosts.launches import standing_privileges
from rules.hosts.layout import Layout, Telltale
from rules.hosts.site import Site
from rules.hosts.tree import File
from rules.model.access import Access, ModelChoice
from rules.model.config import Config
from rules.model.definition import Definition, Fault, Kind
from rules.model.finding import Hit
from rules.model.fix import Fix
from rules.model.fleet import Loaded
from rules.model.parts import Parts
from rules.model.plugin import Plugin

UNCHECKED = {"sandbox_mode": "danger-full-access", "approval_policy": "never"}


class Codex(Host):
    id = CODEX
    rank = 20
    form = CodexForm()
    layout = Layout(
        folders=(".codex", ".agents"),
        presumed_by=".agents/skills",
        homes={Kind.AGENT: (".codex/agents",), Kind.SKILL: FOLDERS},
        user_paths=(".codex/agents", ".codex/config.toml", *FOLDERS),
        telltales=(Telltale(Kind.AGENT, ".toml", r"^developer_instructions[ \t]*="),),
        manifests=(PLUGIN, MARKETPLACE),
        settings=(".codex/config.toml",),
        guides=(r"AGENTS\.md",),
        guards=(r"\.codex/(?:config\.toml|hooks.*|rules/.*)",),
        context=(r"agents\.\w+\.md\Z",),
    )
    card = CardShape(model_point="with-effort")
    agent_argument = "agent_type"
    manual_switch = "Set `policy.allow_implicit_invocation: false` in its `agents/openai.yaml`"
    effort_key = EFFORT

    def uses(self, site: Site) -> bool:
        return bool(site.holders(".codex")) and loader.uses(site)

    def load(self, site: Site) -> Loaded:
        return loader.load(site)

    def load_plugins(self, site: Site) -> Loaded:
        return plugins.load_plugins(site) if site.holders(PLUGIN, MARKETPLACE) else Loaded()

    def member(self, site: Site, file: File) -> Definition | None:
        return loader.member(site, file)

    def is_manual(self, definition: Definition) -> bool:
        return definition.kind is Kind.SKILL and not definition.listed

    def keeps_namesakes(self, kind: Kind) -> bool:
        return kind is Kind.SKILL

    def built_in(self, kind: Kind) -> Mapping[str, str]:
        names = self.facts["built_in_agents"] if kind is Kind.AGENT else ()
        return {name: self.facts["built_in_descriptions"].get(name, "") for name in names}

    def field_faults(self, definition: Definition, config: Config) -> Iterator[FieldFault]:
        if definition.kind is Kind.AGENT:
            for hit in agent_fields.bad_values(definition, config):
                yield FieldFault(Flaw.BAD_VALUE, hit)

    def unread_settings(self, site: Site) -> Iterator[Hit]:
        if site.holders(".codex"):
            yield from unread_settings.unread_settings(site)
        if site.holders("openai.yaml", "openai.yml"):
            yield from skill_metadata.metadata_faults(site)

    def idle_fields(self, agent: Definition) -> Iterable[IdleField]:
        return agent_fields.idle_fields(agent)

    def parts(self, definition: Definition) -> Parts:
        return parts.own_parts(definition)

    def configured_parts(self, site: Site) -> Parts:
        return parts.project_parts(site) if site.holders(".codex") else Parts()

    def command_fault(self, data: bytes) -> Fault | None:
        return commands.command_fault(data)

    def plugin_parts(self, site: Site, plugin: Plugin) -> Parts:
        return plugin_files.plugin_parts(site.project, plugin, parts.PLUGINS)

    def access(self, definition: Definition) -> Access:
        if definition.kind is not Kind.AGENT:
            return Access()
        return Access(standing=standing_privileges(definition.document, "mcp_servers", UNCHECKED))

    def model(self, site: Site, agent: Definition) -> ModelChoice:
        return agent_fields.agent_model(site, agent)

    def is_toml(self, definition: Definition) -> bool:
        return definition.kind is Kind.AGENT  # a role's file may have any name

    def set_model(self, agent: Definition, suited: Mapping[str, str]) -> list[Fix]:
        return agent_fields.set_model(agent.document, suited)


HOST = Codex()
