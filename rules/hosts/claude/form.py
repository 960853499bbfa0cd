"""A Claude Code agent, for porting."""

import re
from dataclasses import replace
from typing import ClassVar

from rules.hosts.claude import facts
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
from rules.hosts.kin import colour_word, model_family, model_id
from rules.hosts.tool_lists import split_tools

SERVER_TOOL = re.compile(r"mcp__([\w-]+?)(?:__([\w-]+|\*))?")
STRICT_MODES = ("plan", "dontAsk")


class ClaudeForm(Form):
    keys = tuple(key for key in facts()["fields"]["agent"] if key not in ("name", "description"))
    trait_keys: ClassVar = {
        Trait.MODEL: "model",
        Trait.COLOUR: "color",
        Trait.MAX_TURNS: "maxTurns",
    }
    access_keys = ("tools", "disallowedTools")
    guard_keys = ("disallowedTools", "permissionMode", "hooks", "isolation")
    tools: ClassVar = {
        Ability.READ: ("Read", "NotebookRead"),
        Ability.GREP: ("Grep",),
        Ability.GLOB: ("Glob", "LS"),
        Ability.EDIT: ("Edit", "MultiEdit"),
        Ability.CREATE: ("Write",),
        Ability.SHELL: ("Bash",),
        Ability.FETCH: ("WebFetch",),
        Ability.WEB_SEARCH: ("WebSearch",),
        Ability.DELEGATE: ("Agent", "Task"),
        Ability.SKILL: ("Skill",),
        Ability.TODO: ("TodoWrite",),
    }

    def grants(self, tool: str) -> tuple[Grant, ...]:
        if found := SERVER_TOOL.fullmatch(tool):
            return (ServerTool(found[1], found[2] or "*"),)
        return super().grants(tool.partition("(")[0])

    def tool_name(self, grant: Grant) -> str | None:
        if not isinstance(grant, ServerTool):
            return super().tool_name(grant)
        if grant.server == "*":
            return None
        return f"mcp__{grant.server}" + ("" if grant.tool == "*" else f"__{grant.tool}")

    def has_model(self, model: str) -> bool:
        return model.lower() in facts()["values"]["model"] and model != "inherit"

    def with_access(self, agent: NeutralAgent, values: Values) -> NeutralAgent:
        agent = super().with_access(agent, values)
        denied = split_tools(values.get("disallowedTools"))
        restrictions = [key for key in ("hooks", "isolation") if values.get(key)]
        if values.get("permissionMode") in STRICT_MODES:
            restrictions.append("permissionMode")
        # Another host cannot be told to deny what is not known to be any of its tools.
        restrictions += [tool for tool in denied if "__" in tool and not self.grants(tool)]
        return replace(
            agent,
            withheld=self.named_grants(denied),
            restrictions=(*agent.restrictions, *restrictions),
        )

    def write(self, agent: NeutralAgent) -> Written:
        model = agent.traits.get(Trait.MODEL)
        settings = self.settings(
            agent, model=_model(model), colour=colour_word(agent.traits.get(Trait.COLOUR))
        )
        fields = {"name": slug(agent.name) or agent.stem, **settings.fields}
        denied = [self.tool_name(grant) for grant in agent.withheld]
        lost: list[Grant] = []
        if agent.allowed is None and all(denied):
            if Ability.EDIT in agent.withheld:
                denied.append("NotebookEdit")
            if Ability.SHELL in agent.withheld:
                denied += ["PowerShell", "Monitor"]
            fields |= {"disallowedTools": ", ".join(map(str, denied))} if denied else {}
        else:
            names, lost = self.allow_list(agent)
            fields["tools"] = ", ".join(names) if names else []
        unkept = (agent.manual_by,) if agent.manual_by else ()
        return Written(fields, (*settings.lost, *lost), unkept)


def _model(model: object) -> str | None:
    family = model_family(model)
    if family and family.provider == "anthropic":
        return model_id(model) or family.word
    return str(facts()["suits"][family.tier]["model"]) if family else None
