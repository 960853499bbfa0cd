"""Jaeger's JSON, as its search page and query API export it: the same spans in another shape."""

from rules.evals.traces.values import Record, amount, mappings, text

_NANOSECONDS = 1000  # in a microsecond


def is_jaeger(span: Record) -> bool:
    return "traceID" in span or "operationName" in span


def as_otlp(span: Record) -> Record:
    tags = _pairs(span.get("tags"))
    start, duration = amount(span.get("startTime")) or 0, amount(span.get("duration")) or 0
    failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
    logs = [_pairs(log.get("fields")) for log in mappings(span.get("logs"))]
    return {
        "traceId": span.get("traceID"),
        "spanId": span.get("spanID"),
        "parentSpanId": _parent(span),
        "name": span.get("operationName"),
        "kind": f"SPAN_KIND_{text(tags.get('span.kind')).upper()}",
        "startTimeUnixNano": start * _NANOSECONDS,
        "endTimeUnixNano": (start + duration) * _NANOSECONDS,
        "status": {"code": 2, "message": tags.get("otel.status_description")} if failed else {},
        "attributes": tags,
        "events": [{"name": fields.get("event"), "attributes": fields} for fields in logs],
    }


def _parent(span: Record) -> str:
    """The parent's id. A reference to another trace is a link, and no parent."""
    references = [
        reference
        for reference in mappings(span.get("references"))
        if reference.get("traceID") in (None, span.get("traceID"))
    ]
    references.sort(key=lambda reference: reference.get("refType") != "CHILD_OF")
    return text(references[0].get("spanID")) if references else text(span.get("parentSpanID"))


def _pairs(tags: object) -> Record:
    # With a tag named `key`, the result would be taken for one OTLP attribute.
    return {text(t.get("key")): t.get("value") for t in mappings(tags) if t.get("key") != "key"}
