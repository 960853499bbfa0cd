"""Ancestry, diffs and merges over a store."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bot.sandbox.git import ObjectStore, TreeItem

STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}
HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class HunkLine(NamedTuple):
    """A line of a hunk, with its number on each side that has it."""

    left: int | None
    right: int | None
    text: str

    def number(self, side: str) -> int | None:
        return self.left if side == "LEFT" else self.right


@dataclass
class FileChange:
    status: str
    path: str
    old_path: str
    old: TreeItem | None
    new: TreeItem | None
    patch: str

    @cached_property
    def hunks(self) -> list[list[HunkLine]]:
        """Each hunk's rows, its header first."""
        hunks: list[list[HunkLine]] = []
        left = right = 0
        for text in self.patch.split("\n") if self.patch else []:
            if header := HUNK_HEADER.match(text):
                left, right = int(header[1]), int(header[3])
                hunks.append([HunkLine(None, None, text)])
            elif not text.startswith("\\"):
                in_left, in_right = text[0] != "+", text[0] != "-"
                hunks[-1].append(
                    HunkLine(left if in_left else None, right if in_right else None, text)
                )
                if in_left:
                    left += 1
                if in_right:
                    right += 1
        return hunks

    def count(self, sign: str) -> int:
        return self.patch.count("\n" + sign)

    def locate(self, line: int, side: str) -> tuple[int, int] | None:
        """The hunk and the row within it that show `line`."""
        for h, hunk in enumerate(self.hunks):
            for r, row in enumerate(hunk):
                if row.number(side) == line:
                    return h, r
        return None

    def follow(self, line: int) -> int | None:
        """Where an old line is now, or None if it was edited."""
        if not self.hunks and self.old != self.new:
            return None
        shift = 0
        for row in (row for hunk in self.hunks for row in hunk):
            if row.left is not None and row.left >= line:
                return row.right if row.left == line else line + shift
            if row.right is not None:
                shift += 1
            if row.left is not None:
                shift -= 1
        return line + shift


class History:
    def __init__(self, store: ObjectStore) -> None:
        self.store = store
        self._diffs: dict[tuple[str, str], list[FileChange]] = {}
        self._bases: dict[tuple[str, str], str | None] = {}

    def ancestors(self, sha: str) -> dict[str, None]:
        """An ordered set: `sha`, then everything that it descends from."""
        seen, todo = {sha: None}, [sha]
        while todo:
            for parent in self.store.commit(todo.pop()).parents:
                if parent not in seen:
                    seen[parent] = None
                    todo.append(parent)
        return seen

    def between(self, base: str, head: str) -> list[str]:
        """The commits that `head` adds to `base`, oldest first."""
        known = self.ancestors(base)
        return [sha for sha in reversed(self.ancestors(head)) if sha not in known]

    def merge_base(self, a: str, b: str) -> str | None:
        if (a, b) not in self._bases:
            common = self.ancestors(a).keys() & self.ancestors(b).keys()
            best = common - {p for sha in common for p in self.store.commit(sha).parents}
            self._bases[a, b] = max(
                best, key=lambda s: (self.store.commit(s).time, s), default=None
            )
        return self._bases[a, b]

    def diff(self, old: str, new: str) -> list[FileChange]:
        trees = self.store.commit(old).tree, self.store.commit(new).tree
        if trees not in self._diffs:
            output = self.store.git("diff-tree", "-r", "-M", "-z", "--raw", "-p", *trees)
            self._diffs[trees] = list(_parse(output.decode(errors="replace")))
        return self._diffs[trees]

    def merge(self, onto: str, head: str) -> dict[str, TreeItem | None]:
        """What to lay over `onto` to bring in `head`. A conflict is a ValueError."""
        base = self.merge_base(onto, head)
        if base is None:
            raise ValueError("the branches have no common history")
        at_base, ours, theirs = (self.leaves(sha) for sha in (base, onto, head))
        changes: dict[str, TreeItem | None] = {}
        for path in at_base.keys() | theirs.keys():
            original, mine, incoming = at_base.get(path), ours.get(path), theirs.get(path)
            if incoming not in (original, mine):
                changes[path] = (
                    incoming
                    if mine == original
                    else self._merge_text(path, mine, original, incoming)
                )
        return changes

    def leaves(self, commit: str) -> dict[str, TreeItem]:
        entries = self.store.walk(self.store.commit(commit).tree)
        return {path: entry for path, entry in entries if entry.kind != "tree"}

    def _merge_text(
        self, path: str, mine: TreeItem | None, original: TreeItem | None, incoming: TreeItem | None
    ) -> TreeItem:
        conflict = ValueError(f"merge conflict in {path}")
        if not (mine and original and incoming):
            raise conflict
        files = [self.store.path / name for name in ("mine", "old", "new")]
        for file, entry in zip(files, (mine, original, incoming), strict=True):
            file.write_bytes(self.store.read(entry.sha))
        try:
            merged = self.store.git("merge-file", "-p", *map(str, files))
        except ValueError:
            raise conflict from None
        return TreeItem(incoming.mode, self.store.write("blob", merged))


def _parse(output: str) -> Iterator[FileChange]:
    """Read `git diff-tree -z --raw -p`: a record for each file, then the patches in that order."""
    records, _, text = output.partition("\0\0")
    fields = iter(records.split("\0") if records else [])
    patches = iter(("\n" + text).removesuffix("\n").split("\ndiff --git ")[1:])
    for record in fields:
        old_mode, new_mode, old_sha, new_sha, code = record[1:].split(" ")
        old_path = next(fields)
        path = next(fields) if code[0] == "R" else old_path
        _, found, hunks = next(patches).partition("\n@@ ")
        if code == "T":  # git shows a change of type as a deletion and an addition.
            _, found, hunks = next(patches).partition("\n@@ ")
        old = None if code == "A" else TreeItem(old_mode, old_sha)
        new = None if code == "D" else TreeItem(new_mode, new_sha)
        yield FileChange(
            STATUSES[code[0]], path, old_path, old, new, f"@@ {hunks}" if found else ""
        )
