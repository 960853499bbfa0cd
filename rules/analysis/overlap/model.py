"""A pair of definitions that compete for the same requests."""

from typing import Literal, NamedTuple

# With a name, this stands for the path of an agent that the host itself brings.
BUILT_IN = "built-in:"


class Overlap(NamedTuple):
    a: str  # paths, in sorted order; a built-in is always `b`
    b: str
    score: float
    level: Literal["warning", "related"]
    shared: tuple[str, ...] = ()  # a request that both claim, in the words of either
