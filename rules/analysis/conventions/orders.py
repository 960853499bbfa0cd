"""The plain orders in a guide: what to do, and what never to do."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from rules.analysis.prompts.text import (
    EXAMPLES,
    lead_in,
    lines_matching,
    sentences,
    title_over,
    unquoted,
)
from rules.formats.markdown import Block, Line, Markdown
from rules.formats.patterns import late

CUE = late(r"\b(?:always|never|not|don't|must|use|prefer|run)\b")
OPENING = late(
    r"(?:(?:important|note|critical|warning): |\W)*+(?:(?:you|agents|we) )?"
    r"(?:(?P<never>(?:must |should )?never|must not)|(?P<no>do not|don't|should not)"
    r"|(?:must |should )?always|must|only|(?=use |prefer |run )) ?(?P<deed>\w.*)"
)
CHOICE = late(
    r"(?:use|prefer) (.{1,40}?)(?:,| and| \(|;)? ?(?:\bnot|never|instead of|rather than|over)"
    r" (?:use )?([^,;()]{1,40})\)?$"
)
# A word or two, or a clause that opens like a condition, gives the order's scope and not a reason.
REASON = late(
    r"(?:;|,? because |(?<! when)(?<! for)(?<! if)(?: ?[:(\u2014\u2013]| -(?= ))"
    r" ?+(?!(?:in|on|for|if|when|only|unless|except)\b)(?=\S+ \S+ \S)).*"
)
CONDITION = late(r"\b(?:if|when|unless|except|only|for|in|on|during|before|after)\b", re.I)
NEGATIVE = late(r"\b(?:never|not|don'?ts?|avoid|forbidden|deprecated)\b|\u274c", re.I)


class Order(NamedTuple):
    line: int
    text: str  # as written
    deed: str  # such as "use pnpm"
    forbids: bool
    is_absolute: bool  # "never" or "must not"
    section: str


def orders(page: Markdown) -> tuple[Order, ...]:
    lines = lines_matching(page, (CUE,), page.folded)
    said = (line for line in lines if line.kind in (Block.PROSE, Block.ITEM))
    return tuple(order for line in said for order in _orders(page, line))


def _orders(page: Markdown, line: Line) -> Iterator[Order]:
    for start, end in sentences(unquoted(line.text)):
        text = line.text[start:end]
        plain = re.sub(r"[*`]", "", text.lower().replace("\u2019", "'")).rstrip(".! ")
        # An order that starts in lower case carries on from the line before.
        if text[:1].islower() or not (match := OPENING.match(plain)):
            continue
        intro, title = lead_in(page, line), title_over(page, line)
        forbids = bool(match["never"] or match["no"])
        if EXAMPLES.search(f"{intro} {title}") or (intro != title and CONDITION.search(intro)):
            continue
        if not forbids and NEGATIVE.search(intro):
            continue
        order = partial(Order, line=line.number, text=text, section=title)
        if not forbids and (choice := CHOICE.match(match["deed"])):
            yield order(deed=f"use {choice[1].strip()}", forbids=False, is_absolute=False)
            yield order(deed=f"use {choice[2].strip()}", forbids=True, is_absolute=False)
        else:
            deed = REASON.sub("", match["deed"])
            yield order(deed=deed, forbids=forbids, is_absolute=bool(match["never"]))
