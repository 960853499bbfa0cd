"""Definitions that the config names, kept outside a host's folders."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rules.hosts.registry import host_named
from rules.hosts.site import Site
from rules.model.config import Collection, matcher
from rules.model.definition import SKILL_FILE, Definition, Status
from rules.model.fleet import Clash, Loaded
from rules.model.paths import join, upwards


def load_collections(site: Site, loaded: list[Loaded]) -> list[Loaded]:
    """One answer for each collection, without the files that their host has loaded already."""
    results = []
    taken = {definition.key for part in loaded for definition in part.definitions}
    for collection in site.config.collections:
        if not site.config.hosts or collection.host in site.config.hosts:
            members = list(_members(site, collection, taken))
            taken.update(member.key for member in members)
            results.append(_install_together(collection, members))
    return results


def _members(
    site: Site, collection: Collection, taken: set[tuple[str, str]]
) -> Iterator[Definition]:
    host, is_named = host_named(collection.host), matcher((collection.path,))

    def is_in_a_skill(path: str) -> bool:
        """The Markdown files inside a skill's folder are its references, not agents."""
        skills = (join(folder, SKILL_FILE) for folder in upwards(path)[1:])
        return any(site.project.has(skill) and is_named(skill) for skill in skills)

    for file in site.project.matching(lambda p: p.endswith((".md", ".toml")) and is_named(p)):
        member = None if (host.id, file.path) in taken else host.member(site, file)
        if member and (member.folder is not None or not is_in_a_skill(member.path)):
            yield member


def _install_together(collection: Collection, members: list[Definition]) -> Loaded:
    result, host = Loaded(), host_named(collection.host)
    named = defaultdict(list)
    for member in members:
        if member.is_sound:
            named[member.kind, member.name or ""].append(member)
        else:
            result.definitions.append(member)
    for (kind, name), group in named.items():
        if len(group) > 1 and not host.keeps_namesakes(kind):
            # Which one wins depends on where each is copied to.
            group = [replace(member, status=Status.AMBIGUOUS) for member in group]
            result.clashes.append(Clash(host.id, kind, name, "collision", tuple(group), None))
        result.definitions += group
    result.offer(collection.path, result.definitions)
    return result
