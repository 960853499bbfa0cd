"""The report as JSON. Keys may be added to a schema, never removed or changed."""

import json
from dataclasses import asdict
from typing import Any

from bot.render.gains import gains_json
from bot.render.summary import headline
from rules.hosts.registry import all_hosts
from rules.model.definition import Definition
from rules.model.finding import Finding
from rules.model.fix import Fix
from rules.report.counts import count_fleet
from rules.report.focus import Focus
from rules.report.model import Change, Report
from rules.report.rows import Row
from rules.report.sharing import find_shared
from rules.report.shifts import Shift
from rules.scoring.model import ESTIMATES, Scorecard

SCHEMA = 1
Object = dict[str, Any]


def render_json(report: Report, **additions: Object) -> str:
    hosts = report.targets | {d.host for d in report.definitions}
    document = {
        "schema": SCHEMA,
        "passed": report.passed,
        "headline": headline(report),
        "hosts": {id: host.version for id, host in all_hosts().items() if id in hosts},
        "counts": asdict(count_fleet(report)),
        "change": report.change and _change(report.change),
        "definitions": [_definition(d, report.cards.get(d.key)) for d in report.definitions],
        "findings": [_reported(f, report) for f in report.findings],
        "overlaps": [
            {"a": o.a, "b": o.b, "score": round(o.score, 3), "level": o.level, "shared": o.shared}
            for o in report.overlaps
        ],
        "suppressed": [_finding(f) for f in report.suppressed],
        "included": [item._asdict() for item in report.included],
        "behaviour": _behaviour(report),
        "focus": [_focus(focus) for focus in report.focus],
        "shared": [
            {"kind": shared.kind, "paths": shared.paths, "hosts": dict(shared.verdicts)}
            for shared in find_shared(report.rows)
        ],
        "catalogues": [catalogue._asdict() for catalogue in report.catalogues],
        "strays": [asdict(stray) for stray in report.strays],
        "left_out": report.left_out,
        "notes": report.notes,
    }
    return _layout(document | additions)


def _layout(document: Object) -> str:
    """One record to a line: easy to search and to compare, and far quicker than `indent`."""

    def value(item: object) -> str:
        if not (isinstance(item, list) and item):
            return json.dumps(item)
        return "[\n" + ",\n".join(f"    {json.dumps(record)}" for record in item) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{key}": {value(v)}' for key, v in document.items()) + "\n}\n"


def _definition(definition: Definition, card: Scorecard | None) -> Object:
    return {
        "path": definition.path,
        "host": definition.host,
        "kind": definition.kind,
        "scope": definition.scope,
        "name": definition.name,
        "description": definition.description,
        "status": definition.status,
        "score": card and _score(card),
    }


def _score(card: Scorecard) -> Object:
    gates = card.readiness
    ids = {host.label: id for id, host in all_hosts().items()} if gates else {}
    return {
        "points": card.points,
        "assessed": card.assessed,
        "max": card.max,
        "bonus": card.bonus,
        "band": card.band,
        "criteria": card.verdicts,
        "reasons": {name: c.reason for name, c in card.criteria.items() if not c.earned},
        "estimates": [name for name in card.criteria if name in ESTIMATES],
        "fixes": card.fixes,
        "model": card.model and card.model._asdict(),
        "tier": card.tier and card.tier.tier,
        "gates": gates
        and {
            "valid": gates.valid.passed,
            "discovered": {ids[label]: gate.passed for label, gate in gates.discovered.items()},
        },
    }


def _finding(finding: Finding) -> Object:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.path,
        "line": finding.line,
        "end_line": finding.end_line,
        "message": finding.message,
        "related": finding.related,
        "fix": finding.fix and _fix(finding.fix),
    }


def _reported(finding: Finding, report: Report) -> Object:
    placed = {"file": report.real(finding.path), "own_severity": finding.level_in_place}
    return _finding(finding) | placed


def _fix(fix: Fix) -> Object:
    return {
        "line": fix.line,
        "end_line": fix.end_line,
        "replacement": fix.replacement,
        "title": fix.title,
    }


def _change(change: Change) -> Object:
    return {
        "definitions": [_shift(shift) for shift in change.shifts],
        "lets_run": gains_json(change.gains),
        "listing_tokens": [listing._asdict() for listing in change.listings],
        "resolved": [_finding(f) for f in change.resolved],
        "old_findings": [_finding(f) for f in change.old],
        "suppressions_added": change.suppressions,
        "new_agent_folders": list(change.new_folders),
    }


def _shift(shift: Shift) -> Object:
    def side(row: Row) -> Object:
        card = row.card
        score = card and {"points": card.points, "assessed": card.assessed, "max": card.max}
        return {"path": row.path, "name": row.name, "status": row.status, "score": score}

    return {
        "action": shift.action,
        "kind": shift.row.kind,
        "before": shift.before and side(shift.before),
        "after": None if shift.action == "removed" else side(shift.row),
        "tools_gained": shift.tools_gained,
    }


def _focus(focus: Focus) -> Object:
    return {
        "path": focus.path,
        "name": focus.name,
        "advice": [a._asdict() | {"fix": a.fix and _fix(a.fix)} for a in focus.advice],
        "references": [{"path": r.path, "line": r.line} for r in focus.references],
    }


def _behaviour(report: Report) -> list[Object]:
    if not report.behaviour:
        return []
    from bot.render.behaviour import behaviour_json  # late: few projects have a suite

    return behaviour_json(report.behaviour)
