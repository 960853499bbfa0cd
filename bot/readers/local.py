"""Audit a folder on this machine: build the request, and fetch what the audit asks for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TypeVar

from bot.errors import CannotRun
from bot.readers.folder import DISK, fetch_from_disk, read_folder, read_home
from bot.readers.git import Git
from rules.checks.vocabulary import vocabulary
from rules.config.project import base_config, read_config
from rules.hosts.cache import holding
from rules.model.limits import MAX_FILE_BYTES, TOO_LARGE, OverLimit, check_bytes, readable_bytes
from rules.model.snapshot import Blobs, Entry, Snapshot, Unreadable
from rules.model.sources import Sources
from rules.report.model import Report
from rules.review import BlobsNeeded, Request, build_report

T = TypeVar("T")


class LocalProject:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._git = Git(root)
        self._blobs = Blobs()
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
        project = read_folder(self.root, self._blobs, self._git.ignored_folders())
        # Auditing the home folder itself would have every file shadow its own copy.
        user = read_home(home, self._blobs) if home and home.resolve() != self.root else None
        policy = read_home(managed, self._blobs) if managed else None
        sources = Sources(project, user, policy, cwd=cwd, name=self.root.name, today=date.today())
        if base is None:
            config, problems = self.settle(lambda: read_config(project, vocabulary()))
            if problems:
                raise CannotRun("\n".join(problems))
            request = Request(sources, config)
        else:
            request = self._change(sources, base)
        if hosts:
            request = replace(request, config=replace(request.config, hosts=tuple(hosts)))
        return request

    def _change(self, sources: Sources, ref: str) -> Request:
        fork, tip = self._git.merge_base(ref), self._git.commit(ref)
        merge_base = self._git.snapshot(fork, sources.project)
        base = merge_base if tip == fork else self._git.snapshot(tip, sources.project)
        config, notes = self.settle(lambda: base_config(base, vocabulary()))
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

    @holding()
    def report(self, request: Request) -> Report:
        try:
            while True:
                try:
                    return build_report(request)
                except BlobsNeeded as needed:
                    self._fetch(needed.entries)
        except OverLimit as error:
            raise CannotRun(str(error)) from None

    def _fetch(self, entries: list[Entry]) -> None:
        self._bytes += readable_bytes([entry.size for entry in entries])
        check_bytes(self._bytes)
        known = self._blobs.known
        known.update({e.oid: TOO_LARGE for e in entries if e.size > MAX_FILE_BYTES})
        wanted = [entry for entry in entries if entry.oid not in known]
        known.update({e.oid: fetch_from_disk(e) for e in wanted if e.oid.startswith(DISK)})
        if in_git := [e.oid for e in wanted if not e.oid.startswith(DISK)]:
            known.update(self._git.blobs(in_git))
