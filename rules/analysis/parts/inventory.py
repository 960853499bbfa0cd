"""The parts of a fleet, gathered from its hosts."""

from dataclasses import replace

from rules.hosts.catalogues import SAMPLE_FOLDERS
from rules.hosts.launches import LAUNCHING_KEYS
from rules.hosts.registry import host_named, host_of, runtimes
from rules.hosts.site import Site
from rules.model.definition import Definition
from rules.model.fleet import Fleet
from rules.model.parts import UNREAD, Owner, Part, PartFault, PartKind, Parts
from rules.model.sources import in_project
from rules.model.view import View


def configured_parts(view: View) -> Parts:
    """The parts of settings and plugins. Ask through `view.fact`."""
    fleet = view.fleet
    site, parts = Site(fleet.sources, fleet.config), Parts()
    for host in runtimes():
        if host.id in fleet.targets:
            parts.add(host.configured_parts(site))
        elif not fleet.config.hosts:
            # A hook may be all that a project has for a host. A file of servers may be for another.
            own = host.configured_parts(site)
            parts.add(replace(own, faults=[f for f in own.faults if f.kind is not PartKind.SERVER]))
    for plugin in fleet.plugins:
        parts.add(host_named(plugin.host).plugin_parts(site, plugin))
    parts.faults = _without_read_files(fleet, parts)
    offered = {plugin.root for plugin in fleet.plugins if plugin.entry}
    parts.found = [
        replace(part, is_mild=True) if _is_sample(part.owner, offered) else part
        for part in parts.found
    ]
    return parts


def _without_read_files(fleet: Fleet, parts: Parts) -> list[PartFault]:
    """The faults, less those that call a file unread although something does read it."""
    if not any(each.fault.cause == UNREAD for each in parts.faults):
        return parts.faults
    paths = {part.path for part in parts.found}
    paths |= {each.path for each in parts.faults if each.fault.cause != UNREAD}
    read = set(map(fleet.real, paths))
    return [f for f in parts.faults if f.fault.cause != UNREAD or fleet.real(f.path) not in read]


def _is_sample(owner: Owner, offered: set[str]) -> bool:
    """Whether it is a plugin that shows how to write one, and that no marketplace offers."""
    is_shown = not (SAMPLE_FOLDERS | {"templates"}).isdisjoint(owner.root.split("/"))
    return owner.kind == "plugin" and is_shown and owner.root not in offered


def declared_parts(view: View) -> Parts:
    """The hooks and servers of the slice's definitions."""
    parts = Parts()
    for definition in view.sound():
        may_launch = not LAUNCHING_KEYS.isdisjoint(definition.document.fields)
        if may_launch and in_project(definition.path):
            parts.add(host_of(definition).parts(definition))
    return parts


def parts_of(definition: Definition) -> Parts:
    """The parts that a definition declares, with its load-time shell."""
    host = host_of(definition)
    parts = Parts()
    parts.add(host.parts(definition))
    for shell in host.inline_shell(definition):
        part = Part(
            PartKind.SHELL,
            definition.host,
            Owner.of(definition),
            definition.path,
            shell.line,
            name="",
            is_unasked=not shell.asks,
            launch=host.inline_setting(definition)._replace(script=shell.command),
        )
        parts.found.append(part)
    return parts
