"""Hidden markers: the first line of a comment, in which the bot keeps what it must remember.

    <!-- reaudit:v1 {"answers":1234} -->

docs/pull-requests.md lists the keys. Add keys freely; raise the version when one changes meaning.
"""

import json
import re
from typing import Any

VERSION = 1
MARKER = re.compile(rf"<!-- reaudit:v{VERSION} (\{{[^\n]*\}}) -->(?:\r?\n|\Z)")


def with_marker(data: dict[str, Any], *blocks: str) -> str:
    """A comment's body: the marker that holds `data`, then the blocks that are not empty."""
    text = json.dumps(data, separators=(",", ":"))
    # These occur only inside strings, where they could end the marker or mention somebody.
    text = re.sub("[<>@]|(?<=-)-", lambda match: f"\\u{ord(match[0]):04x}", text)
    return "\n\n".join([f"<!-- reaudit:v{VERSION} {text} -->", *filter(None, blocks)])


def read_marker(body: str) -> dict[str, Any]:
    """The data in the comment's marker, or nothing if it has none.

    Only the first line counts, because a suggestion further down holds a user's text.
    """
    match = MARKER.match(body)
    try:
        return json.loads(match[1]) if match else {}
    except (ValueError, RecursionError):
        return {}
