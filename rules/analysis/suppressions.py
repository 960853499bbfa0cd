"""`# reaudit: ignore[...]` comments."""

import re

from rules.model.fleet import Fleet
from rules.model.snapshot import Unreadable

SUPPRESSION = re.compile(
    rb"(?:^|[ \t])#[ \t]*reaudit:[ \t]*ignore\[([^\]\n]{1,500})\]", re.M | re.I
)
FRONTMATTER = re.compile(rb"\A(?:\xef\xbb\xbf)?---(?:.*+\n)+?---")


def suppressions(fleet: Fleet, path: str) -> frozenset[str]:
    """The rule ids that such comments name in a file's settings."""
    try:
        return fleet.sources.parsed(path, _named_in, path.endswith((".toml", ".yml", ".yaml")))
    except Unreadable:
        return frozenset()


def _named_in(data: bytes, is_all_settings: bool) -> frozenset[str]:
    if not is_all_settings:
        # A prompt may well talk about suppressions.
        data = match[0] if (match := FRONTMATTER.match(data)) else b""
    if b"reaudit:" not in data.lower():
        return frozenset()
    lists = b",".join(SUPPRESSION.findall(data)).decode(errors="replace")
    return frozenset(lists.lower().replace(",", " ").split())
