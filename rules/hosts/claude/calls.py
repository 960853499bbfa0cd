"""How a Claude Code prompt calls an agent or a skill."""

from collections.abc import Iterator

from rules.formats.patterns import late
from rules.hosts.host import ExplicitCall
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Document, Kind
from rules.model.fix import decode, split_lines

CALL = late(r"""subagent_type["'`*]*\s*[:=]\s*["'`]([\w:-]+)["'`]|subagent_type: ([\w:-]+)\s*$""")


def explicit_calls(document: Document, kind: Kind) -> tuple[ExplicitCall, ...]:
    calls = list(written_calls(document.data))
    name = document.get("agent")
    if (
        kind is not Kind.AGENT
        and document.get("context") == "fork"
        and isinstance(name, str)
        and name
    ):
        calls.append(ExplicitCall(Kind.AGENT, name, document.span("agent")[0], "agent"))
    if kind is Kind.AGENT:
        line = document.span("skills")[0]
        for skill in dict.fromkeys(split_tools(document.get("skills"))):
            calls.append(ExplicitCall(Kind.SKILL, skill, line, "skills", is_preload=True))
    return tuple(calls)


def written_calls(data: bytes) -> Iterator[ExplicitCall]:
    if b"subagent_type" in data:
        for number, line in enumerate(split_lines(decode(data)), 1):
            for call in CALL.finditer(line):
                yield ExplicitCall(Kind.AGENT, call[1] or call[2], number)


def call_forms(kind: Kind, word: str) -> list[str]:
    if kind is Kind.AGENT:
        return [
            rf"subagent_type[\"'`*]*\s*[:=]\s*[\"'`]?{word}",
            rf"\b(?:Agent|Task)\([\w:, -]*{word}",
        ]
    return [rf"\bSkill\([\"']?{word}"]
