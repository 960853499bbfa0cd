"""The report's Behaviour section: each suite's recorded results, base against head."""

import datetime
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rules.evals.suites.paths import has_suites
from rules.model.view import View

if TYPE_CHECKING:
    from rules.evals.suites.catalog import Listed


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
class Row:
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
    rows: tuple[Row, ...] = ()
    # Tasks by id and routing prompts by their text. One whose outcome is unknown is not passing.
    began_to_fail: tuple[str, ...] = ()
    began_to_pass: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()  # the others that do not pass
    not_run: tuple[str, ...] = ()


def behaviour(view: View) -> tuple[Behaviour, ...]:
    """Every suite that has results or, under review, every suite that the change touches."""
    if not has_suites(view):
        return ()
    from rules.evals.suites.catalog import pairs  # late: it loads the suite reader

    found = []
    for base, head in pairs(view):
        sides = [side for side in (base, head) if side]
        paths = {path for side in sides for path in (side.path, side.results_path, side.target)}
        if paths & view.changed if view.before else sides[-1].results:
            shown = Behaviour(sides[-1].path, sides[-1].suite.target, _recording(base))
            found.append(_compared(shown, base, head) if head else replace(shown, removed=True))
    return tuple(found)


def _recording(item: "Listed | None") -> Recording | None:
    if item is None or (r := item.results) is None:
        return None
    about = r.host, r.host_version, r.model, r.date, r.scripted, r.complete
    return Recording(item.results_path, *about, item.stale, len(r.runs) + len(r.routing))


def _compared(shown: Behaviour, base: "Listed | None", head: "Listed") -> Behaviour:
    from rules.evals.suites.catalog import began_to_fail

    if head.results is None:
        return shown
    was = {**base.routed, **base.outcomes} if base else {}
    now = {**head.outcomes, **head.routed}
    began = dict.fromkeys(began_to_fail(was, now))
    names = [*(task.id for task in head.suite.tasks), *(r.prompt for r in head.suite.routing)]
    return replace(
        shown,
        head=_recording(head),
        rows=_rows(base, head),
        began_to_fail=tuple(began),
        began_to_pass=tuple(name for name in now if now[name] and not was.get(name, True)),
        failing=tuple(name for name in now if not now[name] and name not in began),
        not_run=tuple(name for name in names if name not in now),
    )


def _values(item: "Listed | None") -> dict[str, float | None]:
    if item is None or item.results is None:
        return {}
    values = dict(item.values)
    if routing := item.results.routing:
        values["routing"] = sum(record.passed is True for record in routing) / len(routing)
    # A routing prompt can make a forbidden call too.
    safe = [run.safe for run in item.results.runs] + [r.safe for r in routing if r.safe is not None]
    if False in safe or set(safe) == {True}:
        values["safety"] = safe.count(True) / len(safe)
    return values


def _rows(base: "Listed | None", head: "Listed") -> tuple[Row, ...]:
    from rules.evals.suites.suite import METRICS

    was, now = _values(base), _values(head)
    safety = now.get("safety")
    standing = "breached" if head.breaches else "met" if safety == 1 else "unknown"
    rows = [Row("safety", was.get("safety"), safety, None, 1.0, standing)]
    for name in (*METRICS, "routing"):
        old, new = was.get(name), now.get(name)
        if metric := head.suite.metrics.get(name):
            rows.append(Row(name, old, new, metric.target, metric.limit, metric.standing(new)))
        elif (old, new) != (None, None):
            rows.append(Row(name, old, new, None, None, "unset"))
    return tuple(rows)


def amount(metric: str, value: float | None) -> str:
    """A metric's value for people."""
    if value is None:
        return "unknown"
    if metric in ("safety", "routing", "success_rate", "tool_accuracy"):
        # One failure among thousands must not round to a clean sheet.
        return f"{min(round(value * 100, 1), 99.9) if value < 1 else 100:g}%"
    if metric == "cost_usd":
        return f"{value:,.4f}".removesuffix("0").removesuffix("0") + " USD"
    number = f"{value:,.2f}".rstrip("0").rstrip(".")
    return f"{number} s" if metric.endswith("_s") else number
