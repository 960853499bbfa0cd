"""What a change does to the fleet, definition by definition."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from rules.hosts.registry import all_hosts
from rules.model.access import ALL_TOOLS
from rules.model.definition import Definition, Status
from rules.report.rows import Row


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
        elif statuses or _is_rescored(was, row):
            shifts.append(Shift("affected", was, row, statuses))
    shifts += (Shift("removed", was, was) for was in old.values())
    return tuple(_without_links(shifts, before, after))


def _without_links(
    shifts: Sequence[Shift], before: Sequence[Row], after: Sequence[Row]
) -> Iterator[Shift]:
    """A link that comes or goes adds or removes no definition. It changes which hosts see one."""
    rows_before, rows_after = _rows_by_file(before), _rows_by_file(after)
    # A file that has moved behind a link is still found at its old path.
    rows_before |= {
        r.real: rows_before[r.path]
        for r in after
        if r.path in rows_before and r.real not in rows_before
    }
    told, linked = set(), changed_folders(frozenset(row.path for row in before))
    for shift in shifts:
        if shift.action == "added" and shift.row.path in linked:
            continue  # an old link to a folder, which now leads nowhere and has a finding
        real = shift.row.real
        stays = real in rows_before and real in rows_after and not shift.row.id.role
        if shift.action not in ("added", "removed") or not stays:
            yield shift
        elif real not in told and (
            statuses := tuple(_statuses(rows_before[real], rows_after[real]))
        ):
            told.add(real)
            yield Shift("affected", rows_before[real][0], rows_after[real][0], statuses)


def _rows_by_file(rows: Sequence[Row]) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.path != row.real):
        if not row.is_document:
            found[row.real].append(row)
    return dict(found)


def changed_folders(changed: frozenset[str]) -> set[str]:
    return {path[:at] for path in changed for at, letter in enumerate(path) if letter == "/"}


def is_edited(definition: Definition, changed: frozenset[str], folders: set[str]) -> bool:
    """Whether its file has changed or, for a skill, anything in its folder."""
    return definition.path in changed or definition.folder in folders


def _is_rescored(was: Row, now: Row) -> bool:
    if was.card is None or now.card is None:
        return False
    return (was.card.points, was.card.assessed) != (now.card.points, now.card.assessed)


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
        for host in all_hosts():
            if old.get(host) != new.get(host):
                yield StatusShift(host, old.get(host), new.get(host))


def _tools_gained(was: Row, now: Row) -> tuple[str, ...]:
    old = next((d for d in was.definitions if d.host == now.main.host), None)
    if not (old and old.is_sound and now.main.is_sound):
        return ()
    tools_before, tools_after = old.access.tools, now.main.access.tools
    if tools_before is None or tools_after is None:
        return ()
    had, has = tools_before.names, tools_after.names
    if ALL_TOOLS in had:
        return tuple(sorted(has - had)) if ALL_TOOLS in has else ()
    return (ALL_TOOLS,) if ALL_TOOLS in has else tuple(sorted(has - had))
