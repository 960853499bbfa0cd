"""Read user and managed scopes from repositories, and keep private ones private."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from bot.github.client import Repository
from bot.github.errors import RequestRefused
from bot.github.neighbours import Neighbour, private_sibling, survey
from bot.readers.github import GitHubReader
from bot.review.config import neighbour_config
from rules.checks.registry import vocabulary
from rules.config.file import parse_config
from rules.hosts.homes import home_entries, is_defining
from rules.model.config import Scopes
from rules.model.finding import Severity
from rules.model.snapshot import Entry, Snapshot
from rules.model.sources import MANAGED_PREFIX, USER_PREFIX, Sources
from rules.model.words import code
from rules.report.model import Report


@dataclass
class Homes:
    """The files outside the project. Where two repositories hold one path, the first wins."""

    user: dict[str, Entry] = field(default_factory=dict)
    managed: dict[str, Entry] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    holders: dict[str, Repository] = field(default_factory=dict)  # where to fetch each blob
    notes: list[str] = field(default_factory=list)

    def add(self, prefix: str, repo: Repository, entries: Mapping[str, Entry]) -> None:
        scope = self.user if prefix == USER_PREFIX else self.managed
        for path, entry in entries.items():
            if scope.setdefault(path, entry) is entry:
                self.holders[entry.oid] = repo
                if is_defining(path):
                    self.origins[prefix + path] = repo.full_name

    def copy(self) -> "Homes":
        return Homes(**{name: value.copy() for name, value in vars(self).items()})

    def around(self, project: Snapshot) -> Sources:
        """The sources of an audit: the project, with these files as its other scopes."""

        def snapshot(scope: dict[str, Entry]) -> Snapshot | None:
            return Snapshot(scope.values(), project.blobs) if scope else None

        return Sources(project, snapshot(self.user), snapshot(self.managed), dict(self.origins))


async def read_scopes(repo: Repository, reader: GitHubReader, scopes: Scopes) -> Homes:
    """The files of the scopes that the config names, with a note on each that gives none.

    An outage is not caught. It fails the audit, which must not pass on a guess.
    """
    wanted = [(USER_PREFIX, "user", name) for name in dict.fromkeys(scopes.user)]
    if scopes.managed:
        wanted.append((MANAGED_PREFIX, "managed", scopes.managed))
    # As its own scope, every file of a repository would shadow itself.
    own_name = repo.full_name.lower()
    wanted = [(prefix, kind, name) for prefix, kind, name in wanted if name.lower() != own_name]
    homes = Homes()
    public = (await survey(repo, [name for *_, name in wanted])).public if wanted else {}
    for prefix, kind, name in wanted:
        try:
            found = public.get(name) or await _shared_with(repo, reader, name)
            tree = found and await reader.tree(found.repo, found.head)
        except RequestRefused:
            found = None
        if found is None:
            # One wording for absent, private and unshared, so that the check does not tell which.
            homes.notes.append(
                f"The {kind} scope {code(name)} was not checked: it is neither public nor shared "
                "with this repository through `scopes.share-with`."
            )
        elif entries := home_entries(tree or ()):
            homes.add(prefix, found.repo, entries)
        else:
            homes.notes.append(f"The {kind} scope {code(name)} holds no agents or skills folder.")
    return homes


async def _shared_with(repo: Repository, reader: GitHubReader, name: str) -> Neighbour | None:
    """The private repository `name`, if its own config shares it with `repo`."""
    if (found := await private_sibling(repo, name)) is None:
        return None
    config = parse_config(await neighbour_config(found, reader), vocabulary()).config
    patterns = config.scopes.share_with
    ours = repo.full_name.lower()
    return found if any(fnmatchcase(ours, pattern.lower()) for pattern in patterns) else None


def with_notices(report: Report, personal: Report, paths: Set[str]) -> Report:
    """Add what a second audit found about one person's files at `paths`, as notices."""
    # Any of them may be a link to a folder, whose files the host sees below it.
    theirs, known = tuple(f"{path}/" for path in paths), set(report.totals.paths)
    notices = [
        replace(
            finding, severity=Severity.NOTICE, fix=None, suggestible=False, chorus=0, echoed=None
        )
        for finding in personal.findings
        if any(f"{path}/".startswith(theirs) and path not in known for path in finding.related)
    ]
    findings = sorted([*report.findings, *notices], key=lambda finding: finding.order)
    return replace(
        report,
        findings=tuple(findings),
        files={**personal.files, **report.files},
        withheld={**personal.withheld, **report.withheld},
    )
