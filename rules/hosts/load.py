"""Run the hosts' loaders over one set of sources."""

import importlib
from collections.abc import Mapping
from functools import cache

from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.hosts.collections import load_collections
from rules.hosts.copilot import COPILOT
from rules.hosts.host import Host
from rules.hosts.outside import find_left_out, find_strays
from rules.hosts.site import Site
from rules.hosts.spec import SPEC
from rules.model.config import Config
from rules.model.fleet import Fleet
from rules.model.limits import check_definitions
from rules.model.sources import Sources

# Each of these modules declares `HOST`.
LOADERS = {
    CLAUDE: "rules.hosts.claude.loader",
    CODEX: "rules.hosts.codex.loader",
    COPILOT: "rules.hosts.copilot.loader",
    SPEC: "rules.hosts.spec.loader",
}
SHARED_SKILLS = ".agents/skills"
SHARED_READERS = frozenset({CODEX, COPILOT})


@cache
def all_hosts() -> Mapping[str, Host]:
    return {host: importlib.import_module(module).HOST for host, module in LOADERS.items()}


def presumed_hosts(site: Site) -> frozenset[str]:
    """Both readers of `.agents/skills`, when that folder is the only sign of either."""
    known = site.config.hosts or any(
        h.uses(site) for h in all_hosts().values() if h.id in SHARED_READERS
    )
    return SHARED_READERS if not known and site.holders(SHARED_SKILLS) else frozenset()


def load_fleet(sources: Sources, config: Config) -> Fleet:
    site = Site(sources, config)
    site.presumed = presumed_hosts(site)
    used = config.hosts or [host.id for host in all_hosts().values() if host.uses(site)]
    running = site.presumed.union(used)
    # The specification is a gate for every skill, whichever hosts are targets.
    loaded = [h.load(site) for h in all_hosts().values() if h.id in running or h.id == SPEC]
    loaded.append(load_collections(site, all_hosts(), loaded))
    definitions = tuple(d for part in loaded for d in part.definitions)
    paths = {d.path for d in definitions}
    check_definitions(len(paths))  # reached before any of them has been fetched
    collected = {c.host for c in config.collections} - {SPEC}
    return Fleet(
        sources,
        config,
        running if config.hosts else running | collected,
        definitions,
        offers=tuple(offer for part in loaded for offer in part.offers),
        clashes=tuple(clash for part in loaded for clash in part.clashes),
        manifest_faults=tuple(fault for part in loaded for fault in part.manifest_faults),
        strays=find_strays(site, paths),
        left_out=find_left_out(site, paths),
    )
