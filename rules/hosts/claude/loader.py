"""Everything that Claude Code loads, from each folder that it may start in."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from rules.hosts.claude import CLAUDE, plugins
from rules.hosts.claude.agents import judge_agent
from rules.hosts.claude.folders import HOME, Found, find_agents, find_commands, find_skills
from rules.hosts.claude.places import MARKETPLACE, PLUGIN
from rules.hosts.claude.precedence import settle
from rules.hosts.claude.skills import judge_skill
from rules.hosts.site import Site
from rules.hosts.tree import File, Tree
from rules.model.definition import SKILL_FILE, Definition, Kind, Scope, Status
from rules.model.fleet import Loaded

FINDERS = {Kind.AGENT: find_agents, Kind.SKILL: find_skills, Kind.COMMAND: find_commands}


def load(site: Site) -> Loaded:
    shipped = plugins.load_plugins(site) if site.holders(PLUGIN, MARKETPLACE) else Loaded()

    @cache
    def layer(kind: Kind, tree: Tree | None, root: str) -> list[Found]:
        return list(FINDERS[kind](tree, root)) if tree else []

    def layers(kind: Kind, holders: list[str]) -> list[list[Found]]:
        project = [layer(kind, site.project, holder) for holder in holders]
        managed, user = layer(kind, site.managed, ""), layer(kind, site.user, "")
        return [managed, *project, user] if kind is Kind.AGENT else [managed, user, *project]

    def view(start: str, holders: list[str]) -> Loaded:
        agents = settle(_once_each(layers(Kind.AGENT, holders)))
        # A skill of any scope beats a command of any scope.
        skills = settle(_once_each(layers(Kind.SKILL, holders) + layers(Kind.COMMAND, holders)))
        return Loaded(agents.definitions + skills.definitions, agents.clashes + skills.clashes)

    result = site.from_each_start((HOME,), view)
    # A plugin may list a file that the project loads too. A report has one entry for each file.
    first: dict[str, Definition] = {}
    for definition in result.definitions + shipped.definitions:
        known = first.setdefault(definition.path, definition)
        if not known.is_sound and definition.is_sound and definition.scope is Scope.PLUGIN:
            first[definition.path] = definition
    for start in site.starts(HOME):
        result.offer(start, shipped.definitions)
    return Loaded(
        definitions=list(first.values()),
        clashes=result.clashes + shipped.clashes,
        manifest_faults=shipped.manifest_faults,
        plugins=shipped.plugins,
        marketplaces=shipped.marketplaces,
        starts=result.starts,
    )


def _once_each(layers: Iterable[list[Found]]) -> Iterator[list[Definition]]:
    """A second path to a file that has loaded is passed over, and loses nothing."""
    seen: set[str] = set()
    for layer in layers:
        kept = []
        for real, definition in layer:
            if definition.is_sound and real in seen:
                kept.append(replace(definition, status=Status.SKIPPED, name=None, faults=()))
                continue
            kept.append(definition)
            if definition.is_sound:
                seen.add(real)
        yield kept


def member(site: Site, file: File) -> Definition | None:
    """One file of a collection, as it would load from `.claude`."""
    if file.name == SKILL_FILE:
        folder = ([site.sources.name, *file.path.split("/")])[-2]
        return judge_skill(file, folder).define(file, CLAUDE, Kind.SKILL, Scope.COLLECTION, "")
    if not file.name.endswith(".md"):
        return None
    verdict = judge_agent(file)
    if not verdict.is_sound and not verdict.faults:
        return None
    return verdict.define(file, CLAUDE, Kind.AGENT, Scope.COLLECTION, "")
