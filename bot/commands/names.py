"""Find the definition that a command means. Pure."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches

from bot.render.escape import code_span
from bot.review.approvals import Warnings, warnings_named
from bot.review.identity import one_per_file
from rules.analysis.references import names_of
from rules.model.config import CONFIG_PATH
from rules.model.sources import in_project
from rules.model.words import series
from rules.report.model import Report
from rules.report.rows import Row

QUOTED = re.compile(r"""(?:`([^`]+)`|"([^"]+)"|'([^']+)'|“([^”]+)”)[,:.]?(?: |$)""")
PATH = re.compile(r"\.(?:md|toml)$|(?:agents|skills)/", re.IGNORECASE)
MAX_WORDS = 8  # of a name or a path that has spaces and no quotes
# How alike a word and a name must be, from 0 to 1.
TYPO = 0.85  # for the word to be a misspelt name, and not the start of a reason
WORTH_A_HINT = 0.6


class NotFound(Exception):
    """The text is Markdown for whoever asked."""


class Ambiguous(NotFound):
    pass


def resolve(report: Report, words: str, implied: str | None = None) -> tuple[Row, str]:
    """The definition that `words` start with, and the rest of them.

    `implied` is the path that the thread is about, which stands in where no name is given.
    """
    rows = [row for row in report.rows if not row.is_document]
    splits = list(_splits(words))
    for name, rest in splits:
        if found := _matching(rows, name):
            # Of namesakes, the thread's own is meant, or else the project's.
            here = [row for row in found if row.path == implied]
            ours = [row for row in found if in_project(row.path)]
            return _only(here or ours or found, name), rest
    name = splits[-1][0] if splits else ""
    # A reason may well start with code, such as the tool that a warning names.
    is_a_name = PATH.search(name) or _near(rows, name, TYPO)
    if not is_a_name and (found := [row for row in rows if row.path == implied]):
        return _only(found, found[0].path), words
    if not name:
        raise NotFound("Give the name or the path of an agent or skill after the command.")
    for stray in report.strays:
        if f"/{name.casefold()}." in f"/{stray.path.casefold()}.":
            raise NotFound(
                f"{code_span(stray.path, 300)} is outside any host's folder, so it is not audited. "
                f"List it under `collections` in `{CONFIG_PATH}`."
            )
    near = [code_span(each) for each in _near(rows, name, WORTH_A_HINT)]
    hint = f" Did you mean {series(near, 'or')}?" if near else ""
    raise NotFound(f"No agent or skill is called {code_span(name)}.{hint}")


def resolve_warnings(report: Report, words: str) -> tuple[Warnings, str] | None:
    """The warnings outside definitions that `words` start by naming, and the rest of them."""
    for name, rest in _splits(words):
        if warnings := warnings_named(report, name):
            return warnings, rest
    return None


def is_definition(report: Report, words: str) -> bool:
    """Whether `words` start with a definition's name or path."""
    rows = [row for row in report.rows if not row.is_document]
    return any(_matching(rows, name) for name, _ in _splits(words))


def _splits(words: str) -> Iterator[tuple[str, str]]:
    """Ways to cut a name off the front, the longest name first."""
    if quoted := QUOTED.match(words):
        yield next(filter(None, quoted.groups())), words[quoted.end() :]
        return
    parts = words.split()
    for size in range(min(len(parts), MAX_WORDS), 0, -1):
        yield " ".join(parts[:size]).rstrip(",:.?"), " ".join(parts[size:])


def _matching(rows: Sequence[Row], name: str) -> list[Row]:
    path = name.removeprefix("./").strip("/")
    folded = path.casefold()

    def places(row: Row) -> tuple[str, str]:
        return row.path, row.path.removesuffix("/SKILL.md")

    def called(row: Row) -> set[str]:
        return {each.casefold() for d in row.definitions for each in names_of(d)}

    # From the most exact to the loosest. The first that finds anything decides.
    tests: list[Callable[[Row], bool]] = [
        lambda row: "/" in name and path in (p.strip("/") for p in places(row)),
        lambda row: row.name == name,
        lambda row: row.name.casefold() == folded,
        lambda row: folded.removeprefix("@") in called(row),
        lambda row: any(f"/{p}".casefold().endswith(f"/{folded}") for p in places(row)),
    ]
    for test in tests:
        if found := list(filter(test, rows)):
            return found
    return []


def _only(found: Sequence[Row], name: str) -> Row:
    """The one file among these rows. Raises Ambiguous if there are several."""
    found = [*one_per_file(found).values()]
    if len(found) == 1:
        return found[0]
    # Agents that one Codex config declares share a path, and differ by name.
    choices = [code_span(row.id.role or row.path, 300) for row in found]
    raise Ambiguous(f"{code_span(name)} could be {series(choices, 'or')}. Say which.")


def _near(rows: Sequence[Row], name: str, cutoff: float) -> list[str]:
    """The names that are most like `name`, or the paths if it is one."""
    spellings = [row.path if "/" in name else row.name for row in rows]
    by_folded = {spelling.casefold(): spelling for spelling in spellings}
    matches = get_close_matches(name.casefold()[:200], by_folded, cutoff=cutoff)
    return [by_folded[match] for match in matches]
