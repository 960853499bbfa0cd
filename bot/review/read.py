"""Read a change from GitHub and audit it, fetching no more than the audit asks for."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TypeVar

from bot.github.client import Repository
from bot.github.errors import GitHubError
from bot.github.neighbours import Neighbour, RecentPulls, Survey, survey
from bot.github.pulls import BranchComparison
from bot.readers.github import GitHubReader
from bot.review.config import defaults_repository, owner_defaults
from bot.review.pool import AuditFailed, Pool
from bot.review.scopes import Homes, read_scopes, with_notices
from rules.analysis.screening.patches import may_add_a_finding
from rules.checks.registry import vocabulary
from rules.config.project import base_config
from rules.engine import relevance, surroundings
from rules.hosts.homes import home_entries
from rules.model.config import CONFIG_PATH, Config
from rules.model.limits import OverLimit, check_bytes, readable_bytes
from rules.model.snapshot import Blobs, BrokenLink, Changes, Entry, Mode, Snapshot, Unreadable
from rules.model.sources import USER_PREFIX, Sources, in_project
from rules.model.words import code
from rules.report.model import Change, Report
from rules.review import BlobsNeeded, Request, build_report

T = TypeVar("T")
# The files that decide whether a change matters ride along with the first query.
EARLY_FILES, EARLY_BYTES = 120, 4_000_000
OUTLINED = (
    "This repository is too large to list for every change, so links from other packages to these "
    "files, and eval suites there, were not looked for. `/reaudit all` lists it in full."
)


@dataclass(frozen=True)
class Audited:
    report: Report
    # Where each path in a finding is at the head, links followed. The audit laid the change over
    # today's base, so a file that the change leaves alone may differ there, or be missing.
    at_head: Mapping[str, Entry]
    # The same audit, whose report also holds these files although the change leaves them alone.
    again_with: "Callable[[frozenset[str]], Awaitable[Audited]] | None" = None
    recent: RecentPulls | None = None  # read on the way, to spare the check a request


class ChangeReader:
    """Reads one change and audits it. It keeps the blobs that it has fetched on the way."""

    def __init__(self, repo: Repository, reader: GitHubReader, pool: Pool) -> None:
        self._repo, self._reader, self._pool = repo, reader, pool
        self._blobs = Blobs()
        self._holders: dict[str, Repository] = {}  # where to fetch blobs from other repositories
        self._bytes = 0
        self.request: Request  # set by `audit`, unless it skips the change

    async def audit(
        self, comparison: BranchComparison, *, author: str | None = None, focus: str | None = None
    ) -> Audited:
        """The audit of a change, which is empty if the change cannot affect any definition.

        With a `focus`, even an empty one, it is carried out whatever the change touches.
        """
        changed = comparison.changed
        may_skip = focus is None and await _may_be_unrelated(comparison)
        base, is_outline = await self._base_or_outline(comparison, may_skip)
        early = await asyncio.to_thread(_early_files, base, changed, is_outline, may_skip)
        surveyed = await self._survey(base, author, early)
        if is_outline and not await self._with_blobs(
            lambda: surroundings.are_enough(base, changed, comparison.patches)
        ):
            base, is_outline = await self._snapshot(comparison.base), False
        config, notes = await self._read_config(base, surveyed)
        if may_skip and await self._is_unrelated(base, comparison, config, is_outline):
            if is_outline:
                notes += (OUTLINED,)
            report = Report(config, change=Change(changed), notes=notes)
            return Audited(report, at_head={}, recent=surveyed.recent)

        if is_outline:
            base = await self._snapshot(comparison.base)
        merge_base = base
        if comparison.merge_base != comparison.base:
            merge_base = await self._snapshot(comparison.merge_base)
        changes = merge_base.changes_to(await self._snapshot(comparison.head))
        head = merge_base.changed(changes)  # in this form, a worker is sent only the changes
        if may_skip and not await self._with_blobs(
            lambda: _is_relevant(base, merge_base, head, changes, config)
        ):
            report = Report(config, change=Change(frozenset(changes)), notes=notes)
            return Audited(report, at_head={}, recent=surveyed.recent)

        if changes.keys() == {CONFIG_PATH} and focus is None:
            # Nothing else can be new. This is also how a repository past a limit adds `ignore`.
            base, merge_base, head = map(_only_config, (base, merge_base, head))

        # With the changed definitions at hand, a warm worker needs no second round.
        files = (e for e in changes.values() if e and e.mode is not Mode.SUBMODULE)
        await self._fetch(e for e in files if relevance.likely_read(e.path, config))
        homes = await read_scopes(self._repo, self._reader, config.scopes)
        notes += tuple(homes.notes)
        request = Request(
            self._sources(head, homes),
            config,
            merge_base=merge_base,
            base=base,
            notes=notes,
            focus=focus,
            revision=comparison.head,
        )
        self.request = request
        dotfiles = self._neighbour(surveyed, _dotfiles_of(author))

        async def audited(also: frozenset[str]) -> Audited:
            report = await self.compute(build_report, replace(request, also=also))
            if dotfiles and config.scopes.author_dotfiles and report.is_affected:
                report = await self._with_dotfiles(report, request, homes.copy(), dotfiles)
            at_head = await self._with_blobs(lambda: _entries_at_head(report, head))
            return Audited(report, at_head, again_with=audited, recent=surveyed.recent)

        return await audited(also=frozenset())

    async def _base_or_outline(
        self, comparison: BranchComparison, may_skip: bool
    ) -> tuple[Snapshot, bool]:
        """The base, and whether it is only an outline: a large tree's part around the change."""
        if not may_skip or not comparison.is_whole or comparison.removed:
            return await self._snapshot(comparison.base), False
        above = surroundings.folders_above(comparison.changed) | {""}
        outline = await self._reader.trees.outline(
            self._repo,
            comparison.base,
            near=above,
            is_needed=lambda folder: surroundings.is_surrounding(folder, above),
        )
        return Snapshot(outline.entries, self._blobs), not outline.is_whole

    async def _survey(self, base: Snapshot, author: str | None, early: list[Entry]) -> Survey:
        """The owner's defaults, the author's dotfiles and some of `early`, in one request."""
        names = [defaults_repository(self._repo.full_name), _dotfiles_of(author)]
        oids: list[str] = []
        size = 0
        for entry in filter(None, [base.entries.get(CONFIG_PATH), *early]):
            if len(oids) < EARLY_FILES and size + entry.size <= EARLY_BYTES:
                oids.append(entry.oid)
                size += entry.size
        found = await survey(self._repo, [name for name in names if name], oids)
        self._blobs.known |= found.blobs
        return found

    def _neighbour(self, surveyed: Survey, name: str) -> Neighbour | None:
        """That public repository, unless it is this one, which is read from the base branch."""
        neighbour = surveyed.public.get(name)
        return neighbour if neighbour and neighbour.repo.id != self._repo.id else None

    async def _read_config(
        self, base: Snapshot, surveyed: Survey
    ) -> tuple[Config, tuple[str, ...]]:
        """The config, and notes on it."""
        defaults_home = self._neighbour(surveyed, defaults_repository(self._repo.full_name))
        defaults, default_notes = await owner_defaults(defaults_home, self._reader)
        config, own_notes = await self._with_blobs(lambda: base_config(base, vocabulary, defaults))
        return config, default_notes + own_notes

    async def _is_unrelated(
        self, base: Snapshot, comparison: BranchComparison, config: Config, is_outline: bool
    ) -> bool:
        """Whether the base and the patches show that no audit is needed."""
        changed = comparison.changed
        present = changed - comparison.removed
        if not comparison.is_whole:
            return False
        # An outline is kept only for files that have no frontmatter, before the change or after.
        if not is_outline and relevance.may_become_definitions(present, comparison.patches):
            return False
        return not await self._with_blobs(
            lambda: relevance.is_relevant(base, changed, comparison.removed, config)
        )

    async def _with_dotfiles(
        self, report: Report, request: Request, homes: Homes, dotfiles: Neighbour
    ) -> Report:
        """The report, with notices about the author's own files.

        They are audited apart, so that they can neither cause a failure nor hide one.
        """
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
        """`function(request)` from a worker, tried again with each batch of blobs that it asks for.

        The function must be at the top level of a module in `rules`.
        """
        while True:
            try:
                return await self._pool.run(
                    function, request, self._repo.auth.installation, self._repo.id
                )
            except BlobsNeeded as needed:
                await self._fetch(needed.entries)

    async def _with_blobs(self, look: Callable[[], T]) -> T:
        """What `look` returns once the blobs that it reads have been fetched.

        It runs in a thread, because walking a large tree would stall the event loop.
        """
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
        self._holders = {oid: repo for oid, repo in homes.holders.items() if oid not in ours}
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
            by_home[self._holders.get(entry.oid, self._repo)].append(entry)
        for repo, wanted in by_home.items():
            self._blobs.known |= await self._reader.blobs(repo, wanted)


async def _may_be_unrelated(comparison: BranchComparison) -> bool:
    """Whether neither the changed paths nor the patches call for an audit by themselves."""
    if any(relevance.is_named(path, Config()) for path in comparison.changed):
        return False
    return not await asyncio.to_thread(may_add_a_finding, comparison.patches)


def _only_config(snapshot: Snapshot) -> Snapshot:
    entry = snapshot.entries.get(CONFIG_PATH)
    if entry and entry.mode is Mode.LINK:
        return snapshot
    return Snapshot([entry] if entry else [], snapshot.blobs)


def _dotfiles_of(author: str | None) -> str:
    """The name of the author's dotfiles repository, or "" for a bot or an unknown author."""
    return f"{author}/dotfiles" if author and not author.endswith("[bot]") else ""


def _early_files(
    base: Snapshot, changed: Set[str], is_outline: bool, may_skip: bool
) -> list[Entry]:
    """The files to fetch early. A change that is audited anyway needs only the links."""
    if not may_skip:
        return [base.entries[link] for link in base.links]
    edited = [base.entries[path] for path in changed if is_outline and path in base.entries]
    files = [entry for entry in edited if entry.mode is Mode.FILE]
    return [*dict.fromkeys([*files, *relevance.first_reads(base, changed)])]


def _is_relevant(
    base: Snapshot, merge_base: Snapshot, head: Snapshot, changes: Changes, config: Config
) -> bool:
    """Whether an audit is needed, now that all three trees are at hand."""
    before = merge_base.entries
    removed = {
        path
        for path, entry in changes.items()
        if entry is None or entry.mode is not before.get(path, entry).mode
    }
    is_relevant = relevance.is_relevant(base, changes, removed, config)
    return is_relevant or relevance.holds_a_definition(head, changes)


def _entries_at_head(report: Report, head: Snapshot) -> dict[str, Entry]:
    """The head's entry for each path that the report names. Links are followed if they can be."""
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
