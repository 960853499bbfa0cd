"""Scorecards, made when they are asked for."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from rules.analysis.overlap.model import BUILT_IN
from rules.analysis.overlap.search import overlaps_at
from rules.model.definition import Definition, Kind
from rules.model.view import View
from rules.scoring.model import Scorecard

Cards = Mapping[tuple[str, str], Scorecard]  # by `Definition.key`


def score(view: View, paths: Collection[str] | None = None) -> Cards:
    """The cards of these files, or else of all. A host that skips a file gives it none."""
    by_path, rivals = view.fleet.by_path, _rivals(view, paths)
    cards = {}
    for path in by_path if paths is None else sorted(by_path.keys() & paths):
        own = tuple(rivals.get(path) or rivals.get(by_path[path][0].real, ()))
        shared = None  # one card stands for a skill, whichever hosts read it
        for definition in (d for d in by_path[path] if _is_scored(view, d)):
            # The imports are late, as a project often has only one kind.
            if definition.kind is Kind.AGENT:
                from rules.scoring.agents import score_agent

                cards[definition.key] = score_agent(view, definition, own)
            elif definition.kind is Kind.SKILL:
                from rules.scoring.skills import score_skill

                shared = cards[definition.key] = shared or score_skill(view, definition, own)
    return cards


def _is_scored(view: View, definition: Definition) -> bool:
    # A role is only a table of a settings file, and has no prompt.
    if not definition.kind.traits.is_scored or definition.role or definition.is_borrowed:
        return False
    if definition.is_hosted:
        return definition.is_sound
    hosted = [d for d in view.fleet.by_path[definition.path] if d.is_hosted]
    return bool(definition.document.data) and (not hosted or any(d.is_sound for d in hosted))


def _rivals(view: View, paths: Collection[str] | None) -> Mapping[str, list[str]]:
    """By path, the names of the definitions that claim the same requests, closest first."""
    fleet, found = view.fleet, defaultdict(list)
    for overlap in overlaps_at(view, None if paths is None else fleet.with_links(paths)):
        if overlap.level == "warning":
            for path, other in ((overlap.a, overlap.b), (overlap.b, overlap.a)):
                readings = fleet.by_path.get(other)
                found[path].append(readings[0].label if readings else other.removeprefix(BUILT_IN))
    return found
