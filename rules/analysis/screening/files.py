"""Which files are screened: definitions, what they pull in, settings, and the scripts of those.

Under review, a file that no host loads itself is read only if the change edits it, or makes a
definition or a hook point at it. So a push fetches no more than it brings in.

A definition pulls in any text that it mentions in its own folder or plugin, and documents and shell
scripts elsewhere. Mentions are followed for one step. A skill's tests and vendored code are left
out.
"""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rules.analysis.parts.inventory import configured_parts
from rules.analysis.parts.scripts import scripts_of
from rules.analysis.prompts.paths import locate
from rules.analysis.screening.pulled import is_text, pulled_in
from rules.analysis.screening.signs import signs_in
from rules.hosts.launches import LAUNCHING_KEYS
from rules.hosts.places import host_folders, plugin_manifests, settings_files
from rules.hosts.registry import host_of
from rules.hosts.site import is_fixture
from rules.model.definition import Definition
from rules.model.fleet import Fleet
from rules.model.parts import Launch
from rules.model.paths import join, upwards
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project
from rules.model.view import View

LARGEST_SURVEYED = 200_000  # bytes; a larger file is a bundle or data, and is read when it changes
SERVER_LISTS = (".mcp.json", "mcp.json")
MANIFESTS = ("plugin.json", "marketplace.json")
SETTINGS = ("settings.json", "settings.local.json")


class Role(Enum):
    DEFINITION = auto()
    PULLED = auto()  # a definition mentions it, or it lies in a skill's folder
    SETTINGS = auto()  # or a manifest
    RUN = auto()  # a hook, a server or a load-time command runs it


class PlacedLaunch(NamedTuple):
    line: int
    launch: Launch
    what: str  # "hook", "MCP server" or "load-time command"


class Screened(NamedTuple):
    path: str
    role: Role
    signs: frozenset[int]
    definition: Definition | None = None  # that it is, or that pulls it in
    launches: Sequence[PlacedLaunch] = ()


LAUNCH_NOUNS = {"hook": "hook", "server": "MCP server", "shell": "load-time command"}
# Several rules ask about one view. What they find depends on its change, so it is no `fact`.
_screened: WeakKeyDictionary[View, list[Screened]] = WeakKeyDictionary()


def definition_files(view: View) -> list[Screened]:
    """The slice's definitions and what they pull in or run, if they have a sign or a launch."""
    if view not in _screened:
        taken = view.fact(_configured)
        found: dict[str, Screened] = {}
        for file in _of_definitions(view):
            real = view.fleet.real(file.path) if file.role is Role.DEFINITION else file.path
            is_graver = real in found and (found[real].role, file.role) == (Role.PULLED, Role.RUN)
            if real not in taken and (real not in found or is_graver):
                found[real] = file
        _screened[view] = _with_signs(view.fleet, found.values())
    return _screened[view]


def configured_files(view: View) -> list[Screened]:
    """The settings and manifests and the scripts that they run, if they have a sign or a launch."""
    files = [
        file
        for file, causes in view.fact(_configured).values()
        if file.launches or view.differing is None or not view.differing.isdisjoint(causes)
    ]
    return _with_signs(view.fleet, files)


def _with_signs(fleet: Fleet, files: Iterable[Screened]) -> list[Screened]:
    found = []
    for file in files:
        try:
            signs = fleet.sources.parsed(file.path, signs_in)
        except Unreadable:
            continue
        if signs or file.launches:
            found.append(file._replace(signs=signs))
    return found


def _of_definitions(view: View) -> Iterator[Screened]:
    """Each definition, then what it runs and pulls in. A file comes before the links to it."""
    fleet, edited = view.fleet, _by_folder(view.differing or ())
    for path, readings in sorted(view.by_path.items(), key=lambda item: item[0] != item[1][0].real):
        # A README beside the agents is rightly skipped, and has no fault.
        first = next((d for d in readings if d.is_sound or d.faults), None)
        if first is None:
            continue
        launches = [each for reading in readings if reading.is_sound for each in _launches(reading)]
        yield Screened(path, Role.DEFINITION, frozenset(), first, launches)
        if not in_project(path):
            continue
        scripts = _scripts(fleet, launches)
        is_edited = view.differing is None or path in view.differing
        for script in scripts:
            if is_edited or script in (view.differing or ()):
                yield Screened(script, Role.RUN, frozenset(), first)
        for other in _pulled(view, first, edited):
            if other not in scripts and not fleet.readings_of(other):
                yield Screened(other, Role.PULLED, frozenset(), first)


def _by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    """For each folder, those of the paths that lie anywhere below it."""
    found: dict[str, list[str]] = {}
    for path in sorted(paths):
        for folder in upwards(path)[1:]:
            found.setdefault(folder, []).append(path)
    return found


def _pulled(view: View, definition: Definition, edited: Mapping[str, list[str]]) -> list[str]:
    fleet = view.fleet
    mentioned = pulled_in(fleet, definition)
    if view.differing is None:
        entries = fleet.sources.project.entries
        return [path for path in mentioned if entries[path].size <= LARGEST_SURVEYED]
    found = [path for path in mentioned if path in view.differing]
    if view.before and definition.path in view.differing:
        before = view.earlier(definition)
        known = pulled_in(view.before.fleet, before) if before else []
        found += (path for path in mentioned if view.old_path(path) not in known)
    if definition.folder is not None:
        folder = posixpath.dirname(definition.real)
        # A skill at the top shares its folder with the rest of the repository, tests and all.
        own = (p for p in edited.get(folder, ()) if not is_fixture(p.removeprefix(folder)))
        found += (path for path in own if is_text(fleet.sources.project, path))
    return found


def _launches(definition: Definition) -> Iterator[PlacedLaunch]:
    host = host_of(definition)
    if not LAUNCHING_KEYS.isdisjoint(definition.document.fields):
        for part in host.parts(definition).found:
            if part.launch:
                yield PlacedLaunch(part.line, part.launch, LAUNCH_NOUNS[part.kind])
    for shell in host.inline_shell(definition):
        launch = host.inline_setting(definition)._replace(script=shell.command)
        yield PlacedLaunch(shell.line, launch, LAUNCH_NOUNS["shell"])


def _scripts(fleet: Fleet, launches: Iterable[PlacedLaunch]) -> list[str]:
    paths = (locate("", path) for each in launches for path in scripts_of(each.launch))
    real = dict.fromkeys(fleet.real(path) for path in paths if path)
    return [path for path in real if is_text(fleet.sources.project, path)]


def _configured(view: View) -> dict[str, tuple[Screened, set[str]]]:
    """By real path, each file with the paths whose change calls for reading it."""
    fleet, parts = view.fleet, view.fact(configured_parts)
    launches: dict[str, list[PlacedLaunch]] = {path: [] for path in _settings_paths(fleet)}
    for fault in parts.faults:
        launches.setdefault(fault.path, [])
    for part in parts.found:
        placed = launches.setdefault(part.path, [])
        if part.launch and part.kind in LAUNCH_NOUNS:
            placed.append(PlacedLaunch(part.line, part.launch, LAUNCH_NOUNS[part.kind]))
    found: dict[str, tuple[Screened, set[str]]] = {}
    for path, placed in sorted(launches.items(), key=lambda item: (not item[1], item[0])):
        if not in_project(path) or fleet.config.ignores(path):
            continue
        real, definition = fleet.real(path), next(iter(fleet.by_path.get(path, ())), None)
        settings = Screened(path, Role.SETTINGS, frozenset(), definition, placed)
        found.setdefault(real, (settings, {path, real}))
        for script in _scripts(fleet, placed):
            run = Screened(script, Role.RUN, frozenset())
            found.setdefault(script, (run, {script}))[1].update((path, real))
    return found


def _settings_paths(fleet: Fleet) -> Iterator[str]:
    """The paths of the files that are named like settings, whether or not a host reads them."""
    project = fleet.sources.project
    endings = tuple(f"/{path}" for path in (*settings_files(), *plugin_manifests()))
    homes = tuple(f"/{folder}" for folder in host_folders())
    names = {*SERVER_LISTS, *MANIFESTS, *SETTINGS, *map(posixpath.basename, endings)}
    for name in names:
        for folder in project.holders.get(name, ()):
            path = f"/{join(folder, name)}"
            is_hosts = path.endswith((*endings, *homes)) or f"/{folder}".endswith(homes)
            is_manifest = name in MANIFESTS and folder.endswith(("plugin", "/plugins"))
            if (is_hosts or is_manifest or name in SERVER_LISTS) and not is_fixture(folder):
                yield path[1:]
    yield from (plugin.manifest for plugin in fleet.plugins if plugin.manifest)
    yield from (marketplace.path for marketplace in fleet.marketplaces)
