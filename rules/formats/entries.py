"""Split frontmatter that no parser accepts into the fields that its author meant."""

import re
from dataclasses import dataclass

from rules.formats.frontmatter import KNOWN_KEYS, TEXT_KEYS
from rules.formats.patterns import late
from rules.formats.yaml_errors import SPACES

KEY = late(rf"([ \t{SPACES}]*)([A-Za-z_][\w.-]*)[ \t]*[:\uff1a]([ \t\r\n{SPACES}]|$)?")
TAG = late(r"<(/?)([A-Za-z][\w-]*)(?: [^<>]*)?>")
SPEAKERS = {"user", "assistant", "context", "commentary", "human", "claude"}


@dataclass
class WrittenField:
    key: str  # empty for what stands before the first key
    lines: list[str]


def is_filler(line: str) -> bool:
    """Whether a line is blank or a comment."""
    return line.strip()[:1] in ("", "#")


def is_prose(line: str) -> bool:
    """Whether a line is unindented, and YAML cannot take it as part of a field."""
    key = KEY.match(line)
    if key and (key[3] is not None or key[2] in KNOWN_KEYS):
        return False
    return not is_filler(line) and not re.match(r"""\s|-\s|[\]}]|["'][^"']*["']:""", line)


def split_entries(lines: list[str]) -> list[WrittenField]:
    enclosed = enclosed_lines(lines)
    at_margin = {m[2] for line in lines if (m := KEY.match(line)) and not m[1]}
    prose_follows = _prose_follows(lines, enclosed)
    entries = [WrittenField("", [])]
    for index, line in enumerate(lines):
        match, current = KEY.match(line), entries[-1]
        if not match or (index in enclosed and current.key in TEXT_KEYS):
            starts = False
        elif match[1]:
            starts = match[2] in KNOWN_KEYS - at_margin and _takes_no_children(current)
        elif match[2] in KNOWN_KEYS:
            starts = True
        elif current.key in TEXT_KEYS:
            starts = match[3] is not None and not prose_follows[index] and _is_key_like(match[2])
        else:
            starts = match[3] is not None
        if match and starts:
            entries.append(WrittenField(match[2], []))
        entries[-1].lines.append(line)
    return entries


def _is_key_like(word: str) -> bool:
    return word.lower() in KNOWN_KEYS or (word[0].islower() and word not in SPEAKERS)


def _takes_no_children(entry: WrittenField) -> bool:
    if not entry.key:
        return True
    return entry.lines[0].partition(":")[2].strip()[:1] not in ("", *"|>[{#&")


def enclosed_lines(lines: list[str]) -> set[int]:
    """The lines inside a pair of tags such as `<example>`, or inside a code fence."""
    inside: set[int] = set()
    opened: dict[str, int] = {}
    for index, line in enumerate(lines):
        marks = TAG.findall(line) if "<" in line else []
        if line.lstrip().startswith("```"):
            marks.append(("/" if "```" in opened else "", "```"))
        for slash, name in marks:
            if not slash:
                opened[name] = index
            elif name in opened:
                inside.update(range(opened.pop(name) + 1, index + 1))
    return inside


def _prose_follows(lines: list[str], enclosed: set[int]) -> list[bool]:
    """For each line, whether unindented prose comes before the next known key does."""
    found, follows = False, []
    for index in range(len(lines) - 1, -1, -1):
        follows.append(found)
        match = KEY.match(lines[index])
        if match and not match[1] and match[2] in KNOWN_KEYS and index not in enclosed:
            found = False
        else:
            found = found or is_prose(lines[index])
    return follows[::-1]
