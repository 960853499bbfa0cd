"""What `broken-reference` and `convention-dead-link` share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.moves import repointing
from rules.checks.spots import Spot
from rules.model.words import code


def path_spots(
    data: bytes, found: Sequence[Missing], fault: Callable[[Missing], str]
) -> Iterator[Spot]:
    """One fix serves every line that gives a path."""
    lines = defaultdict(list)
    for missing in found:
        lines[missing.written].append(missing.line)
    for missing in found:
        line, written, _, moved = missing
        if moved:
            fixes = partial(repointing, data, lines[written], written, moved)
            advice = f"It is at {code(moved)}."
            if moved.replace(" ", "") == written:
                advice = "The punctuation is taken for part of the path: put a space before it."
            yield Spot(line, written, f"{fault(missing)} {advice}", fixes)
        else:
            yield Spot(line, written, f"{fault(missing)} Add it, or drop the reference.")
