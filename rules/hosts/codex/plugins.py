"""The plugins that are written for Codex, each judged as if it were installed."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from rules.formats.json_spans import Route
from rules.hosts.codex import CODEX, facts
from rules.hosts.codex.marketplaces import is_plain, locate, marketplace_refusals, name_refusal
from rules.hosts.codex.places import MANIFESTS, MARKETPLACE, PLUGIN
from rules.hosts.codex.skills import judge_skill, skills_below
from rules.hosts.manifests import Manifest, read_manifest, written
from rules.hosts.marketplaces import (
    Offer,
    describe_marketplace,
    describe_plugin,
    first_manifest,
    hyphenated,
    inside,
    is_audited,
    is_gone,
    is_portable,
    listed_paths,
    meant_skills,
    merged,
    offers_in,
    refused,
    shape_faults,
    source_gone,
    unparsed,
)
from rules.hosts.misspelt import meant_keys
from rules.hosts.site import Site
from rules.model.definition import SKILL_FILE, Definition, Fault, Scope, Status
from rules.model.fleet import Loaded, ManifestFault
from rules.model.paths import join, lies_in
from rules.model.plugin import Plugin
from rules.model.words import code

VERSION = re.compile(r"[A-Za-z0-9.+_-]+")
# With any other key, an entry stands in for a manifest that its plugin lacks.
ENTRY_KEYS = {"name", "source", "policy"}
NOT_COPIED = Fault(
    "link-not-followed",
    "symbolic links are left out when a plugin is installed",
    remedy="Put the skill itself there.",
)


def load_plugins(site: Site) -> Loaded:
    result = Loaded()
    plugins = [each for home in site.holders(MARKETPLACE) for each in _offered(site, home, result)]
    offered = {site.project.folder(plugin.root) for plugin in plugins}
    roots = (root for root in site.holders(PLUGIN) if root not in offered)
    plugins += [_CodexPlugin(site, root) for root in roots if is_audited(site, root)]
    found: dict[str, Definition] = {}
    for plugin in plugins:
        for skill in plugin.load():
            if skill.path not in found or not found[skill.path].is_sound:
                found[skill.path] = skill
        result.manifest_faults += plugin.faults
        result.plugins.append(plugin.described())
    result.definitions = list(found.values())
    result.manifest_faults = merged(result.manifest_faults)
    result.offer("", result.definitions)
    return result


def _offered(site: Site, home: str, result: Loaded) -> Iterator["_CodexPlugin"]:
    """A marketplace's plugins that lie in the project. Its faults are added to `result`."""
    file = site.project.file(join(home, MARKETPLACE))
    if file is None:
        return
    market = read_manifest(file)
    shared = marketplace_refusals(market)
    if not shared and _is_reserved(site, market, home):
        reason = f"the name {code(market.get('name'))} is reserved"
        taken = market.fault_at(("name",), "reserved-name", reason, "Name it after its owner.")
        shared = [replace(taken, outcome="refuses this whole marketplace")]
    faults, offers = list(shared), []
    for offer in offers_in(market):
        root, fault = locate(offer, home)
        if root is not None:
            site.project.note_named(root, market.path)
        if root is not None and not fault and is_gone(site, root):
            fault = source_gone(site, offer, home, root, MANIFESTS)
        own = [each for each in (fault, name_refusal(offer)) if each]
        faults += own
        offers.append(offer._replace(root=root))
        if root is not None and is_audited(site, root):
            yield _CodexPlugin(site, root, offers[-1], [*shared, *own])
    result.manifest_faults += [ManifestFault(CODEX, market.path, fault) for fault in faults]
    result.marketplaces.append(describe_marketplace(CODEX, market, home, offers))


def _is_reserved(site: Site, market: Manifest, home: str) -> bool:
    """Whether it takes a name that Codex keeps for its makers, and holds no plugin of theirs."""
    if market.get("name") not in facts()["plugins"]["reserved_marketplaces"]:
        return False
    roots = (root for root in site.holders(PLUGIN) if lies_in(root, home))
    manifests = filter(None, (first_manifest(site, root, [PLUGIN]) for root in roots))
    return not any(manifest.get("author", "name") == "OpenAI" for manifest in manifests)


@dataclass
class _CodexPlugin:
    site: Site
    root: str
    offer: Offer | None = None
    market_refusals: list[Fault] = field(default_factory=list)
    faults: list[ManifestFault] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # the folders that its skills come from

    def __post_init__(self) -> None:
        portable = first_manifest(self.site, self.root, ["plugin.json"])
        self.is_portable = bool(portable and is_portable(portable))
        legacy = first_manifest(self.site, self.root, MANIFESTS)
        self.manifest = portable if self.is_portable else legacy
        own = self.manifest and self.manifest.stated("name")
        offered = self.offer and self.offer.stated("name")
        stated = own or offered
        self.name = (
            stated.text if stated else posixpath.basename(self.root) or self.site.sources.name
        )

    def load(self) -> list[Definition]:
        self.places = self._skill_folders()
        skills = list(self._skills())
        fatal = list(self._refusals())
        if not fatal:
            self._check_interface()
            return skills
        lost = tuple(skill.path for skill in skills)
        self.faults = [ManifestFault(CODEX, path, fault, lost) for path, fault in fatal]
        return refused(skills)

    def described(self) -> Plugin:
        """The plugin, with no pinned version: adding it again always copies it afresh."""
        parts = (*self.places, *(join(self.root, name) for name in ("hooks", ".mcp.json")))
        return describe_plugin(CODEX, self.name, self.root, self.manifest, self.offer, parts)

    def _refusals(self) -> Iterator[tuple[str, Fault]]:
        if manifest := self.manifest:
            found = [fault] if (fault := unparsed(manifest)) else _value_refusals(manifest)
            outcome = f"cannot install {code(self.name)}"
            yield from ((manifest.path, replace(fault, outcome=outcome)) for fault in found)
        if offer := self.offer:
            own = () if self.market_refusals else self._entry_refusals(offer)
            yield from ((offer.market.path, fault) for fault in (*self.market_refusals, *own))

    def _entry_refusals(self, offer: Offer) -> Iterator[Fault]:
        if self.manifest is None:
            if offer.fields.keys() <= ENTRY_KEYS:
                reason = f"{code(self.root or '.')} has no `{PLUGIN}`"
                yield offer.fault(("source",), "no-manifest", reason, "Add one, with its `name`.")
        elif self.name != offer.fields.get("name"):
            reason = f"{code(self.manifest.path)} calls it {code(self.name)}"
            yield offer.fault(("name",), "plugin-name", reason, "Use one name.", self.name)

    def _skill_folders(self) -> list[str]:
        """Those that the manifest lists, which replace `skills`."""
        default, places = join(self.root, "skills"), []
        if self.manifest:
            manifest, route = self.manifest, Route(("skills",))
        elif self.offer:
            manifest, route = self.offer.market, (*self.offer.route, "skills")
        else:
            return [default]
        listed = [] if self.is_portable else list(listed_paths(manifest, *route))
        is_replaced = any(_is_taken(path) for _, path in listed)
        for at, path in listed:
            place = inside(self.root, path)
            if place is not None and _is_taken(path):
                self.site.project.note_named(place, manifest.path)
                places.append(place)
            # A path that is passed over costs nothing where `skills` is what it meant.
            is_default = place is not None and not is_replaced and self._means(place, default)
            if not is_default and (fault := self._path_fault(manifest, at, path, default)):
                lost = meant_skills(self.site, self.root, path)
                self.faults.append(ManifestFault(CODEX, manifest.path, fault, lost))
        return places or [default]

    def _means(self, place: str, default: str) -> bool:
        return lies_in(place, default) or (place == self.root and self.site.project.has(default))

    def _path_fault(self, manifest: Manifest, at: Route, path: str, default: str) -> Fault | None:
        place, to = inside(self.root, path), None
        if place is None:
            why, remedy = "lies outside the plugin", "Move the skills into the plugin's folder."
        elif place == self.root:
            why, remedy = "is the plugin's own folder", "Move the skills into `skills/`."
        elif not is_plain(path):
            to = "./" + posixpath.normpath(path)
            why, remedy = "must start with `./` and hold no `..`", f"Write {code(to)}."
        elif "*" in path:
            why, remedy = "is a pattern, and patterns are not expanded", "Name the folder."
        elif place != default and is_gone(self.site, place):
            why, remedy = "does not exist", "Correct the path, or remove it."
        elif path.endswith(SKILL_FILE):
            why, remedy, to = "is a file", "Name its folder.", path.removesuffix(SKILL_FILE)
        else:
            return None
        reason = f"the `skills` path {code(path)} {why}"
        fault = manifest.fault_at(at, f"missing-path:{path}", reason, remedy, to)
        return replace(fault, outcome=f"installs {code(self.name)} without these skills")

    def _skills(self) -> Iterator[Definition]:
        tree, project = self.site.project, self.site.sources.name
        real_root = tree.folder(self.root) or self.root
        for file in (file for place in self.places for file in skills_below(tree, place)):
            if self.is_portable and len(file.parts) != 2:
                continue
            skill = judge_skill(tree, file, Scope.PLUGIN, self.root, project, self._prefix())
            is_linked = file.real != join(real_root, file.path[len(self.root) :].lstrip("/"))
            if is_linked and not file.broken:
                skill = replace(skill, status=Status.SKIPPED, faults=(NOT_COPIED,))
            yield skill

    def _prefix(self) -> str:
        """A manifest with no name takes that of the folder it is installed in: its version."""
        if self.manifest is None or self.manifest.stated("name"):
            return self.name
        version = self.manifest.stated("version")
        return version.text if version else "local"

    def _check_interface(self) -> None:
        if self.manifest and not self.is_portable:
            faults = _passed_over(self.site, self.root, self.manifest, self._prefix())
            path = self.manifest.path
            self.faults += [ManifestFault(CODEX, path, fault, is_mild=True) for fault in faults]


def _is_taken(path: str) -> bool:
    return is_plain(path) and path != "./"


def _value_refusals(manifest: Manifest) -> Iterator[Fault]:
    shape = facts()["manifest"]
    yield from shape_faults(
        manifest, shape | {"interface": {"_either": [shape["interface"], "null"]}}
    )
    version = manifest.get("version")
    if isinstance(version, str) and not VERSION.fullmatch(version.strip()):
        reason = f"the version {code(version)} must be ASCII letters, digits and `.+_-`"
        to = hyphenated(version, "A-Za-z0-9.+_-") or None
        yield manifest.fault_at(("version",), "plugin-version", reason, "Correct it.", to)


def _passed_over(site: Site, root: str, manifest: Manifest, prefix: str) -> Iterator[Fault]:
    """What Codex drops from a manifest that it installs."""

    def fault(route: Route, cause: str, outcome: str, reason: str, remedy: str) -> Fault:
        return replace(manifest.fault_at(route, cause, reason, remedy), outcome=outcome)

    if not manifest.stated("name"):
        outcome = f"gives this plugin's skills the prefix {code(prefix + ':')}"
        yield fault((), "plugin-name", outcome, "it has no `name`", "Add one.")
    interface = manifest.get("interface") or {}
    known = (*facts()["manifest"]["interface"], *facts()["plugins"]["other_interface_keys"])
    for slip, meant in meant_keys(interface, known).items():
        reason, remedy = f"the key is {code(meant)}", "Rename it."
        found = manifest.fault(f"unknown-key:{slip}", reason, remedy, written(slip), written(meant))
        yield replace(found, outcome=f"ignores {code(slip)}")
    most, longest = facts()["plugins"]["max_prompts"], facts()["plugins"]["max_prompt_characters"]
    kept, outcome = 0, "does not show this starter prompt"
    for route, prompt in listed_paths(manifest, "interface", "defaultPrompt"):
        if kept == most:
            yield fault(route, "many-prompts", outcome, f"only {most} are shown", "Remove some.")
            break
        if (length := len(" ".join(prompt.split()))) > longest:
            reason = f"it has {length:,} characters, and the limit is {longest}"
            yield fault(route, f"long-prompt:{kept}", outcome, reason, "Shorten it.")
        else:
            kept += 1
    images = ("composerIcon", "logo", "logoDark", "screenshots")
    for key in (("apps",), *(("interface", image) for image in images)):
        for route, path in listed_paths(manifest, *key):
            place = inside(root, path) if is_plain(path) else None
            if path and (place is None or is_gone(site, place)):
                why = "does not exist" if place else "is no `./` path inside the plugin"
                outcome, reason = f"installs it without its {code(key[-1])}", f"{code(path)} {why}"
                yield fault(route, f"missing-path:{path}", outcome, reason, "Correct the path.")
