"""The patterns that narrow a guide to some files."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from rules.formats.patterns import late

BRACES = late(r"\{([^{}]*)\}")
PATTERN = late(r"(?:\{[^{}]*+\}|[^,])++")
MAX_LENGTH, MAX_EXPANDED = 2000, 64


def split_globs(value: object) -> list[str]:
    """The patterns in a text or a list. Commas part them, except inside braces."""
    items = value if isinstance(value, list) else [value]
    text = ",".join(item for item in items if item and isinstance(item, str))
    found = PATTERN.findall(text) if len(text) <= MAX_LENGTH else []
    return [glob for each in found if (glob := each.strip().removeprefix("./").lstrip("/"))]


def matches_any(glob: str, paths: Iterable[str]) -> bool:
    """Whether the glob matches a path. It may start in a subfolder, as editors differ on that."""
    globs = [glob.lower()]
    while any(map(BRACES.search, globs)):
        if len(globs) > MAX_EXPANDED:
            return True
        globs = [each for glob in globs for each in _expand(glob)]
    # `*` may cross folders here, so `**/` adds nothing to it.
    loose = ["*" + each.replace("**/", "*").rstrip("/") for each in globs]
    loose += [f"{each}/*" for each in loose if "." not in each.rpartition("/")[2]]
    return any(fnmatchcase(path.lower(), each) for path in paths for each in loose)


def fixed_folder(glob: str) -> str:
    """The folders that a pattern spells out before its first wildcard."""
    return re.split(r"[*?\[{!]", glob)[0].rpartition("/")[0]


def _expand(glob: str) -> list[str]:
    if not (match := BRACES.search(glob)):
        return [glob]
    head, tail = glob[: match.start()], glob[match.end() :]
    return [head + choice.strip() + tail for choice in match[1].split(",")]
