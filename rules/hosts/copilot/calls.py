"""The agents that a Copilot agent hands off to, or may delegate to. Only editors read these."""

from collections.abc import Iterator

from rules.hosts.copilot import facts
from rules.hosts.host import ExplicitCall
from rules.model.definition import Document, Kind
from rules.model.fix import decode, split_lines


def explicit_calls(document: Document) -> tuple[ExplicitCall, ...]:
    calls = []
    for key, name in _named(document):
        if isinstance(name, str) and name.lower() not in ("", "*", *facts()["editor_agents"]):
            line = _line_of(document, key, name)
            calls.append(ExplicitCall(Kind.AGENT, name, line, key, is_seen=False))
    return tuple(calls)


def _named(document: Document) -> Iterator[tuple[str, object]]:
    handoffs, agents = document.get("handoffs"), document.get("agents")
    for handoff in handoffs if isinstance(handoffs, list) else ():
        if isinstance(handoff, dict):
            yield "handoffs", handoff.get("agent")
    yield from (("agents", name) for name in (agents if isinstance(agents, list) else ()))


def _line_of(document: Document, key: str, name: str) -> int:
    first, last = document.span(key)
    lines = enumerate(split_lines(decode(document.data))[first - 1 : last], first)
    found = (n for n, text in lines if name in text and (key == "agents" or "agent:" in text))
    return next(found, first)
