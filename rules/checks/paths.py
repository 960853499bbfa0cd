"""What `broken-reference` and `convention-dead-link` share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.moves import rewriting
from rules.checks.spots import Spot
from rules.model.definition import Document
from rules.model.finding import SharedCause
from rules.model.words import code

MOST_APART = 3
TAKEN_AWAY = SharedCause("", "This change also breaks paths")


def path_spots(
    document: Document,
    found: Sequence[Missing],
    fault: Callable[[Missing], str],
    cause: Callable[[Missing], SharedCause | None],
) -> Iterator[Spot]:
    """One fix serves every line that gives a path. Past a few paths, one serves them all."""
    edits = defaultdict(list)
    for missing in found:
        if missing.moved:
            edits[missing.written].append((missing.line, missing.written, missing.moved))
    every_edit = [edit for some in edits.values() for edit in some]
    for missing in found:
        fixes = None
        if missing.moved and len(edits) > MOST_APART:
            fixes = partial(rewriting, "Point each path at its file", document, every_edit)
        elif missing.moved:
            title = f"Point at {code(missing.moved)}"
            fixes = partial(rewriting, title, document, edits[missing.written])
        message = f"{fault(missing)} {_advice(missing)}"
        yield Spot(missing.line, missing.written, message, fixes, cause(missing))


def was_broken(missing: Missing) -> str:
    return f"This change breaks the link to {code(missing.written)}."


def _advice(missing: Missing) -> str:
    if missing.is_stuck:
        return "The punctuation is taken for part of the path: put a space before it."
    if missing.moved:
        return f"It is at {code(missing.moved)}."
    return f"{'Restore' if missing.is_deleted else 'Add'} it, or drop the reference."
