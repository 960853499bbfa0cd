"""A Copilot agent, for porting. Its tools may also have the names that editors give them."""

import re
from dataclasses import replace
from typing import ClassVar

from rules.hosts.copilot import facts
from rules.hosts.forms import Ability, Form, Grant, NeutralAgent, ServerTool, Trait, Values, Written
from rules.hosts.tool_lists import split_tools

SERVER_TOOL = re.compile(r"([\w-]+)/([\w-]+|\*)")
# The editors' own sets, whose members are written as a server's tools are.
TOOL_SETS = (
    "agent",
    "edit",
    "execute",
    "read",
    "runCommands",
    "runTasks",
    "search",
    "vscode",
    "web",
)
EDITS = ("edit", "edit/editFiles", "editFiles")
SEARCHES = ("search", "search/codebase", "codebase")
MANUAL = "disable-model-invocation"


class CopilotForm(Form):
    keys = tuple(
        key
        for key in (*facts()["agent_keys"], *facts()["editor_agent_keys"])
        if key not in ("name", "description")
    )
    trait_keys: ClassVar = {Trait.MODEL: "model"}
    access_keys = ("tools", MANUAL, "infer")
    guard_keys = (MANUAL, "hooks")
    tools: ClassVar = {
        Ability.READ: ("read", "read/readFile", "readFile", "view"),
        Ability.GREP: (*SEARCHES, "search/textSearch", "textSearch"),
        Ability.GLOB: (*SEARCHES, "search/fileSearch", "search/listDirectory", "fileSearch"),
        Ability.EDIT: EDITS,
        Ability.CREATE: (*EDITS, "edit/createFile", "createFile", "create"),
        Ability.SHELL: (
            *("execute", "shell", "runCommands", "runInTerminal"),
            *("execute/runInTerminal", "runCommands/runInTerminal"),
        ),
        Ability.FETCH: ("web", "web/fetch", "fetch", "web_fetch"),
        Ability.WEB_SEARCH: ("web", "web_search"),
        Ability.DELEGATE: ("agent", "agent/runSubagent", "runSubagent", "custom-agent"),
        Ability.TODO: ("todo", "todos"),
    }

    def grants(self, tool: str) -> tuple[Grant, ...]:
        found = SERVER_TOOL.fullmatch(tool)
        if found and found[1] not in TOOL_SETS:
            return (ServerTool(found[1], found[2]),)
        aliases = facts()["tool_aliases"].items()
        main = (name for name, others in aliases if tool.lower() in map(str.lower, [name, *others]))
        return super().grants(next(main, tool))

    def own_tools(self, values: Values) -> set[str]:
        """The listed tools that have Copilot's own names, and not its aliases for Claude Code's."""
        own = {name for names in self.tools.values() for name in names}
        entries = split_tools(values.get("tools"))
        return {tool for tool in entries if tool in own or SERVER_TOOL.fullmatch(tool)}

    def tool_name(self, grant: Grant) -> str | None:
        if not isinstance(grant, ServerTool):
            return super().tool_name(grant)
        return None if grant.server == "*" else f"{grant.server}/{grant.tool}"

    def has_model(self, model: str) -> bool:
        return bool(re.match(r"GPT-|(?:Claude|Gemini) ", model))

    def with_access(self, agent: NeutralAgent, values: Values) -> NeutralAgent:
        agent = super().with_access(agent, values)
        manual = [MANUAL] if values.get(MANUAL) is True else []
        manual += ["infer"] if values.get("infer") is False else []
        # No other host can be told which agents this one may call, so there it calls none.
        has_few_callees = values.get("agents", ["*"]) not in (["*"], "*")
        return replace(
            agent,
            manual_by=next(iter(manual), ""),
            withheld={Ability.DELEGATE: "agents"} if has_few_callees else {},
            restrictions=(*agent.restrictions, *(["hooks"] if values.get("hooks") else [])),
        )

    def write(self, agent: NeutralAgent) -> Written:
        settings = self.settings(agent, model=None)  # which models there are depends on the plan
        names, lost = self.allow_list(agent)
        fields = {"name": agent.name, **settings.fields}
        if names is not None:
            fields["tools"] = names
        if agent.manual_by:
            fields[MANUAL] = True
        return Written(fields, (*settings.lost, *lost))
