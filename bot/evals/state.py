"""The end state that the runner stores beside a trace, so that it can be scored again."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path

from bot.atomic import write_atomically
from rules.evals.judging.verdict import EndState
from rules.evals.traces.values import amount, decoded, listed, mapping, text

SCHEMA = 1
SUFFIX = ".state.json"


class UnusableState(Exception):
    """The message names the file and the cause."""


def write_state(trace: Path, state: EndState) -> None:
    stored = {"schema": SCHEMA, "trace_sha256": _digest(trace), **asdict(state)}
    write_atomically(_beside(trace), json.dumps(stored, indent=2).encode() + b"\n")


def has_state(trace: Path) -> bool:
    """Whether `eval run` recorded this trace."""
    return os.path.isfile(_beside(trace))  # noqa: PTH113 (a name that is too long is no error)


def read_state(trace: Path) -> EndState | None:
    """The state beside a trace, or None if there is none. Raises UnusableState."""
    path = _beside(trace)
    try:
        if not (trace.is_file() and path.is_file()):
            return None
        stored = mapping(decoded(path.read_text("utf-8-sig", "replace")))
        digest = _digest(trace)
    except OSError as error:
        raise UnusableState(f"{path}: The file cannot be read: {error.strerror}.") from None
    if stored.get("schema") != SCHEMA:
        raise UnusableState(f"{path}: This is not an end state of schema {SCHEMA}.")
    if stored.get("trace_sha256") != digest:
        raise UnusableState(f"{path}: The trace has changed since this end state was recorded.")

    def outcomes(kind: str) -> dict[str, bool]:
        given = mapping(stored.get(kind))
        return {key: value for key, value in given.items() if isinstance(value, bool)}

    return EndState(
        file_exists=outcomes("file_exists"),
        unchanged=outcomes("unchanged"),
        command=outcomes("command"),
        rubric=outcomes("rubric"),
        latency_s=amount(stored.get("latency_s")),
        stopped=text(stored.get("stopped")) or None,
        notes=tuple(filter(None, map(text, listed(stored.get("notes"))))),
    )


def _beside(trace: Path) -> Path:
    return Path(f"{trace}{SUFFIX}")


def _digest(trace: Path) -> str:
    with trace.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
