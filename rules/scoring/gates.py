"""A skill's two gates: valid by the specification, and discovered by each runtime."""

import posixpath

from rules.hosts.host import Host
from rules.hosts.registry import runtimes, specification
from rules.model.definition import Definition, Fault, Kind, Scope, Status
from rules.model.fleet import Fleet
from rules.model.words import code
from rules.scoring.criteria import sentence
from rules.scoring.model import Gate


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


def discovered(host: str, readings: list[Definition]) -> Gate:
    skill = next((d for d in readings if d.host == host), None)
    if skill is None:
        return Gate(False, "It is not in a place where this runtime looks.")
    if not skill.is_sound:
        return Gate(False, sentence(skill.faults[0].reason if skill.faults else "it is skipped"))
    if skill.status is Status.SHADOWED:
        return Gate(False, f"Another skill has the name {code(skill.label)}.")
    loads = f"It loads as {code(skill.label)}"
    if skill.status is Status.AMBIGUOUS:
        return Gate(False, f"Another skill may get the name {code(skill.label)} instead.")
    if skill.status is Status.DEGRADED and skill.faults:
        return Gate(True, f"{loads}, with fields lost.")
    return Gate(True, f"{loads}." if skill.listed else f"{loads}, but is not listed to the model.")
