"""The how-tos in a page: numbered steps, and blocks of commands."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.formats.markdown import SHELL_FENCES, Markdown
from rules.formats.patterns import late

STEP = late(r"\n {0,3}(\d{1,3})[.)] ([^\n]*+)")
# Anything shorter is quicker to repeat than to point at.
MIN_STEPS, MIN_WORDS = 3, 12


class Procedure(NamedTuple):
    line: int
    steps: tuple[str, ...]  # their words alone, in lower case
    is_commands: bool


def procedures(page: Markdown) -> tuple[Procedure, ...]:
    return tuple(
        found
        for found in (*_lists(page), *_commands(page))
        if len(found.steps) >= MIN_STEPS and len(" ".join(found.steps).split()) >= MIN_WORDS
    )


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _lists(page: Markdown) -> Iterator[Procedure]:
    start = end = 0
    steps: list[str] = []
    for match in STEP.finditer(page.folded):
        restarts = match[1] == "1" and match.start() > end
        if steps and (restarts or page.heading_at(start) != page.heading_at(match.start())):
            yield Procedure(page.number(start), tuple(steps), is_commands=False)
            steps = []
        if not steps:
            start = match.start() + 1
        end = match.end()
        steps.append(_words(match[2]))
    if steps:
        yield Procedure(page.number(start), tuple(steps), is_commands=False)


def _commands(page: Markdown) -> Iterator[Procedure]:
    for region in page.regions:
        if region.language in SHELL_FENCES:
            lines = page.text[region.start : region.end].split("\n")[1:-1]
            steps = tuple(filter(None, (_words(line.partition("#")[0]) for line in lines)))
            yield Procedure(page.number(region.start), steps, is_commands=True)
