"""The rules. Each is one `@rule` declaration in a module of `rules.checks`."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import rules.checks
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet


@dataclass(frozen=True)
class Context:
    """A rule's read-only input. Only `fleet` is set unless a change is under review."""

    fleet: Fleet
    before: Fleet | None = None
    changed: frozenset[str] = frozenset()  # added, edited and removed paths
    renames: Mapping[str, str] = field(default_factory=dict)  # old path to new


Check = Callable[[Context], Iterable[Hit]]


class Rule(NamedTuple):
    id: str
    severity: Severity
    what: str  # one sentence
    why: str
    # Files by path (`~/` for the user's). The tests run them: `bad` raises the rule, `good` not.
    bad: Mapping[str, str]
    good: Mapping[str, str]
    check: Check
    fix: str = ""  # what the suggestion does, if the rule has one
    before: Mapping[str, str] | None = None  # the examples' base, for a rule about a change
    # A finding is about `path` and `related` together: it is old if they were all in one before.
    group: bool = False
    # An inline suppression counts only when the base branch has it too.
    guard: bool = False


_declared: dict[str, Rule] = {}


def rule(
    id: str,
    severity: Severity,
    *,
    what: str,
    why: str,
    bad: Mapping[str, str],
    good: Mapping[str, str],
    fix: str = "",
    before: Mapping[str, str] | None = None,
    group: bool = False,
    guard: bool = False,
) -> Callable[[Check], Check]:
    def declare(check: Check) -> Check:
        if id in _declared:
            raise ValueError(f"two rules are called {id}")
        _declared[id] = Rule(id, severity, what, why, bad, good, check, fix, before, group, guard)
        return check

    return declare


@cache
def all_rules() -> Mapping[str, Rule]:
    """By id, worst first."""
    for module in pkgutil.walk_packages(rules.checks.__path__, "rules.checks."):
        importlib.import_module(module.name)
    return {r.id: r for r in sorted(_declared.values(), key=lambda r: (r.severity.rank, r.id))}
