"""What a loader is given: the scopes' files, and the folders in which a host may start."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from rules.hosts.tree import Tree
from rules.model.config import Config
from rules.model.definition import Definition, Scope
from rules.model.fleet import Loaded
from rules.model.paths import upwards
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.sources import MANAGED_PREFIX, USER_PREFIX, Sources, in_project

T = TypeVar("T")

FIXTURES = {"test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "test-fixtures"}
FIXTURES |= {"test-data", "test_data"}
VENDORED = {"vendor", "vendored", "third_party", "third-party", "node_modules", "site-packages"}
LEFT_OUT = frozenset(FIXTURES | VENDORED)


def is_fixture(folder: str) -> bool:
    """Whether what lies in this folder is test data, a generator's template or vendored."""
    return "{{" in folder or not LEFT_OUT.isdisjoint(folder.split("/"))


class Site:
    def __init__(
        self, sources: Sources, config: Config, only: frozenset[str] | None = None
    ) -> None:
        """`only` holds paths as reports write them, and limits what the trees enumerate."""
        self.sources, self.config, self._only = sources, config, only
        self.project = self._tree(sources.project, Scope.PROJECT, "")
        self.user = self._tree(sources.user, Scope.USER, USER_PREFIX) if sources.user else None
        managed = sources.managed
        self.managed = self._tree(managed, Scope.MANAGED, MANAGED_PREFIX) if managed else None
        self.consulted = self.project.consulted
        # Hosts of which a shared folder is the only sign. They judge that folder alone.
        self.presumed: frozenset[str] = frozenset()
        self._kept: dict[Hashable, Any] = {}

    def _tree(self, snapshot: Snapshot, scope: Scope, prefix: str) -> Tree:
        only = None
        if self._only is not None:
            ours = (p for p in self._only if p.startswith(prefix) and in_project(p) != bool(prefix))
            only = tuple(sorted(path.removeprefix(prefix) for path in ours))
        # `ignore` speaks of the project's paths only.
        ignores = self.config.ignores if scope is Scope.PROJECT else lambda path: False
        return Tree(snapshot, scope, prefix, ignores, self._ignores_target, only)

    def _ignores_target(self, path: str) -> bool:
        """Whether a link to an ignored file is ignored too, as one between hosts' folders is."""
        # Late: it asks the hosts, which import this module.
        from rules.hosts.ignoring import is_ignored_in_a_hosts_folder

        return is_ignored_in_a_hosts_folder(self.config, path)

    def once(self, compute: Callable[..., T], *args: Hashable) -> T:
        """`compute(site, *args)`, worked out once for this load."""
        key = compute, args
        if key not in self._kept:
            self._kept[key] = compute(self, *args)
        result: T = self._kept[key]
        return result

    def parsed(self, path: str, parse: Callable[..., T], *args: Hashable) -> T | None:
        """`parse(content, *args)` for a settings file of any scope. None if it cannot be read."""
        self.project.file(path)  # so that it counts as consulted
        try:
            return self.sources.parsed(path, parse, *args)
        except Unreadable:
            return None

    def start_of(self, definition: Definition) -> str:
        """The folder whose settings apply to a definition."""
        if self.sources.cwd is not None:
            return self.sources.cwd
        return definition.root if definition.scope is Scope.PROJECT else ""

    def holders(self, *markers: str) -> list[str]:
        """The project's folders that hold a marker, such as ".claude-plugin" or ".github/agents".

        Fixtures and vendored folders are left out, unless the host starts in them.
        """
        cwd = self.sources.cwd
        visited = upwards(cwd) if cwd else []
        found = set()
        for marker in markers:
            first, _, rest = marker.partition("/")
            self.consulted.markers.add(first)
            for folder in self.sources.project.holders.get(first, ()):
                if is_fixture(folder) and folder not in visited:
                    continue
                above, _, last = f"{folder}/{marker}".lstrip("/").rpartition("/")
                if not rest or last in self.project.names(above):
                    found.add(folder)
        return sorted(found)

    def starts(self, *markers: str) -> dict[str, list[str]]:
        """Each folder that the host starts in, with the holders that it reads, nearest first.

        That is the given working directory, or else the root and every holder.
        """
        holders = set(self.holders(*markers))
        cwd = self.sources.cwd
        starts = sorted(holders | {""}) if cwd is None else [cwd]
        return {start: [f for f in upwards(start) if f in holders] for start in starts}

    def from_each_start(
        self, markers: tuple[str, ...], view: Callable[[str, list[str]], Loaded]
    ) -> Loaded:
        """Join `view(start, holders)` over all starts, each of which offers what loads from it.

        The root comes first and a folder before those inside it, so each definition keeps the
        status that it has when the host starts in its own package.
        """
        result = Loaded()
        seen: set[object] = set()

        def is_new(*key: object) -> bool:
            known = key in seen
            seen.add(key)
            return not known

        for start, holders in self.starts(*markers).items():
            loaded = view(start, holders)
            result.definitions += [d for d in loaded.definitions if is_new(d.path, d.kind, d.name)]
            result.offer(start, loaded.definitions)
            result.clashes += [
                c for c in loaded.clashes if is_new(c.type, c.kind, *(d.path for d in c.members))
            ]
            result.manifest_faults += [m for m in loaded.manifest_faults if is_new(m.path, m.fault)]
        return result
