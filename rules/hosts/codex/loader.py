"""Codex, started in each package: its layers of configuration, its agents and its skills."""

from dataclasses import replace
from functools import cache

from rules.hosts.codex import CODEX
from rules.hosts.codex.agents import Candidate, described, file_agent, find_agents, settle
from rules.hosts.codex.config import ConfigLayer, fatal_faults, read_layer, switched_off
from rules.hosts.codex.skills import find_skills, judge_skill, without_disabled
from rules.hosts.markdown import lost_folder, once_each
from rules.hosts.site import Site
from rules.hosts.tree import File, Tree
from rules.model.definition import SKILL_FILE, Definition, Fault, Kind, Scope, Status
from rules.model.fleet import Loaded, ManifestFault
from rules.model.paths import join


def uses(site: Site) -> bool:
    folders = [join(root, ".codex") for root in site.holders(".codex")]
    return any(site.project.names(path) or lost_folder(site.project, path) for path in folders)


def load(site: Site) -> Loaded:
    extra = site.config.extra_keys
    home = read_layer(site.user, "", extra) if site.user else None

    @cache
    def package(
        tree: Tree, root: str
    ) -> tuple[ConfigLayer, list[Candidate], list[tuple[str, Definition]]]:
        layer = read_layer(tree, root, extra)
        agents = [] if CODEX in site.presumed else find_agents(layer, home, extra)
        return layer, agents, find_skills(tree, root, site.sources.name)

    def view(start: str, roots: list[str]) -> Loaded:
        packages = [package(site.user, "")] if site.user else []
        packages += [package(site.project, root) for root in reversed(roots)]
        loaded = settle([agents for _, agents, _ in packages])
        found = [skill for _, _, skills in reversed(packages) for skill in skills]
        loaded.definitions += without_disabled(once_each(found), home)
        layers = [layer for layer, _, _ in packages]
        if fatal := fatal_faults(layers):
            _take_away(loaded, fatal, set(Kind), is_choice=False)
        elif off := switched_off(layers):
            _take_away(loaded, off, {Kind.AGENT}, is_choice=True)
        return loaded

    return site.from_each_start((".codex", ".agents"), view)


def _take_away(
    loaded: Loaded, faults: list[tuple[ConfigLayer, Fault]], kinds: set[Kind], is_choice: bool
) -> None:
    """The config's fault is the one finding, so what it costs gets no fault of its own."""
    lost = [d for d in loaded.definitions if d.is_sound and d.kind in kinds]
    gone = set(lost)
    loaded.definitions = [
        replace(d, status=Status.SKIPPED, faults=()) if d in gone else d for d in loaded.definitions
    ]
    loaded.clashes = [clash for clash in loaded.clashes if clash.kind not in kinds]
    paths = tuple(d.path for d in lost)
    for layer, fault in faults:
        # A server with no transport is harmless for whoever defines it at home.
        is_mild = is_choice or fault.cause == "no-transport"
        loaded.manifest_faults.append(
            ManifestFault(CODEX, layer.path, fault, paths, is_mild=is_mild, is_choice=is_choice)
        )


def member(site: Site, file: File) -> Definition | None:
    if file.name.endswith(".toml"):
        return described(file_agent(file, Scope.COLLECTION, "", site.config.extra_keys))
    if file.name == SKILL_FILE:
        return judge_skill(site.project, file, Scope.COLLECTION, "", site.sources.name)
    return None
