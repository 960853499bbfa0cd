"""The hosts: each package here whose `host` module declares `HOST`."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

import rules.hosts

if TYPE_CHECKING:
    from rules.hosts.host import Host
    from rules.model.definition import Definition


@cache
def all_hosts() -> Mapping[str, "Host"]:
    """Every host by its id, in the order in which reports name them."""
    packages = (found.name for found in pkgutil.iter_modules(rules.hosts.__path__) if found.ispkg)
    hosts = [importlib.import_module(f"rules.hosts.{name}.host").HOST for name in packages]
    return {host.id: host for host in sorted(hosts, key=lambda host: host.rank)}


@cache
def runtimes() -> tuple["Host", ...]:
    """The hosts that run definitions."""
    return tuple(host for host in all_hosts().values() if not host.is_gate)


def specification() -> "Host":
    """The host that judges every skill, whichever hosts are targets."""
    return next(host for host in all_hosts().values() if host.is_gate)


def host_named(id: str) -> "Host":
    return all_hosts()[id]


def host_of(definition: "Definition") -> "Host":
    return all_hosts()[definition.host]


def host_title(id: str) -> str:
    return host_named(id).title


def host_label(id: str) -> str:
    """Its title with the version that the verdicts were checked against."""
    return host_named(id).label
