"""The manifests of a project by their paths alone, those of hosts that are not audited too."""

import posixpath
from typing import NamedTuple

from rules.hosts import manifests
from rules.hosts.places import plugin_manifests
from rules.hosts.site import is_fixture
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.snapshot import Snapshot, Unreadable

PLUGIN_FILE, MARKETPLACE_FILE = "plugin.json", "marketplace.json"


class ManifestFile(NamedTuple):
    path: str
    root: str  # the folder that its paths start at
    is_foreign: bool  # it is for a host that is not audited


def manifest_files(fleet: Fleet) -> list[ManifestFile]:
    found = fleet.sources.project.from_names(_by_name)
    return [each for each in found if not fleet.config.ignores(each.path)]


def _by_name(project: Snapshot) -> list[ManifestFile]:
    found = []
    for place in plugin_manifests():
        for root in project.holders.get(place.partition("/")[0], ()):
            found.append(ManifestFile(join(root, place), root, is_foreign=False))
    known = {each.path for each in found}
    for name in (PLUGIN_FILE, MARKETPLACE_FILE):
        for holder in project.holders.get(name, ()):
            root, folder = posixpath.split(holder)
            is_a_hosts = folder.startswith(".") and folder.endswith("-plugin")
            if is_a_hosts and join(holder, name) not in known:
                found.append(ManifestFile(join(holder, name), root, is_foreign=True))
    return [each for each in found if each.path in project.entries and not is_fixture(each.root)]


def manifest_at(fleet: Fleet, path: str) -> "manifests.Manifest | None":
    """None if there is no such file, or it cannot be read."""
    try:
        return fleet.sources.project.parsed(path, manifests.parse_manifest, path)
    except Unreadable:
        return None
