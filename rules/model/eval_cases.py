"""A case in a host's own eval format, as far as the rules about eval files need it."""

from typing import NamedTuple

from rules.model.definition import Kind
from rules.model.finding import Hit


class GradedCall(NamedTuple):
    """A call to an agent or a skill that a grader looks for."""

    path: str
    line: int
    kind: Kind
    pattern: str  # a regular expression over the call's input
    is_forbidden: bool


class EvalCase(NamedTuple):
    host: str
    plugin: str  # the name of the plugin that it tests
    paths: tuple[str, ...]
    calls: tuple[GradedCall, ...]
    faults: tuple[Hit, ...]
