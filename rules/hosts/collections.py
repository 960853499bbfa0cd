"""Definitions kept outside a host's folders: collections that the config names, and catalogues."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from rules.hosts.catalogues import catalogue_of
from rules.hosts.host import Host
from rules.hosts.likeness import is_command
from rules.hosts.outside import PLAIN_DOCUMENT
from rules.hosts.registry import host_named
from rules.hosts.site import Site
from rules.hosts.tree import File
from rules.model.config import Collection, matcher
from rules.model.definition import SKILL_FILE, Definition, Kind, Status
from rules.model.fleet import Catalogue, Clash, Loaded
from rules.model.paths import join, upwards

EVERY_CATALOGUE = "**"  # stands for the folder that a host would start in


def load_collections(site: Site, loaded: list[Loaded]) -> list[Loaded]:
    """One answer for each collection, without the files that their host has loaded already."""
    results = []
    taken = {definition.key for part in loaded for definition in part.definitions}
    for collection in site.config.collections:
        if not site.config.hosts or collection.host in site.config.hosts:
            members = list(_members(site, collection, taken))
            taken.update(member.key for member in members)
            results.append(_install_together(collection.host, collection.path, members))
    return results


def load_catalogues(
    site: Site, catalogues: Sequence[Catalogue], is_free: Callable[[str], bool]
) -> list[Loaded]:
    """One answer for each host, as if all its catalogues were installed together."""
    if not catalogues:
        return []
    find = catalogue_of(site.sources.project, catalogues)
    by_host = defaultdict(list)
    for file in site.project.matching(lambda path: bool(find(path)) and is_free(path)):
        catalogue = find(file.path)
        assert catalogue
        host = host_named(catalogue.host)
        member = _member(site, host, file, is_a_command=catalogue.kind is Kind.COMMAND)
        if member and not _is_another_tools(host, member):
            by_host[host.id].append(replace(member, is_guessed=True))
    results = []
    for host_id, members in sorted(by_host.items()):
        originals, mirrors = _without_mirrors(members)
        results.append(_install_together(host_id, EVERY_CATALOGUE, originals))
        results.append(Loaded(mirrors))
    return results


def _is_another_tools(host: Host, member: Definition) -> bool:
    """Whether it is a TOML file, such as a linter's settings, with no key of a definition."""
    keys = member.document.fields.keys()
    known = ("name", "description", "prompt", *host.known_keys(member.kind))
    return member.path.endswith(".toml") and bool(keys) and keys.isdisjoint(known)


def _members(
    site: Site, collection: Collection, taken: set[tuple[str, str]]
) -> Iterator[Definition]:
    host, is_named = host_named(collection.host), matcher((collection.path,))

    def is_in_a_skill(path: str) -> bool:
        """The Markdown files inside a skill's folder are its references, not agents."""
        skills = (join(folder, SKILL_FILE) for folder in upwards(path)[1:])
        return any(site.project.has(skill) and is_named(skill) for skill in skills)

    for file in site.project.matching(lambda p: p.endswith((".md", ".toml")) and is_named(p)):
        if (host.id, file.path) not in taken:
            member = _member(site, host, file, is_a_command=is_command(file))
            if member and (member.folder is not None or not is_in_a_skill(member.path)):
                yield member


def _member(site: Site, host: Host, file: File, *, is_a_command: bool) -> Definition | None:
    if not is_a_command or file.name == SKILL_FILE or PLAIN_DOCUMENT.fullmatch(file.name):
        return host.member(site, file)
    # Folders below `commands` are part of a command's name.
    _, found, below = f"/{file.path}".rpartition("/commands/")
    name = (below if found else file.name).rpartition(".")[0].replace("/", ":")
    return host.command_member(file, name) or host.member(site, file)


def _without_mirrors(members: Iterable[Definition]) -> tuple[list[Definition], list[Definition]]:
    """The originals, and the copies that are kept for another way of installing them."""
    originals: dict[tuple[Kind, str | None], list[Definition]] = defaultdict(list)
    mirrors = []
    for member in sorted(members, key=lambda member: (member.path.count("/"), member.path)):
        namesakes = originals[member.kind, member.name]
        if member.is_sound and any(_is_mirror(member, other) for other in namesakes):
            mirrors.append(member)
        else:
            namesakes.append(member)
    kept = [member for namesakes in originals.values() for member in namesakes]
    return sorted(kept, key=lambda member: member.path), mirrors


def _is_mirror(copy: Definition, original: Definition) -> bool:
    """A copy keeps its file's or folder's name, and its description, prompt or place in a tree."""
    ours, theirs = ((d.folder or d.path).split("/") for d in (copy, original))
    if ours[-1] != theirs[-1] or not original.is_sound:
        return False
    if len(theirs) > 1 and ours[: len(theirs) - 1] == theirs[:-1]:
        return False  # it lies below the original's folder, and is installed along with it
    is_in_a_parallel_tree = len(theirs) > 2 and ours[-2] == theirs[-2]
    has_same_prompt = copy.document.body.split() == original.document.body.split()
    return is_in_a_parallel_tree or has_same_prompt or copy.description == original.description


def _install_together(host_id: str, start: str, members: list[Definition]) -> Loaded:
    result, host = Loaded(), host_named(host_id)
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
    result.offer(start, result.definitions)
    return result
