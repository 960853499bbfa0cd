"""Edits as unified diffs."""

from difflib import unified_diff

from rules.model.fix import Fix, apply_fixes, decode, split_lines
from rules.model.words import visible
from rules.report.model import Report


def file_diff(path: str, before: bytes, after: bytes, context: int = 3) -> str:
    """A patch that `git apply` takes once it is written with `rules.model.fix.encode`."""
    old, new = split_lines(decode(before)), split_lines(decode(after))
    lines = unified_diff(old, new, _header("a/" + path), _header("b/" + path), n=context)
    return "".join(
        line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines
    )


def _header(path: str) -> str:
    if path.isprintable() and '"' not in path and "\\" not in path:
        return path + "\t" if " " in path else path
    return '"' + "".join(f"\\{b:03o}" for b in path.encode(errors="surrogateescape")) + '"'


def fix_lines(report: Report, path: str, fix: Fix, limit: int = 30, width: int = 2000) -> list[str]:
    """A fix for people to read: `-` and `+` lines that are safe to print."""
    data = report.files[path]
    if b"\0" in data:  # UTF-16, whose diff nobody can read
        return ["… `reaudit check --fix` rewrites the whole file"]
    patch = file_diff(path, data, apply_fixes(data, [fix]), context=0)
    lines = [line for line in split_lines(patch)[2:] if line[0] in "+-"]
    if len(lines) == 2 and max(map(len, lines)) > width:
        # Start where the two differ, or both would be cut before it.
        pairs = enumerate(zip(lines[0][1:], lines[1][1:], strict=False))
        same = next((at for at, (old, new) in pairs if old != new), 0)
        if same > width // 3:
            lines = [f"{line[0]}…{line[same - width // 6 :]}" for line in lines]
    lines = [printable(line, width) for line in lines]
    return lines if len(lines) <= limit else [*lines[:limit], f"… {len(lines) - limit} more lines"]


def printable(line: str, limit: int = 240) -> str:
    line = line.rstrip("\r\n").replace("\t", "    ")
    return visible(line if len(line) <= limit else line[: limit - 1] + "…")
