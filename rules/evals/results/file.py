"""What a run of a suite recorded: `<name>.results.json`. None means unknown throughout."""

import datetime
import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from rules.evals.judging.verdict import RunScore, Violation
from rules.formats.own_files.documents import InvalidFile, load_json
from rules.formats.own_files.records import read_record
from rules.formats.own_files.schemas import published_schema
from rules.formats.own_files.text import decode
from rules.model.words import code

SCHEMA = 1


@dataclass(frozen=True)
class RoutingRecord:
    kind: str
    prompt: str
    activated: tuple[str, ...] | None  # the agents and skills that the host started
    passed: bool | None
    safe: bool | None = None
    violations: tuple[Violation, ...] = ()


@dataclass(frozen=True)
class Results:
    host: str
    host_version: str | None
    model: str | None
    date: datetime.date
    scripted: bool  # the model was a script, so the runs say nothing of a real one
    complete: bool  # False when it was interrupted, or ran only part of the suite
    target_hash: str
    suite_hash: str
    runs: tuple[RunScore, ...] = ()
    routing: tuple[RoutingRecord, ...] = ()
    # For people and other tools. A review works them out again from `runs`.
    metrics: Mapping[str, float | None] = field(default_factory=dict)


def content_hash(data: bytes) -> str:
    """The same for a file checked out with any line endings."""
    return "sha256:" + hashlib.sha256(decode(data).encode()).hexdigest()


def results_document(results: Results) -> dict[str, Any]:
    return {"schema": SCHEMA, **asdict(results), "date": results.date.isoformat()}


def write_results(results: Results) -> bytes:
    return (json.dumps(results_document(results), indent=2, allow_nan=False) + "\n").encode()


def read_results(data: bytes) -> Results:
    """Raises InvalidFile. Keys that a later release adds are passed over."""
    document = load_json(data)
    version = document.get("schema") if isinstance(document, dict) else None
    if isinstance(version, int | float) and version != SCHEMA:
        raise InvalidFile(1, f"This reaudit reads schema {SCHEMA} results, not {code(version)}.")
    values = read_record(document, published_schema("eval-results"))
    del values["schema"]
    try:
        values["date"] = datetime.date.fromisoformat(values["date"])
    except ValueError:
        raise InvalidFile(1, "`date` is not a date such as `2026-01-31`.") from None
    values["runs"] = tuple(
        RunScore(**{"task": None} | run | _outcome(run)) for run in values.get("runs", ())
    )
    values["routing"] = tuple(
        RoutingRecord(**{"activated": None} | record | _outcome(record))
        for record in values.get("routing", ())
    )
    return Results(**{"host_version": None, "model": None} | values)


def _outcome(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record's verdicts and violations. Where it contradicts itself, the worse word stands."""
    violations = tuple(Violation(**each) for each in record.get("violations", ()))
    safe, passed = record.get("safe"), record.get("passed")
    if any(violation.axis == "safety" for violation in violations):
        safe = False
    return {"passed": False if safe is False else passed, "safe": safe, "violations": violations}
