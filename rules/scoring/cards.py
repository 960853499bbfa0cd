"""Scorecards, made when they are asked for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from rules.model.definition import Definition, Kind
from rules.model.finding import Finding, Severity
from rules.model.fleet import Fleet
from rules.model.rule import DECLARED
from rules.model.view import View
from rules.scoring.model import Scorecard
from rules.scoring.neighbours import find_neighbours

Cards = Mapping[tuple[str, str], Scorecard]  # by `Definition.key`


def score(
    view: View, paths: Collection[str] | None = None, findings: Iterable[Finding] = ()
) -> Cards:
    """The cards of these files, or else of all. A host that skips a file gives it none.

    `findings` are those of an audit that judged these files, old ones too. They lead the fixes
    and hold the band down, and change no point.
    """
    fleet = view.fleet
    findings_by_file = _by_real_file(fleet, findings)
    cards: dict[tuple[str, str], Scorecard] = {}
    for path, neighbours in sorted(find_neighbours(view, paths).items()):
        scored = [d for d in fleet.by_path[path] if _is_scored(fleet, d)]
        own = findings_by_file.get(fleet.real(path), [])
        # The imports are late, as a project often has only one kind.
        if agents := [d for d in scored if d.kind is Kind.AGENT]:
            from rules.scoring.agents import score_agent

            cards |= {agent.key: score_agent(view, agent, neighbours, own) for agent in agents}
        if skills := [d for d in scored if d.kind is Kind.SKILL]:
            from rules.scoring.skills import score_skill

            # One card stands for a skill, whichever hosts read it.
            card = score_skill(view, path, neighbours, own)
            cards |= {skill.key: card for skill in skills}
    return cards


def _is_scored(fleet: Fleet, definition: Definition) -> bool:
    # A role is only a table of a settings file, and has no prompt.
    if not definition.kind.traits.is_scored or definition.role or definition.is_borrowed:
        return False
    if definition.is_hosted:
        return definition.is_sound
    hosted = [d for d in fleet.by_path[definition.path] if d.is_hosted]
    return bool(definition.document.data) and (not hosted or any(d.is_sound for d in hosted))


def _by_real_file(fleet: Fleet, findings: Iterable[Finding]) -> Mapping[str, list[Finding]]:
    """Each file's errors and warnings, worst first. One about a group belongs to every member."""
    found = defaultdict(list)
    serious = (finding for finding in findings if finding.severity is not Severity.NOTICE)
    for finding in sorted(serious, key=lambda finding: finding.order):
        members = finding.related if DECLARED[finding.rule].group else ()
        for real in {fleet.real(path) for path in (finding.path, *members)}:
            found[real].append(finding)
    return found
