from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from rules.analysis.references import (
    bare,
    explicit_calls,
    known_names,
    namesakes,
    plugin_names,
    removed_names,
    renaming,
)
from rules.checks.examples import reviewer
from rules.checks.names.calls import STAND_IN, guide_hits, removed_hits
from rules.checks.names.redirected import redirected_hits, reference_hits
from rules.hosts.host import CallForm, Host
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, part_of, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code, nearest

COMMAND = ".claude/commands/ship.md"


@rule(
    "dangling-agent",
    Severity.WARNING,
    reach=Reach.CALLS,
    kinds=ALL_PROMPTS,
    what="An agent, skill or command calls an agent that does not exist.",
    why="The call fails, or the model picks another agent in its place. It is an error when the "
    "change removed or renamed the agent. Mentions in prose count only then, or when the change "
    "puts an unknown name in a known one's place; an example never does. Copilot's hand-offs count "
    "as calls. An agent of a plugin that is not in the repository is not reported. A guide "
    "that still names a removed agent gets a warning. A call is a field, a tool's argument such "
    'as `subagent_type`, or a full name after a slash or the word "use", in a code fence too.',
    fix="Writes the agent's new name after a rename, or the nearest one.",
    bad=reviewer() | {COMMAND: 'Call the Agent tool with subagent_type: "reviewers".\n'},
    good=reviewer() | {COMMAND: 'Call the Agent tool with subagent_type: "reviewer".\n'},
)
def check(view: View) -> Iterator[Hit]:
    removed = removed_names(view, Kind.AGENT)
    yield from removed_hits(view, Kind.AGENT, removed)
    yield from redirected_hits(view, Kind.AGENT, removed.keys())
    calls = defaultdict(list)
    for path, host, call in explicit_calls(view):
        # In shorthand a plain word may be just a word.
        is_name = call.form is CallForm.TOOL or "-" in call.name
        if call.kind is Kind.AGENT and is_name and in_project(path):
            calls[path, host, call.name].append(call)
    for (path, host, name), found in calls.items():
        call, lines = found[0], [each.line for each in found]
        short, known = bare(name), view.fact(_known_to, host)
        is_foreign = ":" in name and name.partition(":")[0] not in view.fact(plugin_names)
        # A hand-off is no mention in prose, so nothing has told of it yet.
        is_told = short in removed and call.is_seen
        if short in known or is_told or is_foreign or STAND_IN.search(name):
            continue
        if namesakes(view, host.id, call) or any(map(call.is_for, host.built_in(Kind.AGENT))):
            continue
        meant = removed.get(short) or nearest(short, known, cutoff=0.88)
        message = f"This calls the agent {code(name)}, and there is none of that name. " + (
            f"Write {code(meant)}." if meant else "Add the agent, or call one that exists."
        )
        data = view.fleet.sources.read(path)
        fixes = partial(renaming, data, lines, short, meant) if meant else None
        yield Hit(path, lines[0], lines[0], message, short, fixes=fixes)


@part_of("dangling-agent", reach=Reach.TREE)
def check_guides(view: View) -> Iterator[Hit]:
    yield from guide_hits(view, Kind.AGENT)
    yield from reference_hits(view, Kind.AGENT)


def _known_to(view: View, host: Host) -> set[str]:
    return {*view.fact(known_names)[Kind.AGENT], *host.built_in(Kind.AGENT)}
