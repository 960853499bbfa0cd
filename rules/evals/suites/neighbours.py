"""The definitions that a host loads beside a suite's target, and so may choose in its place."""

from collections.abc import Iterable

from rules.evals.results.fingerprints import description_id
from rules.model.definition import Definition, Scope, Status
from rules.model.fleet import Fleet
from rules.model.paths import upwards
from rules.model.sources import in_project


def neighbours(fleet: Fleet, target: Definition) -> tuple[Definition, ...]:
    """The definitions that load beside the target, one for each name.

    The target keeps its own name, even where another file would take it.
    """
    holders = list(upwards(target.root))

    def is_beside(other: Definition) -> bool:
        if other.scope is Scope.PLUGIN:
            plugin = other.label.partition(":")[0]
            return other.root == target.root and target.label.startswith(f"{plugin}:")
        if other.scope is Scope.COLLECTION:
            return target.scope is Scope.COLLECTION and not other.starts.isdisjoint(target.starts)
        return other.root in holders

    own_host = (d for d in fleet.definitions if d.host == target.host and in_project(d.path))
    named = {(target.kind, target.label): target}
    for other in sorted(own_host, key=lambda d: -len(d.root)):
        if other.is_sound and other.status is not Status.SHADOWED and is_beside(other):
            named.setdefault((other.kind, other.label), other)
    return tuple(named.values())[1:]


def rivals_of(fleet: Fleet, target: str | None, host: str) -> list[Definition]:
    """The listed neighbours of the file at `target`, or none if the host does not read it."""
    own = next((d for d in fleet.readings_of(target or "") if d.host == host), None)
    return [other for other in neighbours(fleet, own) if other.listed] if own else []


def listed_name(definition: Definition) -> str:
    return f"{definition.kind} {definition.label}"


def description_ids(definitions: Iterable[Definition]) -> dict[str, str]:
    """A hash of each description that the model is shown, by kind and name."""
    return {listed_name(d): description_id(d.description) for d in definitions if d.listed}
