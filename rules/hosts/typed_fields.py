"""Faults for values that do not have their shape, with the value that was plainly meant."""

import json
import re
from typing import Any

from rules.formats import edits
from rules.formats.faults import TRUTHS, wrong_type
from rules.formats.frontmatter import Lines
from rules.hosts.shapes import Mismatch, mismatches
from rules.model.definition import Document, Fault
from rules.model.fix import Fix
from rules.model.words import code, nearest


def line_of(document: Document, path: tuple[str, ...]) -> int:
    """The line of the deepest key of `path` that is written in block style."""
    line, end = document.span(path[0])
    lines = Lines.of(document.data).lines
    for part in path[1:]:
        key = re.compile(rf"""\s+["']?{re.escape(part)}["']?\s*:""")
        line = next((n + 1 for n in range(line, min(end, len(lines))) if key.match(lines[n])), line)
    return line


def value_fault(document: Document, mismatch: Mismatch, meant: Any = None) -> Fault:
    """For a field of frontmatter. `meant` overrides the guess at what its author meant."""
    key, line = mismatch.path[0], line_of(document, mismatch.path)
    meant = meant_value(mismatch) if meant is None else meant
    is_top = len(mismatch.path) == 1
    if is_top and mismatch.shape in ("text", "word") and mismatch.value not in (None, ""):
        return wrong_type(document, key)

    def fixes() -> list[Fix]:
        if meant is not None and is_top:
            return edits.set_value(document, key, meant)
        if meant is not None:
            return replace_on_line(document.data, line, mismatch, edits.scalar(meant))
        # Without its empty `tools` or `permission`, an agent would get every tool.
        is_idle = is_top and mismatch.value is None and not re.search("tools|permission", key)
        return edits.remove_key(document, key) if is_idle else []

    remedy = mismatch.remedy if meant is None else f"Write {code(edits.scalar(meant))}."
    return Fault(f"{key}-type", mismatch.reason, line, line, remedy, fixes)


def meant_value(mismatch: Mismatch) -> Any:
    """A quoted number or boolean, or a slip for one of the choices. None if it is not clear."""
    if not isinstance(written := mismatch.value, str):
        return None
    guesses: list[Any] = [TRUTHS.get(written.lower())]
    if re.fullmatch(r"-?(?:0|[1-9][0-9]{0,8})(?:\.[0-9]{1,8})?", written):
        guesses.append(json.loads(written))
    if mismatch.kind == "choice":
        guesses.append(nearest(written, mismatch.shape.split("|")))
    fitting = (g for g in guesses if g is not None and not any(mismatches(g, mismatch.shape, ())))
    return next(fitting, None)


def replace_on_line(data: bytes, line: int, mismatch: Mismatch, new: str) -> list[Fix]:
    """Replace a one-word value after its key, in YAML or JSON."""
    file, key = Lines.of(data), mismatch.path[-1]
    pair = re.compile(rf"""((?<![\w-])["']?{re.escape(key)}["']?\s*:\s*)(["']?)[\w.#-]+\2""")
    edited = pair.sub(lambda found: found[1] + new, file.lines[line - 1], count=1)
    title = f"Set {code(key)} to {code(new)}"
    return file.fix(title, line - 1, line, [edited], mismatch.path[0])
