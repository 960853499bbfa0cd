"""What `broken-reference` and `convention-dead-link` share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.moves import rewriting
from rules.checks.spots import Spot
from rules.model.words import code

MOST_APART = 3


def path_spots(
    data: bytes, found: Sequence[Missing], fault: Callable[[Missing], str]
) -> Iterator[Spot]:
    """One fix serves every line that gives a path. Past a few paths, one serves them all."""
    edits = defaultdict(list)
    for line, written, _, moved in found:
        if moved:
            edits[written].append((line, written, moved))
    every_edit = [edit for some in edits.values() for edit in some]
    for missing in found:
        line, written, _, moved = missing
        if moved:
            fixes = partial(rewriting, f"Point at {code(moved)}", data, edits[written])
            if len(edits) > MOST_APART:
                fixes = partial(rewriting, "Point each path at its file", data, every_edit)
            advice = f"It is at {code(moved)}."
            if moved.replace(" ", "") == written:
                advice = "The punctuation is taken for part of the path: put a space before it."
            yield Spot(line, written, f"{fault(missing)} {advice}", fixes)
        else:
            yield Spot(line, written, f"{fault(missing)} Add it, or drop the reference.")
