from collections.abc import Iterator, Sequence

from rules.analysis.fields.faults import hits_for
from rules.checks.examples import reviewer
from rules.hosts.host import Flaw, IdleField
from rules.hosts.registry import host_of, runtimes
from rules.hosts.site import Site
from rules.model.definition import Definition, Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, part_of, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import count


@rule(
    "ignored-field",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A definition, a Codex config or a skill's `agents/openai.yaml` has a field that its "
    "host does not act on.",
    why="Hosts pass over what they do not know without a word. It is a warning when the key is a "
    "near miss of a real one, or a guard that will not hold: a misspelt or malformed hook, `hooks` "
    "or a strict `permissionMode` in a plugin's agent, or a read-only `sandbox_mode` in a Codex "
    "agent outside a collection. Any other is a notice. `extra-keys` in the config admits the keys "
    "of a newer host.",
    fix="Renames a near miss, and gives a hook its proper shape.",
    bad=reviewer("permission-mode: plan"),
    good=reviewer("permissionMode: plan"),
)
def check(view: View) -> Iterator[Hit]:
    return hits_for(view, Flaw.IGNORED)


@part_of("ignored-field", reach=Reach.TOTAL)
def check_idle_fields(view: View) -> Iterator[Hit]:
    """One warning however many agents have such a guard: its cause and remedy lie elsewhere."""
    before = view.before.fact(_idle_fields) if view.before else []
    had = {(view.renames.get(d.path, d.path), idle.key) for d, idle in before if idle.is_guard}
    found = view.fact(_idle_fields)
    new = [
        (agent, idle)
        for agent, idle in found
        if idle.is_guard and (agent.path, idle.key) not in had and in_project(agent.path)
    ]
    new.sort(key=lambda each: each[0].scope is Scope.COLLECTION)
    for agent, idle in found:
        message, is_first = idle.message, (agent, idle) in new[:1]
        if is_first and len(new) > 1:
            message += f" The same goes for {count(len(new) - 1, 'other agent')}."
        # Only whoever installs a collection's agent can act on it.
        severity = None if is_first and agent.scope is not Scope.COLLECTION else Severity.NOTICE
        yield Hit(agent.path, *agent.document.span(idle.key), message, idle.key, severity=severity)


@part_of("ignored-field", reach=Reach.TREE)
def check_settings(view: View) -> Iterator[Hit]:
    fleet = view.fleet
    site, chosen = Site(fleet.sources, fleet.config), fleet.config.hosts
    for host in (host for host in runtimes() if not chosen or host.id in chosen):
        yield from host.unread_settings(site)


def _idle_fields(view: View) -> list[tuple[Definition, IdleField]]:
    paths = sorted(view.tally(_count_idle))
    return [found for path in paths for found in _idle_in(view.fleet.by_path[path])]


def _count_idle(readings: Sequence[Definition]) -> list[tuple[str, int]]:
    return [(agent.path, 1) for agent, _ in _idle_in(readings)]


def _idle_in(readings: Sequence[Definition]) -> list[tuple[Definition, IdleField]]:
    agents = (d for d in readings if d.kind is Kind.AGENT and d.is_sound)
    return [(agent, idle) for agent in agents for idle in host_of(agent).idle_fields(agent)]
