"""Copilot's answers to the audit."""

from collections.abc import Iterable, Mapping, Sequence

from rules.hosts import plugin_files
from rules.hosts.copilot import (
    COPILOT,
    access,
    calls,
    loader,
    model_faults,
    parts,
    places,
    plugins,
    tool_faults,
)
from rules.hosts.copilot.form import CopilotForm
from rules.hosts.host import Budget, ExplicitCall, FieldFault, Host
from rules.hosts.layout import Attachment, Layout, Telltale
from rules.hosts.site import Site
from rules.hosts.tool_lists import without_entries
from rules.hosts.tree import File
from rules.model.access import Access
from rules.model.config import Config
from rules.model.definition import Definition, Fault, Kind
from rules.model.fix import Fix
from rules.model.fleet import Loaded
from rules.model.parts import Parts
from rules.model.plugin import Plugin


class Copilot(Host):
    id = COPILOT
    rank = 30
    form = CopilotForm()
    layout = Layout(
        folders=(*places.OWN, ".github/chatmodes", ".github/plugin", ".copilot"),
        signs=places.OWN,
        presumed_by=".agents/skills",
        homes={Kind.AGENT: places.AGENT_FOLDERS, Kind.SKILL: places.SKILL_FOLDERS},
        user_paths=(".copilot/agents", *places.USER_SKILL_FOLDERS),
        endings=(".agent.md", ".chatmode.md"),
        other_prompt_keys=(
            *("agent", "applyTo", "argument-hint", "description", "excludeAgent", "mode"),
            *("model", "name", "tools"),
        ),
        other_prompts=(".chatmode.md", ".instructions.md", ".prompt.md"),
        telltales=(Telltale(Kind.AGENT, ".agent.md", "^description:"),),
        manifests=(places.PLUGIN, places.MARKETPLACES[0]),
        other_manifests=("plugin.json", "marketplace.json"),
        guides=(
            r"\.github/copilot-instructions\.md",
            r"\.github/instructions/.*\.instructions\.md",
        ),
        scoped_guides=(".instructions.md", "applyTo"),
        guards=(r"\.github/hooks/.*",),
        context=(
            r"\.github/(?:instructions|prompts|hooks|copilot)",
            r"[^/]+\.(?:instructions|prompt)\.md\Z",
        ),
        # As VS Code's source reads it. The CLI leaves it to the model.
        attachment=Attachment("#file:", is_from_own_folder=True, ends_at_space=True),
    )
    tool_keys = ("tools",)
    effort_key = "reasoning-effort"
    manual_switch = "Add `disable-model-invocation: true`"
    is_strict_with_yaml = True

    def load(self, site: Site) -> Loaded:
        return loader.load(site)

    def load_plugins(self, site: Site) -> Loaded:
        is_there = site.holders(*places.MARKETPLACES, *places.OWN_MANIFESTS)
        return plugins.load_plugins(site) if is_there else Loaded()

    def member(self, site: Site, file: File) -> Definition | None:
        return loader.member(site, file)

    def would_skip(self, definition: Definition, config: Config) -> Fault | None:
        return loader.would_skip(definition, config.extra_keys)

    def built_in(self, kind: Kind) -> Mapping[str, str]:
        return dict.fromkeys(self.facts["built_in_agents"] if kind is Kind.AGENT else (), "")

    def budget(self, kind: Kind) -> Budget | None:
        if kind is not Kind.SKILL:
            return None
        cost = "Past it, skills are listed by name alone"
        return Budget(self.facts["skill_listing_characters"], "characters", cost)

    def known_keys(self, kind: Kind) -> Sequence[str]:
        return list(self.facts.get(f"{kind}_keys", ()))

    def keys_of_others(self, kind: Kind) -> Sequence[str]:
        return list(self.facts["editor_agent_keys"]) if kind is Kind.AGENT else []

    def parts(self, definition: Definition) -> Parts:
        return parts.own_parts(definition)

    def configured_parts(self, site: Site) -> Parts:
        return parts.project_parts(site) if site.holders(*places.PART_SIGNS) else Parts()

    def plugin_parts(self, site: Site, plugin: Plugin) -> Parts:
        return plugin_files.plugin_parts(site.project, plugin, parts.PLUGINS)

    def field_faults(self, definition: Definition, config: Config) -> Iterable[FieldFault]:
        # The tools of an agent in `.claude` are Claude Code's, and for that host to judge.
        is_own = definition.kind is Kind.AGENT and "/.claude/" not in f"/{definition.path}"
        if is_own:
            yield from tool_faults.tool_faults(definition, config)
            yield from model_faults.model_faults(definition)

    def is_manual(self, definition: Definition) -> bool:
        return definition.document.get("disable-model-invocation") is True

    def calls(self, definition: Definition) -> Iterable[ExplicitCall]:
        return (
            definition.document.fact(calls.explicit_calls) if definition.kind is Kind.AGENT else ()
        )

    def access(self, definition: Definition) -> Access:
        return (
            access.agent_access(definition.document) if definition.kind is Kind.AGENT else Access()
        )

    def without_tools(self, agent: Definition, spare: Sequence[str]) -> list[Fix]:
        return without_entries(agent.document, spare, access.main_alias)


HOST = Copilot()
