"""A skill's two gates: valid by the specification, and discovered by each runtime."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping

from rules.hosts.host import Host
from rules.hosts.registry import runtimes, specification
from rules.model.definition import Definition, Fault, Kind, Scope, Status
from rules.model.fleet import Fleet
from rules.model.view import View
from rules.model.words import code
from rules.scoring.criteria import sentence
from rules.scoring.model import Gate

BEST_FIRST = (Status.LOADS, Status.DEGRADED, Status.AMBIGUOUS, Status.SHADOWED, Status.SKIPPED)


def target_runtimes(fleet: Fleet) -> list[Host]:
    """The project's hosts that load skills."""
    return [h for h in runtimes() if h.id in fleet.targets and Kind.SKILL in h.layout.homes]


def folders(host: Host, readings: list[Definition]) -> tuple[str, ...]:
    """Where the host finds this skill, if that is outside the folders that it reads in a project.

    Otherwise those folders, which is where it expects the skill.
    """
    skill = next((d for d in readings if d.host == host.id), None)
    if skill is None or skill.scope in (Scope.PROJECT, Scope.COLLECTION):
        return host.layout.homes[Kind.SKILL]
    own = posixpath.dirname(skill.path)
    is_the_plugin = own == skill.root
    return ((own if is_the_plugin else posixpath.dirname(own)) or ".",)


def valid(faults: tuple[Fault, ...]) -> Gate:
    if faults:
        return Gate(False, sentence(faults[0].reason))
    return Gate(True, f"It passes the checks of {specification().label}.")


def discovered(view: View, host: str, readings: list[Definition]) -> Gate:
    """Whether the host offers this skill, through any of its paths or as an identical copy."""
    own = [d for d in readings if d.host == host]
    skill = min(own, key=lambda d: BEST_FIRST.index(d.status), default=None)
    if skill is None or skill.status in (Status.SHADOWED, Status.AMBIGUOUS):
        return _by_namesakes(view, host, skill or readings[0], is_seen=skill is not None)
    if not skill.is_sound:
        return Gate(False, _why_skipped(view.fleet, skill))
    loads = f"It loads as {code(skill.label)}"
    if skill.status is Status.DEGRADED and skill.faults:
        return Gate(True, f"{loads}, with fields lost.")
    return Gate(True, f"{loads}." if skill.listed else f"{loads}, but is not listed to the model.")


def _by_namesakes(view: View, host: str, skill: Definition, is_seen: bool) -> Gate:
    """The gate of a file that the host does not see, or to which it may not give the name."""
    namesakes = view.fact(_offered_by_name).get((host, skill.label), [])
    others = [other for other in namesakes if other.path != skill.path]
    different = [other for other in others if other.document.data != skill.document.data]
    name = code(skill.label)
    if others and not different:
        copy = code(others[0].path, 200)
        return Gate(True, f"It loads as {name}, from its identical copy {copy}.")
    if not is_seen:
        reason = "It is not in a place where this runtime looks."
        if different:
            reason += f" There, {name} is {code(different[0].path, 200)}, which differs."
        return Gate(False, reason)
    rival = code(different[0].path, 200) if different else "Another definition"
    if skill.status is Status.AMBIGUOUS:
        return Gate(False, f"{rival} may get the name {name} instead.")
    return Gate(False, f"{rival} gets the name {name} instead.")


def _offered_by_name(view: View) -> Mapping[tuple[str, str], list[Definition]]:
    """By host and name, the skills and commands that keep that name or may do so."""
    found = defaultdict(list)
    for each in view.fleet.definitions:
        keeps_name = each.is_sound and each.status is not Status.SHADOWED
        if keeps_name and each.kind.traits.listed_with is Kind.SKILL:
            found[each.host, each.label].append(each)
    return dict(found)


def _why_skipped(fleet: Fleet, skill: Definition) -> str:
    if skill.faults:
        return sentence(skill.faults[0].reason)
    for broken in fleet.manifest_faults:
        if broken.host == skill.host and skill.path in broken.lost:
            return sentence(f"it is lost with {code(broken.path, 200)}: {broken.fault.reason}")
    return "It is skipped."
