"""The scorecards of a fleet."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from rules.analysis.overlap.model import BUILT_IN
from rules.analysis.overlap.search import find_overlaps
from rules.hosts.causes import real_path
from rules.hosts.codex import CODEX
from rules.hosts.copilot.loader import is_command
from rules.hosts.spec import SPEC
from rules.model.definition import Definition, Kind
from rules.model.fleet import Fleet
from rules.scoring.model import Scorecard

Cards = Mapping[tuple[str, str], Scorecard]


def score_fleet(fleet: Fleet) -> Cards:
    """By `Definition.key`. A file that a host skips has no card for that host."""
    return score_some(fleet, fleet.definitions)


def score_some(fleet: Fleet, definitions: Iterable[Definition]) -> Cards:
    cards = {}
    skills: dict[str, Scorecard] = {}
    for definition in definitions:
        if not _is_scored(fleet, definition):
            continue
        # Late, as a project often has only one kind.
        if definition.kind is Kind.AGENT:
            from rules.scoring.agents import score_agent

            cards[definition.key] = score_agent(fleet, definition, rivals_of(fleet, definition))
            continue
        if definition.path not in skills:
            from rules.scoring.skills import score_skill

            skills[definition.path] = score_skill(fleet, definition, rivals_of(fleet, definition))
        cards[definition.key] = skills[definition.path]
    return cards


def _is_scored(fleet: Fleet, definition: Definition) -> bool:
    if definition.kind is Kind.AGENT:
        # A role that is only a table of the config has no prompt, and no path of its own.
        is_role = definition.host == CODEX and definition.path.endswith(".codex/config.toml")
        return definition.is_sound and not is_role
    if definition.host != SPEC:
        return definition.is_sound and not is_command(definition.path)
    hosts = [d for d in fleet.by_path[definition.path] if d.host != SPEC]
    is_read = bool(definition.document.data)
    return is_read and (not hosts or any(d.is_sound for d in hosts))


def rivals_of(fleet: Fleet, definition: Definition) -> tuple[str, ...]:
    """The names of the definitions that claim the same requests, closest first."""
    rivals = fleet.derive(_rivals)
    if not rivals:
        return ()
    return tuple(rivals.get(definition.path) or rivals.get(real_path(fleet, definition.path), ()))


def _rivals(fleet: Fleet) -> Mapping[str, list[str]]:
    found = defaultdict(list)
    for overlap in fleet.derive(find_overlaps):
        if overlap.level != "warning":
            continue
        for path, other in ((overlap.a, overlap.b), (overlap.b, overlap.a)):
            readings = fleet.by_path.get(other)
            found[path].append(readings[0].label if readings else other.removeprefix(BUILT_IN))
    return dict(found)
