"""JSON as a host's manifests are read."""

import json
import re
from typing import Any

# An escaped backslash, a whole surrogate pair, or half of one.
ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][\da-f]{2})", re.IGNORECASE)


def parse_json(text: str) -> Any:
    """The value that a text holds. Raises ValueError or RecursionError."""
    return json.loads(without_half_pairs(text), parse_constant=_no_constant)


def without_half_pairs(text: str) -> str:
    """The text with each escape of half a surrogate pair replaced. No report could hold one."""
    return ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], text)


def _no_constant(name: str) -> None:
    raise ValueError(name)
