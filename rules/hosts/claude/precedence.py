"""Settle which definition gets a name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rules.hosts.claude import CLAUDE, facts
from rules.hosts.claude.skills import is_manual
from rules.model.definition import Definition, Kind, Status
from rules.model.fleet import Clash, Loaded

Layer = Sequence[Definition]  # one folder's tree, or all plugins


def settle(layers: Iterable[Layer]) -> Loaded:
    """Layers come strongest first. A skipped file competes for nothing."""
    result = Loaded()
    claims: dict[str, list[list[Definition]]] = defaultdict(list)
    for layer in layers:
        named: dict[str, list[Definition]] = defaultdict(list)
        for definition in layer:
            if definition.is_sound and definition.name:
                named[definition.name].append(definition)
            else:
                result.definitions.append(definition)
        for name, rivals in named.items():
            claims[name].append(rivals)
    for name, (best, *beaten) in claims.items():
        kind = best[0].kind
        if len(best) == 1 and len(beaten) == 1 and _share_the_name(best[0], beaten[0]):
            result.definitions += beaten.pop()
        if len(best) > 1:
            best = [replace(d, status=Status.AMBIGUOUS) for d in best]
        beaten = [[replace(d, status=Status.SHADOWED) for d in rivals] for rivals in beaten]
        winner = best[0] if len(best) == 1 else None
        everyone = (*best, *(d for rivals in beaten for d in rivals))
        result.definitions += everyone
        for rivals in (best, *beaten):
            if len(rivals) > 1:
                clash = Clash(CLAUDE, rivals[0].kind, name, "collision", tuple(rivals), None)
                result.clashes.append(clash)
        if beaten:
            result.clashes.append(Clash(CLAUDE, kind, name, "shadow", everyone, winner))
        if winner and _is_built_in(kind, name):
            result.clashes.append(Clash(CLAUDE, kind, name, "built-in", (winner,), winner))
    return result


def _share_the_name(winner: Definition, beaten: Layer) -> bool:
    """Whether a skill and a command both load: one for the user alone, the other for the model."""
    is_pair = len(beaten) == 1 and beaten[0].kind is not winner.kind
    return is_pair and beaten[0].listed and is_manual(winner.document)


def _is_built_in(kind: Kind, name: str) -> bool:
    built_in = facts()["built-in"]
    if kind is Kind.AGENT:
        return name in built_in["agents"]
    return name in built_in["skills"] or name in built_in["commands"]
