"""What the hosts' plugins and marketplaces have in common."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from rules.formats.faults import bom_fault
from rules.formats.frontmatter import BOM
from rules.formats.json_spans import Route
from rules.hosts.manifests import Json, Manifest, read_manifest
from rules.hosts.shapes import Mismatch, mismatches
from rules.hosts.site import Site
from rules.model.definition import SKILL_FILE, Definition, Fault, Status
from rules.model.fleet import ManifestFault
from rules.model.paths import join, lies_in
from rules.model.plugin import MarketEntry, Marketplace, Plugin, Stated
from rules.model.words import code, count, nearest

# Where prompts and hooks keep what they run and read.
SUPPORT = ("bin", "references", "scripts", "templates")
OTHER_REPOSITORY = 'Write another repository as `{"source": "url", "url": "..."}`.'


class Offer(NamedTuple):
    """One entry of a marketplace, as it is written."""

    market: Manifest
    number: int
    root: str | None = None  # the folder of the project that its source names

    @property
    def route(self) -> Route:
        return "plugins", self.number

    @property
    def fields(self) -> Json:
        fields: Json = self.market.get(*self.route)
        return fields

    @property
    def label(self) -> str:
        """For a sentence."""
        name = self.fields.get("name")
        return code(name) if name and isinstance(name, str) else f"entry {self.number + 1}"

    def stated(self, *route: str) -> Stated | None:
        return self.market.stated(*self.route, *route)

    def fault(self, route: Route, cause: str, reason: str, remedy: str, to: Any = None) -> Fault:
        """Why this entry cannot be installed. Its old fault does not excuse one in another."""
        cause = f"{cause}:{self.fields.get('name')}"
        fault = self.market.fault_at((*self.route, *route), cause, reason, remedy, to)
        return replace(fault, outcome=f"cannot install {self.label}")

    def described(self) -> MarketEntry | None:
        name = self.stated("name")
        return name and MarketEntry(
            name=name,
            root=self.root,
            version=self.stated("version"),
            description=self.stated("description"),
            ref=self.stated("source", "ref"),
        )


def offers_in(market: Manifest) -> list[Offer]:
    entries = market.get("plugins")
    numbered = enumerate(entries) if isinstance(entries, list) else ()
    return [Offer(market, number) for number, entry in numbered if isinstance(entry, dict)]


def describe_marketplace(
    host: str, market: Manifest, home: str, offers: Iterable[Offer]
) -> Marketplace:
    texts = (market.stated("description"), market.stated("metadata", "description"))
    entries = (offer.described() for offer in offers)
    return Marketplace(
        host=host,
        path=market.path,
        home=home,
        entries=tuple(filter(None, entries)),
        descriptions=tuple(filter(None, texts)),
    )


def describe_plugin(
    host: str,
    name: str,
    root: str,
    manifest: Manifest | None,
    offer: Offer | None,
    parts: Iterable[str],
) -> Plugin:
    """The plugin as the rules see it. Its host adds the pinned version, if there is one."""
    routes = (("description",), ("interface", "shortDescription"), ("interface", "longDescription"))
    texts = [manifest.stated(*route) for route in routes] if manifest else []
    # At a repository's root, such folders are as likely its own.
    support = [join(root, folder) for folder in SUPPORT] if root else []
    return Plugin(
        host=host,
        name=name,
        root=root,
        manifest=manifest.path if manifest else None,
        version=manifest.stated("version") if manifest else None,
        descriptions=tuple(filter(None, texts)),
        entry=offer.described() if offer else None,
        parts=tuple(dict.fromkeys((*parts, *support))),
        can_list_skills=not (manifest and is_portable(manifest)),
    )


def first_manifest(site: Site, root: str, places: Iterable[str]) -> Manifest | None:
    files = (site.project.file(join(root, place)) for place in places)
    return next((read_manifest(file) for file in files if file), None)


def unparsed(manifest: Manifest) -> Fault | None:
    """Why a host that takes no BOM gets no value from a manifest, if it gets none."""
    if manifest.unread or not manifest.data.startswith(BOM.encode()):
        return manifest.unread
    return bom_fault(manifest.data)


def inside(folder: str, path: str) -> str | None:
    """Where a relative path leads from a folder. None if it leaves the folder."""
    inner = posixpath.normpath(path) if path else "."
    if inner.split("/")[0] in ("..", ""):
        return None
    return folder if inner == "." else join(folder, inner)


def listed_paths(manifest: Manifest, *route: str | int) -> Iterator[tuple[Route, str]]:
    """The path that a key holds, or each of its list, with the route to it."""
    value = manifest.get(*route)
    if isinstance(value, str):
        yield route, value
    for number, item in enumerate(value) if isinstance(value, list) else ():
        if isinstance(item, str):
            yield (*route, number), item


def is_audited(site: Site, root: str) -> bool:
    """Whether a plugin's folder is in sight. What a marketplace offers counts even if vendored."""
    return not site.config.ignores(root + "/") and site.project.folder(root) is not None


def is_gone(site: Site, path: str) -> bool:
    return not site.project.has(path) and not site.sources.project.in_submodule(path)


def is_portable(manifest: Manifest) -> bool:
    """Whether it follows the Agent Plugins format, in which each part has a fixed place."""
    return str(manifest.get("$schema")).startswith("https://agent-plugins.org/schemas/")


def source_gone(
    site: Site, offer: Offer, home: str, root: str, markers: Iterable[str], base: str = ""
) -> Fault:
    """The fault of a source that leads nowhere. `base` is what the host puts before it."""
    is_nested = isinstance(offer.fields["source"], dict)
    route = ("source", "path") if is_nested else ("source",)
    source = offer.market.get(*offer.route, *route)
    reason = f"the source {code(source)} is not a folder in the repository"
    if base:
        reason = f"with `pluginRoot` before it, the source {code(source)} leads to {code(root)}"
        reason += ", which does not exist"
    remedy, to = "Correct the path, or remove the entry.", None
    if "://" in str(source):
        remedy = OTHER_REPOSITORY
    elif found := _likely_folder(site, home, root, markers, offer):
        start = inside(home, base)
        if start is not None and lies_in(found, start):
            to = "./" + posixpath.relpath(found, start or ".")
            remedy = f"Write {code(to)}, where the plugin is."
    fault = offer.fault(route, "missing-path", reason, remedy, to)
    return replace(fault, cause=f"missing-path:{source}")


def source_outside(offer: Offer, route: Route) -> Fault:
    """The fault of a source that is a path, and leaves the marketplace's folder."""
    source = offer.market.get(*offer.route, *route)
    reason = f"the source {code(source)} lies outside the marketplace's folder"
    remedy = OTHER_REPOSITORY if "://" in source else "Keep the plugin below the marketplace."
    return replace(
        offer.fault(route, "missing-path", reason, remedy), cause=f"missing-path:{source}"
    )


def _likely_folder(
    site: Site, home: str, root: str, markers: Iterable[str], offer: Offer
) -> str | None:
    """The plugin that a source which leads nowhere means: one moved or misspelt."""
    folders = [each for each in site.holders(*markers) if each != home and lies_in(each, home)]
    parent, name = posixpath.split(root)
    names = (name, offer.fields.get("name"))
    namesakes = [folder for folder in folders if posixpath.basename(folder) in names]
    if len(namesakes) != 1:
        # A plugin that has an entry of its own is not what this one means.
        taken = [other.fields.get("name") for other in offers_in(offer.market)]
        beside = {posixpath.basename(f): f for f in folders if posixpath.dirname(f) == parent}
        siblings = {each: folder for each, folder in beside.items() if each not in taken}
        meant = nearest(name, siblings, cutoff=0.88)
        namesakes = [siblings[meant]] if meant else []
    return namesakes[0] if namesakes else None


def meant_skills(site: Site, root: str, path: str) -> tuple[str, ...]:
    """The skills that a plugin loses by a faulty path: those there, or else those in `skills`."""
    written = posixpath.join(root, path.partition("*")[0].removesuffix(SKILL_FILE))
    place = inside("", written)
    if place is None or site.project.folder(place) is None:
        place = join(root, "skills")
    return tuple(file.path for file in site.project.survey(place) if file.name == SKILL_FILE)


def hides_others(number: int) -> Fault:
    """The fault of a `SKILL.md` that lies directly in a plugin's folder of skills."""
    others = "the one" if number == 1 else f"the {count(number, 'skill')}"
    return Fault(
        "skill-at-root",
        "the search for skills stops at a `SKILL.md` that lies directly in the skills folder",
        remedy="Move it into a folder of its own.",
        outcome=f"loads this skill and not {others} beside it",
    )


def hyphenated(name: str, allowed: str = "A-Za-z0-9_-") -> str | None:
    """The author's name with a hyphen for whatever is not allowed, if enough of it is left."""
    return re.sub(f"[^{allowed}]+", "-", name).strip("-") if name.isascii() and name else None


def shape_faults(manifest: Manifest, shape: Mapping[str, Any]) -> Iterator[Fault]:
    """One for each top-level key or entry with a wrong value."""
    said = set()
    for mismatch in mismatches(manifest.value, shape, ()):
        route = _route(manifest, mismatch)
        is_entry = route[0] == "plugins" and len(route) > 2
        if (holder := route[: 2 if is_entry else 1]) in said:
            continue
        said.add(holder)
        inner = mismatch._replace(path=mismatch.path[2:]) if is_entry else mismatch
        cause, reason, remedy = f"plugin-{inner.path[0]}", inner.reason, inner.remedy
        if inner.path[0] in ("name", "owner", "plugins", "source"):  # these cannot be left out
            remedy = remedy.replace(", or remove the key", "")
        if is_entry:
            offer = Offer(manifest, int(route[1]))
            cause, reason = f"{cause}:{offer.fields.get('name')}", f"in {offer.label}, {reason}"
        yield manifest.fault_at(route, cause, reason, remedy, _meant(inner))


def _route(manifest: Manifest, mismatch: Mismatch) -> Route:
    """A mismatch counts a list's items from 1, and as text."""
    route: Route = ()
    for step in mismatch.path:
        route += (int(step) - 1 if isinstance(manifest.get(*route), list) else step,)
    return route


def _meant(mismatch: Mismatch) -> Any:
    """The value in its right shape, where only one reading is possible."""
    value, shape = mismatch.value, mismatch.shape
    if isinstance(shape, dict) and "_either" in shape:
        shape = shape["_either"][0]
    if mismatch.kind == "choice":
        return nearest(value, shape.split("|"), cutoff=0.9)
    if shape == "text" and type(value) in (int, float):
        return str(value)
    if shape == ["text"] and isinstance(value, str):
        return [word.strip() for word in value.split(",")]
    if isinstance(shape, dict) and shape.get("_needs") == ["name"] and isinstance(value, str):
        return None if "source" in shape else {"name": value}
    return None


def refused(definitions: Iterable[Definition]) -> list[Definition]:
    """Those of a plugin that is not installed. Its manifest is to blame, so they have no fault."""
    return [replace(d, status=Status.SKIPPED, name=None, faults=()) for d in definitions]


def merged(faults: Iterable[ManifestFault]) -> list[ManifestFault]:
    """Each fault once, with all that it costs in every plugin."""
    found: dict[tuple[str, Fault], ManifestFault] = {}
    for each in faults:
        known = found.setdefault((each.path, each.fault), each)
        if known is not each:
            lost = tuple(dict.fromkeys((*known.lost, *each.lost)))
            found[each.path, each.fault] = known._replace(lost=lost)
    return list(found.values())
