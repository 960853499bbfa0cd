"""Run a suite's regular expressions, with a time limit. Only the CLI imports this."""

from collections.abc import Iterable
from functools import lru_cache

import regex

from rules.evals.suites.regex_syntax import pattern_problem
from rules.model.words import code

SECONDS = 1.0
SECONDS_PER_CHARACTER = 1e-6  # so that a large input alone never reaches the limit

_problem = lru_cache(maxsize=1024)(pattern_problem)  # asked for each call of each run


class Undecided(Exception):
    """The pattern could not say. The message gives the reason and the remedy."""


class Matcher:
    """Searches one run's texts. A pattern that ran out of time is not tried again."""

    def __init__(self) -> None:
        self._compiled: dict[str, regex.Pattern[str]] = {}
        self._given_up: dict[str, str] = {}

    def search(self, pattern: str, texts: Iterable[str]) -> bool:
        if _problem(pattern):
            raise Undecided(f"regular expression {code(pattern)} cannot be used.")
        if pattern not in self._given_up:
            try:
                return self._search(pattern, texts)
            except (TimeoutError, MemoryError):
                reason = "ran out of time. Remove nested repeats, such as `(a+)+`"
            except (regex.error, RecursionError, OverflowError) as error:
                reason = f"is not valid: {code(error)}"
            self._given_up[pattern] = f"regular expression {code(pattern)} {reason}."
        raise Undecided(self._given_up[pattern])

    def _search(self, pattern: str, texts: Iterable[str]) -> bool:
        if pattern not in self._compiled:
            self._compiled[pattern] = regex.compile(pattern)
        search = self._compiled[pattern].search
        return any(search(t, timeout=SECONDS + len(t) * SECONDS_PER_CHARACTER) for t in texts)
