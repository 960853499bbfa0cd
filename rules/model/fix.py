"""An edit to one file, in whole lines."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Fix:
    """Replace `line` to `end_line`, counted from 1 by line feeds as git counts them."""

    title: str  # imperative, such as "Rename the key to `tools`"
    line: int
    end_line: int
    replacement: str  # whole lines with the file's own endings; empty deletes
    touches: frozenset[str] = frozenset()  # the fields that it means to change or remove

    def overlaps(self, other: "Fix") -> bool:
        return self.line <= other.end_line and other.line <= self.end_line


def split_lines(text: str) -> list[str]:
    """Lines with their endings. `str.splitlines` breaks in more places than git does."""
    lines = text.splitlines(keepends=True)
    if len(lines) == text.count("\n") + (not text.endswith("\n")):
        return lines
    lines = text.split("\n")
    return [line + "\n" for line in lines[:-1]] + ([lines[-1]] if lines[-1] else [])


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes, whatever they are."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def apply_fixes(data: bytes, fixes: Iterable[Fix]) -> bytes:
    """Apply fixes that do not overlap. Every other byte stays."""
    lines = split_lines(decode(data))
    for fix in sorted(fixes, key=lambda fix: fix.line, reverse=True):
        lines[fix.line - 1 : fix.end_line] = [fix.replacement]
    return encode("".join(lines))


def fix_between(title: str, before: bytes, after: bytes, touches: Iterable[str] = ()) -> Fix | None:
    """The smallest run of lines whose replacement turns `before` into `after`."""
    old, new = split_lines(decode(before)), split_lines(decode(after))
    if old == new or not old:
        return None
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    tail = next((i for i in range(shorter - head) if old[-1 - i] != new[-1 - i]), shorter - head)
    # A pure insertion still needs a line to stand on.
    if head + tail == len(old):
        head, tail = (head - 1, tail) if head else (0, tail - 1)
    replacement = "".join(new[head : len(new) - tail])
    return Fix(title, head + 1, len(old) - tail, replacement, frozenset(touches))
