"""The declaration of a rule. Each is one `@rule` in a module of `rules.checks`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.view import View

Check = Callable[[View], Iterable[Hit]]

AGENTS_AND_SKILLS = (Kind.AGENT, Kind.SKILL)
SKILLS_AND_COMMANDS = (Kind.SKILL, Kind.COMMAND)
ALL_PROMPTS = (Kind.AGENT, Kind.SKILL, Kind.COMMAND)


class Reach(Enum):
    """What a check's verdict on a file depends on. `rules.engine.reach` picks its slice by this.

    Any check may also read the config, the hosts' settings and their manifests: when one of those
    changes, the slice is everything.
    """

    FILE = auto()  # one definition, its folder, and paths whose last name stands in its text
    CALLS = auto()  # as FILE, and the definitions that it names or that its host says it calls
    NAME = auto()  # the definitions that want one name
    PAIR = auto()  # a cluster of overlapping descriptions
    TOTAL = auto()  # all definitions together, such as a listing's size; it runs on every push
    TREE = auto()  # paths, manifests, guides and suites; it runs on every push too


class RulePart(NamedTuple):
    check: Check
    reach: Reach
    kinds: frozenset[Kind]


@dataclass(frozen=True)
class Rule:
    id: str
    severity: Severity
    what: str  # one sentence
    why: str
    # Files by path (`~/` for the user's). The tests run them: `bad` raises the rule, `good` not.
    bad: Mapping[str, str]
    good: Mapping[str, str]
    fix: str = ""  # what the suggestion does, if the rule has one
    before: Mapping[str, str] | None = None  # the examples' base, for a rule about a change
    # A finding is about `path` and `related` together: it is old if they were all in one before.
    group: bool = False
    guard: bool = False  # an inline suppression counts only when the base branch has it too
    breaks: bool = False  # the host reads less of the file, which hides its other faults
    stops_early: bool = False  # it reports a file's first fault, which hides those of such rules
    roams: bool = False  # its finding lies on any one of many files, so none resolves it
    revives: bool = False  # its fix lets something run that its author wrote, which is no harm
    parts: list[RulePart] = field(default_factory=list)


DECLARED: dict[str, Rule] = {}  # `rules.checks.registry` imports the modules that fill it


def rule(
    id: str,
    severity: Severity,
    *,
    reach: Reach,
    kinds: Iterable[Kind] = AGENTS_AND_SKILLS,
    what: str,
    why: str,
    bad: Mapping[str, str],
    good: Mapping[str, str],
    fix: str = "",
    before: Mapping[str, str] | None = None,
    group: bool = False,
    guard: bool = False,
    breaks: bool = False,
    stops_early: bool = False,
    roams: bool = False,
    revives: bool = False,
) -> Callable[[Check], Check]:
    """Declare a rule on the function that checks it. `Rule` explains the arguments."""
    if id in DECLARED:
        raise ValueError(f"two rules are called {id}")
    DECLARED[id] = Rule(
        id=id,
        severity=severity,
        what=what,
        why=why,
        bad=bad,
        good=good,
        fix=fix,
        before=before,
        group=group,
        guard=guard,
        breaks=breaks,
        stops_early=stops_early,
        roams=roams,
        revives=revives,
    )
    return part_of(id, reach=reach, kinds=kinds)


def part_of(
    id: str, *, reach: Reach, kinds: Iterable[Kind] = AGENTS_AND_SKILLS
) -> Callable[[Check], Check]:
    """Give a rule that is declared above a further check, with a reach of its own."""

    def declare(check: Check) -> Check:
        DECLARED[id].parts.append(RulePart(check, reach, frozenset(kinds)))
        return check

    return declare
