"""A marketplace's faults. Copilot takes it whole or not at all."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from rules.hosts.copilot import facts
from rules.hosts.manifests import Manifest
from rules.hosts.marketplaces import Offer, hyphenated, inside, offers_in, shape_faults, unparsed
from rules.model.definition import Fault
from rules.model.words import code

NAME = re.compile(r"[A-Za-z0-9.-]+")
BAD_NAME = "may hold only ASCII letters, digits, `.` and `-`"
SOURCE_KEYS = {"github": "repo", "url": "url"}


def marketplace_refusals(market: Manifest) -> list[Fault]:
    fault = unparsed(market)
    found = [fault] if fault else list(shape_faults(market, facts()["marketplace"]))
    found = found or list(_value_refusals(market))
    return [replace(fault, outcome="refuses this whole marketplace") for fault in found]


def _value_refusals(market: Manifest) -> Iterator[Fault]:
    """Why a marketplace is refused although every value in it has the right type."""
    name = market.get("name")
    if not NAME.fullmatch(name):
        reason, to = f"its name, {code(name)}, {BAD_NAME}", hyphenated(name, "A-Za-z0-9.-")
        yield market.fault_at(("name",), "marketplace-name", reason, "Rename it.", to)
    names = set()
    for offer in offers_in(market):
        name, source = offer.fields["name"], offer.fields["source"]
        if not NAME.fullmatch(name):
            reason, to = f"the name {code(name)} {BAD_NAME}", hyphenated(name, "A-Za-z0-9.-")
            yield offer.fault(("name",), "plugin-name", reason, "Rename it.", to)
        elif name in names:
            reason = f"two entries are called {code(name)}"
            yield offer.fault(("name",), "name-taken", reason, "Rename or remove one.")
        names.add(name)
        if isinstance(source, dict) and (key := SOURCE_KEYS[source["source"]]) not in source:
            reason = f"the source of {offer.label} has no {code(key)}"
            yield offer.fault(("source",), "plugin-source", reason, "Add it.")


def plugin_root(market: Manifest) -> str:
    """What is put before every source that is a path."""
    base = market.get("metadata", "pluginRoot")
    return base if isinstance(base, str) else ""


def locate(offer: Offer, home: str) -> str | None:
    """The project's folder that an entry names, if it names one."""
    source = offer.fields.get("source")
    if not isinstance(source, str):
        return None
    return inside(home, posixpath.join(plugin_root(offer.market), source))
