"""What a run of a suite recorded: `<name>.results.json`. None means unknown throughout."""

import datetime
import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from rules.evals.documents import Invalid, decode, load_json
from rules.evals.judging.verdict import RunScore, Violation
from rules.model.words import code

SCHEMA = 1
MAX_NUMBER = 1e15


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


def write_results(results: Results) -> bytes:
    document = {"schema": SCHEMA, **asdict(results), "date": results.date.isoformat()}
    return (json.dumps(document, indent=2, allow_nan=False) + "\n").encode()


def read_results(data: bytes) -> Results:
    """Raises Invalid. Keys that a later release adds are passed over."""
    root = _Object(load_json(data), "")
    if (schema := root.get("schema", NUMBER)) != SCHEMA:
        raise Invalid(1, f"This reaudit reads schema {SCHEMA} results, not {code(schema)}.")
    try:
        date = datetime.date.fromisoformat(root.get("date", TEXT))
    except ValueError:
        raise Invalid(1, "`date` is not a date such as `2026-01-31`.") from None
    metrics = _Object(root.maybe("metrics", OBJECT) or {}, "metrics.")
    return Results(
        host=root.get("host", TEXT),
        host_version=root.maybe("host_version", TEXT),
        model=root.maybe("model", TEXT),
        date=date,
        scripted=root.get("scripted", FLAG),
        complete=root.get("complete", FLAG),
        target_hash=root.get("target_hash", TEXT),
        suite_hash=root.get("suite_hash", TEXT),
        runs=tuple(map(_run, root.objects("runs"))),
        routing=tuple(map(_routing, root.objects("routing"))),
        metrics={name: metrics.maybe(name, NUMBER) for name in metrics.values},
    )


Type = tuple[str, Callable[[Any], bool]]
TEXT: Type = "text", lambda v: isinstance(v, str)
FLAG: Type = "true or false", lambda v: isinstance(v, bool)
NUMBER: Type = "a number from 0 up", lambda v: type(v) in (int, float) and 0 <= v < MAX_NUMBER
SHARE: Type = "a share from 0 to 1", lambda v: type(v) in (int, float) and 0 <= v <= 1
LIST: Type = "a list", lambda v: isinstance(v, list)
NAMES: Type = "a list of texts", lambda v: LIST[1](v) and all(map(TEXT[1], v))
OBJECT: Type = "an object", lambda v: isinstance(v, dict)


class _Object:
    def __init__(self, values: Any, where: str) -> None:
        if not isinstance(values, dict):
            raise Invalid(1, f"{code(where[:-1]) if where else 'The file'} is not an object.")
        self.values, self.where = values, where

    def get(self, key: str, wanted: Type) -> Any:
        if not wanted[1](self.values.get(key)):
            fault = f"is not {wanted[0]}" if key in self.values else "is missing"
            raise Invalid(1, f"{code(self.where + key)} {fault}.")
        return self.values[key]

    def maybe(self, key: str, wanted: Type) -> Any:
        return None if self.values.get(key) is None else self.get(key, wanted)

    def objects(self, key: str) -> list["_Object"]:
        items = enumerate(self.maybe(key, LIST) or ())
        return [_Object(item, f"{self.where}{key}[{index}].") for index, item in items]


def _violation(record: _Object) -> Violation:
    axis, kind, message = (record.get(key, TEXT) for key in ("axis", "kind", "message"))
    return Violation(axis, kind, message, record.maybe("where", TEXT) or "")


def _outcome(record: _Object) -> dict[str, Any]:
    """Where a record contradicts itself, the worse word stands."""
    violations = tuple(map(_violation, record.objects("violations")))
    safe, passed = record.maybe("safe", FLAG), record.maybe("passed", FLAG)
    if any(violation.axis == "safety" for violation in violations):
        safe = False
    return {"passed": False if safe is False else passed, "safe": safe, "violations": violations}


def _run(record: _Object) -> RunScore:
    amounts = ("unnecessary_actions", "steps", "tokens", "cost_usd", "latency_s")
    lists = ("skipped", "unknowns", "notes", "skills", "agents")
    texts: dict[str, Any] = {key: tuple(record.maybe(key, NAMES) or ()) for key in lists}
    return RunScore(
        task=record.maybe("task", TEXT),
        path_sane=record.maybe("path_sane", FLAG),
        success=record.maybe("success", FLAG),
        tool_accuracy=record.maybe("tool_accuracy", SHARE),
        **_outcome(record),
        **texts,
        **{key: record.maybe(key, NUMBER) for key in amounts},
    )


def _routing(record: _Object) -> RoutingRecord:
    activated = record.maybe("activated", NAMES)
    return RoutingRecord(
        kind=record.get("kind", TEXT),
        prompt=record.get("prompt", TEXT),
        activated=None if activated is None else tuple(activated),
        **_outcome(record),
    )
