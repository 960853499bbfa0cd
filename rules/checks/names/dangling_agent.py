import re
from collections.abc import Iterator
from functools import partial

from rules.analysis.references import (
    Reference,
    bare,
    by_file,
    callers,
    known_names,
    removed_names,
    renaming,
)
from rules.checks.examples import reviewer
from rules.checks.names.calls import removed_hits
from rules.formats.patterns import late
from rules.hosts import claude
from rules.hosts.cache import by_content
from rules.hosts.claude import CLAUDE
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.fix import decode, split_lines
from rules.model.fleet import Fleet
from rules.model.rule import Context, rule
from rules.model.words import code, nearest

CALL = late(r"""subagent_type["'`*]*\s*[:=]\s*["'`]([\w:-]+)["'`]|subagent_type: ([\w:-]+)\s*$""")
# Names that stand for any agent, in text that teaches how to call one.
STAND_IN = late(r"(?:^|[:_-])(?:my|your|some|example|name|type|foo|x+)(?:$|[:_-])", re.I)
COMMAND = ".claude/commands/ship.md"


@rule(
    "dangling-agent",
    Severity.WARNING,
    what="An agent, skill or command calls an agent that does not exist.",
    why="The call fails, or the model picks another agent in its place. It is an error when the "
    "change removed or renamed the agent; only then do mentions in prose count as calls. An agent "
    "of a plugin that is not in the repository is not reported.",
    fix="Writes the agent's new name after a rename, or the nearest one.",
    bad=reviewer() | {COMMAND: 'Call the Agent tool with subagent_type: "reviewers".\n'},
    good=reviewer() | {COMMAND: 'Call the Agent tool with subagent_type: "reviewer".\n'},
)
def check(context: Context) -> Iterator[Hit]:
    fleet = context.fleet
    removed = removed_names(context, Kind.AGENT)
    yield from removed_hits(context, Kind.AGENT, removed)
    if not (calls := by_file(_calls(fleet))):
        return
    known = fleet.derive(known_names)[Kind.AGENT] | set(claude.facts()["built-in"]["agents"])
    plugins = {d.label.partition(":")[0] for d in fleet.definitions if ":" in d.label}
    for (path, name), lines in calls.items():
        short = bare(name)
        is_foreign = ":" in name and name.partition(":")[0] not in plugins
        if short in known or short in removed or is_foreign or STAND_IN.search(name):
            continue
        meant = nearest(short, known, cutoff=0.88)
        message = f"This calls the agent {code(name)}, and there is none of that name. " + (
            f"Write {code(meant)}." if meant else "Add the agent, or call one that exists."
        )
        data = fleet.derive(callers)[path]
        fixes = partial(renaming, data, lines, short, meant) if meant else None
        yield Hit(path, lines[0], lines[0], message, short, fixes=fixes)


def _calls(fleet: Fleet) -> Iterator[Reference]:
    for path, data in fleet.derive(callers).items():
        definitions = [d for d in fleet.by_path.get(path, ()) if d.host == CLAUDE]
        if path in fleet.by_path and not definitions:
            continue
        if b"subagent_type" in data:
            yield from (Reference(path, line, name) for line, name in _written_calls(data))
        for definition in definitions:
            document = definition.document
            forks = definition.kind is Kind.SKILL and document.get("context") == "fork"
            if forks and isinstance(name := document.get("agent"), str) and name:
                yield Reference(path, document.span("agent")[0], name)


@by_content
def _written_calls(data: bytes) -> tuple[tuple[int, str], ...]:
    lines = enumerate(split_lines(decode(data)), 1)
    return tuple((n, call[1] or call[2]) for n, line in lines for call in CALL.finditer(line))
