"""The Behaviour section, for GitHub, a terminal and JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from bot.render.escape import prose
from bot.render.tables import aligned_table, markdown_table
from rules.evals.results.amounts import amount
from rules.evals.results.behaviour import Behaviour, Recording
from rules.hosts.registry import all_hosts, host_title
from rules.model.words import code, count, series, visible

LABEL = "Results are recorded by the author. reaudit reads them, and has run nothing itself."
STANDINGS = {"met": "ok", "missed": "misses the target", "breached": "past the limit", "unset": ""}


def behaviour_markdown(items: Sequence[Behaviour]) -> list[str]:
    """The heading, then one block a suite."""
    blocks = [f"### Behaviour\n\n{LABEL}"] if items else []
    for item in items:
        parts = [prose(_title(item))]
        if table := _table(item):
            text = markdown_table(table)
            parts.append(text.replace(STANDINGS["breached"], f"**{STANDINGS['breached']}**"))
        parts.append("\n".join(f"- {prose(remark)}" for remark in _remarks(item)))
        blocks.append("\n\n".join(parts))
    return blocks


def behaviour_text(items: Sequence[Behaviour]) -> list[str]:
    lines = ["Behaviour", LABEL] if items else []
    for item in items:
        lines += ["", visible(_title(item))]
        lines += aligned_table(_table(item))
        lines += [f"  {visible(remark)}" for remark in _remarks(item)]
    return lines


def behaviour_json(items: Sequence[Behaviour]) -> list[dict[str, Any]]:
    def recording(side: Recording | None) -> dict[str, Any] | None:
        return None if side is None else {**asdict(side), "date": side.date.isoformat()}

    return [
        {
            **asdict(item),
            "base": recording(item.base),
            "head": recording(item.head),
            "recorded_by": "author",
        }
        for item in items
    ]


def _title(item: Behaviour) -> str:
    return code(item.suite) + (f" tests {code(item.target)}." if item.target else "")


def _table(item: Behaviour) -> list[list[str]]:
    """Nothing in it is a user's text."""
    if item.head is None:
        return []
    # Results that the change left alone would only be compared with themselves.
    compares = item.base and (item.base.date != item.head.date or _moved(item))
    table = [["Metric", *(["Base", "Head"] if compares else ["Recorded"]), "Target", "Limit", ""]]
    for row in item.rows:
        values = [amount(row.metric, v) for v in ([row.base] if compares else []) + [row.head]]
        bounds = ["" if v is None else amount(row.metric, v) for v in (row.target, row.limit)]
        table.append([row.metric, *values, *bounds, STANDINGS.get(row.standing, row.standing)])
    return table


def _moved(item: Behaviour) -> bool:
    return any(row.base != row.head for row in item.rows)


def _remarks(item: Behaviour) -> Iterator[str]:
    if item.head is None:
        yield "The suite is deleted." if item.removed else "It has no results to show."
        return
    for label, names in (
        ("Began to fail", item.began_to_fail),
        ("Not passing", item.failing),
        ("Began to pass", item.began_to_pass),
        ("Not run", item.not_run),
    ):
        if names:
            yield f"{label}: {series([code(name, 60) for name in names], limit=10)}."
    if item.head.stale:
        changed = series([code(path) for path in item.head.stale])
        yield f"Stale: {changed} changed after these results were recorded."
    if item.base and _about(item.base) != _about(item.head):
        yield f"Base: {_about(item.base)}"
        yield f"Head: {_about(item.head)}"
    else:
        yield _about(item.head)


def _about(side: Recording) -> str:
    host = host_title(side.host) if side.host in all_hosts() else code(side.host, 30)
    version = f" {code(side.host_version, 30)}" if side.host_version else ""
    model = f" with {code(side.model, 60)}" if side.model else ""
    text = f"{count(side.runs, 'run')} in {host}{version}{model} on {side.date}."
    if side.scripted:
        text += " The model was scripted, so this says nothing of a real one."
    return text if side.complete else f"{text} Only part of the suite ran."
