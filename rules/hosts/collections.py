"""Definitions that the config names, kept outside a host's folders."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from rules.hosts.codex import CODEX
from rules.hosts.host import Host
from rules.hosts.site import Site
from rules.hosts.spec import SPEC
from rules.model.config import Collection, matcher
from rules.model.definition import Definition, Kind, Status
from rules.model.fleet import Clash, Loaded, Offer


def load_collections(site: Site, hosts: Mapping[str, Host], loaded: list[Loaded]) -> Loaded:
    result = Loaded()
    taken = {d.key for part in loaded for d in part.definitions}
    for collection in site.config.collections:
        if site.config.hosts and collection.host not in site.config.hosts:
            continue
        entries, members = site.sources.project.entries, []
        paths = (path for path in entries if path.endswith((".md", ".toml")))
        for path in sorted(filter(matcher((collection.path,)), paths)):
            file = None if (collection.host, path) in taken else site.project.file(path)
            if file and (member := hosts[collection.host].member(site, file)):
                taken.add(member.key)
                members.append(member)
        # The Markdown files inside a skill's folder are its references, not agents.
        skills = tuple(d.path.removesuffix("SKILL.md") for d in members if d.kind is Kind.SKILL)
        members = [d for d in members if d.kind is Kind.SKILL or not d.path.startswith(skills)]
        for kind in Kind:
            _install_together(collection, [d for d in members if d.kind is kind], result)
    return result


def _install_together(collection: Collection, members: list[Definition], result: Loaded) -> None:
    if not members:
        return
    host, kind = collection.host, members[0].kind
    named = defaultdict(list)
    for member in members:
        if member.is_sound:
            named[member.name or ""].append(member)
        else:
            result.definitions.append(member)
    keeps_twins = host == SPEC or (host, kind) == (CODEX, Kind.SKILL)
    live = []
    for name, group in named.items():
        if len(group) > 1 and not keeps_twins:
            # Which one wins depends on where each is copied to.
            group = [replace(member, status=Status.AMBIGUOUS) for member in group]
            result.clashes.append(Clash(host, kind, name, "collision", tuple(group), None))
        live += group
    result.definitions += live
    result.offers.append(Offer(host, kind, collection.path, tuple(d for d in live if d.listed)))
