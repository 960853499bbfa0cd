"""An OpenCode agent, for porting.

An agent's own rules outrank the project's and the user's, so a port writes denials and no `allow`
for a built-in tool: whatever those settings hold back stays held back.
"""

import re
from dataclasses import replace
from typing import ClassVar

from rules.hosts.forms import (
    EVERY_SERVER,
    Ability,
    Form,
    Grant,
    NeutralAgent,
    ServerTool,
    Trait,
    Values,
    Written,
)
from rules.hosts.kin import hex_colour, model_family, model_id
from rules.hosts.opencode import facts, permissions
from rules.hosts.tool_lists import split_tools

# The tools of every MCP server are named `server_tool`.
SERVER_TOOLS = "*_*"


class OpenCodeForm(Form):
    keys = tuple(key for key in facts()["agent"] if key != "description")
    trait_keys: ClassVar = {
        Trait.MODEL: "model",
        Trait.COLOUR: "color",
        Trait.MAX_TURNS: "steps",
        Trait.TEMPERATURE: "temperature",
    }
    access_keys = ("tools", "permission", "mode")
    guard_keys = ("permission", "disable")
    tools: ClassVar = {
        Ability.READ: ("read",),
        Ability.GREP: ("grep",),
        Ability.GLOB: ("glob",),
        Ability.EDIT: ("edit",),
        Ability.CREATE: ("edit", "write"),
        Ability.SHELL: ("bash",),
        Ability.FETCH: ("webfetch",),
        Ability.WEB_SEARCH: ("websearch",),
        Ability.DELEGATE: ("task",),
        Ability.SKILL: ("skill",),
        Ability.TODO: ("todowrite",),
    }
    has_tool_map = True
    is_closed = True  # it sends them to the model's provider

    def own_tools(self, values: Values) -> set[str]:
        tools = values.get("tools")
        if isinstance(tools, dict):
            return set(tools)
        listed = set(split_tools(tools))
        return listed if all(map(self.grants, listed)) else set()

    def tool_name(self, grant: Grant) -> str | None:
        if isinstance(grant, ServerTool):
            return f"{grant.server}_{grant.tool}"
        return super().tool_name(grant)

    def has_model(self, model: str) -> bool:
        return bool(re.fullmatch(r"[\w-]+/\S+", model))

    def with_access(self, agent: NeutralAgent, values: Values) -> NeutralAgent:
        # Whoever writes `Bash: false` means it, though it does nothing here.
        rules = [
            r._replace(permission=r.permission.lower())
            for r in permissions.permission_rules(values)
        ]
        withheld: dict[Grant, str] = {}
        restrictions = ["disable"] if values.get("disable") else []
        for ability, names in self.tools.items():
            is_denied_by_alias = any(
                r.permission in names[1:] and r.action == "deny" for r in rules
            )
            if is_denied_by_alias or not permissions.is_offered(rules, names[0]):
                withheld[ability] = names[0]
            elif any(rule.action != "allow" for rule in permissions.rules_for(rules, names[0])):
                restrictions.append(f"permission.{names[0]}")
        known = {name for names in self.tools.values() for name in names}
        for rule in (r for r in rules if r.permission not in known and r.action != "allow"):
            if rule.permission == "external_directory":
                restrictions.append("permission.external_directory")
            elif "_" in rule.permission or "*" in rule.permission:
                withheld[EVERY_SERVER] = rule.permission
        return replace(
            agent,
            withheld=withheld,
            restrictions=tuple(restrictions),
            manual_by="mode" if values.get("mode") == "primary" else "",
        )

    def write(self, agent: NeutralAgent) -> Written:
        settings = self.settings(
            agent,
            model=provider_model(agent.traits.get(Trait.MODEL)),
            colour=hex_colour(agent.traits.get(Trait.COLOUR)),
        )
        fields = {"name": agent.name, **settings.fields}
        fields["mode"] = "primary" if agent.manual_by else "subagent"
        if permission := self.permission(agent):
            fields["permission"] = permission
        denied = [
            g for g in agent.allowed or () if permission.get(str(self.tool_name(g))) == "deny"
        ]
        return Written(fields, (*settings.lost, *denied))

    def permission(self, agent: NeutralAgent) -> dict[str, str]:
        return self._denials(agent) | self._server_rules(agent)

    def _denials(self, agent: NeutralAgent) -> dict[str, str]:
        denials = {}
        for name in dict.fromkeys(names[0] for names in self.tools.values()):
            gives = self.grants(name)
            if not any(map(agent.may, gives)) or not agent.withheld.keys().isdisjoint(gives):
                denials[name] = "deny"
        return denials

    def _server_rules(self, agent: NeutralAgent) -> dict[str, str]:
        rules = {}
        if agent.allowed is not None and EVERY_SERVER not in agent.allowed:
            rules[SERVER_TOOLS] = "deny"
            servers = (grant for grant in agent.allowed if isinstance(grant, ServerTool))
            rules |= {str(self.tool_name(grant)): "ask" for grant in servers}
        for grant in (grant for grant in agent.withheld if isinstance(grant, ServerTool)):
            name = str(self.tool_name(grant))
            rules.pop(name, None)  # so that it comes last
            rules[name] = "deny"
        return rules


def provider_model(model: object) -> str | None:
    """As `provider/model`, where both are certain."""
    if isinstance(model, str) and FORM.has_model(model):
        return model
    family, own = model_family(model), model_id(model)
    return f"{family.provider}/{own}" if family and own else None


FORM = OpenCodeForm()
