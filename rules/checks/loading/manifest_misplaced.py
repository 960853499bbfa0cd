"""A further check of `manifest-broken`: a manifest that lies where its host does not look."""

import posixpath
from collections.abc import Iterator

from rules.analysis.releases.manifest_files import MARKETPLACE_FILE, PLUGIN_FILE, manifest_at
from rules.checks.loading import manifest_broken
from rules.hosts import marketplaces
from rules.hosts.host import Host
from rules.hosts.misnamed import misnamed_manifests
from rules.hosts.places import top_folders
from rules.hosts.registry import host_named, runtimes
from rules.hosts.site import is_fixture
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.paths import join, lies_in
from rules.model.rule import Reach, part_of
from rules.model.view import View
from rules.model.words import code


@part_of(manifest_broken.ID, reach=Reach.TREE)
def check_places(view: View) -> Iterator[Hit]:
    fleet, project = view.fleet, view.fleet.sources.project
    known = {each.manifest for each in fleet.plugins} | {each.path for each in fleet.marketplaces}
    known |= {each.path for each in misnamed_manifests(project)}
    for name in (MARKETPLACE_FILE, PLUGIN_FILE):
        for holder in project.holders.get(name, ()):
            path = join(holder, name)
            if path in known or is_fixture(holder) or fleet.config.ignores(path):
                continue
            above, folder = posixpath.split(holder)
            root = above if folder in top_folders() else holder
            if host := _meant_host(view, path, root):
                proper = next(each for each in host.layout.manifests if each.endswith(name))
                message = (
                    f"{host.label} does not look for a {code(name)} here. Move it to "
                    f"{code(join(root, proper))}."
                )
                yield Hit(path, 1, 1, message, "misplaced", severity=Severity.WARNING)


def _meant_host(view: View, path: str, root: str) -> Host | None:
    """The host that lacks a manifest at `root`, if the file is plainly meant as that."""
    fleet, name = view.fleet, posixpath.basename(path)
    if any(join(root, each) in fleet.sources.project.entries for each in _places(name)):
        return None
    hosts = _left_hosts(view, path, root) or _wanting_hosts(fleet, path, root)
    if any(join(root, each) == path for host in hosts for each in host.layout.other_manifests):
        return None
    return next((host for host in hosts if host.id in (fleet.config.hosts or [host.id])), None)


def _places(name: str) -> list[str]:
    return [each for host in runtimes() for each in host.layout.manifests if each.endswith(name)]


def _left_hosts(view: View, path: str, root: str) -> list[Host]:
    """Those from whose place the change moves it."""
    if view.before is None or path in view.before.fleet.sources.project.entries:
        return []
    before = view.before.fleet
    if posixpath.basename(path) == MARKETPLACE_FILE:
        return [host_named(each.host) for each in before.marketplaces if each.home == root]
    manifest = manifest_at(view.fleet, path)
    if manifest is None or marketplaces.is_portable(manifest):
        return []
    had_one = (each for each in before.plugins if each.root == root and each.manifest)
    return [host_named(each.host) for each in had_one]


def _wanting_hosts(fleet: Fleet, path: str, root: str) -> list[Host]:
    """Those of the plugins that a marketplace lists, or that offer a plugin with no manifest."""
    is_marketplace = posixpath.basename(path) == MARKETPLACE_FILE
    plugins = [each for each in fleet.plugins if is_marketplace or each.root == root]
    manifest = manifest_at(fleet, path) if plugins else None
    if manifest is None or marketplaces.is_portable(manifest):
        return []
    if is_marketplace:
        offers = (offer.fields for offer in marketplaces.offers_in(manifest))
        listed = [fields.get("name") for fields in offers if "source" in fields]
        # Another host's marketplace, or a website's copy, lies in a folder that has no plugins.
        below = (each for each in plugins if lies_in(each.root, root))
        plugins = [each for each in below if each.name in listed and not each.entry]
    else:
        plugins = [each for each in plugins if each.name == manifest.get("name")]
    hosts = map(host_named, dict.fromkeys(each.host for each in plugins))
    name = posixpath.basename(path)
    return [host for host in hosts if any(each.endswith(name) for each in host.layout.manifests)]
