"""Gemini CLI's answers to the audit."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from rules.hosts.gemini import GEMINI, agents, loader, parts, places, starts, tools
from rules.hosts.gemini.form import FORM, suited_model
from rules.hosts.host import FieldFault, Flaw, Host, InlineShell, StartFault
from rules.hosts.launches import standing_privileges
from rules.hosts.layout import Layout, Telltale
from rules.hosts.models import choice, field_text, own_or_parents
from rules.hosts.porting import set_or_inherit
from rules.hosts.site import Site
from rules.hosts.tool_lists import without_entries
from rules.hosts.tree import File
from rules.model.access import Access, ModelChoice
from rules.model.config import Config
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit
from rules.model.fix import Fix
from rules.model.fleet import Fleet, Loaded
from rules.model.parts import Launch, Parts
from rules.model.words import code

SKILL_FOLDERS = (".gemini/skills", ".agents/skills")
# A name that is none of these may be an alias from somebody's settings.
OTHER_MAKERS = re.compile(r"(?i)claude|sonnet|opus|haiku|fable|gpt-|/")


class GeminiCli(Host):
    id = GEMINI
    rank = 40
    layout = Layout(
        folders=places.SIGNS,
        signs=(*places.SIGNS, places.MANIFEST),
        homes={
            Kind.AGENT: (".gemini/agents",),
            Kind.SKILL: SKILL_FOLDERS,
            Kind.COMMAND: (".gemini/commands",),
        },
        user_paths=(".gemini/agents", ".gemini/commands", places.SETTINGS, *SKILL_FOLDERS),
        telltales=(
            Telltale(Kind.AGENT, ".md", r"^(?:kind: *(?:local|remote)|max_turns:|timeout_mins:)"),
            Telltale(
                Kind.AGENT, ".md", r"^(?:tools:.*|\s*- )\b(?:run_shell_command|grep_search)\b"
            ),
            Telltale(Kind.COMMAND, ".toml", r"^prompt[ \t]*="),
        ),
        manifests=(places.MANIFEST,),
        guides=(r"GEMINI\.md",),
        context=(r"\.gemini/\.env\Z",),
    )
    form = FORM
    agent_argument = "agent_name"
    manual_switch = "List it under `skills.disabled` in `.gemini/settings.json`"
    tool_keys = ("tools",)

    def load(self, site: Site) -> Loaded:
        return loader.load(site)

    def member(self, site: Site, file: File) -> Definition | None:
        return loader.member(site, file)

    def command_member(self, file: File, name: str) -> Definition | None:
        return loader.command_member(file, name)

    def built_in(self, kind: Kind) -> Mapping[str, str]:
        return dict.fromkeys(self.facts["built_in"][kind], "")

    def field_faults(self, definition: Definition, config: Config) -> Iterator[FieldFault]:
        if definition.kind is Kind.COMMAND and definition.claim:
            yield FieldFault(Flaw.BAD_VALUE, self._renamed(definition))
        if definition.kind is not Kind.AGENT:
            return
        yield from tools.ignored_filters(definition)
        yield from tools.withheld_tools(definition)
        model = field_text(definition, "model") or ""
        is_foreign = OTHER_MAKERS.search(model.removeprefix("models/"))
        if is_foreign and model not in config.extra_models:
            yield FieldFault(Flaw.BAD_VALUE, _foreign_model(definition, model))

    def _renamed(self, command: Definition) -> Hit:
        is_built_in = command.claim in self.built_in(Kind.COMMAND)
        message = (
            f"Gemini CLI offers this command only as {code(f'/{command.name}')}, because "
            f"{'a built-in' if is_built_in else 'another'} command is also called "
            f"{code(command.claim)}. Rename the file."
        )
        return Hit(command.path, 1, 1, message, "name")

    def parts(self, definition: Definition) -> Parts:
        return parts.agent_parts(definition) if definition.kind is Kind.AGENT else Parts()

    def configured_parts(self, site: Site) -> Parts:
        is_there = site.holders(places.HOME, places.MANIFEST)
        return parts.configured_parts(site) if is_there else Parts()

    def inline_shell(self, definition: Definition) -> Sequence[InlineShell]:
        return parts.inline_shell(definition.document) if definition.kind is Kind.COMMAND else ()

    def inline_setting(self, definition: Definition) -> Launch:
        return parts.setting_of(definition)

    def access(self, definition: Definition) -> Access:
        document = definition.document
        if definition.kind is not Kind.AGENT or not document.fields.keys().isdisjoint(
            agents.CARD_KEYS
        ):
            return Access()
        return Access(tools.agent_tools(document), standing_privileges(document, "mcp_servers", {}))

    def model(self, site: Site, agent: Definition) -> ModelChoice:
        if field_text(agent, "model") == "inherit":
            return choice(agent, None, "The parent's model, as the agent asks.", self.effort_key)
        return own_or_parents(agent, self.effort_key)

    def start_faults(self, fleet: Fleet, definition: Definition) -> Iterable[StartFault]:
        is_run = definition.kind is Kind.COMMAND and definition.is_sound
        return starts.start_faults(definition) if is_run else ()

    def without_tools(self, agent: Definition, spare: Sequence[str]) -> list[Fix]:
        return without_entries(agent.document, spare, tools.current_name)


def _foreign_model(agent: Definition, model: str) -> Hit:
    meant = suited_model(model)
    way_out = f"Write {code(meant)}" if meant else "Name a Gemini model"
    return Hit(
        agent.path,
        *agent.document.span("model"),
        f"Gemini CLI asks Google's API for the model {code(model)} as written, which is no name of "
        f"a Gemini model. {way_out}, or remove the line to use the parent's.",
        subject="model",
        fixes=partial(set_or_inherit, agent.document, meant),
    )


HOST = GeminiCli()
