"""What an audit process keeps of each repository: its blobs, their parses and its indexes."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rules.engine.index import KeptIndexes
from rules.model.limits import TOO_LARGE
from rules.model.snapshot import Blobs, Snapshot
from rules.model.sources import Sources
from rules.review import Request

MAX_BYTES = 160 * 2**20  # the repository in use is kept however large it is
# An estimate of what a blob costs once it is parsed, judged and indexed.
COPIES = 5
BYTES_PER_BLOB = 16_000
BYTES_PER_PATH = 600
SPARE_BLOBS = 64  # that no tree holds any more, before they are cleared away


class Workspace:
    def __init__(self) -> None:
        self.blobs, self.indexes = Blobs(), KeptIndexes()
        self.size = 0
        self._blobs_when_tidied = 0

    def adopt(self, request: Request) -> Request:
        """The request, reading from this workspace, to which its own blobs are added."""
        for oid, content in request.sources.project.blobs.known.items():
            self.blobs.known.setdefault(oid, content)
        for snapshot in _snapshots(request):
            snapshot.blobs = self.blobs
        return replace(request, indexes=self.indexes)

    def tidy(self, request: Request) -> None:
        """Drop what later audits must not or will not use, and work out `size`."""
        known = self.blobs.known
        # A blob that could not be read is stored as the reason why.
        failed = [oid for oid, blob in known.items() if isinstance(blob, str) and blob != TOO_LARGE]
        if failed:
            # The next attempt may be able to read them.
            self.blobs.forget(failed)
            self.indexes = KeptIndexes()
        kept = [s for index in self.indexes.indexes for s in _scopes(index.fleet.sources)]
        if len(known) > self._blobs_when_tidied + SPARE_BLOBS:
            in_use = (*kept, *_snapshots(request))
            self.blobs.forget(known.keys() - {e.oid for s in in_use for e in s.entries.values()})
            self._blobs_when_tidied = len(known)
        content = COPIES * sum(map(len, known.values())) + BYTES_PER_BLOB * len(known)
        self.size = content + BYTES_PER_PATH * sum(len(snapshot.entries) for snapshot in kept)


class Workspaces:
    """One process's workspaces. When they grow too large, the least recently used is dropped."""

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._max_bytes = max_bytes
        self._by_repository: OrderedDict[int, Workspace] = OrderedDict()

    @contextmanager
    def serving(self, repository: int, request: Request) -> Iterator[Request]:
        """The request, with all that is kept of its repository."""
        workspace = self._by_repository.pop(repository, None) or Workspace()
        self._by_repository[repository] = workspace
        try:
            yield workspace.adopt(request)
        finally:
            workspace.tidy(request)
            total = sum(each.size for each in self._by_repository.values())
            while total > self._max_bytes and len(self._by_repository) > 1:
                _, oldest = self._by_repository.popitem(last=False)
                total -= oldest.size


def _scopes(sources: Sources) -> list[Snapshot]:
    return [scope for scope in (sources.project, sources.user, sources.managed) if scope]


def _snapshots(request: Request) -> list[Snapshot]:
    return [*_scopes(request.sources), *filter(None, (request.base, request.merge_base))]
