"""File names that git cannot check out on every system."""

import re
from collections import defaultdict
from typing import NamedTuple

from rules.formats.patterns import late
from rules.model.snapshot import Snapshot
from rules.model.words import code

FORBIDDEN = late(r'[<>:"|?*\\\x01-\x1f]')
DEVICE = late(r"(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\.|\Z)", re.IGNORECASE)


class NameFault(NamedTuple):
    path: str  # of the file or folder
    reason: str  # a clause
    twin: str = ""  # a file whose path differs only in letter case


def refusal(name: str) -> str | None:
    """Why Windows refuses a file or a folder of this name, as a clause."""
    if forbidden := FORBIDDEN.search(name):
        return f"it holds {code(forbidden[0])}"
    if name.endswith((".", " ")):
        return "it ends in a dot or a space"
    if DEVICE.match(name):
        return "it is the name of a device"
    return None


def name_faults(project: Snapshot) -> list[NameFault]:
    """Each name that Windows refuses, and each file that another overwrites there or on a Mac."""
    found = [
        NameFault(f"{folder}/{name}".lstrip("/"), reason)
        for name, folders in project.holders.items()
        if (reason := refusal(name))
        for folder in folders
    ]
    if len(set(map(str.lower, project.entries))) < len(project.entries):
        by_folded = defaultdict(list)
        for path in sorted(project.entries):
            by_folded[path.lower()].append(path)
        for first, *others in by_folded.values():
            found += (NameFault(path, "", twin=first) for path in others)
    return sorted(found)
