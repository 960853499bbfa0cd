"""What a change does to the fleet, definition by definition."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from rules.analysis.listing import listing_size
from rules.engine.audit import suppressions
from rules.hosts.claude import CLAUDE
from rules.hosts.claude.tools import toolset
from rules.hosts.copilot import COPILOT
from rules.hosts.spec import SPEC
from rules.model.definition import HOST_IDS, Definition, Kind, Scope, Status
from rules.model.fleet import Fleet
from rules.report.rows import Row

ALL_TOOLS = "*"


class StatusShift(NamedTuple):
    host: str
    before: Status | None  # None: the host did not see it
    after: Status | None


class Shift(NamedTuple):
    # affected: its file is untouched, and yet a host treats it differently.
    action: Literal["added", "removed", "renamed", "edited", "affected"]
    before: Row | None
    row: Row  # as it is now, or as it was if it is removed
    statuses: tuple[StatusShift, ...] = ()
    tools_gained: tuple[str, ...] = ()  # or ALL_TOOLS alone


class Listing(NamedTuple):
    """Estimated tokens of all the names and descriptions that a host can offer its model."""

    host: str
    before: int
    after: int


def find_shifts(
    before: Sequence[Row], after: Sequence[Row], changed: frozenset[str], renames: Mapping[str, str]
) -> tuple[Shift, ...]:
    old = {(renames.get(r.path, r.path), r.id.role): r for r in before if not r.is_document}
    shifts = []
    folders = changed_folders(changed)
    for row in (row for row in after if not row.is_document):
        was = old.pop(row.id, None)
        statuses = tuple(_statuses([was] if was else [], [row]))
        if was is None:
            unwell = tuple(s for s in statuses if s.after is not Status.LOADS)
            shifts.append(Shift("added", None, row, unwell))
        elif _is_moved(was, row) or _is_called_otherwise(was, row):
            shifts.append(Shift("renamed", was, row, statuses, _tools_gained(was, row)))
        elif is_edited(row.main, changed, folders) and not _is_same_role(was, row):
            shifts.append(Shift("edited", was, row, statuses, _tools_gained(was, row)))
        elif statuses or (was.card and row.card and was.card.points != row.card.points):
            shifts.append(Shift("affected", was, row, statuses))
    shifts += (Shift("removed", was, was) for was in old.values())
    return tuple(_without_links(shifts, before, after))


def _without_links(
    shifts: Sequence[Shift], before: Sequence[Row], after: Sequence[Row]
) -> Iterator[Shift]:
    """A link that comes or goes adds or removes no definition. It changes which hosts see one."""
    then, now = _by_real_file(before), _by_real_file(after)
    # A file that has moved behind a link is still found at its old path.
    then |= {r.real: then[r.path] for r in after if r.path in then and r.real not in then}
    told, linked = set(), changed_folders(frozenset(row.path for row in before))
    for shift in shifts:
        if shift.action == "added" and shift.row.path in linked:
            continue  # an old link to a folder, which now leads nowhere and has a finding
        real = shift.row.real
        stays = real in then and real in now and not shift.row.id.role
        if shift.action not in ("added", "removed") or not stays:
            yield shift
        elif real not in told and (statuses := tuple(_statuses(then[real], now[real]))):
            told.add(real)
            yield Shift("affected", then[real][0], now[real][0], statuses)


def _by_real_file(rows: Sequence[Row]) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.path != row.real):
        if not row.is_document:
            found[row.real].append(row)
    return dict(found)


def changed_folders(changed: frozenset[str]) -> set[str]:
    return {path[:at] for path in changed for at, letter in enumerate(path) if letter == "/"}


def is_edited(definition: Definition, changed: frozenset[str], folders: set[str]) -> bool:
    """A skill is its whole folder."""
    folder, _, name = definition.path.rpartition("/")
    return definition.path in changed or (name == "SKILL.md" and folder in folders)


def _is_moved(was: Row, now: Row) -> bool:
    behind_a_link = was.real != now.real and was.main.document.data == now.main.document.data
    return was.path != now.path or behind_a_link


def _is_called_otherwise(was: Row, now: Row) -> bool:
    names = {d.host: d.name for d in was.definitions if d.name and d.is_sound}
    return any(d.is_sound and d.name and names.get(d.host, d.name) != d.name for d in now.hosted)


def _is_same_role(was: Row, now: Row) -> bool:
    """One of several in a config file, of which the change edits some other part."""
    old, new = was.main, now.main
    return bool(now.id.role) and (old.description, old.status) == (new.description, new.status)


def _statuses(was: Sequence[Row], now: Sequence[Row]) -> Iterator[StatusShift]:
    old = {d.host: d.status for row in reversed(was) for d in row.hosted}
    new = {d.host: d.status for row in reversed(now) for d in row.hosted}
    if old != new:
        for host in HOST_IDS:
            if old.get(host) != new.get(host):
                yield StatusShift(host, old.get(host), new.get(host))


def _tools_gained(was: Row, now: Row) -> tuple[str, ...]:
    old = next((d for d in was.definitions if d.host == now.main.host), None)
    if not (now.kind is Kind.AGENT and old and old.is_sound and now.main.is_sound):
        return ()
    had, has = _tools(old), _tools(now.main)
    if ALL_TOOLS in had:
        return tuple(sorted(has - had)) if ALL_TOOLS in has else ()
    return (ALL_TOOLS,) if ALL_TOOLS in has else tuple(sorted(has - had))


def _tools(agent: Definition) -> frozenset[str]:
    if agent.host == CLAUDE:
        tools = toolset(agent.document)
        return tools.granted | {ALL_TOOLS} if tools.allowed is None else tools.granted
    if agent.host != COPILOT:
        return frozenset()
    written = agent.document.get("tools", ALL_TOOLS)
    names = written if isinstance(written, list) else str(written).split(",")
    return frozenset(name.strip() for name in names if isinstance(name, str)) - {""}


def find_listings(before: Fleet, after: Fleet) -> tuple[Listing, ...]:
    def tokens(fleet: Fleet, host: str) -> int:
        offered = {d for offer in fleet.offers if offer.host == host for d in offer.definitions}
        return listing_size(d for d in offered if d.listed)

    sizes = (Listing(h, tokens(before, h), tokens(after, h)) for h in HOST_IDS if h != SPEC)
    return tuple(size for size in sizes if size.before != size.after)


def new_agent_folders(before: Fleet, shifts: Sequence[Shift]) -> tuple[str, ...]:
    """Claude Code watches only the agents folders that were there when it started."""
    folders = {
        f"{d.root}/.claude/agents".lstrip("/")
        for shift in shifts
        if shift.action in ("added", "renamed")
        for d in shift.row.definitions
        if (d.host, d.kind, d.scope) == (CLAUDE, Kind.AGENT, Scope.PROJECT) and d.is_sound
    }
    return tuple(sorted(f for f in folders if not before.sources.project.exists(f)))


def new_suppressions(
    before: Fleet, after: Fleet, paths: frozenset[str], renames: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    """By path, the rule ids that the change adds to `# reaudit: ignore[...]` comments."""
    old_path = {new: old for old, new in renames.items()}
    found = {}
    for path in sorted(paths & after.by_path.keys()):
        now = suppressions(after, path)
        if now and (added := now - suppressions(before, old_path.get(path, path))):
            found[path] = tuple(sorted(added))
    return found
