"""What a run of a suite recorded: `<name>.results.json`. None means unknown throughout."""

import datetime
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from rules.evals.judging.verdict import RunScore, Violation
from rules.evals.results.fingerprints import text_hash
from rules.formats.own_files.documents import InvalidFile, load_json
from rules.formats.own_files.records import read_record
from rules.formats.own_files.schemas import published_schema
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
class RecordedInputs:
    """Fingerprints of what the runs rest on, besides the target's own file."""

    cases: str  # of the suite's meaning
    supporting_files: Mapping[str, str] = field(default_factory=dict)  # of a skill, by inner path
    fixtures: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # the same for each
    neighbours: Mapping[str, str] = field(default_factory=dict)  # descriptions, by kind and name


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
    # Version 0.1 wrote neither of these.
    inputs: RecordedInputs | None = None
    checksum_holds: bool | None = field(default=None, compare=False)

    def lies_in_the_future(self, today: datetime.date) -> bool:
        """Whether it is dated after tomorrow. The author's time zone may be a day ahead."""
        return (self.date - today).days > 1


def results_document(results: Results, **more: Any) -> dict[str, Any]:
    """The file's value, with any `more` keys and a checksum of it all."""
    document = {"schema": SCHEMA, **asdict(results), "date": results.date.isoformat(), **more}
    del document["checksum_holds"]
    return document | {"checksum": _checksum(document)}


def write_results(results: Results) -> bytes:
    return (json.dumps(results_document(results), indent=2, allow_nan=False) + "\n").encode()


def _checksum(document: Mapping[str, Any]) -> str:
    """A hash of the values alone, so that a formatter may reorder keys or write `1.0` as `1`."""
    content = {key: value for key, value in document.items() if key != "checksum"}
    return text_hash(json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True))


def read_results(data: bytes) -> Results:
    """The results in a file. Raises InvalidFile. Keys that a later release adds are passed over."""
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
    if "inputs" in values:
        values["inputs"] = RecordedInputs(**values["inputs"])
    if checksum := values.pop("checksum", None):
        values["checksum_holds"] = checksum == _checksum(document)
    return Results(**{"host_version": None, "model": None} | values)


def _outcome(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record's verdicts and violations. Where it contradicts itself, the worse word stands."""
    violations = tuple(Violation(**each) for each in record.get("violations", ()))
    safe, passed = record.get("safe"), record.get("passed")
    if any(violation.axis == "safety" for violation in violations):
        safe = False
    return {"passed": False if safe is False else passed, "safe": safe, "violations": violations}
