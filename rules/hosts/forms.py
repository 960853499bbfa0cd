"""An agent in no host's words, and how one host's fields are read into that and written from it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any, ClassVar, NamedTuple

from rules.hosts.tool_lists import split_tools

Values = Mapping[str, Any]


class Ability(StrEnum):
    READ = auto()
    GREP = auto()
    GLOB = auto()
    EDIT = auto()
    CREATE = auto()
    SHELL = auto()
    FETCH = auto()
    WEB_SEARCH = auto()
    DELEGATE = auto()
    SKILL = auto()
    TODO = auto()


class ServerTool(NamedTuple):
    """Tools of an MCP server. `*` stands for all of them, or for every server."""

    server: str
    tool: str = "*"


Grant = Ability | ServerTool
EVERY_SERVER = ServerTool("*")


class Trait(StrEnum):
    """A setting that several hosts have."""

    MODEL = auto()
    COLOUR = auto()
    MAX_TURNS = auto()
    TEMPERATURE = auto()
    TITLE = auto()  # a name for people


@dataclass(frozen=True)
class NeutralAgent:
    """All but the description and the prompt. Each grant has the word that it was written as."""

    name: str
    stem: str  # of its file's name
    allowed: Mapping[Grant, str] | None = None  # None: all that is not withheld
    withheld: Mapping[Grant, str] = field(default_factory=dict)
    traits: Mapping[Trait, Any] = field(default_factory=dict)
    manual_by: str = ""  # the key by which only people may start it
    strange_tools: tuple[str, ...] = ()  # allowed, and not known to be any grant
    restrictions: tuple[str, ...] = ()  # what holds it back in a way that no other host shares

    def may(self, grant: Grant) -> bool:
        return (self.allowed is None or grant in self.allowed) and grant not in self.withheld


class Written(NamedTuple):
    fields: dict[str, Any]
    lost: tuple[Trait | Grant, ...] = ()  # what the host has nothing for
    unkept: tuple[str, ...] = ()  # restrictions that would not hold


class Form:
    """The defaults suit a host whose `tools` is a list of names."""

    keys: ClassVar[tuple[str, ...]] = ()  # all that it reads, but for `name` and `description`
    trait_keys: ClassVar[Mapping[Trait, str]] = {}
    access_keys: ClassVar[tuple[str, ...]] = ("tools",)  # those that `read` translates
    guard_keys: ClassVar[tuple[str, ...]] = ()  # those that can hold an agent back
    # The names of each ability's tools. The first is the one to write.
    tools: ClassVar[Mapping[Ability, tuple[str, ...]]] = {}
    has_tool_map: ClassVar[bool] = False  # `tools` maps each name to a boolean, and is no list
    is_closed: ClassVar[bool] = False  # a key that it does not know does harm
    prompt_key: ClassVar[str] = ""  # where the file is TOML, and not Markdown with frontmatter
    ending: ClassVar[str] = ".md"

    def grants(self, tool: str) -> tuple[Grant, ...]:
        """What one entry of a list of tools gives. Empty if it is none of this host's."""
        return tuple(ability for ability, names in self.tools.items() if tool in names)

    def tool_name(self, grant: Grant) -> str | None:
        return self.tools[grant][0] if isinstance(grant, Ability) and grant in self.tools else None

    def own_tools(self, values: Values) -> set[str]:
        """The tools that are named as only this host would name them."""
        return {tool for tool in split_tools(values.get("tools")) if self.grants(tool)}

    def has_model(self, model: str) -> bool:
        """Whether the name is one that this host gives its models."""
        return False

    def read(self, values: Values, stem: str) -> NeutralAgent:
        name = values.get("name")
        traits = {trait: values[key] for trait, key in self.trait_keys.items() if key in values}
        if traits.get(Trait.MODEL) in ("inherit", "", None):
            traits.pop(Trait.MODEL, None)
        agent = NeutralAgent(name if isinstance(name, str) and name else stem, stem, traits=traits)
        return self.with_access(agent, values)

    def with_access(self, agent: NeutralAgent, values: Values) -> NeutralAgent:
        """The agent with what it may do."""
        entries = split_tools(values.get("tools"))
        if "tools" not in values or "*" in entries:
            return agent
        return replace(
            agent,
            allowed=self.named_grants(entries),
            strange_tools=tuple(tool for tool in entries if not self.grants(tool)),
            restrictions=tuple(tool for tool in entries if "(" in tool),
        )

    def named_grants(self, entries: Iterable[str]) -> dict[Grant, str]:
        return {grant: tool for tool in entries for grant in self.grants(tool)}

    def write(self, agent: NeutralAgent) -> Written:
        """The agent in this host's words. It may do nothing here that it could not do before."""
        raise NotImplementedError

    def allow_list(self, agent: NeutralAgent) -> tuple[list[str] | None, list[Grant]]:
        """The tools to list, or None for all, and the grants that this host has no tool for."""
        if agent.allowed is None and not any(map(self._could_have, agent.withheld)):
            return None, []
        wanted: list[Grant] = [*(Ability if agent.allowed is None else agent.allowed)]
        if agent.allowed is None:
            wanted.append(EVERY_SERVER)
        names, lost = [], []
        for grant in (grant for grant in wanted if grant not in agent.withheld):
            name = self.tool_name(grant)
            gives = self.grants(name) if name else ()
            if name and not any(_overlaps(one, other) for one in gives for other in agent.withheld):
                names.append(name)
            elif agent.allowed is not None:
                lost.append(grant)
        return list(dict.fromkeys(names)), lost

    def _could_have(self, grant: Grant) -> bool:
        return isinstance(grant, ServerTool) or grant in self.tools

    def settings(self, agent: NeutralAgent, **translated: Any) -> Written:
        """The traits that this host has a key for. `translated` replaces their values."""
        fields, lost = {}, []
        for trait, value in agent.traits.items():
            value = translated.get(trait, value)
            if trait in self.trait_keys and value is not None:
                fields[self.trait_keys[trait]] = value
            else:
                lost.append(trait)
        return Written(fields, tuple(lost))


def _overlaps(one: Grant, other: Grant) -> bool:
    if isinstance(one, Ability) or isinstance(other, Ability):
        return one == other
    return all(
        mine == theirs or "*" in (mine, theirs) for mine, theirs in zip(one, other, strict=True)
    )


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")
