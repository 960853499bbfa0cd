"""Hidden markers: the first line of a comment, in which the bot keeps what it must remember.

    <!-- reaudit:v1 {"answers":1234} -->

Add keys freely, as a reader skips those that it does not know. Raise the version when one changes
meaning, as a marker of another version is ignored. The keys are:

- `findings`: one `[rule, subjects, files]` for each paragraph of a suggestion.
- `head`, `fixed`: the commit that it was posted on, and the positions in `findings` that are fixed.
- `advice`, `definition`: for `/reaudit NAME`, a hash of the edit, and the file.
- `answers`: the id of the command's comment.
- `opinion`: the id of the `/reaudit NAME` that a second opinion answers.
- `decision`: for `keep` and `stale`, its `verb`, `by`, `reason`, `definition`, `role`, `content` (a
  SHA-256) and `warnings`.
- `refused`, `limit`: the refused login, and `true` on the notice of the rate limit.

A file is `[path, likeness, twins]`: its path, the traits that outlive a rename, and the other files
that already shared one. These and the subjects are 16 hex digits of a SHA-256.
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
