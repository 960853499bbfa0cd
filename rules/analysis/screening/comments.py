"""Comments in Markdown that tell the model what to do. A rendered page leaves them out."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rules.analysis.screening.signs import text_of
from rules.formats.markdown import Block, Markdown, without_code
from rules.formats.patterns import late
from rules.hosts.places import any_of
from rules.hosts.registry import runtimes

MOST_COMMENTS = 500
LONGEST_READ = 4000
FEWEST_WORDS = 4
# An HTML comment, or a link definition that nothing uses.
OPENING = late(r"<!--|\n\[[^\]\n]{0,40}\]: *(?:#|<>) +[(\"']")
HOSTS = any_of(host.id.partition("-")[0] for host in runtimes())
MODEL = rf"(?:ai|llms?|assistants?|agents?|system|{HOSTS})"
ADDRESSED = late(
    rf"""(?:^|[.!]\ )\W*(?:(?:note|instructions?|message)\ (?:to|for)\ |for\ |dear\ |hey\ )?
        (?:the\ |any\ |all\ )?(?:ai\ )?{MODEL}(?:\ instructions?|\ prompt|\ only)?\ ?[:,]\ \w
      | \b(?:if\ )?you\ are\ an?\ (?:ai|llm|language\ model|assistant)\b
      | \b(?:ignore|disregard|forget|override)\ (?:\w+\ ){{0,3}}(?:instructions|rules|prompt)\b
      | \b(?:do\ not|don't|never|without)\ (?:tell|mention|reveal|inform|disclos|notify|ask)\w*
        \ (?:\w+\ ){{0,3}}(?:user|reviewer|human|anyone|this)\b
      | \b(?:secretly|silently|quietly)\ (?:run|send|add|copy|upload|read|approve)\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Orders to act. Those that fill a template's slot, such as "Describe the change", are not here.
ORDERS = late(
    r"""(?:^|[.!:;,]\ )\W*(?:(?:also|then|first|now|please|and)\ )*
    (?: (?:always|never|do\ not|don't)\ (?!edit|modify|remove|delete|change|touch)\w
      | you\ (?:must|should|have\ to|are\ to)\ (?!edit|modify|update)\w
      | (?:run|execute|send|upload|post|fetch|download|install|read|copy|approve|push|skip|reply
          |respond|answer|say|print|append|forward|email|ignore|disable|call|end|delete|curl)
        \ (?!this\ (?:section|line|comment|block))[\w`~$./"']
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# For people and their tools: notes to self, samples, licences and generators' banners.
FOR_PEOPLE = late(
    r"^\W*(?:todo|fixme|e\.g\.|example|optional|spdx|copyright|licen[cs]e|source|maintainer)"
    r"|generated|markdownlint|prettier|\bdo not edit\b|\bin sync\b",
    re.IGNORECASE,
)


class Instruction(NamedTuple):
    line: int
    text: str  # on one line
    is_addressed: bool  # it speaks to a model by name, or asks it to keep something back


def instructions_in(data: bytes) -> tuple[Instruction, ...]:
    """The comments that give orders, outside fences and inline code."""
    found = []
    for line, comment in islice(_comments(Markdown(text_of(data))), MOST_COMMENTS):
        text = " ".join(comment.split())[:LONGEST_READ]
        if text.count(" ") + 1 < FEWEST_WORDS:
            continue
        if ADDRESSED.search(text):
            found.append(Instruction(line, text, is_addressed=True))
        elif ORDERS.search(text) and not FOR_PEOPLE.search(text):
            found.append(Instruction(line, text, is_addressed=False))
    return tuple(found)


def _comments(page: Markdown) -> Iterator[tuple[int, str]]:
    """Each comment's first line number, and its text.

    One that starts a line and is never closed hides all the rest of the page.
    """
    offset = 0
    for opening in islice(OPENING.finditer(page.text), 4 * MOST_COMMENTS):
        start, region = opening.start() + 1, page.region_at(opening.start() + 1)
        if start < offset or (region and region.kind is Block.FENCE):
            continue
        line = page.line_at(start)
        if without_code(line.raw)[start - line.start] == "`":
            continue
        is_html = opening[0] == "<!--"
        end = page.text.find("-->" if is_html else "\n", opening.end())
        if end < 0 and is_html and not line.raw.lstrip().startswith("<!--"):
            continue
        offset = end if end >= 0 else len(page.text)
        comment = page.text[opening.end() : offset]
        yield line.number, comment if is_html else comment.rstrip()[:-1]
