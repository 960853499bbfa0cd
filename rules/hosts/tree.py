"""One scope's files as a host meets them: through links, and without the ignored ones."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from rules.model.definition import Fault, Scope
from rules.model.snapshot import BrokenLink, Mode, Snapshot, Unreadable

# A few folders that each link twice to the next make millions of paths.
MAX_VISITS = 8
# Many skills may share one folder. Only links that multiply through links are worth a finding.
MAX_NESTING = 3
TOO_MANY_PATHS = "links within links lead here by more paths than the audit follows"

Parts = tuple[str, ...]


def join(*parts: str) -> str:
    return "/".join(filter(None, parts))


class File(NamedTuple):
    """A file, or a link that cannot be followed."""

    path: str  # as the host sees it and reports write it, with the scope's prefix
    parts: Parts  # the path below the folder that was walked
    real: str  # the same once links are followed; equal for two links to one file
    is_link: bool  # the file itself is a link, not merely a folder above it
    snapshot: Snapshot
    inner: str  # `real` without the prefix
    broken: Unreadable | None = None

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def size(self) -> int:
        return 0 if self.broken else self.snapshot.entries[self.inner].size

    def read(self) -> bytes:
        """Raises Unreadable."""
        if self.broken:
            raise self.broken.with_traceback(None)
        return self.snapshot.blobs.get(self.snapshot.entries[self.inner])


def unreadable(error: Unreadable) -> Fault:
    """The fault of a file whose `read` failed."""
    if isinstance(error, BrokenLink):
        remedy = "Point the link at something inside the repository, or remove it."
        # A host follows a link that leaves the repository. The audit does not.
        cause = "unreadable" if error.cause == "outside" else "broken-link"
        return Fault(cause, str(error), remedy=remedy)
    return Fault("unreadable", str(error))


@dataclass(frozen=True, eq=False)
class Tree:
    """Arguments are paths inside the snapshot, without `prefix`."""

    snapshot: Snapshot
    scope: Scope
    prefix: str
    ignores: Callable[[str], bool]
    ignored: set[str] = field(default_factory=set)  # the files that were passed over

    def folder(self, path: str) -> str | None:
        """The real folder that `path` names, if it names one."""
        try:
            real = self.snapshot.resolve(path)
        except Unreadable:
            return None
        return real if real in self.snapshot.folders else None

    def names(self, folder: str) -> list[str]:
        """What a folder holds, sorted."""
        real = self.folder(folder)
        return [] if real is None else self.snapshot.folders[real]

    def file(self, path: str) -> File | None:
        """The file or broken link at `path`. None for nothing, a folder or an ignored file."""
        folder, _, name = path.rpartition("/")
        real = self.folder(folder)
        if real is None or join(real, name) not in self.snapshot.entries:
            return None
        found = self._look(path, (name,), join(real, name))
        return found if isinstance(found, File) and self._wanted(found) else None

    def walk(self, folder: str, enter: Callable[[Parts], bool] | None = None) -> list[File]:
        """Every file below `folder`, ordered by path component. `enter` picks the subfolders.

        A link that cannot be followed is listed with `broken` set, whatever it is called. If
        `folder` itself is such a link, it is the only item.
        """
        start = self.folder(folder)
        if start is None:
            return [file] if (file := self.file(folder)) and file.broken else []
        files: list[File] = []
        bomb: list[File] = []
        visits: Counter[str] = Counter()
        stack: list[tuple[str, Parts, str, Parts]] = [(folder, (), start, (start,))]
        while stack:
            path, parts, real, above = stack.pop()
            for name in self.snapshot.folders[real]:
                child, below, step = join(path, name), (*parts, name), join(real, name)
                found = self._look(child, below, step)
                if isinstance(found, File):
                    files.append(found)
                elif found is None or (enter and not enter(below)):
                    continue
                elif found == step:
                    stack.append((child, below, found, above))
                elif any(_holds(found, seen) for seen in (*above, real)):
                    files.append(self._broken(child, below, step, BrokenLink(step, "loop")))
                else:
                    visits[found] += 1
                    if visits[found] <= MAX_VISITS:
                        stack.append((child, below, found, (*above, real)))
                    elif len(above) > MAX_NESTING and not bomb:
                        bomb.append(self._broken(child, below, step, Unreadable(TOO_MANY_PATHS)))
        return sorted(filter(self._wanted, files + bomb), key=lambda file: file.parts)

    def _look(self, path: str, parts: Parts, step: str) -> File | str | None:
        """A file, a folder's real path, or None for a submodule."""
        entry = self.snapshot.entries.get(step)
        is_link = entry is not None and entry.mode is Mode.LINK
        real = step
        if is_link:
            try:
                real = self.snapshot.resolve(step) or ""
            except Unreadable as error:
                return None if self._in_submodule(step) else self._broken(path, parts, step, error)
            entry = self.snapshot.entries.get(real)
        if entry is None:
            return real
        if entry.mode is Mode.SUBMODULE:
            return None
        return File(self.prefix + path, parts, self.prefix + real, is_link, self.snapshot, real)

    def _in_submodule(self, link: str) -> bool:
        """A link into a submodule only looks dangling: the snapshot lacks that content."""
        entries = self.snapshot.entries
        try:
            target = self.snapshot.blobs.get(entries[link]).decode(errors="replace")
        except Unreadable:
            return False
        path = link.rpartition("/")[0]
        for part in target.split("/"):
            path = path.rpartition("/")[0] if part == ".." else join(path, part * (part != "."))
            if path in entries and entries[path].mode is Mode.SUBMODULE:
                return True
        return False

    def _broken(self, path: str, parts: Parts, link: str, error: Unreadable) -> File:
        return File(self.prefix + path, parts, self.prefix + link, True, self.snapshot, link, error)

    def _wanted(self, file: File) -> bool:
        if file.broken and file.name.startswith(".#"):
            return False  # Emacs locks a file that has unsaved edits with a dangling link
        if self.ignores(file.path) or (file.real != file.path and self.ignores(file.real)):
            self.ignored.add(file.path)
            return False
        return True


def _holds(folder: str, path: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")
