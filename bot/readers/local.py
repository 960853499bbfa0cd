"""Audit a folder on this machine: build the request, and fetch what the audit asks for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TypeVar

from bot.errors import CannotRun
from bot.readers.folder import DISK, fetch_from_disk, read_folder, read_home, read_place
from bot.readers.git import Git
from rules.checks.registry import vocabulary
from rules.config.project import base_config, read_config
from rules.engine.relevance import likely_read
from rules.hosts.places import layouts
from rules.hosts.unread import in_submodules
from rules.model.config import Config
from rules.model.limits import MAX_FILE_BYTES, TOO_LARGE, OverLimit, check_bytes, readable_bytes
from rules.model.snapshot import Blobs, Changes, Entry, Mode, Snapshot, Unreadable
from rules.model.sources import Sources
from rules.report.model import Report
from rules.review import BlobsNeeded, Request, build_report

T = TypeVar("T")


class LocalProject:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._git = Git(root)
        self._blobs = Blobs(at_hand=self._from_disk)
        self._bytes = 0

    def request(
        self,
        *,
        base: str | None = None,
        home: Path | None = None,
        managed: Path | None = None,
        hosts: Sequence[str] = (),
        cwd: str | None = None,
    ) -> Request:
        project = self._read_project()
        # Auditing the home folder itself would have every file shadow its own copy.
        user = read_home(home, self._blobs) if home and home.resolve() != self.root else None
        policy = read_home(managed, self._blobs) if managed else None
        sources = Sources(project, user, policy, cwd=cwd, name=self.root.name, today=date.today())
        if base is None:
            config, problems = self.settle(lambda: read_config(project, vocabulary))
            if problems:
                raise CannotRun("\n".join(problems))
            request = Request(sources, config)
        else:
            request = self._change(sources, base)
        if hosts:
            request = replace(request, config=replace(request.config, hosts=tuple(hosts)))
        return request

    def _read_project(self) -> Snapshot:
        """The folder, with what git has not checked out and what hosts load from submodules."""
        project = read_folder(self.root, self._blobs, self._git.ignored_folders())
        project = self._git.with_modes(project)
        project = self._git.completed(project, lambda path: likely_read(path, Config()))
        while opened := self._opened_submodules(project):
            project = project.changed(opened)
        return project

    def _opened_submodules(self, project: Snapshot) -> Changes:
        """The changes that add those places' files, for submodules that are checked out."""
        changes: dict[str, Entry | None] = {}
        for place in self.settle(lambda: in_submodules(project, layouts())):
            if place.submodule.oid.startswith(DISK):
                if place.target == place.submodule.path:
                    changes[place.target] = None
                files = read_place(self.root, place.target)
                changes |= {e.path: e for e in files if e.path not in project.entries}
        return changes

    def _change(self, sources: Sources, ref: str) -> Request:
        fork, tip = self._git.merge_base(ref), self._git.commit(ref)
        merge_base = self._git.snapshot(fork, sources.project)
        base = merge_base if tip == fork else self._git.snapshot(tip, sources.project)
        config, notes = self.settle(lambda: base_config(base, vocabulary))
        # With the old copies of the changed definitions at hand, most audits take one round.
        old = sources.project.changes_to(base).values()
        self._fetch([e for e in old if e and e.mode is Mode.FILE and likely_read(e.path, config)])
        return Request(sources, config, merge_base, base, notes)

    def settle(self, look: Callable[[], T]) -> T:
        """Call `look` until it has all that it reads."""
        while True:
            self._blobs.missing.clear()
            result = look()
            if not self._blobs.missing:
                return result
            self._fetch(list(self._blobs.missing.values()))

    def read(self, snapshot: Snapshot, path: str) -> bytes | None:
        def look() -> bytes | None:
            try:
                return snapshot.read(path)
            except Unreadable:
                return None

        return self.settle(look)

    def report(self, request: Request) -> Report:
        return self.compute(build_report, request)

    def compute(self, function: Callable[[Request], T], request: Request) -> T:
        """`function(request)`, once it has all that it reads."""
        try:
            while True:
                try:
                    return function(request)
                except BlobsNeeded as needed:
                    self._fetch(needed.entries)
        except OverLimit as error:
            raise CannotRun(str(error)) from None

    def _from_disk(self, entry: Entry) -> bytes | str | None:
        """The content or why there is none, for a file on disk. None for one of git's."""
        if not entry.oid.startswith(DISK):
            return None
        self._count([entry])
        return TOO_LARGE if entry.size > MAX_FILE_BYTES else fetch_from_disk(entry)

    def _fetch(self, entries: list[Entry]) -> None:
        """From git, in one call."""
        known = self._blobs.known
        entries = [e for e in entries if e.oid not in known and not e.oid.startswith(DISK)]
        self._count(entries)
        known.update({e.oid: TOO_LARGE for e in entries if e.size > MAX_FILE_BYTES})
        if wanted := [entry.oid for entry in entries if entry.oid not in known]:
            known.update(self._git.blobs(wanted))

    def _count(self, entries: list[Entry]) -> None:
        self._bytes += readable_bytes([entry.size for entry in entries])
        try:
            check_bytes(self._bytes)
        except OverLimit as error:
            raise CannotRun(str(error)) from None
