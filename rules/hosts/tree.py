"""One scope's files as a host meets them: through links, and without the ignored ones."""

import posixpath
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from rules.hosts.consulted import Consulted
from rules.model.definition import SKILL_FILE, Fault, Scope
from rules.model.paths import join, lies_in
from rules.model.snapshot import BrokenLink, Mode, Snapshot, Unreadable

# A few folders that each link twice to the next make millions of paths.
MAX_VISITS = 8
# Many skills may share one folder. Only links that multiply through links are worth a finding.
MAX_NESTING = 3
TOO_MANY_PATHS = "links within links lead here by more paths than the audit follows"

T = TypeVar("T")
Parts = tuple[str, ...]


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

    def parsed(self, parse: Callable[..., T], *args: Hashable) -> T:
        """`parse(content, *args)`, worked out once for each content. Raises Unreadable."""
        if self.broken:
            raise self.broken.with_traceback(None)
        return self.snapshot.blobs.parsed(self.snapshot.entries[self.inner], parse, *args)

    @property
    def own_path(self) -> str:
        """The project's file that holds its content, or else the path by which it was met."""
        is_projects = self.real == self.inner
        return self.real if is_projects and not self.broken else self.path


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
    """Arguments are paths inside the snapshot, without `prefix`.

    After a small change the loaders run again with `only` set, and `walk`, `in_subfolders`,
    `matching` and `named` then give just those files: the changed ones, and those that compete
    with them for a name. So a loader judges a file by itself, by its namesakes, and by what it
    asks the other methods. Those always tell the whole truth, and note what was asked.
    """

    snapshot: Snapshot
    scope: Scope
    prefix: str
    ignores: Callable[[str], bool]
    ignores_target: Callable[[str], bool]  # of a link whose own path is not ignored
    only: tuple[str, ...] | None = None  # sorted
    consulted: Consulted = field(default_factory=Consulted)
    ignored: set[str] = field(default_factory=set)  # the files that were passed over
    hidden: dict[str, str] = field(default_factory=dict)  # as `Fleet.hidden`
    linked_in: set[str] = field(default_factory=set)  # ignored, and read through a link

    def has(self, path: str) -> bool:
        """Whether anything is there, ignored or not."""
        self.consulted.places.add(path)
        return self._resolve(path) is not None

    def folder(self, path: str) -> str | None:
        """The real folder that `path` names, if it names one."""
        self.consulted.places.add(path)
        return self._folder(path)

    def names(self, folder: str) -> list[str]:
        """What a folder holds, sorted."""
        self.consulted.listings.add(folder)
        real = self._folder(folder)
        return [] if real is None else self.snapshot.folders[real]

    def file(self, path: str) -> File | None:
        """The file or broken link at `path`. None for nothing, a folder or an ignored file."""
        self.consulted.files.add(path)
        return self._file(path)

    def note_named(self, path: str, manifest: str) -> None:
        """Note that a manifest or a settings file tells the host to load this file or folder."""
        place = f"{path}/" if self.folder(path) is not None else path
        if path and self.ignores(place) and self.has(path):
            self.hidden.setdefault(place, manifest)

    def survey(self, folder: str, enter: Callable[[Parts], bool] | None = None) -> list[File]:
        """As `walk`, and always whole: for a verdict that depends on all of a folder's files."""
        self.consulted.surveys.add(folder)
        return self._walk(folder, enter)

    def walk(self, folder: str, enter: Callable[[Parts], bool] | None = None) -> list[File]:
        """The files below `folder`, ordered by path component. `enter` picks the subfolders.

        A link that cannot be followed is listed with `broken` set, whatever it is called. If
        `folder` itself is such a link, it is the only item.
        """
        if self.only is None or self._folder(folder) != folder:
            return self._walk(folder, enter)
        files = []
        for path in (path for path in self.only if lies_in(path, folder) and path != folder):
            parts = tuple(path[len(folder) :].lstrip("/").split("/"))
            is_entered = not enter or all(enter(parts[:depth]) for depth in range(1, len(parts)))
            if is_entered and (file := self._file(path, folder)):
                files.append(file._replace(parts=parts))
        return sorted(files, key=lambda file: file.parts)

    def in_subfolders(self, folder: str, name: str) -> Iterator[tuple[str, File]]:
        """Each subfolder's name with its file of this name, or with a link that leads nowhere."""
        real = self._folder(folder)
        if real is None:
            return
        names: Iterable[str] = self.snapshot.folders[real]
        if self.only is not None and real == folder:
            inside = (path[len(folder) :] for path in self.only if lies_in(path, folder))
            names = sorted({path.lstrip("/").partition("/")[0] for path in inside})
        for subfolder in names:
            link = self._file(join(folder, subfolder))
            if link and link.broken and not subfolder.endswith(".md"):
                yield subfolder, link
            elif file := self._file(join(folder, subfolder, name), folder):
                yield subfolder, file

    def matching(self, is_wanted: Callable[[str], bool]) -> list[File]:
        """The files whose path is wanted, sorted. Links to folders are not entered."""
        paths = filter(is_wanted, self.snapshot.entries if self.only is None else self.only)
        return [file for path in sorted(paths) if (file := self._file(path))]

    def named(self, name: str) -> list[File]:
        """The files of this lower-case name, in any case. Quicker than `matching`."""
        paths = self.only
        if paths is None:
            holders = self.snapshot.holders
            spellings = self.snapshot.from_names(_spellings).get(name, ())
            paths = tuple(join(folder, other) for other in spellings for folder in holders[other])
        wanted = (path for path in paths if path.rpartition("/")[2].lower() == name)
        return [file for path in sorted(wanted) if (file := self._file(path))]

    def _resolve(self, path: str) -> str | None:
        try:
            real = self.snapshot.resolve(path)
        except Unreadable:
            self.consulted.has_links = True
            return None
        if real not in (path, None):
            self.consulted.has_links = True
        return real

    def _folder(self, path: str) -> str | None:
        real = self._resolve(path)
        return real if real in self.snapshot.folders else None

    def _file(self, path: str, home: str | None = None) -> File | None:
        folder, _, name = path.rpartition("/")
        real = self._folder(folder)
        if real is None or join(real, name) not in self.snapshot.entries:
            return None
        found = self._look(path, (name,), join(real, name))
        return found if isinstance(found, File) and self._wanted(found, home) else None

    def _walk(self, folder: str, enter: Callable[[Parts], bool] | None) -> list[File]:
        start = self._folder(folder)
        if start is None:
            return [file] if (file := self._file(folder)) and file.broken else []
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
                elif any(lies_in(seen, found) for seen in (*above, real)):
                    files.append(self._broken(child, below, step, BrokenLink(step, "loop")))
                else:
                    visits[found] += 1
                    if visits[found] <= MAX_VISITS:
                        stack.append((child, below, found, (*above, real)))
                    elif len(above) > MAX_NESTING and not bomb:
                        bomb.append(self._broken(child, below, step, Unreadable(TOO_MANY_PATHS)))
        wanted = (file for file in files + bomb if self._wanted(file, folder))
        return sorted(wanted, key=lambda file: file.parts)

    def _look(self, path: str, parts: Parts, step: str) -> File | str | None:
        """A file, a folder's real path, or None for a submodule."""
        entry = self.snapshot.entries.get(step)
        is_link = entry is not None and entry.mode is Mode.LINK
        real = step
        if is_link:
            self.consulted.has_links = True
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
            if part == "..":
                path = posixpath.dirname(path)
            elif part != ".":
                path = join(path, part)
            if path in entries and entries[path].mode is Mode.SUBMODULE:
                return True
        return False

    def _broken(self, path: str, parts: Parts, link: str, error: Unreadable) -> File:
        return File(self.prefix + path, parts, self.prefix + link, True, self.snapshot, link, error)

    def _wanted(self, file: File, home: str | None) -> bool:
        """`home` is the folder that a host searches, if the file was met that way."""
        if file.broken and file.name.startswith(".#"):
            return False  # Emacs locks a file that has unsaved edits with a dangling link
        if self.ignores(file.path):
            self.ignored.add(file.path)
            if home is not None and _may_define(file, home) and not self.ignores(f"{home}/"):
                self.hidden[file.path] = file.path
            return False
        if file.real != file.path and self.ignores(file.real):
            if self.ignores_target(file.real):
                self.ignored.add(file.path)
                return False
            self.linked_in.add(file.real)
        return True


def _may_define(file: File, home: str) -> bool:
    """Whether its name lets it be a definition there. A skill's other files are none."""
    if posixpath.basename(home) in ("skill", "skills"):
        return file.name.lower() == SKILL_FILE.lower()
    return file.name.lower().endswith((".md", ".toml"))


def _spellings(snapshot: Snapshot) -> dict[str, list[str]]:
    """By its lower case, each way in which a name is written in the tree."""
    found: dict[str, list[str]] = {}
    for name in snapshot.holders:
        found.setdefault(name.lower(), []).append(name)
    return found
