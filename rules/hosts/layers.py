"""Who keeps a name, for a host that reads several folders in an order of precedence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rules.model.definition import Definition, Kind, Status
from rules.model.fleet import Clash, Loaded


class Layer(NamedTuple):
    """The definitions of one kind that a host finds in one place."""

    definitions: Sequence[Definition]
    is_ordered: bool = False  # of two with one name the first wins; otherwise either may


def settle(layers: Sequence[Layer], result: Loaded) -> None:
    """Add every definition and clash to `result`. The best layer comes first."""
    rivals: dict[str, list[tuple[int, Definition]]] = defaultdict(list)
    met = set()
    for rank, layer in enumerate(layers):
        for definition in layer.definitions:
            # A second path to one file adds nothing.
            identity = definition.real, definition.role, definition.name
            if identity in met:
                continue
            met.add(identity)
            if definition.is_sound:
                rivals[definition.name or ""].append((rank, definition))
            else:
                result.definitions.append(definition)
    for name, ranked in rivals.items():
        best, first = ranked[0]
        tied = [definition for rank, definition in ranked if rank == best]
        below = [_shadowed(definition) for rank, definition in ranked if rank != best]
        winner = first if len(tied) == 1 or layers[best].is_ordered else None
        if winner:
            tied[1:] = map(_shadowed, tied[1:])
        else:
            tied = [replace(definition, status=Status.AMBIGUOUS) for definition in tied]
        result.definitions += tied + below
        host, kind = first.host, first.kind
        if len(tied) > 1:
            result.clashes.append(Clash(host, kind, name, "collision", tuple(tied), winner))
        if below:
            result.clashes.append(Clash(host, kind, name, "shadow", (tied[0], *below), tied[0]))


def _shadowed(definition: Definition) -> Definition:
    return replace(definition, status=Status.SHADOWED)


def switched_off(definition: Definition) -> Definition:
    """As it is when a setting or another file keeps it from loading. Its own faults then wait."""
    return replace(definition, status=Status.SKIPPED, faults=())


def lose_all(result: Loaded, kind: Kind | None = None) -> tuple[str, ...]:
    """Switch off every definition, or each of one kind, and give their paths."""
    lost = {d for d in result.definitions if d.is_sound and kind in (None, d.kind)}
    result.definitions = [switched_off(d) if d in lost else d for d in result.definitions]
    result.clashes = [clash for clash in result.clashes if kind not in (None, clash.kind)]
    return tuple(sorted({definition.path for definition in lost}))
