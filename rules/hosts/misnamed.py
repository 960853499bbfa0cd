"""Manifests that just miss the name or the folder at which their host looks for them."""

import posixpath
from typing import NamedTuple

from rules.hosts.registry import runtimes
from rules.hosts.site import is_fixture
from rules.model.paths import join
from rules.model.snapshot import Snapshot
from rules.model.words import nearest

NEAR_NAMES = {
    "plugin.json": ("plugins.json", "manifest.json", "plugin.jsonc", "plugin.yaml", "plugin.yml"),
    "marketplace.json": ("marketplaces.json", "market.json", "marketplace.jsonc"),
}


class MisnamedManifest(NamedTuple):
    host: str
    path: str
    root: str  # the folder that it was to make a plugin or a marketplace of
    proper: str  # its path from there
    slip: str  # the name that is wrong


def misnamed_manifests(project: Snapshot) -> list[MisnamedManifest]:
    return project.from_names(_find)


def _find(project: Snapshot) -> list[MisnamedManifest]:
    manifests = [(host.id, path) for host in runtimes() for path in host.layout.manifests]
    known = {posixpath.dirname(path).lower() for _, path in manifests}
    found = {}
    for host, proper in manifests:
        home, name = posixpath.split(proper)
        # Only a folder such as `.claude-plugin` has a name that means nothing else.
        if not home.endswith("-plugin"):
            continue
        for written in (name, *NEAR_NAMES.get(name, ())):
            for holder in project.holders.get(written, ()):
                root, folder = posixpath.split(holder)
                if folder == home:
                    slip = written
                elif written == name and folder.lower() not in known and _is_near(folder, home):
                    slip = folder
                else:
                    continue
                if join(root, proper) not in project.entries and not is_fixture(root):
                    path = join(holder, written)
                    found[path] = MisnamedManifest(host, path, root, proper, slip)
    return list(found.values())


def _is_near(folder: str, home: str) -> bool:
    return "plug" in folder.lower() and nearest(folder, [home], cutoff=0.9) is not None
