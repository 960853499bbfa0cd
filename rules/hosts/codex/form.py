"""A Codex agent, for porting. It has its parent's tools and sandbox, whatever it says."""

from dataclasses import replace
from typing import ClassVar

from rules.hosts.codex import facts
from rules.hosts.forms import Ability, Form, Grant, NeutralAgent, Trait, Values, Written
from rules.hosts.kin import model_family, model_id

EFFORT = "model_reasoning_effort"
READ_ONLY: dict[Grant, str] = dict.fromkeys(
    (Ability.READ, Ability.GREP, Ability.GLOB), "sandbox_mode"
)
RESTRICTIONS = ("tools", "features", "permissions", "default_permissions", "hooks", "web_search")


class CodexForm(Form):
    keys = (
        *("developer_instructions", "model", EFFORT, "nickname_candidates"),
        *("sandbox_mode", "approval_policy", "mcp_servers", "skills", *RESTRICTIONS),
    )
    trait_keys: ClassVar = {Trait.MODEL: "model"}
    access_keys = ("sandbox_mode",)
    guard_keys = ("sandbox_mode", "approval_policy")
    is_closed = True
    prompt_key = "developer_instructions"
    ending = ".toml"

    def with_access(self, agent: NeutralAgent, values: Values) -> NeutralAgent:
        """No other host has a shell that can only read, so there a reader has none."""
        is_read_only = values.get("sandbox_mode") == "read-only"
        restrictions = tuple(key for key in RESTRICTIONS if key in values)
        return replace(
            agent, allowed=READ_ONLY if is_read_only else None, restrictions=restrictions
        )

    def write(self, agent: NeutralAgent) -> Written:
        settings = self.settings(agent, model=_model(agent.traits.get(Trait.MODEL)))
        unkept = ["tools"] if agent.allowed is not None else []
        unkept += [word for word in (*agent.withheld.values(), agent.manual_by) if word]
        return Written({"name": agent.name, **settings.fields}, settings.lost, tuple(unkept))


def _model(model: object) -> str | None:
    family = model_family(model)
    if family is None:
        return None
    if family.provider == "openai":
        return model_id(model)
    return str(facts()["suits"][family.tier]["model"])
