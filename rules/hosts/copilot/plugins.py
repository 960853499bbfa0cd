"""The plugins that are written for Copilot, each judged as if it were installed."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from rules.formats.json_spans import Route
from rules.hosts.claude.places import MARKETPLACE as CLAUDE_MARKETPLACE
from rules.hosts.claude.places import PLUGIN as CLAUDE_PLUGIN
from rules.hosts.copilot import COPILOT
from rules.hosts.copilot.files import read_skill
from rules.hosts.copilot.folders import judge_agent, judge_skill
from rules.hosts.copilot.marketplaces import locate, marketplace_refusals, plugin_root
from rules.hosts.copilot.places import LOOSE_MARKETPLACE, MARKETPLACES, OWN_MANIFESTS, PLUGIN
from rules.hosts.manifests import Manifest
from rules.hosts.markdown import skills_among
from rules.hosts.marketplaces import (
    Offer,
    describe_marketplace,
    describe_plugin,
    first_manifest,
    hides_others,
    inside,
    is_audited,
    is_gone,
    is_portable,
    listed_paths,
    meant_skills,
    merged,
    offers_in,
    refused,
    source_gone,
    source_outside,
)
from rules.hosts.site import Site
from rules.hosts.tree import File
from rules.hosts.verdict import judge_file
from rules.model.definition import SKILL_FILE, Definition, Fault, Kind, Scope, Status
from rules.model.fleet import Clash, Loaded, ManifestFault
from rules.model.paths import join, lies_in, upwards
from rules.model.plugin import Plugin
from rules.model.words import code

MANIFESTS = (".plugin/plugin.json", "plugin.json", PLUGIN, CLAUDE_PLUGIN)  # best first
PORTABLE_AGENTS = "com.github.copilot/agents"
UNLISTED = Fault(
    "unlisted",
    "`agents` in `plugin.json` replaces the `agents` folder, and does not name this file",
    remedy="List it in the manifest.",
)


def load_plugins(site: Site) -> Loaded:
    result = Loaded()
    homes = site.holders(*MARKETPLACES)
    markets = [(home, first_manifest(site, home, MARKETPLACES)) for home in homes]
    # Beside any other, one at the root may be some further tool's.
    if "" not in site.holders(*MARKETPLACES, CLAUDE_MARKETPLACE):
        loose = first_manifest(site, "", (LOOSE_MARKETPLACE,))
        markets += [("", loose)] if loose and any(offers_in(loose)) else []
    plugins = [
        each for home, market in markets if market for each in _offered(site, home, market, result)
    ]
    offered = {site.project.folder(plugin.root) for plugin in plugins}
    # A bare `plugin.json` may be any tool's, unless it lies beside Copilot's plugins.
    parents = {posixpath.dirname(plugin.root) for plugin in plugins if plugin.root}
    beside = site.holders("plugin.json") if parents else []
    roots = {*site.holders(*OWN_MANIFESTS), *(r for r in beside if _is_beside(r, parents))}
    plugins += [_CopilotPlugin(site, r) for r in sorted(roots - offered) if is_audited(site, r)]
    taken: set[str] = set()
    for plugin in plugins:
        fresh = {d.path: d for d in plugin.load() if d.path not in taken}
        taken.update(fresh)
        _settle(list(fresh.values()), result)
        result.manifest_faults += plugin.faults
        result.plugins.append(plugin.described())
    result.manifest_faults = merged(result.manifest_faults)
    result.offer("", result.definitions)
    return result


def _is_beside(root: str, parents: set[str]) -> bool:
    parent, name = posixpath.split(root)
    return bool(name) and parent in parents and not name.startswith(".")


def _offered(site: Site, home: str, market: Manifest, result: Loaded) -> Iterator["_CopilotPlugin"]:
    """A marketplace's plugins that lie in the project. Its faults are added to `result`."""
    shared = market.fact(marketplace_refusals)
    faults, offers = list(shared), []
    for offer in offers_in(market):
        root = locate(offer, home)
        offers.append(offer._replace(root=root))
        if root is not None:
            site.project.note_named(root, market.path)
        elif isinstance(offer.fields.get("source"), str):
            faults.append(source_outside(offer, ("source",)))
        if root is not None and is_gone(site, root):
            faults.append(source_gone(site, offer, home, root, MANIFESTS, plugin_root(market)))
        elif root is not None and is_audited(site, root):
            yield _CopilotPlugin(site, root, offers[-1], home, shared)
    result.manifest_faults += [ManifestFault(COPILOT, market.path, fault) for fault in faults]
    result.marketplaces.append(describe_marketplace(COPILOT, market, home, offers))


def _settle(definitions: list[Definition], result: Loaded) -> None:
    """Add one plugin's definitions, of which the first keeps a name."""
    named = defaultdict(list)
    for definition in definitions:
        if definition.is_sound:
            named[definition.kind, definition.name or ""].append(definition)
        else:
            result.definitions.append(definition)
    for (kind, name), (first, *others) in named.items():
        members = (first, *(replace(other, status=Status.SHADOWED) for other in others))
        result.definitions += members
        if others:
            result.clashes.append(Clash(COPILOT, kind, name, "collision", members, first))


@dataclass
class _CopilotPlugin:
    site: Site
    root: str
    offer: Offer | None = None
    home: str = ""  # its marketplace's
    market_refusals: list[Fault] = field(default_factory=list)
    faults: list[ManifestFault] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # where its definitions come from

    def __post_init__(self) -> None:
        self.tree, self.extra = self.site.project, self.site.config.extra_keys
        self.manifest = first_manifest(self.site, self.root, MANIFESTS)
        self.is_portable = bool(self.manifest and is_portable(self.manifest))
        offered = self.offer and self.offer.stated("name")
        stated = offered or (self.manifest and self.manifest.stated("name"))
        self.name = (
            stated.text if stated else posixpath.basename(self.root) or self.site.sources.name
        )

    def load(self) -> list[Definition]:
        if self.manifest and self.manifest.unread:
            fault = replace(self.manifest.unread, outcome="passes over this manifest")
            self.faults.append(ManifestFault(COPILOT, self.manifest.path, fault))
        definitions = [*self._agents(), *self._skills(), *self._commands()]
        if not (self.offer and self.market_refusals):
            return definitions
        path, lost = self.offer.market.path, tuple(d.path for d in definitions)
        self.faults = [ManifestFault(COPILOT, path, fault, lost) for fault in self.market_refusals]
        return refused(definitions)

    def described(self) -> Plugin:
        others = (join(self.root, name) for name in ("hooks", "hooks.json", ".mcp.json"))
        parts = (*self.places, *others)
        return describe_plugin(COPILOT, self.name, self.root, self.manifest, self.offer, parts)

    def _declared(self, key: str) -> list[str] | None:
        """The places that replace the default folder, or None if the manifest has no such key."""
        manifest = self.manifest
        if manifest is None or self.is_portable or manifest.get(key) is None:
            return None
        listed, value = list(listed_paths(manifest, key)), manifest.get(key)
        if not listed and value != []:
            reason = f"{code(key)} is not a path or a list of paths"
            fault = manifest.fault_at((key,), f"plugin-{key}", reason, "Correct it, or remove it.")
            self._report(manifest, key, fault, key)
        places = []
        for route, path in listed:
            if fault_of_path := self._path_fault(manifest, route, path):
                self._report(manifest, key, fault_of_path, path)
            elif (place := inside(self.root, path)) is not None:
                self.tree.note_named(place, manifest.path)
                places.append(place)
        return places

    def _report(self, manifest: Manifest, key: str, fault: Fault, path: str) -> None:
        fault = replace(fault, outcome=f"installs {code(self.name)} without these {key}")
        lost = meant_skills(self.site, self.root, path) if key == "skills" else ()
        self.faults.append(ManifestFault(COPILOT, manifest.path, fault, lost))

    def _path_fault(self, manifest: Manifest, route: Route, path: str) -> Fault | None:
        place, key, to = inside(self.root, path), str(route[0]), None
        if place is None:
            why, remedy = "lies outside the plugin", f"Move the {key} into the plugin's folder."
        elif "*" in path:
            why, remedy = "is a pattern, and patterns are not expanded", "Name the folder."
        elif key == "skills" and path.endswith(SKILL_FILE):
            why, remedy, to = "is a file", "Name its folder.", path.removesuffix(SKILL_FILE)
        elif not is_gone(self.site, place) or self._is_copied_in(key, path):
            return None
        elif self.tree.has(_as_agent(place)):
            why, remedy, to = "does not exist", "Give its whole name.", _as_agent(path)
        else:
            why, remedy = "does not exist", "Correct the path, or remove it."
        reason = f"the {code(key)} path {code(path)} {why}"
        return manifest.fault_at(route, f"missing-path:{path}", reason, remedy, to)

    def _is_copied_in(self, key: str, path: str) -> bool:
        """Whether it lies beside the marketplace, for a build to copy into a plugin with none."""
        shared = inside(self.home, path)
        if shared is None or self.root == self.home or self.tree.has(join(self.root, key)):
            return False
        if key == "commands":  # a build makes them of prompt files
            prompt = posixpath.basename(path).removesuffix(".md") + ".prompt.md"
            shared = join(self.home, "prompts", prompt)
        return self.tree.has(shared) or self.tree.has(_as_agent(shared))

    def _agents(self) -> Iterator[Definition]:
        default = join(self.root, PORTABLE_AGENTS if self.is_portable else "agents")
        known_faults = len(self.faults)
        declared = self._declared("agents")
        places = [default] if declared is None else declared
        self.places += places
        files = {file.path: file for place in places for file in self._markdown_files(place)}
        yield from map(self._agent, files.values())
        # An empty list is meant, and a path that leads nowhere is the one cause.
        if declared and len(self.faults) == known_faults:
            for file in self._markdown_files(default):
                if file.path not in files and (agent := self._agent(file)).is_sound:
                    yield replace(agent, status=Status.SKIPPED, name=None, faults=(UNLISTED,))

    def _markdown_files(self, place: str) -> list[File]:
        is_folder = self.tree.folder(place) is not None
        files = self.tree.walk(place, lambda parts: False) if is_folder else [self.tree.file(place)]
        return [f for f in files if f and f.name.endswith(".md") and not f.name.startswith(".")]

    def _agent(self, file: File) -> Definition:
        """It is called after its file, whatever its `name`."""
        verdict = judge_agent(file, self.extra)
        if verdict.is_sound:
            stem = re.sub(r"(?:\.agent)?\.md$", "", file.name)
            verdict = verdict._replace(name=f"{self.name}:{stem}")
        return verdict.define(file, COPILOT, Kind.AGENT, Scope.PLUGIN, self.root)

    def _skills(self) -> Iterator[Definition]:
        default, places = join(self.root, "skills"), self._declared("skills")
        if places is None:
            is_one = not self.tree.has(default) and self.tree.has(join(self.root, SKILL_FILE))
            places = [self.root if is_one else default]
        self.places += places
        for file in (file for place in places for file in self._skill_files(place, places)):
            verdict = judge_skill(file, self.site.sources.name, self.extra)
            yield verdict.define(file, COPILOT, Kind.SKILL, Scope.PLUGIN, self.root)

    def _commands(self) -> Iterator[Definition]:
        """It loads them as skills, with the same strict parser."""
        # A mapping is Claude Code's form, and was not observed here.
        if self.is_portable or (self.manifest and isinstance(self.manifest.get("commands"), dict)):
            return
        declared = self._declared("commands")
        places = [join(self.root, "commands")] if declared is None else declared
        self.places += places
        is_shared = self.tree.has(join(self.root, CLAUDE_PLUGIN))
        for file in (file for place in places for file in self._markdown_files(place)):
            verdict = judge_file(file, read_skill, file.name.removesuffix(".md"), True, self.extra)
            command = verdict.define(file, COPILOT, Kind.COMMAND, Scope.PLUGIN, self.root)
            yield replace(command, is_borrowed=is_shared)

    def _skill_files(self, place: str, read: list[str]) -> Iterator[File]:
        """The skill files at any depth. The search does not go on below a skill."""
        if top := self.tree.file(join(place, SKILL_FILE)):
            if posixpath.basename(place) == "skills":
                below = (f.path for f in self.tree.survey(place) if f.name == SKILL_FILE)
                others = (path for path in below if posixpath.dirname(path) not in read)
                if lost := tuple(others):
                    fault = hides_others(len(lost))
                    self.faults.append(ManifestFault(COPILOT, top.path, fault, lost))
            yield top
            return
        for file in skills_among(self.tree.walk(place, lambda parts: parts[-1][0] != ".")):
            above = (f for f in upwards(file.path)[2:] if f != place and lies_in(f, place))
            if not any(self.tree.has(join(folder, SKILL_FILE)) for folder in above):
                yield file


def _as_agent(path: str) -> str:
    return path.removesuffix(".md") + ".agent.md"
