"""Who owns a file, by CODEOWNERS."""

import re

from rules.model.config import matcher
from rules.model.fleet import Fleet
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project

# GitHub reads the first of these that exists.
PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")

Rules = tuple[tuple[str, tuple[str, ...]], ...]


def code_owners(fleet: Fleet, path: str) -> tuple[str, ...]:
    """The last line that matches decides, and may name nobody."""
    for pattern, owners in reversed(_rules(fleet) if in_project(path) else ()):
        if _matches(pattern, path):
            return owners
    return ()


def _matches(pattern: str, path: str) -> bool:
    # Unlike in `.gitignore`, `docs/*` stops at the folder's own files.
    if pattern.endswith("/*"):
        folder = path.rpartition("/")[0]
        if "**" not in pattern and folder.count("/") != pattern[:-2].strip("/").count("/"):
            return False
    try:
        return matcher((pattern,))(path)
    except (ValueError, re.error):
        return False  # GitHub passes over a line that it cannot read


def _rules(fleet: Fleet) -> Rules:
    for place in PLACES:
        try:
            return fleet.sources.parsed(place, _parse)
        except Unreadable:
            continue
    return ()


def _parse(data: bytes) -> Rules:
    text = data.decode("utf-8-sig", "replace")
    lines = (re.findall(r"(?:\\.|\S)+", line.partition("#")[0]) for line in text.split("\n"))
    return tuple(
        (words[0], tuple(word for word in words[1:] if "@" in word))
        for words in lines
        # Many wildcards in one pattern can take the matcher minutes.
        if words and not words[0].startswith("!") and words[0].count("*") <= 6
    )
