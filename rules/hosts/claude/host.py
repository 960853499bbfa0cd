"""Claude Code's answers to the audit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rules.hosts.claude import (
    CLAUDE,
    access,
    bundled_tools,
    calls,
    commands,
    inline_shell,
    loader,
    own_parts,
    plugin_parts,
    project_parts,
    schema,
    settings,
    starts,
    unread_settings,
)
from rules.hosts.claude.folders import HOME
from rules.hosts.claude.form import ClaudeForm
from rules.hosts.claude.grant_faults import grant_faults, retired_in_prompt
from rules.hosts.claude.places import FOLDER, MARKETPLACE, PART_FILES, PLUGIN
from rules.hosts.claude.prompt_tools import prompt_tool_faults
from rules.hosts.claude.skills import is_manual
from rules.hosts.claude.text import limit
from rules.hosts.claude.tool_faults import tool_faults
from rules.hosts.claude.values import bad_values, idle_in_skill, ignored_fields, retired_model
from rules.hosts.host import (
    Budget,
    CardShape,
    ExplicitCall,
    FieldFault,
    Flaw,
    Host,
    InlineShell,
    StartFault,
)
from rules.hosts.layout import Attachment, Layout
from rules.hosts.site import Site
from rules.hosts.tree import File
from rules.model.access import Access, ModelChoice
from rules.model.config import Config
from rules.model.definition import Definition, Fault, Kind, Scope
from rules.model.eval_cases import EvalCase
from rules.model.finding import Hit
from rules.model.fix import Fix
from rules.model.fleet import Fleet, Loaded
from rules.model.parts import Launch, Owner, Part, Parts
from rules.model.plugin import Plugin
from rules.model.snapshot import Snapshot


class ClaudeCode(Host):
    id = CLAUDE
    rank = 10
    form = ClaudeForm()
    layout = Layout(
        folders=(HOME, FOLDER),
        signs=(HOME, FOLDER),
        homes={
            Kind.AGENT: (".claude/agents",),
            Kind.SKILL: (".claude/skills",),
            Kind.COMMAND: (".claude/commands",),
        },
        watched=".claude/agents",
        user_paths=(".claude/agents", ".claude/skills", ".claude/commands"),
        manifests=(PLUGIN, MARKETPLACE),
        guides=(r"(?:\.claude/)?CLAUDE\.md",),
        guards=(r"\.claude/(?:settings\.json|hooks/.*)",),
        context=(r"claude\.\w+\.md\Z",),
        skill_variable="CLAUDE_SKILL_DIR",
        plugin_variable="CLAUDE_PLUGIN_ROOT",
        other_variables=("CLAUDE_PLUGIN_DATA",),
        attachment=Attachment("@"),
    )
    card = CardShape(checks_instructions=False, model_point="declared", has_bonus=True)
    tool_keys = ("tools", "disallowedTools")
    asking_tool = "AskUserQuestion"
    manual_switch = "Add `disable-model-invocation: true`"
    refuses_manual = True
    names_are_slugs = True
    mistaken_variables = (
        r"CLAUDE_FILE_PATHS?|CLAUDE_TOOL_\w+|TOOL_NAME|TOOL_(?:IN|OUT)PUT(?!_DIR)(?:_\w+)?"
    )
    can_agents_ask = False

    def load(self, site: Site) -> Loaded:
        return loader.load(site)

    def validation_faults(self, site: Site, manifest: str) -> Iterable[Fault]:
        return schema.validation_faults(site, manifest)

    def member(self, site: Site, file: File) -> Definition | None:
        return loader.member(site, file)

    def command_member(self, file: File, name: str) -> Definition | None:
        if not file.name.endswith(".md"):
            return None
        return commands.judge_command(file, name).define(
            file, self.id, Kind.COMMAND, Scope.COLLECTION, ""
        )

    def built_in(self, kind: Kind) -> Mapping[str, str]:
        names = self.facts["built-in"]
        typed = names["commands"] if kind is Kind.COMMAND else ()
        return dict.fromkeys([*names.get(f"{kind.traits.listed_with}s", ()), *typed], "")

    def budget(self, kind: Kind) -> Budget:
        if kind is Kind.AGENT:
            cost = "They are sent with every request"
            return Budget(limit("agent-listing-tokens"), "tokens", cost)
        cost = "Past it, skills are listed by name alone"
        return Budget(limit("skill-listing-characters"), "characters", cost)

    def known_keys(self, kind: Kind) -> Sequence[str]:
        keys: Sequence[str] = self.facts["fields"].get(kind.traits.listed_with, ())
        return keys

    def knows_every_key(self, kind: Kind) -> bool:
        return kind is Kind.AGENT  # a skill's other keys are the specification's business

    def field_faults(self, definition: Definition, config: Config) -> Iterator[FieldFault]:
        yield from (FieldFault(Flaw.BAD_VALUE, hit) for hit in bad_values(definition, config))
        if definition.kind is Kind.AGENT:
            yield from tool_faults(definition, config)
            yield from prompt_tool_faults(definition, config)
            yield from (FieldFault(Flaw.IGNORED, hit) for hit in ignored_fields(definition))
        else:
            yield from grant_faults(definition, config)
            yield from (FieldFault(Flaw.IGNORED, hit) for hit in idle_in_skill(definition))
        yield from retired_in_prompt(definition, config)
        yield from (FieldFault(Flaw.RETIRED_MODEL, h) for h in retired_model(definition, config))

    def bundled_tool_faults(self, fleet: Fleet, definition: Definition) -> Iterable[Hit]:
        return bundled_tools.unprefixed_tools(fleet, definition)

    def unread_settings(self, site: Site) -> Iterable[Hit]:
        return unread_settings.unread_settings(site)

    def tool_prefix(self, server: Part) -> str:
        return bundled_tools.tool_prefix(server)

    def parts(self, definition: Definition) -> Parts:
        if definition.document.fields.keys().isdisjoint(self.facts["fields"]["parts"]):
            return Parts()
        return own_parts.own_parts(definition)

    def configured_parts(self, site: Site) -> Parts:
        return project_parts.project_parts(site) if site.holders(*PART_FILES) else Parts()

    def plugin_parts(self, site: Site, plugin: Plugin) -> Parts:
        entry = plugin.entry and (plugin.entry.name.path, plugin.entry.name.text)
        return plugin_parts.plugin_parts(
            site.project, Owner.plugin(plugin.name, plugin.root), entry
        )

    def inline_setting(self, definition: Definition) -> Launch:
        return own_parts.inline_setting(definition)

    def access(self, definition: Definition) -> Access:
        return access.agent_access(definition) if definition.kind is Kind.AGENT else Access()

    def model(self, site: Site, agent: Definition) -> ModelChoice:
        return settings.agent_model(site, agent)

    def is_main_agent(self, fleet: Fleet, agent: Definition) -> bool:
        return settings.is_main_agent(fleet, agent)

    def inline_shell(self, definition: Definition) -> Sequence[InlineShell]:
        return (
            ()
            if definition.kind is Kind.AGENT
            else definition.document.fact(inline_shell.inline_shell)
        )

    def start_faults(self, fleet: Fleet, definition: Definition) -> Iterable[StartFault]:
        return () if definition.kind is Kind.AGENT else starts.start_faults(fleet, definition)

    def is_manual(self, definition: Definition) -> bool:
        return definition.kind is not Kind.AGENT and is_manual(definition.document)

    def runs_as_subagent(self, definition: Definition) -> bool:
        return definition.kind is Kind.AGENT or definition.document.get("context") == "fork"

    def calls(self, definition: Definition) -> Iterable[ExplicitCall]:
        return definition.document.fact(calls.explicit_calls, definition.kind)

    def names_for(self, definition: Definition, call: ExplicitCall) -> Iterable[str]:
        return calls.names_for(definition, call)

    def permitted_skills(self, fleet: Fleet) -> Iterable[tuple[str, ExplicitCall]]:
        return calls.permitted_skills(fleet)

    def call_forms(self, kind: Kind, word: str) -> Iterable[str]:
        return calls.call_forms(kind, word)

    def tool_names(self) -> Iterable[str]:
        groups = ("resolve", "conditional", "withheld", "retired", "aliases")
        return [name for group in groups for name in self.facts["tools"][group]]

    def eval_cases(self, project: Snapshot, paths: Iterable[str]) -> Sequence[EvalCase]:
        from rules.hosts.claude.eval_cases import eval_cases  # late: few projects have any

        return eval_cases(project, paths)

    def without_tools(self, agent: Definition, spare: Sequence[str]) -> list[Fix]:
        return access.without_tools(agent.document, spare)


HOST = ClaudeCode()
