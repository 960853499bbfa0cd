"""Copilot, started in each package: what it finds, and which file keeps an id or a name."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from rules.hosts.claude import CLAUDE
from rules.hosts.copilot import COPILOT, facts
from rules.hosts.copilot.files import read_agent, read_skill
from rules.hosts.copilot.folders import (
    COMMANDS,
    CopilotFolder,
    Found,
    find_agents,
    find_commands,
    find_misplaced,
    find_skills,
    judge_agent,
    judge_skill,
)
from rules.hosts.copilot.places import AGENT_FOLDERS, OWN, SKILL_FOLDERS, USER_SKILL_FOLDERS
from rules.hosts.markdown import folder_name
from rules.hosts.site import Site
from rules.hosts.tree import File, Tree
from rules.model.definition import SKILL_FILE, Definition, Document, Fault, Kind, Scope, Status
from rules.model.fleet import Clash, Loaded

FINDERS = {
    "agents": find_agents,
    "agent": find_misplaced,
    "skills": find_skills,
    "commands": find_commands,
}


def load(site: Site) -> Loaded:
    presumed = COPILOT in site.presumed

    @cache
    def search(tree: Tree | None, root: str, folder: str) -> list[Found]:
        if tree is None or (presumed and folder != ".agents/skills"):
            return []
        return FINDERS[folder.split("/")[1]](
            CopilotFolder(tree, root, folder, site.config.extra_keys)
        )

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
            result.manifest_faults += [f.lost_to for layer in layers for f in layer if f.lost_to]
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
        if below := [d for rank, d in losers if rank != best and not d.is_borrowed]:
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


def would_skip(other: Definition, extra: tuple[str, ...]) -> Fault | None:
    """Why Copilot, with its stricter parser, would skip a file that Claude Code has read."""
    if other.host != CLAUDE or other.scope is not Scope.PROJECT or other.kind is Kind.COMMAND:
        return None
    faults = other.document.fact(_faults, other.kind, other.path, extra)
    outcome = f"also reads `.claude`, and would skip this {other.kind}"
    return replace(faults[0], outcome=outcome) if faults else None


def _faults(document: Document, kind: Kind, path: str, extra: tuple[str, ...]) -> tuple[Fault, ...]:
    name = path.rpartition("/")[2]
    if kind is Kind.AGENT:
        return () if name.startswith(".") else read_agent(document.data, name, name, extra).faults
    verdict = read_skill(document.data, folder_name(path, ""), False, extra)
    return () if verdict.status else verdict.faults


def member(site: Site, file: File) -> Definition | None:
    extra = site.config.extra_keys
    if file.name == SKILL_FILE:
        verdict = judge_skill(file, site.sources.name, extra)
        return verdict.define(file, COPILOT, Kind.SKILL, Scope.COLLECTION, "")
    if not file.name.endswith(".md"):
        return None
    verdict = judge_agent(file, extra)
    if verdict.status and not verdict.faults:
        return None
    return verdict.define(file, COPILOT, Kind.AGENT, Scope.COLLECTION, "")
