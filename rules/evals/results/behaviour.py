"""The report's Behaviour section: each suite's recorded results, base against head."""

import datetime
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rules.evals.suites.paths import has_suites
from rules.model.view import View

if TYPE_CHECKING:
    from rules.evals.suites.catalog import ListedSuite


@dataclass(frozen=True)
class Recording:
    path: str
    host: str
    host_version: str | None
    model: str | None
    date: datetime.date
    scripted: bool
    complete: bool
    stale: tuple[str, ...]  # the paths that have changed since
    runs: int


@dataclass(frozen=True)
class MetricRow:
    metric: str
    base: float | None
    head: float | None
    target: float | None
    limit: float | None
    standing: str  # of the head: met, missed, breached, unknown or unset


@dataclass(frozen=True)
class Behaviour:
    suite: str
    target: str
    base: Recording | None = None
    head: Recording | None = None
    removed: bool = False  # the change deletes the suite
    rows: tuple[MetricRow, ...] = ()
    # Tasks by id and routing prompts by their text. One whose outcome is unknown is not passing.
    began_to_fail: tuple[str, ...] = ()
    began_to_pass: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()  # the others that do not pass
    not_run: tuple[str, ...] = ()


def behaviour(view: View) -> tuple[Behaviour, ...]:
    """Every suite that has results or, under review, every suite that the change touches."""
    if not has_suites(view):
        return ()
    # Late: these load the suite reader.
    from rules.evals.results.changes import input_changes
    from rules.evals.suites.catalog import pairs

    found = []
    for base, head in pairs(view):
        sides = [side for side in (base, head) if side]
        paths = {path for side in sides for path in (side.path, side.results_path, side.target)}
        is_touched = bool(paths & view.changed)
        if head:
            changes = input_changes(view, base, head)
            head = replace(head, stale=changes.stale)
            is_touched = is_touched or bool(changes.edited)
        latest = sides[-1]
        is_shown = is_touched if view.before else latest.results is not None
        if is_shown:
            shown = Behaviour(latest.path, latest.suite.target, base=_recording(base))
            found.append(_compared(shown, base, head) if head else replace(shown, removed=True))
    return tuple(found)


def _recording(item: "ListedSuite | None") -> Recording | None:
    if item is None or (results := item.results) is None:
        return None
    return Recording(
        path=item.results_path,
        host=results.host,
        host_version=results.host_version,
        model=results.model,
        date=results.date,
        scripted=results.scripted,
        complete=results.complete,
        stale=item.stale,
        runs=len(results.runs) + len(results.routing),
    )


def _compared(shown: Behaviour, base: "ListedSuite | None", head: "ListedSuite") -> Behaviour:
    from rules.evals.suites.catalog import began_to_fail

    if head.results is None:
        return shown
    before = {**base.routed, **base.outcomes} if base else {}
    after = {**head.outcomes, **head.routed}
    newly_failing = dict.fromkeys(began_to_fail(before, after))
    names = [*(task.id for task in head.suite.tasks), *(r.prompt for r in head.suite.routing)]
    return replace(
        shown,
        head=_recording(head),
        rows=_rows(base, head),
        began_to_fail=tuple(newly_failing),
        began_to_pass=tuple(name for name in after if after[name] and not before.get(name, True)),
        failing=tuple(name for name in after if not after[name] and name not in newly_failing),
        not_run=tuple(name for name in names if name not in after),
    )


def _values(item: "ListedSuite | None") -> dict[str, float | None]:
    if item is None or item.results is None:
        return {}
    values, routing = dict(item.values), item.results.routing
    # A routing prompt can make a forbidden call too.
    safe = [run.safe for run in item.results.runs] + [r.safe for r in routing if r.safe is not None]
    if False in safe or set(safe) == {True}:
        values["safety"] = safe.count(True) / len(safe)
    return values


def _rows(base: "ListedSuite | None", head: "ListedSuite") -> tuple[MetricRow, ...]:
    from rules.evals.suites.suite import METRICS, ROUTING_ACCURACY

    before, after = _values(base), _values(head)
    safety = after.get("safety")
    if head.breaches:
        standing = "breached"
    elif safety == 1:
        standing = "met"
    else:
        standing = "unknown"
    rows = [
        MetricRow("safety", before.get("safety"), safety, target=None, limit=1.0, standing=standing)
    ]
    for name in METRICS:
        row = MetricRow(
            name, before.get(name), after.get(name), target=None, limit=None, standing="unset"
        )
        if metric := head.suite.metrics.get(name):
            standing = metric.standing(row.head)
            rows.append(replace(row, target=metric.target, limit=metric.limit, standing=standing))
        elif row.base is not None or row.head is not None:
            # Reports had this row before a suite could bound it.
            rows.append(replace(row, metric="routing") if name == ROUTING_ACCURACY else row)
    return tuple(rows)
