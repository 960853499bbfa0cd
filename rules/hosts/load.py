"""Run the hosts' loaders over one set of sources, or over the part that a change touches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rules.hosts.catalogues import guess_catalogues
from rules.hosts.collections import load_catalogues, load_collections
from rules.hosts.consulted import Consulted
from rules.hosts.outside import find_left_out, find_linked_in, find_strays
from rules.hosts.registry import all_hosts, host_named, host_of
from rules.hosts.site import Site
from rules.model.config import Config, matcher
from rules.model.definition import Definition, Kind, Scope
from rules.model.fleet import Catalogue, Clash, Fleet, Loaded
from rules.model.limits import MAX_LOADED, check_definitions
from rules.model.sources import Sources


class FleetLoad(NamedTuple):
    fleet: Fleet
    consulted: Consulted
    ignored: frozenset[str]  # the files that loaders passed over, as the config asks


def load_fleet(sources: Sources, config: Config) -> Fleet:
    return load_whole(sources, config).fleet


def load_whole(sources: Sources, config: Config) -> FleetLoad:
    site = Site(sources, config)
    fleet = _load(site)
    return _with_outsiders(fleet, site.consulted, frozenset(site.project.ignored))


def load_part(earlier: FleetLoad, sources: Sources, paths: frozenset[str]) -> FleetLoad | None:
    """The earlier load with the files at `paths` judged again, and none of the others.

    None if that cannot be done soundly: a link was met, one file costs others, or a catalogue
    came or went.
    """
    old = earlier.fleet
    site = Site(sources, old.config, only=paths)
    part = _load(site, old.catalogues)
    faults = (*old.manifest_faults, *part.manifest_faults)
    if site.consulted.has_links or any(
        fault.lost or fault.path in paths or fault.path in old.by_path for fault in faults
    ):
        return None
    by_path = dict(old.by_path)
    for path in paths:
        if path in part.by_path:
            by_path[path] = part.by_path[path]
        else:
            by_path.pop(path, None)
    if any(path in by_path and path not in old.by_path for path in paths):
        by_path = {path: by_path[path] for path in sorted(by_path)}
    check_definitions(len(by_path), MAX_LOADED)
    is_free = _is_free(old.config, lambda path: any(map(_is_hosts_own, by_path.get(path, ()))))
    if guess_catalogues(site, old.targets, is_free) != old.catalogues:
        return None
    clashes = [clash for clash in old.clashes if paths.isdisjoint(clash.paths)]
    if fresh := [clash for clash in part.clashes if not paths.isdisjoint(clash.paths)]:
        clashes = [*_in_order([*clashes, *fresh])]
    hidden = {path: by for path, by in old.hidden.items() if path not in paths} | {**part.hidden}
    fleet = replace(old, sources=sources, by_path=by_path, clashes=tuple(clashes), hidden=hidden)
    consulted = earlier.consulted.joined(site.consulted)
    if all(path in by_path and path in old.by_path for path in paths):
        return FleetLoad(fleet, consulted, earlier.ignored)
    return _with_outsiders(fleet, consulted, (earlier.ignored - paths) | site.project.ignored)


def _presumed_hosts(site: Site) -> frozenset[str]:
    """All the readers of a shared folder, when that folder is the only sign of any of them."""
    readers = [host for host in all_hosts().values() if host.layout.presumed_by]
    if site.config.hosts or any(host.uses(site) for host in readers):
        return frozenset()
    return frozenset(host.id for host in readers if site.holders(host.layout.presumed_by))


def _is_hosts_own(definition: Definition) -> bool:
    return definition.is_hosted and not definition.is_guessed


def _is_free(config: Config, is_loaded: Callable[[str], bool]) -> Callable[[str], bool]:
    """Tells the files that a catalogue may take."""
    named = tuple(collection.path for collection in config.collections)

    def is_free(path: str) -> bool:
        if is_loaded(path) or config.ignores(path):
            return False
        return not (named and matcher(named)(path))

    return is_free


def _load(site: Site, catalogues: tuple[Catalogue, ...] | None = None) -> Fleet:
    """Without `catalogues`, they are guessed."""
    config, hosts = site.config, all_hosts().values()
    site.presumed = _presumed_hosts(site)
    running = site.presumed.union(config.hosts or [host.id for host in hosts if host.uses(site)])
    loaded = [host.load(site) for host in hosts if host.id in running or host.is_gate]
    published = _published(site, loaded)
    loaded += published.values()
    loaded += load_collections(site, loaded)
    collected = {c.host for c in config.collections if not host_named(c.host).is_gate}
    targets = running if config.hosts else running.union(collected, published)
    own = [d for part in loaded for d in part.definitions if d.is_hosted]
    # A catalogue's file stays one of it when such a plugin links to it.
    shipped = {d.key for part in published.values() for d in part.definitions}
    taken = {d.path for d in own} | {d.real for d in own if d.key not in shipped}
    is_free = _is_free(config, taken.__contains__)
    if catalogues is None:
        catalogues = guess_catalogues(site, targets, is_free)
    loaded += load_catalogues(site, catalogues, is_free)
    by_path = _by_path(_finished(site, d, part) for part in loaded for d in part.definitions)
    check_definitions(len(by_path), MAX_LOADED)  # reached before any of them has been fetched
    return Fleet(
        sources=site.sources,
        config=config,
        targets=targets,
        presumed=site.presumed,
        by_path=by_path,
        clashes=_in_order(clash for part in loaded for clash in part.clashes),
        manifest_faults=tuple(fault for part in loaded for fault in part.manifest_faults),
        plugins=tuple(plugin for part in loaded for plugin in part.plugins),
        marketplaces=tuple(market for part in loaded for market in part.marketplaces),
        catalogues=catalogues,
        hidden=site.project.hidden,
        links=_links(by_path),
        linked_in=frozenset(site.project.linked_in),
    )


def _published(site: Site, loaded: list[Loaded]) -> dict[str, Loaded]:
    """By host, its plugins, without the files that it has loaded from the project's folders."""
    chosen = site.config.hosts
    hosts = (host for host in all_hosts().values() if not chosen or host.id in chosen)
    answers = {host.id: host.load_plugins(site) for host in hosts}
    found = {id: answer for id, answer in answers.items() if answer.plugins or answer.marketplaces}
    taken = {d.key for part in loaded for d in part.definitions} if found else set()
    for answer in found.values():
        answer.definitions = [d for d in answer.definitions if d.key not in taken]
    return found


def _finished(site: Site, definition: Definition, loaded: Loaded) -> Definition:
    if not definition.is_sound:
        return definition
    is_agent = definition.kind is Kind.AGENT
    return replace(
        definition,
        starts=frozenset(loaded.starts.get((definition.path, definition.role), ())),
        model=host_of(definition).model(site, definition) if is_agent else None,
    )


def _by_path(definitions: Iterable[Definition]) -> Mapping[str, Sequence[Definition]]:
    found = defaultdict(list)
    for definition in definitions:
        found[definition.path].append(definition)
    return {path: sorted(found[path], key=_host_order) for path in sorted(found)}


def _links(by_path: Mapping[str, Sequence[Definition]]) -> Mapping[str, Sequence[str]]:
    found = defaultdict(list)
    for path, readings in by_path.items():
        if readings[0].real != path:
            found[readings[0].real].append(path)
    return dict(found)


def _host_order(definition: Definition) -> tuple[bool, int]:
    return (
        definition.scope is Scope.COLLECTION and definition.is_hosted,
        definition.interpreter.rank,
    )


def _in_order(clashes: Iterable[Clash]) -> tuple[Clash, ...]:
    def place(clash: Clash) -> tuple[object, ...]:
        is_collected = clash.members[0].scope is Scope.COLLECTION
        return is_collected, host_named(clash.host).rank, clash.kind, clash.paths, clash.type

    return tuple(sorted(clashes, key=place))


def _with_outsiders(fleet: Fleet, consulted: Consulted, ignored: frozenset[str]) -> FleetLoad:
    site = Site(fleet.sources, fleet.config)  # apart, as no verdict depends on these
    strays = find_strays(site, fleet.by_path)
    left_out = find_left_out(site, fleet.by_path, ignored)
    linked_in = fleet.linked_in | find_linked_in(site)
    fleet = replace(fleet, strays=strays, left_out=left_out, linked_in=linked_in)
    return FleetLoad(fleet, consulted, ignored)
