"""What rules find."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from rules.model.fix import Fix


class Severity(StrEnum):
    ERROR = "error"  # something does not load, or a restriction does not hold
    WARNING = "warning"  # it loads but will misbehave
    NOTICE = "notice"

    @property
    def rank(self) -> int:
        """Worst first."""
        return ("error", "warning", "notice").index(self)


def subjects(names: Iterable[str]) -> str:
    """The subject of a hit about several things. It is new when any one of them is."""
    return "\n".join(sorted(set(names)))


class SharedCause(NamedTuple):
    """Hits of one rule that have an equal one are said once; see `rules.report.echoes`."""

    key: str
    also: str  # a clause that the other places complete, such as "A count is also stale"


class Hit(NamedTuple):
    """What a rule yields. The audit applies the config to it and proves its fixes."""

    path: str
    line: int
    end_line: int
    message: str  # what the host will do, why, and the way out; see rules.model.words
    subject: str = ""  # tells a file's hits of one rule apart; never a line number
    related: tuple[str, ...] = ()
    severity: Severity | None = None  # where it differs from the rule's
    fixes: Callable[[], Iterable[Fix]] | None = None  # candidates, best first
    cause: SharedCause | None = None


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    path: str
    line: int
    end_line: int
    message: str
    subject: str = ""
    definition: str = ""  # the name of the definition at `path`, which outlives a renamed file
    related: tuple[str, ...] = ()
    fix: Fix | None = None  # proven
    suggestible: bool = False  # the fix also holds as a GitHub suggestion, which is LF-only UTF-8
    is_guess: bool = False  # nothing but the file's shape shows its host, so it never fails a check
    cause: SharedCause | None = None
    chorus: int = 0  # a finding and the notices that echo it share a number; 0 for all others
    echoed: Severity | None = None  # of such a notice, the level of the finding that it echoes

    @property
    def level_in_place(self) -> Severity:
        """The level at which its own line is marked. An echo is no milder for being said once."""
        return self.echoed or self.severity

    @property
    def order(self) -> tuple[int, str, int, str]:
        return self.severity.rank, self.path, self.line, self.rule
