"""Sentences, and what in them is quoted or denied."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from rules.formats.markdown import Block, Line, Markdown, without_code
from rules.formats.patterns import late

# A prompt can be a megabyte of anything, so the work on one is bounded.
MAX_LINES, MAX_LINE, MAX_SENTENCES = 400, 2000, 30
QUOTED = late(r'"[^"]{0,400}+"|\u201c[^\u201d]{0,400}+\u201d|(?<!\w)\'[^\']{4,200}+\'(?!\w)')
STOP = late(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!etc)[.!?][*_)]{0,3} +(?=\S)")
EXAMPLES = late(r"\b(?:examples?|samples?|anti-?patterns?|mistakes|pitfalls|bad|wrong)\b", re.I)


def lines_matching(page: Markdown, patterns: Iterable[re.Pattern[str]], text: str) -> list[Line]:
    """The lines on which a pattern matches `text`, which is one of the page's three views."""
    found: dict[int, Line] = {}
    for pattern in patterns:
        offset = 0
        for _ in range(MAX_LINES):
            if not (match := pattern.search(text, offset)):
                break
            line = page.line_at(match.start())
            offset = line.start + len(line.raw) + 1
            if len(line.raw) <= MAX_LINE:
                found[line.start] = line
    return [found[start] for start in sorted(found)]


def unquoted(text: str) -> str:
    """The text with a filler of the same length in place of quotations and inline code."""
    return QUOTED.sub(lambda match: '"' * len(match[0]), without_code(text))


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence of a line starts and ends."""
    start = 0
    for stop in islice(STOP.finditer(text), MAX_SENTENCES):
        yield start, stop.start() + len(stop[0].rstrip())
        start = stop.end()
    yield start, len(text)


def wrapped_from(page: Markdown, line: Line) -> str:
    """The line before, if this one carries on its sentence."""
    if line.kind is not Block.PROSE or line.start <= 1:
        return ""
    above = page.line_at(line.start - 1)
    is_open = above.text.rstrip("*_)")[-1:] not in ("", ".", "!", "?", ":")
    return above.text[-200:] if is_open and above.kind in (Block.PROSE, Block.ITEM) else ""


def following(page: Markdown, line: Line) -> Line | None:
    """The next line with text on it, if it is near."""
    after = islice(page.lines(line.start + len(line.raw) + 1), 3)
    return next((each for each in after if each.text.strip("`")), None)


def lead_in(page: Markdown, line: Line) -> str:
    """The heading or sentence that introduces the list, table or quote that a line is in."""
    if line.kind in (Block.ITEM, Block.TABLE, Block.QUOTE):
        indent = len(line.raw) - len(line.raw.lstrip())
        for above in page.above(line):
            depth = len(above.raw) - len(above.raw.lstrip())
            if depth < indent or (above.kind is not line.kind and depth == indent):
                return above.text[-300:]
    return ""


def title_over(page: Markdown, line: Line) -> str:
    heading = page.heading_at(line.start)
    return heading.title[:200] if heading else ""
