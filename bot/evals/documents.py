"""Stream the traces that are JSON documents, so that only one step or span is built at a time."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import ijson  # type: ignore[import-untyped]

from rules.evals.traces.atif import Atif
from rules.evals.traces.otlp import Spans
from rules.evals.traces.part import TracePart, join
from rules.evals.traces.records import Records
from rules.evals.traces.values import Record, mapping

DEEPEST = 100
_TO_SPANS = {"resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "batches", "spans"}


class _BrokenDocument(Exception):
    pass


class _JsonCursor:
    """Walks JSON events. `event` is the first one of the value that is next to be read."""

    def __init__(self, pieces: Iterator[tuple[int, str]]) -> None:
        self.line = 1
        self.event = ""
        self._scalar: Any = None
        self._events = self._parse(pieces)

    def advance(self) -> str:
        self.event, self._scalar = next(self._events, ("", None))
        return self.event

    def keys(self) -> Iterator[str]:
        while self.advance() == "map_key":
            key = self._scalar
            self.advance()
            yield key

    def items(self) -> Iterator[int]:
        while self.advance() not in ("end_array", ""):
            yield self.line

    def value(self, depth: int = 0) -> Any:
        if depth > DEEPEST:
            raise _BrokenDocument("The JSON is nested too deeply.")
        if self.event == "start_map":
            return {key: self.value(depth + 1) for key in self.keys()}
        if self.event == "start_array":
            return [self.value(depth + 1) for _ in self.items()]
        return float(self._scalar) if isinstance(self._scalar, Decimal) else self._scalar

    def _parse(self, pieces: Iterator[tuple[int, str]]) -> Iterator[tuple[str, Any]]:
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        fault = "This is not valid JSON."
        try:
            for self.line, piece in pieces:
                if piece:  # an empty one would mean the end
                    parser.send(piece.encode())
                yield from events
                events.clear()
            fault = "The trace is truncated: its JSON does not end. Record the whole run."
            parser.close()
        except (ijson.JSONError, ValueError, ArithmeticError):
            yield from events
            raise _BrokenDocument(fault) from None
        yield from events


class _DocumentReader:
    def __init__(self, file: str, cursor: _JsonCursor) -> None:
        self.file, self.cursor = file, cursor
        self.records, self.spans = Records(file), Spans(file)
        self.trajectories: list[Atif] = []
        self.stray = 0  # the line of the first root that is neither ATIF nor OTLP

    def root(self) -> None:
        cursor, line = self.cursor, self.cursor.line
        if cursor.event == "start_array":  # as `claude --output-format json --verbose` prints
            for item_line in cursor.items():
                if cursor.event == "start_map":
                    self._object(self.trajectories.append, 0)
                else:
                    self._record(cursor.value(), item_line)
        elif cursor.event == "start_map":
            self._object(self.trajectories.append, 0)
        else:
            self._record(cursor.value(), line)

    def _record(self, record: object, line: int) -> None:
        self.stray = self.stray or line
        self.records.feed(record, line)

    def _object(self, keep: Callable[[Atif], None], depth: int) -> None:
        """Read an object as a trajectory, which `keep` is given, as spans, or as one record."""
        cursor, first = self.cursor, self.cursor.line
        atif = Atif(self.file)
        is_atif = depth > 0  # only a subagent's trajectory is nested
        is_otlp = False
        fields: Record = {}
        try:
            for key in cursor.keys():  # noqa: SIM118
                if key in ("steps", "subagent_trajectories") and cursor.event == "start_array":
                    is_atif = True
                    self._steps(atif, key, depth)
                elif key in _TO_SPANS and cursor.event == "start_array":
                    is_otlp = True
                    self._spans(key, 0)
                elif key == "data" and cursor.event == "start_array":
                    fields[key] = self._other_items()
                    is_otlp = is_otlp or not fields[key]
                else:
                    fields[key] = cursor.value()
        finally:  # what came before a break still counts
            is_atif = is_atif or str(fields.get("schema_version")).startswith("ATIF")
            if is_atif:
                atif.close(fields, first)
                keep(atif)
        if not (is_atif or is_otlp):
            self._record(fields, first)

    def _other_items(self) -> list[Any]:
        """Read the spans of the Jaeger traces in a list, and return its other items."""
        cursor, others = self.cursor, []
        for _ in cursor.items():
            if cursor.event != "start_map":
                others.append(cursor.value())
                continue
            fields, has_spans = {}, False
            for key in cursor.keys():  # noqa: SIM118
                if key == "spans" and cursor.event == "start_array":
                    has_spans = True
                    self._spans(key, 0)
                else:
                    fields[key] = cursor.value()
            if not has_spans:
                others.append(fields)
        return others

    def _steps(self, atif: Atif, key: str, depth: int) -> None:
        cursor = self.cursor
        for line in cursor.items():
            if key == "steps":
                atif.feed(mapping(cursor.value()), line)
            elif cursor.event == "start_map" and depth < DEEPEST:
                self._object(atif.children.append, depth + 1)
            else:
                raise _BrokenDocument("This is not a subagent's trajectory.")

    def _spans(self, key: str, depth: int) -> None:
        cursor = self.cursor
        for line in cursor.items():
            if cursor.event != "start_map" or depth > len(_TO_SPANS):
                raise _BrokenDocument(f"`{key}` holds something that is no span.")
            if key == "spans":
                self.spans.feed(cursor.value(), line)
                continue
            for inner in cursor.keys():  # noqa: SIM118
                if inner in _TO_SPANS and cursor.event == "start_array":
                    self._spans(inner, depth + 1)
                else:
                    cursor.value()


def read_documents(file: str, pieces: Iterator[tuple[int, str]]) -> list[TracePart]:
    cursor = _JsonCursor(pieces)
    reader = _DocumentReader(file, cursor)
    fault = ""
    try:
        while cursor.advance():
            reader.root()
    except _BrokenDocument as broken:
        fault = str(broken)
    parts: list[TracePart] = [*reader.trajectories, *reader.spans.finish(cursor.line)]
    if fault:
        for part in parts or [reader.records.main]:
            part.problem(cursor.line, fault)
            part.run.is_finished = False
    if not parts:
        return [reader.records.finish(cursor.line)]
    if reader.stray:
        for part in parts:
            part.mixed(reader.stray, "Another format")
        join(parts[-1], reader.records.main, "stray")
    return parts
