from collections.abc import Iterator

from rules.analysis.privileges import Privilege, implied, standing_privileges, tool_privileges
from rules.analysis.prompts.paths import real_path
from rules.checks.examples import reviewer
from rules.checks.fields.wrong_tools_key import meant_key
from rules.checks.spots import earlier
from rules.model.definition import Definition, Kind, Status
from rules.model.finding import Hit, Severity, subjects
from rules.model.rule import Context, rule
from rules.model.sources import in_project
from rules.model.words import series


@rule(
    "privilege-gained",
    Severity.WARNING,
    what="A change lets an agent do more than it could.",
    why="One word in a list, or one deleted line, is easy to miss in review. An existing agent is "
    "reported when it gains a write tool, a shell tool or every tool. Any agent is "
    "reported for `bypassPermissions` or its Codex counterparts, and for a hook or an MCP server "
    "that is new or runs something else. A suppression counts only once it is on the base branch.",
    before=reviewer("tools: Read, Grep"),
    bad=reviewer("tools: Read, Grep, Bash"),
    good=reviewer("tools: Read, Grep, Glob"),
    guard=True,
)
def check(context: Context) -> Iterator[Hit]:
    if context.before is None:
        return
    reported = set()
    for agent in context.fleet.sound(kind=Kind.AGENT):
        old = earlier(context, agent)
        was = old if old and old.is_sound else None
        if not in_project(agent.path) or (was and _is_unchanged(was, agent)):
            continue
        # Several hosts, and several links, can lead to one file.
        real = real_path(context.fleet.sources.project, agent.path)
        if real not in reported and (gains := _gains(context, was, agent)):
            reported.add(real)
            yield _hit(old, agent, gains)


def _is_unchanged(was: Definition, agent: Definition) -> bool:
    return was.scope is agent.scope and was.document.data == agent.document.data


def _gains(context: Context, was: Definition | None, agent: Definition) -> list[Privilege]:
    held = {p.id for p in (*tool_privileges(was), *standing_privileges(was))} if was else set()
    held |= implied(was) if was else set()
    tools = tool_privileges(agent) if was and not _is_accident(context, was, agent) else []
    tools = [privilege for privilege in tools if privilege.id not in held]
    others = [privilege for privilege in standing_privileges(agent) if privilege.id not in held]
    return ([p for p in tools if p.id == "all"] or tools) + others


def _is_accident(context: Context, was: Definition, agent: Definition) -> bool:
    """The change broke the limit, and another rule's error says so."""
    rules = context.fleet.config.rules
    if agent.status is Status.DEGRADED and was.status is not Status.DEGRADED:
        lost = "tools" not in agent.document.fields and rules.get("fields-lost", "error") == "error"
        if lost:
            return True
    fields = agent.document.fields
    meant = (
        meant_key(key)
        for key, field in fields.items()
        if field.value and key not in context.fleet.config.extra_keys
    )
    renamed = any(key in was.document.fields and key not in fields for key in meant)
    return renamed and rules.get("wrong-tools-key", "error") == "error"


def _hit(was: Definition | None, agent: Definition, gains: list[Privilege]) -> Hit:
    document, phrases = agent.document, series([*dict.fromkeys(p.phrase for p in gains)], limit=4)
    message = f"This change gives the agent {phrases}." if was else f"This new agent has {phrases}."
    if was and not was.is_sound:
        message = f"This agent now loads, and has {phrases}."
    if gains[0].id == "all" and "tools" not in document.fields:
        message += " Without `tools` there is no limit."
    message += " Check that its task needs that, and take away what it does not."
    keys = (gains[0].key, "disallowedTools", "name")
    span = document.span(next((key for key in keys if key in document.fields), ""))
    return Hit(agent.path, *span, message, subjects(privilege.id for privilege in gains))
