"""What a loader is given: the scopes' files, and the folders in which a host may start."""

from collections.abc import Callable, Mapping

from rules.hosts.tree import Tree
from rules.model.config import Config
from rules.model.definition import Scope
from rules.model.fleet import Loaded
from rules.model.snapshot import Snapshot
from rules.model.sources import MANAGED_PREFIX, USER_PREFIX, Sources

FIXTURES = {"test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "test-fixtures"}
VENDORED = {"vendor", "vendored", "third_party", "third-party", "node_modules", "site-packages"}
LEFT_OUT = frozenset(FIXTURES | VENDORED)


def is_fixture(folder: str) -> bool:
    """Whether what lies in this folder is test data or somebody else's code."""
    return not LEFT_OUT.isdisjoint(folder.split("/"))


def upwards(folder: str) -> list[str]:
    """A folder and those above it, nearest first. The last is the root."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


class Site:
    def __init__(self, sources: Sources, config: Config) -> None:
        self.sources, self.config = sources, config
        self.project = Tree(sources.project, Scope.PROJECT, "", config.ignores)
        self.user = self._tree(sources.user, Scope.USER, USER_PREFIX)
        self.managed = self._tree(sources.managed, Scope.MANAGED, MANAGED_PREFIX)
        # Hosts of which `.agents/skills` is the only sign. They judge that folder alone.
        self.presumed: frozenset[str] = frozenset()

    @staticmethod
    def _tree(snapshot: Snapshot | None, scope: Scope, prefix: str) -> Tree | None:
        # `ignore` speaks of the project's paths only.
        return Tree(snapshot, scope, prefix, lambda path: False) if snapshot else None

    @property
    def index(self) -> Mapping[str, list[str]]:
        """For each file or folder name in the project, the folders that hold one."""
        return self.sources.project.holders

    def holders(self, *markers: str) -> list[str]:
        """The project's folders that hold a marker, such as ".claude-plugin" or ".github/agents".

        Fixtures and vendored folders are left out, unless the host starts in them.
        """
        cwd = self.sources.cwd
        visited = upwards(cwd) if cwd else []
        found = set()
        for marker in markers:
            first, _, rest = marker.partition("/")
            for folder in self.index.get(first, ()):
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
        """Join `view(start, holders)` over all starts.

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
            result.offers += [offer for offer in loaded.offers if offer.definitions]
            result.clashes += [
                c for c in loaded.clashes if is_new(c.type, c.kind, *(d.path for d in c.members))
            ]
            result.manifest_faults += [m for m in loaded.manifest_faults if is_new(m.path, m.fault)]
        return result
