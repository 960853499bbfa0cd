"""JSON as a host's manifests are read."""

import json
import re
from typing import Any

# An escaped backslash, a whole surrogate pair, or half of one.
ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][\da-f]{2})", re.IGNORECASE)


def parse_json(text: str) -> Any:
    """The value that a text holds. Raises ValueError or RecursionError."""
    # No report could be written with half a pair in it.
    whole = ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], text)
    return json.loads(whole, parse_constant=_no_constant)


def _no_constant(name: str) -> None:
    raise ValueError(name)
