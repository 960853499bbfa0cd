"""OpenCode's answers to the audit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rules.hosts.host import ExplicitCall, FieldFault, Host, InlineShell, StartFault
from rules.hosts.layout import Layout, Telltale
from rules.hosts.opencode import OPENCODE, access, fields, loader, parts, places, starts
from rules.hosts.opencode.form import FORM
from rules.hosts.site import Site
from rules.hosts.tree import File
from rules.model.access import Access
from rules.model.config import Config
from rules.model.definition import Definition, Kind, Scope
from rules.model.fix import Fix
from rules.model.fleet import Fleet, Loaded
from rules.model.parts import Launch, Parts


class OpenCode(Host):
    id = OPENCODE
    names_are_slugs = True
    rank = 50
    layout = Layout(
        folders=(places.HOME,),
        signs=places.SIGNS,
        homes={
            Kind.AGENT: (".opencode/agents", ".opencode/agent"),
            Kind.SKILL: (".opencode/skills", ".opencode/skill", *places.SHARED_SKILLS),
            Kind.COMMAND: (".opencode/commands", ".opencode/command"),
        },
        telltales=(Telltale(Kind.AGENT, ".md", r"""^mode: *["']?(?:subagent|primary|all)\b"""),),
        user_paths=(
            *(
                f"{home}/{part}"
                for home in (places.USER_HOME, places.HOME)
                for part in places.PARTS
            ),
            f"{places.USER_HOME}/config.json",
            *places.SHARED_SKILLS,
        ),
        settings=(*places.CONFIGS, *(f"{places.HOME}/{name}" for name in places.CONFIGS)),
    )
    form = FORM
    agent_argument = "subagent_type"
    manual_switch = "Deny it under `permission.skill` in `opencode.json`"

    def uses(self, site: Site) -> bool:
        return _has_traces(site) and bool(loader.packages(site))

    def load(self, site: Site) -> Loaded:
        return loader.load(site)

    def member(self, site: Site, file: File) -> Definition | None:
        return loader.member(site, file)

    def command_member(self, file: File, name: str) -> Definition | None:
        return loader.command_member(file, name)

    def built_in(self, kind: Kind) -> Mapping[str, str]:
        return dict.fromkeys(self.facts["built_in"][kind], "")

    def known_keys(self, kind: Kind) -> Sequence[str]:
        if kind is Kind.SKILL:
            return ()
        return ["name", *(key for key in self.facts[kind] if not key.startswith("_"))]

    def keys_of_others(self, kind: Kind) -> Sequence[str]:
        return ["permissions"] if kind is Kind.AGENT else []  # its next major version's

    def field_faults(self, definition: Definition, config: Config) -> Iterable[FieldFault]:
        return fields.field_faults(definition, config)

    def parts(self, definition: Definition) -> Parts:
        return parts.agent_parts(definition) if definition.kind is Kind.AGENT else Parts()

    def configured_parts(self, site: Site) -> Parts:
        return parts.configured_parts(site) if _has_traces(site) else Parts()

    def inline_shell(self, definition: Definition) -> Sequence[InlineShell]:
        return () if definition.kind is Kind.AGENT else parts.inline_shell(definition.document)

    def inline_setting(self, definition: Definition) -> Launch:
        return Launch(start=definition.root if definition.scope is Scope.PROJECT else None)

    def access(self, definition: Definition) -> Access:
        return Access(access.agent_tools(definition)) if definition.kind is Kind.AGENT else Access()

    def is_main_agent(self, fleet: Fleet, agent: Definition) -> bool:
        return not agent.listed

    def calls(self, definition: Definition) -> Iterator[ExplicitCall]:
        document = definition.document
        if definition.kind is Kind.COMMAND and (agent := document.get("agent")):
            yield ExplicitCall(Kind.AGENT, str(agent), document.span("agent")[0], "agent")

    def start_faults(self, fleet: Fleet, definition: Definition) -> Iterable[StartFault]:
        is_run = definition.kind is Kind.COMMAND and definition.is_sound
        return starts.start_faults(definition) if is_run else ()

    def set_field(
        self, definition: Definition, key: str, value: Any, title: str | None = None
    ) -> list[Fix]:
        """An entry of a config is JSON, which is not edited."""
        return [] if definition.role else super().set_field(definition, key, value, title)

    def without_tools(self, agent: Definition, spare: Sequence[str]) -> list[Fix]:
        return [] if agent.role else access.without_tools(agent.document, spare)


def _has_traces(site: Site) -> bool:
    return bool(site.holders(places.HOME, *places.CONFIGS))


HOST = OpenCode()
