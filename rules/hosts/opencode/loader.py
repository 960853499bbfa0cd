"""OpenCode, started in each package: what it finds, what overrides what, and what stops it.

Namesakes are merged field by field, each of these over those before it: the user's
`~/.config/opencode/opencode.json`, each `opencode.json` from the repository's root down to where
OpenCode starts, `~/.config/opencode`, each `.opencode` from there up to the root, and
`~/.opencode`.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rules.hosts.layers import Layer, lose_all, settle, switched_off
from rules.hosts.opencode import OPENCODE, facts
from rules.hosts.opencode.files import STOPS, read_agent, read_command
from rules.hosts.opencode.folders import (
    FoundConfig,
    OpenCodeFolder,
    find_agents,
    find_commands,
    find_configs,
    find_modes,
    find_skills,
    judge_skill,
)
from rules.hosts.opencode.permissions import PatternRule, action_for, permission_rules
from rules.hosts.opencode.places import (
    CONFIGS,
    HOME,
    PARTS,
    SHARED,
    SHARED_SKILLS,
    SIGNS,
    USER_HOME,
)
from rules.hosts.outside import PLAIN_DOCUMENT
from rules.hosts.site import Site
from rules.hosts.tree import File
from rules.hosts.verdict import judge_file
from rules.model.definition import SKILL_FILE, Definition, Kind, Scope
from rules.model.fleet import Loaded, ManifestFault
from rules.model.paths import join

# What OpenCode reads, in its order. Each overrides those before it.
Source = OpenCodeFolder | FoundConfig


def packages(site: Site) -> set[str]:
    """The folders that are set up for OpenCode.

    Below the root, a file may be called `opencode.json` for another reason. OpenCode writes the
    address of its schema into each config that it has read.
    """
    found = set(site.holders(*(f"{HOME}/{part}" for part in PARTS)))
    for root in site.holders(*CONFIGS):
        if not root or any(site.parsed(join(root, name), _names_schema) for name in CONFIGS):
            found.add(root)
    return found


def _names_schema(data: bytes) -> bool:
    return b"opencode.ai/config" in data


def load(site: Site) -> Loaded:
    own, sharing = packages(site), set(site.holders(*SHARED_SKILLS))

    def view(start: str, roots: list[str]) -> Loaded:
        if start == site.sources.cwd:
            return _started_in(site, start, roots)
        roots = [root for root in roots if root in own or root in sharing]
        is_used = not own or not own.isdisjoint(roots)
        return (
            _started_in(site, start, roots)
            if is_used and (start in roots or not start)
            else Loaded()
        )

    return site.from_each_start((*SIGNS, *SHARED_SKILLS), view)


def _started_in(site: Site, start: str, roots: list[str]) -> Loaded:
    sources = _sources(site, roots)
    configs = [source for source in sources if isinstance(source, FoundConfig)]
    rules = [rule for config in configs for rule in permission_rules(config.read.content.values)]
    result = Loaded()
    for kind in (Kind.AGENT, Kind.COMMAND):
        _merge([layer for source in sources for layer in _layers(source, kind)], rules, result)
    skills = [
        [_listed(skill, "skill", rules) for skill in found]
        for found in _skills(site, start, roots, sources)
    ]
    settle([Layer(found) for found in reversed(skills)], result)
    _stop_if_broken(configs, result)
    return result


def _sources(site: Site, roots: list[str]) -> list[Source]:
    """`roots` has the nearest first. The nearest `opencode.json` wins, but the farthest folder."""
    sources: list[Source] = []
    if site.user:
        sources += find_configs(OpenCodeFolder(site.user, "", USER_HOME), "config.json", *CONFIGS)
    for root in reversed(roots):
        sources += find_configs(OpenCodeFolder(site.project, root, ""), *CONFIGS)
    if site.user:
        sources.append(OpenCodeFolder(site.user, "", USER_HOME))
    folders = [OpenCodeFolder(site.project, root, HOME) for root in roots]
    for folder in [*folders, OpenCodeFolder(site.user, "", HOME)] if site.user else folders:
        sources += [*find_configs(folder, *CONFIGS), folder]
    return sources


def _layers(source: Source, kind: Kind) -> list[list[Definition]]:
    if isinstance(source, FoundConfig):
        return [source.definitions(kind)]
    if kind is Kind.AGENT:
        return [find_agents(source), find_modes(source)]
    return [find_commands(source)]


def _skills(
    site: Site, start: str, roots: list[str], sources: list[Source]
) -> list[list[Definition]]:
    places = [(site.user, "")] if site.user else []
    places += [(site.project, root) for root in roots]
    shared = [OpenCodeFolder(tree, root, name) for tree, root in places for name in SHARED]
    found = [find_skills(folder, "skills", with_hidden=True) for folder in shared]
    found += [find_skills(s, "skills", "skill") for s in sources if isinstance(s, OpenCodeFolder)]
    listing = [s for s in sources if isinstance(s, FoundConfig) and s.read.skill_paths]
    for path in listing[-1].read.skill_paths if listing else ():
        if not path.startswith(("~", "/", "..")):
            place = "" if path == "." else path
            site.project.note_named(join(start, place), listing[-1].file.path)
            found.append(find_skills(OpenCodeFolder(site.project, start, ""), place))
    return found


def _merge(layers: list[list[Definition]], rules: list[PatternRule], result: Loaded) -> None:
    """Namesakes are merged field by field, so the last prompt hides the others.

    An entry in a config that only tunes another's definition is no definition itself.
    """
    merged: dict[str | None, dict[str, Any]] = defaultdict(dict)
    for definition in (d for layer in layers for d in layer if d.is_sound):
        merged[definition.name] |= {k: f.value for k, f in definition.document.fields.items()}
    owned = {d.name for layer in layers for d in layer if not d.role or d.document.body}

    def is_own(entry: Definition) -> bool:
        is_built_in = entry.name in facts()["built_in"][entry.kind]
        return bool(entry.document.body) or (entry.name not in owned and not is_built_in)

    def finished(definition: Definition) -> Definition:
        if not definition.is_sound or definition.kind is not Kind.AGENT:
            return definition
        fields = facts()["built_in_fields"].get(definition.name, {}) | merged[definition.name]
        if fields.get("disable") is True:
            return switched_off(definition)
        description = fields.get("description")
        definition = replace(
            definition,
            listed=fields.get("mode") != "primary",
            description=definition.description or (description and str(description)),
        )
        return _listed(definition, "task", rules)

    kept = ([finished(d) for d in layer if not d.role or is_own(d)] for layer in reversed(layers))
    settle([Layer(layer) for layer in kept], result)


def _listed(definition: Definition, tool: str, rules: Sequence[PatternRule]) -> Definition:
    """The model is not told of what the config denies it."""
    is_denied = action_for(rules, tool, definition.name or "") == "deny"
    return replace(definition, listed=False) if is_denied else definition


def _stop_if_broken(configs: list[FoundConfig], result: Loaded) -> None:
    """One bad value costs everything. That is said on its file, and on none of the others."""
    found = [fault for config in configs for fault in config.faults()]
    for index, definition in enumerate(result.definitions):
        if definition.faults and definition.faults[0].outcome == STOPS:
            found.append(ManifestFault(OPENCODE, definition.path, definition.faults[0]))
            result.definitions[index] = switched_off(definition)
    lost = lose_all(result) if any(not fault.is_mild for fault in found) else ()
    result.manifest_faults += [f if f.is_mild else f._replace(lost=lost) for f in found]


def member(site: Site, file: File) -> Definition | None:
    name = file.name.removesuffix(".md")
    if file.name == SKILL_FILE:
        kind, verdict = Kind.SKILL, judge_skill(file, site.sources.name)
    elif not file.name.endswith(".md"):
        return None
    elif {"command", "commands"} & set(file.path.split("/")):
        return command_member(file, name)
    else:
        kind, verdict = Kind.AGENT, judge_file(file, read_agent, name, False)
    if not verdict.document.fields and not verdict.faults:
        return None  # a document among the definitions
    definition = verdict.define(file, OPENCODE, kind, Scope.COLLECTION, "")
    return replace(definition, listed=verdict.listed and verdict.document.get("mode") != "primary")


def command_member(file: File, name: str) -> Definition | None:
    if not file.name.endswith(".md") or PLAIN_DOCUMENT.fullmatch(file.name):
        return None
    verdict = judge_file(file, read_command, name.replace(":", "/"))
    return verdict.define(file, OPENCODE, Kind.COMMAND, Scope.COLLECTION, "")
