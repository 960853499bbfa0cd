"""Further checks of `manifest-broken`: what a change breaks, whichever host the file is for."""

import posixpath
from collections.abc import Iterator

from rules.analysis.parts.git_ignored import ignoring_file
from rules.analysis.parts.inventory import configured_parts
from rules.analysis.releases.manifest_files import (
    PLUGIN_FILE,
    ManifestFile,
    manifest_at,
    manifest_files,
)
from rules.checks.loading import manifest_broken
from rules.checks.loading.hits import fault_hit
from rules.checks.loading.restoring import with_manifest_fixes
from rules.formats.json_spans import Route
from rules.formats.patterns import late
from rules.hosts import manifests, marketplaces, misspelt
from rules.hosts.registry import host_named
from rules.hosts.site import Site, is_fixture
from rules.model.definition import Fault, Kind
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.paths import lies_in
from rules.model.rule import Reach, part_of
from rules.model.view import View
from rules.model.words import code, sentences

DEFINITION_KEYS = tuple(f"{kind}s" for kind in Kind)  # an audited host's loader judges these
PATH_KEYS = (
    *DEFINITION_KEYS,
    *("contextFileName", "hooks", "icon", "logo", "lspServers", "mcpServers", "outputStyles"),
    "rules",
)
HOOKS_FILE = "hooks.json"
PART_FILES = (HOOKS_FILE, ".app.json", ".lsp.json")
PLAIN_PATH = late(r"[\w./@-]+")


@part_of(manifest_broken.ID, reach=Reach.TREE)
def check_paths(view: View) -> Iterator[Hit]:
    """A path that leads nowhere, and that the change wrote or whose target it took away."""
    if view.before is None:
        return
    fleet, before = view.fleet, view.before.fleet
    removes = any(path not in fleet.sources.project.entries for path in view.changed)
    for file in manifest_files(fleet):
        manifest = manifest_at(fleet, file.path) if removes or file.path in view.changed else None
        dead = dict(_dead_paths(fleet, file, manifest))
        if manifest is None or not dead:
            continue
        old = view.old_path(file.path)
        was = file._replace(path=old, root=old.removesuffix(file.path[len(file.root) :]).strip("/"))
        known = dict(_dead_paths(before, was, manifest_at(before, old)))
        for path, route in dead.items():
            if path not in known and not _is_told(view, file.path, path):
                key = next(step for step in reversed(route) if isinstance(step, str))
                reason = f"the {code(key)} path {code(path)} does not exist"
                remedy = "Correct the path, or remove it."
                fault = manifest.fault_at(route, f"missing-path:{path}", reason, remedy)
                fault = with_manifest_fixes(view, file.path, fault)
                message = sentences(f"After this change, {reason}", remedy)
                yield fault_hit(file.path, fault, message, Severity.WARNING)


@part_of(manifest_broken.ID, reach=Reach.TREE)
def check_keys(view: View) -> Iterator[Hit]:
    """A misspelt key by which a changed manifest was to name its parts."""
    for file in (file for file in manifest_files(view.fleet) if file.path in view.changed):
        manifest = manifest_at(view.fleet, file.path)
        if manifest is None or view.before is None:
            continue
        was = manifest_at(view.before.fleet, view.old_path(file.path))
        for slip, meant in misspelt.meant_keys(
            manifest.value, (*DEFINITION_KEYS, "mcpServers")
        ).items():
            if not (was and slip in was.value):
                reason = f"No host reads {code(slip)}. The key is {code(meant)}."
                cause = f"unknown-key:{slip}"
                fault = manifest.fault(
                    cause, reason, "", manifests.written(slip), manifests.written(meant)
                )
                yield fault_hit(file.path, fault, reason, Severity.WARNING)


@part_of(manifest_broken.ID, reach=Reach.TREE)
def check_validation(view: View) -> Iterator[Hit]:
    """A value that the change gives an existing manifest, and that its host's validator refuses."""
    if view.before is None:
        return
    after, before = (Site(each.fleet.sources, each.fleet.config) for each in (view, view.before))
    read = {(each.host, each.manifest) for each in view.fleet.plugins if each.manifest}
    for id, path in sorted(each for each in read if each[1] in view.changed):
        host = host_named(id)
        if path in before.sources.project.entries and not any(host.validation_faults(before, path)):
            for fault in host.validation_faults(after, path):
                message = sentences(f"{host.label} {fault.outcome}: {fault.reason}", fault.remedy)
                yield fault_hit(path, fault, message, Severity.WARNING)


@part_of(manifest_broken.ID, reach=Reach.TREE)
def check_deleted(view: View) -> Iterator[Hit]:
    """A plugin that loses its manifest, with its version, while a marketplace still offers it."""
    if view.before is None:
        return
    entries = view.fleet.sources.project.entries
    had = {(each.host, each.root): each for each in view.before.fleet.plugins if each.manifest}
    for plugin in (each for each in view.fleet.plugins if not each.manifest):
        was, entry = had.get((plugin.host, plugin.root)), plugin.entry
        if not (was and was.manifest and entry) or entry.name.path in view.changed:
            continue  # a change to the marketplace may have moved the manifest's keys there
        written = (p for p in view.changed if p in entries and lies_in(p, plugin.root))
        is_moved = any(path.endswith(PLUGIN_FILE) for path in written)
        is_told = any(where == entry.name.path for where, _ in _faults(view))
        if not is_moved and not is_told:
            message = (
                f"This change deletes {code(was.manifest)}, and this entry still offers the "
                "plugin, now without what that file declared. Restore it, or remove the entry."
            )
            line, subject = entry.name.line, f"deleted:{plugin.name}"
            yield Hit(entry.name.path, line, line, message, subject, severity=Severity.WARNING)


def _dead_paths(
    fleet: Fleet, file: ManifestFile, manifest: "manifests.Manifest | None"
) -> Iterator[tuple[str, Route]]:
    """Each with its route. One that git ignores is taken to be generated."""
    project = fleet.sources.project
    for route, path in _paths(file, manifest) if manifest else ():
        place = marketplaces.inside(file.root, path) if PLAIN_PATH.fullmatch(path) else None
        if not place or project.exists(place) or project.in_submodule(place):
            continue
        if not (ignoring_file(project, place) or ignoring_file(project, f"{place}/")):
            yield path, route


def _paths(file: ManifestFile, manifest: "manifests.Manifest") -> Iterator[tuple[Route, str]]:
    for key in PATH_KEYS:
        if file.is_foreign or key not in DEFINITION_KEYS:
            # An icon may be given by a name, such as `lucide/rocket`, which is no path.
            for route, path in marketplaces.listed_paths(manifest, key):
                if "." in path or ("/" in path and key != "icon"):
                    yield route, path
    if file.is_foreign and not manifest.get("metadata", "pluginRoot"):
        for offer in marketplaces.offers_in(manifest):
            yield from marketplaces.listed_paths(manifest, *offer.route, "source")


def _is_told(view: View, manifest: str, path: str) -> bool:
    """Whether an audited host has its own verdict on this path of the manifest."""
    return any(where == manifest and path in fault.reason for where, fault in _faults(view))


def _faults(view: View) -> Iterator[tuple[str, Fault]]:
    """What the audited hosts find in manifests, hooks and servers, each with its file."""
    yield from ((each.path, each.fault) for each in view.fleet.manifest_faults)
    yield from ((each.path, each.fault) for each in view.fact(configured_parts).faults)


@part_of(manifest_broken.ID, reach=Reach.TREE)
def check_json(view: View) -> Iterator[Hit]:
    """A manifest or a hook file that no audited host reads, and that was sound JSON until now."""
    edited = sorted(path for path in view.changed if path.endswith(".json"))
    if view.before is None or not edited:
        return
    fleet, files = view.fleet, manifest_files(view.fleet)
    foreign = {each.path for each in files if each.is_foreign}
    roots = {each.root for each in files}
    for path in edited:
        is_known = path in foreign or _is_a_plugins(path, roots)
        if not is_known and (posixpath.basename(path) != HOOKS_FILE or is_fixture(path)):
            continue
        now, was = manifest_at(fleet, path), manifest_at(view.before.fleet, path)
        if not is_known and not (was and "hooks" in was.value):
            continue  # other programs have files of that name too
        fault = now and was and not marketplaces.unparsed(was) and marketplaces.unparsed(now)
        if fault and not fleet.config.ignores(path) and not _is_audited(view, path):
            outcome = "After this change, a host with a strict parser cannot read this file"
            message = sentences(f"{outcome}: {fault.reason}", fault.remedy)
            yield fault_hit(path, fault, message, Severity.WARNING)


def _is_a_plugins(path: str, roots: set[str]) -> bool:
    """Whether it says which hooks, apps or language servers a plugin brings."""
    folder, name = posixpath.split(path)
    above, last = posixpath.split(folder)
    return (last == "hooks" and above in roots) or (name in PART_FILES and folder in roots)


def _is_audited(view: View, path: str) -> bool:
    is_read = any(part.path == path for part in view.fact(configured_parts).found)
    return is_read or path in dict(_faults(view))
