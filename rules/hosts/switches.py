"""Settings that loosen or tighten a host, as a table."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from rules.formats.placed import Placed
from rules.hosts.part_source import PartSource
from rules.model.parts import Part, PartKind
from rules.model.words import code

EACH = object()  # in place of a value: every entry of a list, or any text


class Switch(NamedTuple):
    key: str  # with dots between the levels
    value: object
    effect: str  # fits after "which"
    kind: PartKind = PartKind.SETTING
    level: int = 0  # among the values of its key; see `Part.level`
    is_mild: bool = False


def switch_parts(source: PartSource, top: Placed, switches: Iterable[Switch]) -> Iterator[Part]:
    for switch in switches:
        for found in _matching(top.get(*switch.key.split(".")), switch.value):
            name = f"{switch.key}: {found.text or json.dumps(found.value)}"
            yield source.part(
                switch.kind,
                found,
                name,
                phrase=f"the setting {code(name, 400)}, which {switch.effect}",
                is_unasked=switch.kind is PartKind.SETTING,
                is_mild=switch.is_mild,
                scale=switch.key if switch.level else "",
                level=switch.level,
            )


def command_parts(source: PartSource, top: Placed, keys: Iterable[str]) -> Iterator[Part]:
    """A part for each setting whose value is a command that the host runs by itself."""
    for key in keys:
        if (command := top.get(*key.split("."))).text:
            name = key.removesuffix(".command")
            launch = source.setting._replace(script=command.text, start_moves=False)
            yield source.part(PartKind.HOOK, command, name, is_unasked=True, launch=launch)


def enabled_plugins(source: PartSource, top: Placed, official: Mapping[str, str]) -> Iterator[Part]:
    """The parts for `enabledPlugins`. `official` has the host's marketplaces and their owners.

    A plugin is another one once its marketplace's name leads elsewhere.
    """
    for name, switch in top.get("enabledPlugins").items():
        if switch.value is not True:
            continue
        market = name.rpartition("@")[2]
        origin = top.get("extraKnownMarketplaces", market, "source")
        place = " ".join(filter(None, (origin.get(k).text for k in ("repo", "url", "path", "ref"))))
        is_own = origin.get("source").text in ("directory", "file") and ".." not in place
        is_official = market in official and (
            not place or origin.get("repo").text.startswith(official[market])
        )
        whose = "" if is_own or is_official else "third-party "
        where = f" from {code(place, 400)}" if place else ""
        yield source.part(
            PartKind.SETTING,
            switch,
            f"enabledPlugins: {name} {place if whose else ''}".strip(),
            phrase=f"the {whose}plugin {code(name)}{where}, with all that it runs",
            is_unasked=True,
            is_mild=not whose,
        )


def _matching(found: Placed, value: object) -> list[Placed]:
    if value is EACH:
        return [found] if found.text else [*found.texts()]
    return [found] if type(found.value) is type(value) and found.value == value else []
