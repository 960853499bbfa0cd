"""Take what is expected out of JSON that may hold anything."""

import json
import re
from datetime import UTC, datetime
from typing import Any

Record = dict[str, Any]
_LARGEST = 1e20  # above nanoseconds since 1970, and far below an overflow in any sum


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def mappings(value: object) -> list[Record]:
    return [item for item in listed(value) if isinstance(item, dict)]


def amount(value: object) -> float | None:
    """A count, a price or a time. OTLP writes large integers as strings."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if 0 <= number < _LARGEST else None


def total(*values: object) -> float | None:
    known = [number for number in map(amount, values) if number is not None]
    return sum(known) if known else None


def whole(number: float | None) -> int | None:
    return None if number is None else int(number)


def moment(value: object) -> float | None:
    if not isinstance(value, str):
        return None
    try:
        parsed = datetime.fromisoformat(value)
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


def prose(content: object) -> str:
    """The text of a message, which is a string or a list of parts."""
    if isinstance(content, str):
        return content
    parts = (text(part.get("text")) or text(part.get("content")) for part in mappings(content))
    return "\n".join(filter(None, parts))


def decoded(value: object) -> Any:
    """What a string of JSON holds. Anything else comes back as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def spelling(name: str) -> str:
    """A name for comparing. Frameworks that need an identifier write `a-b` as `a_b`."""
    return re.sub(r"[\s_]", "-", name.casefold())


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
