"""How a Claude Code prompt calls an agent or a skill."""

from collections.abc import Iterator

from rules.formats.patterns import late
from rules.hosts.claude import CLAUDE
from rules.hosts.host import ExplicitCall
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Document, Kind, Scope
from rules.model.fix import decode, split_lines
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.sources import in_project

CALL = late(r"""subagent_type["'`*]*\s*[:=]\s*["'`]([\w:-]+)["'`]|subagent_type: ([\w:-]+)\s*$""")


def explicit_calls(document: Document, kind: Kind) -> tuple[ExplicitCall, ...]:
    calls = list(written_calls(document.data))
    name = document.get("agent")
    if kind is Kind.SKILL and document.get("context") == "fork" and isinstance(name, str) and name:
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


def command_files(fleet: Fleet) -> list[str]:
    """The commands beside the definitions that are audited."""
    folders = {
        join(d.root, "commands" if d.scope is Scope.PLUGIN else ".claude/commands")
        for d in fleet.definitions
        if d.host == CLAUDE and in_project(d.path)
    }
    if CLAUDE in fleet.targets:
        folders.add(".claude/commands")
    tree, pending, files = fleet.sources.project.folders, sorted(folders), []
    while pending:
        folder = pending.pop()
        for path in (f"{folder}/{name}" for name in tree.get(folder, ())):
            if path in tree:
                pending.append(path)
            elif path.endswith(".md") and not fleet.config.ignores(path):
                files.append(path)
    return sorted(files)
