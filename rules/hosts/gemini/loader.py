"""Gemini CLI, started in each package, and each extension as it would be installed."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from rules.hosts.gemini import GEMINI, facts
from rules.hosts.gemini.agents import extra_words
from rules.hosts.gemini.commands import command_name, read_command
from rules.hosts.gemini.folders import (
    GeminiFolder,
    find_agents,
    find_commands,
    find_skills,
    judge_agent,
    judge_skill,
)
from rules.hosts.gemini.places import HOME, MANIFEST, SIGNS, SKILL_HOMES
from rules.hosts.gemini.settings import is_disabled, read_manifest, read_settings, switches_off
from rules.hosts.layers import Layer, lose_all, settle, switched_off
from rules.hosts.marketplaces import describe_plugin, first_manifest
from rules.hosts.outside import PLAIN_DOCUMENT
from rules.hosts.places import plugin_manifests
from rules.hosts.site import Site
from rules.hosts.tree import File
from rules.hosts.verdict import judge_file
from rules.model.definition import SKILL_FILE, Definition, Kind, Scope, Status
from rules.model.fleet import Clash, Loaded, ManifestFault
from rules.model.paths import join


def load(site: Site) -> Loaded:
    result = site.from_each_start((*SIGNS, ".agents/skills"), partial(_started_in, site))
    for root in site.holders(MANIFEST):
        _add_extension(site, root, result)
    return result


def _started_in(site: Site, start: str, holders: list[str]) -> Loaded:
    """It reads the folder that it is started in, and none above that."""

    def layers(find: Callable[[GeminiFolder], list[Definition]], *homes: str) -> list[Layer]:
        places = [(site.project, start), *([(site.user, "")] if site.user else [])]
        return [
            # A project's agent must be acknowledged, and only one file can be for each name.
            Layer(
                find(GeminiFolder(tree, root, home, extra_words(site.config))),
                is_ordered=find is find_agents and tree.scope is Scope.USER,
            )
            for tree, root in places
            for home in homes
        ]

    result = Loaded()
    _settle_agents(layers(find_agents, HOME), result)
    settle(layers(find_skills, *SKILL_HOMES), result)
    commands = [d for layer in layers(find_commands, HOME) for d in layer.definitions]
    result.definitions += _renamed(commands)
    _apply_settings(site, start, result)
    return result


def _settle_agents(layers: list[Layer], result: Loaded) -> None:
    """A built-in agent keeps its name."""
    taken = facts()["built_in"]["agent"]
    for agent in (d for layer in layers for d in layer.definitions if d.name in taken):
        hidden = replace(agent, status=Status.SHADOWED)
        result.definitions.append(hidden)
        result.clashes.append(Clash(GEMINI, Kind.AGENT, hidden.label, "built-in", (hidden,), None))
    free = (
        layer._replace(definitions=[d for d in layer.definitions if d.name not in taken])
        for layer in layers
    )
    settle(list(free), result)


def _renamed(commands: list[Definition], extension: str = "") -> Iterator[Definition]:
    """Commands that want one name all stay, each under a prefix, and the name runs none of them."""
    wanted = Counter([*facts()["built_in"]["command"], *(command.name for command in commands)])
    prefixes = {Scope.PROJECT: "workspace.", Scope.USER: "user.", Scope.PLUGIN: f"{extension}:"}
    for command in commands:
        if command.name is None or wanted[command.name] == 1:
            yield command
        else:
            yield replace(command, name=prefixes[command.scope] + command.name, claim=command.name)


def _apply_settings(site: Site, start: str, result: Loaded) -> None:
    files = read_settings(site, start)
    result.definitions = [
        switched_off(d) if d.is_sound and is_disabled(files, d) else d for d in result.definitions
    ]
    for kind, path, fault in switches_off(files):
        lost = lose_all(result, kind)
        result.manifest_faults.append(
            ManifestFault(GEMINI, path, fault, lost, is_mild=True, is_choice=True)
        )
    if broken := [(file.path, file.fault) for file in files if file.fault]:
        lost = lose_all(result)
        result.manifest_faults += [ManifestFault(GEMINI, *each, lost) for each in broken]


def _add_extension(site: Site, root: str, result: Loaded) -> None:
    path = join(root, MANIFEST)
    if site.project.file(path) is None or (manifest := site.parsed(path, read_manifest)) is None:
        return
    others = (other for other in plugin_manifests() if other != MANIFEST)
    is_shared = any(site.project.has(join(root, other)) for other in others)
    folder = GeminiFolder(site.project, root, "", extra_words(site.config), is_shared)
    shipped = Loaded(definitions=list(_renamed(find_commands(folder), str(manifest.get("name")))))
    _settle_agents([Layer(find_agents(folder), is_ordered=True)], shipped)
    settle([Layer(find_skills(folder))], shipped)
    if manifest.fault:
        lost = lose_all(shipped)
        result.manifest_faults.append(ManifestFault(GEMINI, path, manifest.fault, lost))
    known = {definition.path for definition in result.definitions}
    result.definitions += [d for d in shipped.definitions if d.path not in known]
    result.clashes += shipped.clashes
    result.offer(root, shipped.definitions)
    # It has no pin: a copy that was installed from git follows the commits.
    parts = (join(root, f"{kind}s") for kind in Kind)
    name, stated = str(manifest.get("name")), first_manifest(site, root, [MANIFEST])
    extension = describe_plugin(GEMINI, name, root, stated, None, parts)
    result.plugins.append(extension._replace(can_list_skills=False))


def member(site: Site, file: File) -> Definition | None:
    if file.name == SKILL_FILE:
        kind, verdict = Kind.SKILL, judge_skill(file, site.sources.name)
    elif file.name.endswith(".toml") and not PLAIN_DOCUMENT.fullmatch(file.name):
        return command_member(file, command_name((file.name,)))
    elif file.name.endswith(".md") and not file.name.startswith("_"):
        extras = extra_words(site.config)
        kind, verdict = Kind.AGENT, judge_agent(file, extras, is_shared=False, is_shipped=True)
    else:
        return None
    if not verdict.is_sound and not verdict.faults:
        return None
    return verdict.define(file, GEMINI, kind, Scope.COLLECTION, "")


def command_member(file: File, name: str) -> Definition | None:
    if not file.name.endswith(".toml"):
        return None
    verdict = judge_file(file, read_command, name)
    return verdict.define(file, GEMINI, Kind.COMMAND, Scope.COLLECTION, "")
