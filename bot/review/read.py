"""Read a change from GitHub and audit it, fetching no more than the audit asks for."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from typing import TypeVar

from bot.github.client import Repository
from bot.github.errors import GitHubError
from bot.github.neighbours import Neighbour, survey
from bot.github.pulls import BranchComparison
from bot.readers.github import GitHubReader
from bot.review.config import defaults_repository, owner_defaults
from bot.review.pool import AuditFailed, Pool
from bot.review.scopes import Homes, read_scopes, with_notices
from rules.checks.registry import vocabulary
from rules.config.project import base_config
from rules.engine.relevance import is_relevant, likely_read
from rules.hosts.homes import home_entries
from rules.model.config import CONFIG_PATH, Config
from rules.model.limits import OverLimit, check_bytes, readable_bytes
from rules.model.snapshot import Blobs, BrokenLink, Entry, Mode, Snapshot, Unreadable
from rules.model.sources import USER_PREFIX, Sources, in_project
from rules.model.words import code
from rules.report.model import Change, Report
from rules.review import BlobsNeeded, Request, build_report

T = TypeVar("T")
# The config and links decide whether a change matters, so they ride along with the first query.
EARLY_LINKS, EARLY_BYTES = 80, 65_536


@dataclass(frozen=True)
class Audited:
    report: Report
    # Where each path in a finding is at the head, links followed. The audit laid the change over
    # today's base, so a file that the change leaves alone may differ there, or be missing.
    at_head: Mapping[str, Entry]
    # The same audit, whose report also holds these files although the change leaves them alone.
    again_with: "Callable[[frozenset[str]], Awaitable[Audited]] | None" = None


class Reading:
    """The state of one audit."""

    def __init__(self, repo: Repository, reader: GitHubReader, pool: Pool) -> None:
        self._repo, self._reader, self._pool = repo, reader, pool
        self._blobs = Blobs()
        self._homes: dict[str, Repository] = {}  # of blobs that are not the project's
        self._bytes = 0

    async def audit(
        self, comparison: BranchComparison, *, author: str | None = None, focus: str | None = None
    ) -> Audited:
        base = await self._snapshot(comparison.base)
        config, notes, dotfiles = await self._configure(base, author)
        relevant = await self._settle(
            lambda: is_relevant(base, comparison.changed, comparison.removed, config)
        )
        if comparison.is_whole and not relevant and focus is None:
            return _unaffected(comparison.changed, config, notes)
        merge_base = base
        if comparison.merge_base != comparison.base:
            merge_base = await self._snapshot(comparison.merge_base)
        head = await self._snapshot(comparison.head)
        changes = merge_base.changes_to(head)
        if not comparison.is_whole and focus is None:
            removed = {p for p, entry in changes.items() if _replaces(entry, merge_base, p)}
            if not await self._settle(lambda: is_relevant(base, changes, removed, config)):
                return _unaffected(changes, config, notes)

        if changes.keys() == {CONFIG_PATH} and focus is None:
            # Nothing else can be new. This is also how a repository past a limit adds `ignore`.
            base, merge_base, head = map(_only_config, (base, merge_base, head))

        # With the changed definitions at hand, a warm worker needs no second round.
        files = (e for e in changes.values() if e and e.mode is not Mode.SUBMODULE)
        await self._fetch(e for e in files if likely_read(e.path, config))
        homes = await read_scopes(self._repo, self._reader, config.scopes)
        notes += tuple(homes.notes)
        sources = self._sources(head, homes)
        request = Request(sources, config, merge_base, base, notes, focus, comparison.head)

        async def audited(also: frozenset[str]) -> Audited:
            report = await self.compute(build_report, replace(request, also=also))
            if dotfiles and config.scopes.author_dotfiles and report.is_affected:
                report = await self._with_dotfiles(report, request, homes.copy(), dotfiles)
            return Audited(report, await self._settle(lambda: _locate(report, head)), audited)

        return await audited(also=frozenset())

    async def _configure(
        self, base: Snapshot, author: str | None
    ) -> tuple[Config, tuple[str, ...], Neighbour | None]:
        """The config, notes on it, and the author's dotfiles. Most audits need one request."""
        owners = defaults_repository(self._repo.full_name)
        personal = f"{author}/dotfiles" if author and not author.endswith("[bot]") else ""
        links = (e for e in base.entries.values() if e.mode is Mode.LINK)
        small = [*filter(None, [base.entries.get(CONFIG_PATH)]), *islice(links, EARLY_LINKS)]
        oids = [entry.oid for entry in small if entry.size <= EARLY_BYTES]
        found = await survey(self._repo, [owners, *filter(None, [personal])], oids)
        self._blobs.known |= found.blobs
        # A repository's own file is read from the base branch, never as its own defaults.
        others = {name: n for name, n in found.public.items() if n.repo.id != self._repo.id}
        defaults, notes = await owner_defaults(others.get(owners), self._reader)
        config, own = await self._settle(lambda: base_config(base, vocabulary, defaults))
        return config, notes + own, others.get(personal)

    async def _with_dotfiles(
        self, report: Report, request: Request, homes: Homes, dotfiles: Neighbour
    ) -> Report:
        """Audited apart, so that one person's files can neither cause a failure nor hide one."""
        name = dotfiles.repo.full_name
        try:
            known = set(homes.origins)
            tree = await self._reader.tree(dotfiles.repo, dotfiles.head)
            homes.add(USER_PREFIX, dotfiles.repo, home_entries(tree))
            if not (paths := homes.origins.keys() - known):
                return report
            sources = self._sources(request.sources.project, homes)
            personal = await self.compute(
                build_report, replace(request, sources=sources, focus=None, scored=False)
            )
        except (GitHubError, AuditFailed):
            note = f"The author's dotfiles, {code(name)}, could not be read and were not checked."
            return replace(report, notes=(*report.notes, note))
        return with_notices(report, personal, paths)

    async def compute(self, function: Callable[[Request], T], request: Request) -> T:
        """Run a module-level function of `rules` in a worker, until it has what it reads."""
        while True:
            try:
                return await self._pool.run(
                    function, request, self._repo.auth.installation, self._repo.id
                )
            except BlobsNeeded as needed:
                await self._fetch(needed.entries)

    async def _settle(self, look: Callable[[], T]) -> T:
        """The same for a light function, in a thread: even a listing can be long."""
        while True:
            self._blobs.missing.clear()
            result = await asyncio.to_thread(look)
            if not self._blobs.missing:
                return result
            await self._fetch(list(self._blobs.missing.values()))

    async def _snapshot(self, commit: str) -> Snapshot:
        return Snapshot(await self._reader.tree(self._repo, commit), self._blobs)

    def _sources(self, head: Snapshot, homes: Homes) -> Sources:
        # A blob that the project holds too must not depend on somebody else's repository.
        ours = {entry.oid for entry in head.entries.values()} if homes.holders else set()
        self._homes = {oid: repo for oid, repo in homes.holders.items() if oid not in ours}
        name = self._repo.full_name.partition("/")[2]
        return replace(homes.around(head), name=name, today=datetime.now(UTC).date())

    async def _fetch(self, entries: Iterable[Entry]) -> None:
        new = [entry for entry in entries if entry.oid not in self._blobs.known]
        self._bytes += readable_bytes([entry.size for entry in new])
        try:
            check_bytes(self._bytes)
        except OverLimit as error:
            raise AuditFailed(str(error)) from None
        by_home = defaultdict(list)
        for entry in new:
            by_home[self._homes.get(entry.oid, self._repo)].append(entry)
        for repo, wanted in by_home.items():
            self._blobs.known |= await self._reader.blobs(repo, wanted)


def _only_config(snapshot: Snapshot) -> Snapshot:
    entry = snapshot.entries.get(CONFIG_PATH)
    if entry and entry.mode is Mode.LINK:
        return snapshot
    return Snapshot([entry] if entry else [], snapshot.blobs)


def _replaces(entry: Entry | None, before: Snapshot, path: str) -> bool:
    return entry is None or entry.mode is not before.entries.get(path, entry).mode


def _unaffected(paths: Iterable[str], config: Config, notes: tuple[str, ...]) -> Audited:
    return Audited(Report(config, change=Change(frozenset(paths)), notes=notes), {})


def _locate(report: Report, head: Snapshot) -> dict[str, Entry]:
    found = {}
    paths = {path for finding in report.findings for path in (finding.path, *finding.related)}
    for path in filter(in_project, paths.union(focus.path for focus in report.focus)):
        try:
            found[path] = head.entry(path)
        except BrokenLink as error:
            found[path] = head.entries[error.link]
        except Unreadable:
            if path in head.entries:
                found[path] = head.entries[path]
    return found
