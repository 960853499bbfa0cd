"""`.agents/plugins/marketplace.json`: what stops Codex adding it, or installing one entry."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from rules.formats.json_spans import Route
from rules.hosts.codex import facts
from rules.hosts.manifests import Manifest
from rules.hosts.marketplaces import (
    Offer,
    hyphenated,
    inside,
    shape_faults,
    source_outside,
    unparsed,
)
from rules.model.definition import Fault
from rules.model.words import code

MARKET_NAME, PLUGIN_NAME = re.compile(r"[A-Za-z0-9_-]+"), re.compile(r"[A-Za-z0-9_.-]+")
# By kind of source, the keys that it needs.
SOURCES = {"local": ("path",), "url": ("url",), "git-subdir": ("url", "path"), "npm": ("package",)}


def marketplace_refusals(market: Manifest) -> list[Fault]:
    found = [fault] if (fault := unparsed(market)) else [*_value_refusals(market)]
    return [replace(fault, outcome="refuses this whole marketplace") for fault in found]


def _value_refusals(market: Manifest) -> Iterator[Fault]:
    yield from shape_faults(market, facts()["marketplace"])
    name = market.get("name")
    if isinstance(name, str) and not MARKET_NAME.fullmatch(name):
        reason = f"its name, {code(name)}, may hold only ASCII letters, digits, `_` and `-`"
        yield market.fault_at(("name",), "marketplace-name", reason, "Rename it.", hyphenated(name))


def locate(offer: Offer, home: str) -> tuple[str | None, Fault | None]:
    """The project's folder that an entry means, if any, and why Codex passes the entry over."""
    source = offer.fields.get("source")
    if source is None:
        return None, None  # that stops the whole marketplace
    if isinstance(source, str):
        return _local(offer, home, ("source",), source)
    kind = source.get("source") if isinstance(source, dict) else None
    if not isinstance(kind, str) or kind not in SOURCES:
        reason = "its `source` is of no kind that Codex knows"
        remedy = (
            'Write `{"source": "local", "path": "./FOLDER"}` or `{"source": "url", "url": ...}`.'
        )
        return None, offer.fault(("source",), "plugin-source", reason, remedy)
    if absent := next((k for k in SOURCES[kind] if not isinstance(source.get(k), str)), None):
        reason = f"its source has no {code(absent)}"
        return None, offer.fault(("source",), "plugin-source", reason, "Add it.")
    if kind == "local":
        return _local(offer, home, ("source", "path"), source["path"])
    if kind != "npm" and source["url"] in (".", "./"):  # this repository, cloned
        return inside(home, str(source.get("path") or "")), None
    return None, None


def _local(offer: Offer, home: str, route: Route, path: str) -> tuple[str | None, Fault | None]:
    root = inside(home, path)
    if path == "." or is_plain(path):
        return root, None
    if root is None or "://" in path:
        return None, source_outside(offer, route)
    meant = "./" + posixpath.normpath(path)
    reason = f"the source {code(path)} must start with `./` and hold no `..`"
    return root, offer.fault(route, "plugin-source", reason, f"Write {code(meant)}.", meant)


def is_plain(path: str) -> bool:
    """Whether Codex takes a path in a manifest."""
    return path.startswith("./") and ".." not in path.split("/")


def name_refusal(offer: Offer) -> Fault | None:
    name = offer.fields.get("name")
    if not isinstance(name, str) or PLUGIN_NAME.fullmatch(name):
        return None
    reason = "its name may hold only ASCII letters, digits, `.`, `_` and `-`"
    return offer.fault(("name",), "plugin-name", reason, "Rename it.", hyphenated(name))
