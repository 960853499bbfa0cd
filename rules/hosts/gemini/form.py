"""A Gemini CLI agent, for porting."""

import re
from dataclasses import replace
from typing import ClassVar

from rules.hosts.forms import (
    Ability,
    Form,
    Grant,
    NeutralAgent,
    ServerTool,
    Trait,
    Values,
    Written,
    slug,
)
from rules.hosts.gemini import facts
from rules.hosts.kin import model_family, model_id

NAME = re.compile(r"[a-z0-9_-]+")
SERVER_TOOL = re.compile(r"mcp_(?:\*|([A-Za-z0-9.:-]+)_(\*|(?!_+\Z)[\w.:-]+))", re.ASCII)


class GeminiForm(Form):
    keys = tuple(key for key in facts()["local_agent"] if key not in ("name", "description"))
    trait_keys: ClassVar = {
        Trait.MODEL: "model",
        Trait.MAX_TURNS: "max_turns",
        Trait.TEMPERATURE: "temperature",
        Trait.TITLE: "display_name",
    }
    access_keys = ("tools", "kind")
    tools: ClassVar = {
        Ability.READ: ("read_file", "read_many_files"),
        Ability.GREP: ("grep_search", "search_file_content"),
        Ability.GLOB: ("glob", "list_directory"),
        Ability.EDIT: ("replace",),
        Ability.CREATE: ("write_file",),
        Ability.SHELL: ("run_shell_command",),
        Ability.FETCH: ("web_fetch",),
        Ability.WEB_SEARCH: ("google_web_search",),
        Ability.SKILL: ("activate_skill",),
        Ability.TODO: ("write_todos",),
    }
    is_closed = True

    def grants(self, tool: str) -> tuple[Grant, ...]:
        if found := SERVER_TOOL.fullmatch(tool):
            return (ServerTool(found[1] or "*", found[2] or "*"),)
        return super().grants(tool)

    def tool_name(self, grant: Grant) -> str | None:
        if not isinstance(grant, ServerTool):
            return super().tool_name(grant)
        name = "mcp_*" if grant.server == "*" else f"mcp_{grant.server}_{grant.tool}"
        return name if SERVER_TOOL.fullmatch(name) else None

    def has_model(self, model: str) -> bool:
        return model in facts()["model_aliases"] or model.startswith(("gemini-", "gemma-"))

    def with_access(self, agent: NeutralAgent, values: Values) -> NeutralAgent:
        """Its agents never call other agents."""
        agent = super().with_access(agent, values)
        return replace(agent, withheld={Ability.DELEGATE: ""})

    def write(self, agent: NeutralAgent) -> Written:
        settings = self.settings(agent, model=suited_model(agent.traits.get(Trait.MODEL)))
        names, lost = self.allow_list(agent)
        fields = {"name": agent.name, **settings.fields}
        if not NAME.fullmatch(agent.name):
            fields |= {"name": slug(agent.stem) or slug(agent.name), "display_name": agent.name}
        if names is not None:
            fields["tools"] = names
        unkept = (agent.manual_by,) if agent.manual_by else ()
        return Written(fields, (*settings.lost, *lost), unkept)


def suited_model(model: object) -> str | None:
    """Gemini's model for the work that another host's model does."""
    family = model_family(model)
    if family is None:
        return None
    own = model_id(model) if family.provider == "google" else None
    return own or str(facts()["suits"][family.tier]["model"])


FORM = GeminiForm()
