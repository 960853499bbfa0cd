"""Checks that judge each file alone. They run once for a file, however often it is audited."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from rules.hosts.cache import by_content
from rules.model.config import Config
from rules.model.definition import Definition
from rules.model.finding import Hit
from rules.model.fleet import Fleet
from rules.model.rule import Check, Context
from rules.model.snapshot import Blobs, Snapshot
from rules.model.sources import Sources

Hits = Mapping[Check, Sequence[Hit]]
Extras = tuple[tuple[str, ...], ...]  # the config's extra keys, tools and models
NO_FILES = Sources(Snapshot((), Blobs()))
_checks: list[Check] = []


def per_file(check: Check) -> Check:
    """Show `check` one file's definitions at a time, and of the config only the `extra-*` lists."""
    _checks.append(check)

    def over_fleet(context: Context) -> Iterator[Hit]:
        return iter(context.fleet.derive(_in_fleet).get(check, ()))

    return over_fleet


def alone(definitions: tuple[Definition, ...], extras: Extras) -> Context:
    """All that such a check is shown."""
    return Context(Fleet(NO_FILES, _config(extras), frozenset(), definitions))


@lru_cache(maxsize=64)
def _config(extras: Extras) -> Config:
    keys, tools, models = extras
    return Config(extra_keys=keys, extra_tools=tools, extra_models=models)


def _in_fleet(fleet: Fleet) -> Hits:
    config, checks = fleet.config, tuple(_checks)
    extras = config.extra_keys, config.extra_tools, config.extra_models
    found: dict[Check, list[Hit]] = defaultdict(list)
    for definitions in fleet.by_path.values():
        first = definitions[0]
        if first.document.data or any(d.is_sound for d in definitions):
            # Each load makes new definitions, so the key is their fields. Documents are shared.
            readings = tuple([tuple(vars(d).values()) for d in definitions])
            for check, hits in _in_file(first.document.data, readings, extras, checks).items():
                found[check] += hits
    return found


@by_content
def _in_file(
    data: bytes,
    readings: tuple[tuple[Any, ...], ...],
    extras: Extras,
    checks: tuple[Check, ...],
) -> Hits:
    context = alone(tuple(Definition(*fields) for fields in readings), extras)
    return {check: hits for check in checks if (hits := tuple(check(context)))}
