from collections.abc import Iterator

from rules.analysis.fields.keys import meant_key
from rules.checks.examples import reviewer
from rules.model.access import Privilege
from rules.model.definition import Definition, Kind, Status
from rules.model.finding import Hit, Severity, subjects
from rules.model.rule import Reach, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import series


@rule(
    "privilege-gained",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=[Kind.AGENT],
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
def check(view: View) -> Iterator[Hit]:
    if view.before is None:
        return
    reported = set()
    for agent in view.sound():
        old = view.earlier(agent)
        was = old if old and old.is_sound else None
        if not in_project(agent.path) or (was and _is_unchanged(was, agent)):
            continue
        # Several hosts, and several links, can lead to one file.
        if agent.real not in reported and (gains := _gains(view, was, agent)):
            reported.add(agent.real)
            yield _hit(old, agent, gains)


def _is_unchanged(was: Definition, agent: Definition) -> bool:
    return was.scope is agent.scope and was.document.data == agent.document.data


def _gains(view: View, was: Definition | None, agent: Definition) -> list[Privilege]:
    held: set[str] = set()
    tools: list[Privilege] = []
    if was:
        held.update(privilege.id for privilege in was.access.standing)
        if had := was.access.tools:
            held.update(had.implied, (privilege.id for privilege in had.privileges))
        if agent.access.tools and not _is_accident(view, was, agent):
            tools = [p for p in agent.access.tools.privileges if p.id not in held]
    others = [privilege for privilege in agent.access.standing if privilege.id not in held]
    return ([p for p in tools if p.id == "all"] or tools) + others


def _is_accident(view: View, was: Definition, agent: Definition) -> bool:
    """The change broke the limit, and another rule's error says so."""
    rules = view.fleet.config.rules
    if agent.status is Status.DEGRADED and was.status is not Status.DEGRADED:
        lost = "tools" not in agent.document.fields and rules.get("fields-lost", "error") == "error"
        if lost:
            return True
    fields = agent.document.fields
    meant = (
        meant_key(key)
        for key, field in fields.items()
        if field.value and key not in view.fleet.config.extra_keys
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
