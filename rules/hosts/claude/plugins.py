"""The project's plugins, each judged as if it were installed."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field

from rules.hosts.causes import BESIDE_LISTED
from rules.hosts.claude import CLAUDE, facts
from rules.hosts.claude.agents import DOCUMENT_NAME, judge_plugin_agent, stem
from rules.hosts.claude.folders import skill_files
from rules.hosts.claude.marketplaces import Listing, find_listings
from rules.hosts.claude.places import FOLDER, PLUGIN
from rules.hosts.claude.plugin_commands import mapped_commands, plugin_commands
from rules.hosts.claude.plugin_parts import read_plugin
from rules.hosts.claude.precedence import settle
from rules.hosts.claude.schema import refusals
from rules.hosts.claude.skills import judge_plugin_skill
from rules.hosts.manifests import Json, Manifest, paths, read_manifest, written
from rules.hosts.marketplaces import describe_plugin, hides_others, merged
from rules.hosts.site import Site
from rules.hosts.tree import File, Parts, Tree
from rules.hosts.verdict import Verdict
from rules.model.definition import SKILL_FILE, Definition, Fault, Kind, Scope
from rules.model.fleet import Loaded, ManifestFault
from rules.model.parts import Owner
from rules.model.paths import join, lies_in, upwards
from rules.model.plugin import Plugin
from rules.model.words import code

DEFAULT_PARTS = ("agents", "commands", "hooks", "output-styles", ".lsp.json", ".mcp.json")


def load_plugins(site: Site) -> Loaded:
    listings, result = find_listings(site)
    listed = {site.project.folder(listing.root) for listing in listings}
    plugins = [_Plugin(site, listing.root, listing) for listing in listings]
    plugins += [_Plugin(site, root) for root in site.holders(PLUGIN) if root not in listed]
    found: dict[str, Definition] = {}
    for plugin in plugins:
        for definition in plugin.load():
            known = found.setdefault(definition.path, definition)
            if not known.is_sound and definition.is_sound:
                found[definition.path] = definition
        result.manifest_faults += plugin.faults
        result.plugins.append(plugin.described())
    # Two copies of one plugin are never installed together, so each is settled by itself.
    groups: dict[tuple[str, Kind], list[Definition]] = {}
    for definition in found.values():
        groups.setdefault((definition.root, definition.kind.traits.listed_with), []).append(
            definition
        )
    for group in groups.values():
        # In a plugin, a command beats the skill of its name.
        commands = [d for d in group if d.kind is Kind.COMMAND]
        settled = settle([commands, [d for d in group if d.kind is not Kind.COMMAND]])
        result.definitions += settled.definitions
        result.clashes += settled.clashes
    result.manifest_faults = merged(result.manifest_faults)
    return result


@dataclass
class _Plugin:
    site: Site
    root: str
    listing: Listing | None = None
    faults: list[ManifestFault] = field(default_factory=list)
    skill_places: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.tree: Tree = self.site.project
        file = self.tree.file(join(self.root, PLUGIN))
        self.manifest = read_manifest(file) if file else None
        self.own: Json = self.manifest.value if self.manifest else {}
        self.entry: Json = self.listing.offer.fields if self.listing else {}
        folder = posixpath.basename(self.root) or self.site.sources.name
        self.name = str(self.own.get("name") or self.entry.get("name") or folder)

    def load(self) -> list[Definition]:
        of_manifests = list(self._refusals())
        own = read_plugin(self.tree, Owner.plugin(self.name, self.root))
        fatal = [*of_manifests, *((refusal.path, refusal.fault) for refusal in own.refusals)]
        found = [(Kind.AGENT, *each) for each in self._agents(bool(fatal))]
        found += [(Kind.SKILL, *each) for each in self._skills()]
        found += [(Kind.COMMAND, *each) for each in self._commands()]
        seen: set[str] = set()
        definitions = []
        for kind, file, verdict in found:
            if file.real not in seen or file.is_link:
                final = verdict.dropped() if fatal else verdict
                definitions.append(final.define(file, CLAUDE, kind, Scope.PLUGIN, self.root))
                if verdict.is_sound:
                    seen.add(file.real)
        lost = tuple(definition.path for definition in definitions)
        if fatal:  # a hook's fault that costs no definition is told with the other hooks'
            told = fatal if lost else of_manifests
            self.faults = [ManifestFault(CLAUDE, path, fault, lost) for path, fault in told]
        return definitions

    def described(self) -> Plugin:
        """Once it is loaded. The manifest's version pins it, or else the entry's."""
        parts = [*self.skill_places, *(join(self.root, name) for name in DEFAULT_PARTS)]
        for key in facts()["plugin"]["paths"].keys() - {"skills"}:
            parts += [place for *_, place in self._declared(key) if place is not None]
        offer = self.listing.offer if self.listing else None
        plugin = describe_plugin(CLAUDE, self.name, self.root, self.manifest, offer, sorted(parts))
        return plugin._replace(pin=plugin.version or (offer and offer.stated("version")))

    def _refusals(self) -> Iterator[tuple[str, Fault]]:
        if manifest := self.manifest:
            found = [manifest.unread] if manifest.unread else refusals(manifest, self.own)
            yield from ((manifest.path, fault) for fault in found)
        if self.listing:
            market = self.listing.offer.market
            yield from ((market.path, fault) for fault in self.listing.refusals)
            parts = [key for key in ("agents", "skills", "commands", "hooks") if key in self.entry]
            if manifest and parts and self.entry.get("strict") is False:
                reason = f"{code(self.name)} is not `strict`, yet lists {code(parts[0])}"
                reason += " beside a `plugin.json`"
                near = market.pair("strict", False)
                to, name = near.replace("false", "true"), self.entry.get("name")
                yield (
                    market.path,
                    market.fault("plugin-strict", reason, "Make it strict.", near, to, name),
                )

    def _declared(self, key: str) -> Iterator[tuple[Manifest, str, str | None]]:
        """Each listed path, with its manifest and its place. That is None outside the plugin."""
        market = self.listing.offer.market if self.listing else None
        for manifest, fields in ((self.manifest, self.own), (market, self.entry)):
            for path in paths(fields.get(key)) if manifest else ():
                inner = posixpath.normpath(path)
                assert manifest
                if inner.split("/")[0] in ("..", ""):
                    yield manifest, path, None
                else:
                    place = self.root if inner == "." else join(self.root, inner)
                    self.tree.note_named(place, manifest.path)
                    yield manifest, path, place

    def _missing(self, manifest: Manifest, key: str, path: str, place: str | None) -> None:
        if place is not None and (
            self.tree.has(place) or self.site.sources.project.in_submodule(place)
        ):
            return  # ignored, or out of sight
        why = "lies outside the plugin" if place is None else "does not exist"
        if "*" in path:
            why = "is a pattern, and patterns are not expanded"
        reason = f"the {code(key)} path {code(path)} {why}"
        remedy = "Correct the path, or remove it."
        fault = manifest.fault(f"missing-path:{path}", reason, remedy, written(path))
        self.faults.append(ManifestFault(CLAUDE, manifest.path, fault))

    def _file_for_folder(self, manifest: Manifest, path: str, place: str, read: list[str]) -> None:
        if set(upwards(place)[1:3]).isdisjoint(read):
            reason = f"the `skills` path {code(path)} is a file"
            to = written(path.removesuffix(SKILL_FILE))
            cause = f"missing-path:{path}"
            fault = manifest.fault(cause, reason, "Name its folder.", written(path), to)
            self.faults.append(ManifestFault(CLAUDE, manifest.path, fault, (place,)))

    def _hides_others(self, file: File, place: str, read: list[str]) -> None:
        """A `SKILL.md` directly in a `skills` folder makes one skill of all of it."""
        if posixpath.basename(place) != "skills":
            return
        folders = (join(place, name) for name in self.tree.names(place))
        hidden = (join(folder, SKILL_FILE) for folder in folders if folder not in read)
        if lost := tuple(filter(self.tree.has, hidden)):
            self.faults.append(ManifestFault(CLAUDE, file.path, hides_others(len(lost)), lost))

    def _agents(self, refused: bool) -> Iterator[tuple[File, Verdict]]:
        is_replaced = "agents" in self.own and not refused
        folder = join(self.root, "agents")
        inside = _markdown(self.tree.walk(folder, _is_entered))
        real = self.tree.folder(folder) or folder
        linked = [file for file in inside if file.is_link or file.real != join(real, *file.parts)]
        for file in inside:
            if not is_replaced and file not in linked:
                yield file, judge_plugin_agent(file, self.name, file.parts[:-1])
        has_pattern = False
        for manifest, path, place in self._declared("agents"):
            if place is not None and (listed := self.tree.file(place)):
                yield listed, judge_plugin_agent(listed, self.name, ())
            else:
                self._missing(manifest, "agents", path, place)
                has_pattern |= "*" in path  # the one cause of all that it was meant to match
        for file in inside if is_replaced else linked:
            verdict = judge_plugin_agent(file, self.name, ())
            is_meant = verdict.document.get("description") and self.own.get("agents") != []
            fault = UNLISTED if is_replaced else LINKED
            is_news = (is_meant and not has_pattern) or file.broken
            yield file, verdict.dropped(fault) if is_news else verdict.dropped()
        yield from self._agents_beside_manifest(folder)
        if is_replaced and not has_pattern:
            yield from self._agents_beside_listed(folder)

    def _agents_beside_listed(self, default: str) -> Iterator[tuple[File, Verdict]]:
        """Those that the manifest leaves out of another folder from which it lists agents."""
        listed = {place for *_, place in self._declared("agents") if place}
        folders = {posixpath.dirname(place) for place in listed}
        # A path that leads nowhere is the one cause.
        for folder in sorted(folders) if all(map(self.tree.has, listed)) else ():
            files = [] if lies_in(folder, default) else self.tree.walk(folder, lambda parts: False)
            for file in _markdown(files):
                if file.path not in listed and not DOCUMENT_NAME.fullmatch(stem(file)):
                    verdict = judge_plugin_agent(file, self.name, ())
                    if verdict.document.get("name") and verdict.document.get("description"):
                        yield file, verdict.dropped(LEFT_OUT)

    def _agents_beside_manifest(self, folder: str) -> Iterator[tuple[File, Verdict]]:
        """Those in the manifest's own folder, unless the right folder has agents too."""
        misplaced = self.tree.survey(join(self.root, FOLDER, "agents"))
        if not misplaced or _markdown(self.tree.survey(folder, _is_entered)):
            return
        listed_places = {place for *_, place in self._declared("agents")}
        for file in misplaced:
            if file.name.endswith(".md") and file.path not in listed_places:
                verdict = judge_plugin_agent(file, self.name, ())
                if verdict.document.get("description"):
                    yield file, verdict.dropped(BESIDE_MANIFEST)

    def _commands(self) -> Iterator[tuple[File, Verdict]]:
        places = []
        for manifest, path, place in self._declared("commands"):
            self._missing(manifest, "commands", path, place)
            if place is not None:
                places.append(place)
        market = self.listing.offer.market if self.listing else None
        for lister, fields in ((self.manifest, self.own), (market, self.entry)):
            for _, path, _ in mapped_commands(self.root, fields.get("commands")):
                assert lister
                self.tree.note_named(path, lister.path)
        return plugin_commands(self.tree, self.root, self.name, self.own, self.entry, places)

    def _skills(self) -> Iterator[tuple[File, Verdict]]:
        declared = list(self._declared("skills"))
        default = join(self.root, "skills")
        places = []
        for manifest, path, place in declared:
            if place is None or self.tree.folder(place) is None:
                self._missing(manifest, "skills", path, place)
            else:
                places.append(place)
        # Entries that share the marketplace's folder each pick their own skills from it.
        picks = self.listing and self.listing.is_whole and self.entry.get("skills")
        if not (picks and places) or self.root in places:
            places.insert(0, default)
        if "skills" not in self.own | self.entry and self.tree.folder(default) is None:
            places += [self.root] if self.tree.file(join(self.root, SKILL_FILE)) else []
        for manifest, path, place in declared:
            if place and posixpath.basename(place) == SKILL_FILE and self.tree.file(place):
                self._file_for_folder(manifest, path, place, places)
        self.skill_places = places
        for place in places:
            if file := self.tree.file(join(place, SKILL_FILE)):
                self._hides_others(file, place, places)
                folder = posixpath.basename(place) or self.site.sources.name
                yield file, judge_plugin_skill(file, self.name, folder, True)
                continue
            for folder, file in skill_files(self.tree, place):
                yield file, judge_plugin_skill(file, self.name, folder, False)


def _is_entered(parts: Parts) -> bool:
    return parts[-1] != "node_modules"


def _markdown(files: list[File]) -> list[File]:
    return [file for file in files if file.name.lower().endswith(".md")]


UNLISTED = Fault(
    "unlisted",
    "the `agents` list in `plugin.json` replaces the `agents` folder, and does not name this file",
    remedy="List it in the manifest.",
)
LEFT_OUT = Fault(
    BESIDE_LISTED,
    "the `agents` list in `plugin.json` names the files beside it, and not this one",
    remedy="List it in the manifest.",
)
LINKED = Fault(
    "link-not-followed",
    "symbolic links in a plugin's `agents` folder are not followed",
    remedy="Put the file itself there.",
)
BESIDE_MANIFEST = Fault(
    "wrong-folder",
    "it lies in `.claude-plugin/agents/`, which is not read",
    remedy="Move `agents/` up, beside `.claude-plugin/`.",
)
