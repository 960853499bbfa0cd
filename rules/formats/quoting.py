"""Tell what a prompt only quotes, or gives as an example, from what it orders."""

import re
from itertools import islice

from rules.formats.markdown import NESTING, Block, Markdown
from rules.formats.patterns import late

NEAR = 300  # characters on each side
QUOTATION = late(r'"[^"]*"|\u201c[^\u201d]*\u201d')
WHOLE_VALUE = late(r"[\w-]+ ?[:=] ?")
INTRODUCES = late(
    r"(?:\b(?:e\.g\.|for example|for instance|examples?:|such as|formerly|instead of|never|do not"
    r"|don't|wrong:|bad:)|\u274c)(?:[^.;)]|\.\S){0,80}\Z"
    r"|\b(?:not|rather than) `\Z",
    re.IGNORECASE,
)
SHOWS = late(r"\b(?:examples?|samples?|anti-?patterns?|wrong|changelog)\b", re.IGNORECASE)


def is_example(page: Markdown, start: int, end: int) -> bool:
    """Whether the text between these offsets is shown or ruled out. A plain fence can order."""
    region, heading = page.region_at(start), page.heading_at(start)
    if region and (region.kind is not Block.FENCE or region.language in NESTING):
        return True
    if heading and heading.level > 1 and SHOWS.search(heading.title):
        return True
    lead_in = islice(page.above(page.line_at(region.start), limit=2), 1) if region else ()
    if any(SHOWS.search(line.text[-NEAR:]) for line in lead_in):
        return True
    line = page.line_at(start)
    before = page.text[max(line.start, start - NEAR) : start]
    text = before + page.text[start : min(line.start + len(line.raw), end + NEAR)]
    return bool(INTRODUCES.search(before)) or _is_quoted(text, len(before), end - start)


def _is_quoted(text: str, start: int, length: int) -> bool:
    """Whether a quotation holds the span. The quotes around a field's value are none."""
    return any(
        quotation.start() < start and start + length < quotation.end()
        for quotation in QUOTATION.finditer(text)
        if not WHOLE_VALUE.fullmatch(text[: quotation.start()])
    )
