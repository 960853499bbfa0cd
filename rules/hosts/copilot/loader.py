"""Copilot, started in each package: what it finds, and which file keeps an id or a name."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from rules.hosts.copilot import COPILOT, facts
from rules.hosts.copilot.files import read_agent, read_skill
from rules.hosts.copilot.folders import (
    COMMANDS,
    Folder,
    Found,
    find_agents,
    find_commands,
    find_misplaced,
    find_skills,
    judge_agent,
    judge_skill,
)
from rules.hosts.host import Host
from rules.hosts.markdown import SKILL_FILE, folder_name
from rules.hosts.site import Site
from rules.hosts.tree import File, Tree
from rules.model.definition import Definition, Fault, Kind, Scope, Status
from rules.model.fleet import Clash, Loaded, Offer

OWN = (".github/agents", ".github/agent", ".github/skills")
# Best first. A better folder wins even if a worse one lies nearer.
AGENT_FOLDERS = (".github/agents", ".claude/agents")
SKILL_FOLDERS = (".github/skills", ".agents/skills", ".claude/skills")
USER_SKILL_FOLDERS = (".copilot/skills", ".agents/skills")
FINDERS = {
    "agents": find_agents,
    "agent": find_misplaced,
    "skills": find_skills,
    "commands": find_commands,
}


def uses(site: Site) -> bool:
    return bool(site.holders(*OWN))


def load(site: Site) -> Loaded:
    presumed = COPILOT in site.presumed

    @cache
    def search(tree: Tree | None, root: str, folder: str) -> list[Found]:
        if tree is None or (presumed and folder != ".agents/skills"):
            return []
        return FINDERS[folder.split("/")[1]](Folder(tree, root, folder, site.config.extra_keys))

    def view(start: str, roots: list[str]) -> Loaded:
        def project(*folders: str) -> list[list[Found]]:
            return [search(site.project, root, folder) for folder in folders for root in roots]

        agents = [search(site.user, "", ".copilot/agents"), *project(*AGENT_FOLDERS, OWN[1])]
        skills = project(*SKILL_FOLDERS)
        skills += [search(site.user, "", folder) for folder in USER_SKILL_FOLDERS]
        result = Loaded()
        for kind, layers in ((Kind.AGENT, agents), (Kind.SKILL, skills + project(COMMANDS))):
            live = _settle(kind, layers, result)
            result.clashes += _unreachable(live) if kind is Kind.AGENT else ()
            result.offers.append(Offer(COPILOT, kind, start, tuple(d for d in live if d.listed)))
            result.manifest_faults += [f.hides for layer in layers for f in layer if f.hides]
        return result

    markers = (".agents/skills",) if presumed else (*OWN, ".agents/skills", ".claude")
    return site.from_each_start(markers, view)


def _settle(kind: Kind, layers: list[list[Found]], result: Loaded) -> list[Definition]:
    """Add every definition and clash to `result`, and return those that keep their key."""
    rivals: dict[str, list[tuple[int, Found]]] = defaultdict(list)
    reals = set()
    for rank, layer in enumerate(layers):
        for found in layer:
            # A second path to one file adds nothing.
            identity = found.real if kind is Kind.SKILL else (found.real, found.key)
            if identity in reals:
                continue
            reals.add(identity)
            if found.definition.is_sound:
                rivals[found.key].append((rank, found))
            else:
                result.definitions.append(found.definition)
    winners = []
    for key, ranked in rivals.items():
        best, first = ranked[0]
        winner = first.definition
        losers = [(r, replace(f.definition, status=Status.SHADOWED)) for r, f in ranked[1:]]
        winners.append(winner)
        result.definitions += [winner, *(d for _, d in losers)]
        if beside := [d for rank, d in losers if rank == best]:
            result.clashes.append(Clash(COPILOT, kind, key, "collision", (winner, *beside), winner))
        # A command that gives way to the skill of its name is how people move to skills.
        if below := [d for rank, d in losers if rank != best and not is_command(d.path)]:
            result.clashes.append(Clash(COPILOT, kind, key, "shadow", (winner, *below), winner))
    return winners


def _unreachable(agents: list[Definition]) -> Iterator[Clash]:
    """Agents under different ids all load, but delegation goes by name."""
    named = defaultdict(list)
    for agent in agents:
        named[agent.name or ""].append(agent)
    for name, members in named.items():
        if name in facts()["built_in_agents"]:
            yield Clash(COPILOT, Kind.AGENT, name, "built-in", tuple(members), None)
        elif len(members) > 1:
            homes = {d.path.partition("agents/")[0] for d in members}
            if len(homes) == 1:
                yield Clash(COPILOT, Kind.AGENT, name, "collision", tuple(members), members[0])
            else:
                yield Clash(COPILOT, Kind.AGENT, name, "shadow", tuple(members), None)


def is_command(path: str) -> bool:
    return f"/{path}".rpartition("/")[0].endswith(f"/{COMMANDS}")


def copilot_faults(other: Definition, extra: tuple[str, ...]) -> tuple[Fault, ...]:
    """Why Copilot would skip a file that another host has read."""
    data, name = other.document.data, other.path.rpartition("/")[2]
    if other.kind is Kind.AGENT:
        return () if name.startswith(".") else read_agent(data, name, name, extra).faults
    reading = read_skill(data, folder_name(other.path, ""), is_command(other.path), extra)
    return () if reading.status else reading.faults


def member(site: Site, file: File) -> Definition | None:
    extra = site.config.extra_keys
    if file.name == SKILL_FILE:
        reading = judge_skill(file, site.sources.name, extra)
        return reading.define(file.path, COPILOT, Kind.SKILL, Scope.COLLECTION, "")
    if not file.name.endswith(".md"):
        return None
    reading = judge_agent(file, extra)
    if reading.status and not reading.faults:
        return None
    return reading.define(file.path, COPILOT, Kind.AGENT, Scope.COLLECTION, "")


HOST = Host(COPILOT, uses, load, member)
