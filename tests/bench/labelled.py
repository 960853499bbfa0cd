"""Labelled pairs of descriptions, which the project does not hold.

A file has one JSON object a line: `repo`, `kind`, `label` (`overlap` is the positive one), and `a`
and `b`, each with a `name` and a `description`.
"""

import json
import re
from typing import NamedTuple


class LabelledPair(NamedTuple):
    repo: str
    kind: str
    a: tuple[str, str]  # a name and a description
    b: tuple[str, str]
    overlaps: bool


def read_pairs(path):
    """The file's pairs, without namesakes, which collide and are never compared."""
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    return [
        LabelledPair(
            repo=row["repo"],
            kind=row["kind"],
            a=_loadable(row["a"]),
            b=_loadable(row["b"]),
            overlaps=row["label"] == "overlap",
        )
        for row in rows
        if row["a"]["name"] != row["b"]["name"]
    ]


def _loadable(side):
    """As a host can read them: a name is a file's too, and `---` would end the frontmatter."""
    return re.sub("[:/]", " ", side["name"]), re.sub("-{3,}", "-", side["description"])
