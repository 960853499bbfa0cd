"""The structure of a prompt: what instructs, and what is only shown as code or an example.

A model reads a prompt's source, so this follows the author where CommonMark would not: text inside
XML tags or indented by four spaces is prose, and a fenced template can hold fences of its own.
Only the fences are found up front. A line is looked at when somebody asks for it.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from rules.formats.patterns import late
from rules.model.definition import Document

T = TypeVar("T")

# The patterns over a whole text start with a line feed, which is far faster to find than `^`.
FENCE = late(r"\n[ \t>]*+(?:(?:[-*+]|\d{1,3}[.)]) ++)?(`{3,}+(?![^\n`]*+`)|~{3,}+)([^\n]*+)")
HEADING = late(r"\n {0,3}(#{1,6})[ \t]([^\n]*+)")
ASIDE = late(r"<(?:!--|((?:\w{1,12}[-_])?examples?|commentary)(?: [^<>\n]{0,200})?>)", re.I)
MARKER = late(r"[ \t]*+(?:(#{1,6})[ \t]|([-*+]|\d{1,3}[.)])[ \t]|(>)|(\|))?[ \t]*+")
RULE = late(r"[-=*_|: \t]{3,}")
CODE_SPAN = late(r"``[^\n]{1,500}?``|`[^`\n]++`")
LINK = late(
    r"\[((?:[^\[\]\n]|\[[^\[\]\n]{0,200}+\]){0,300}+)\]"
    r"\( ?(?:<([^<>\n]{1,500}+)>|((?:[^\s()]|\([^\s()]{0,100}+\)){1,500}+))"
    r"(?: [\"'][^\"'\n]{0,200}+[\"'])? ?\)"
)
LINK_DEFINITION = late(r"\[([^\[\]^]{1,200})\]: +<?([^\s<>]{1,500})>?(?: +[\"'(].*)?\Z")
# The languages of a fence that holds commands. A reader adds those that suit its question.
SHELL_FENCES = ("bash", "sh", "shell", "zsh", "console")
NESTING = ("markdown", "md", "mdx")


class Block(StrEnum):
    PROSE = "prose"
    HEADING = "heading"
    ITEM = "item"  # the first line of a list item
    QUOTE = "quote"
    TABLE = "table"
    FENCE = "fence"
    EXAMPLE = "example"  # in an `<example>` or `<commentary>` block
    COMMENT = "comment"
    BLANK = "blank"  # or a horizontal rule


class Line(NamedTuple):
    number: int  # in the file
    kind: Block
    text: str  # without its indent, marker and ending
    raw: str
    start: int  # offset of `raw`

    @property
    def is_shown(self) -> bool:
        """Whether it is displayed to the reader, and not said to them."""
        return self.kind in (Block.FENCE, Block.EXAMPLE, Block.COMMENT)


class Heading(NamedTuple):
    start: int
    level: int
    title: str


class Region(NamedTuple):
    start: int
    end: int
    kind: Block  # FENCE, EXAMPLE or COMMENT
    language: str = ""


class MarkdownLink(NamedTuple):
    """A link, within one line."""

    start: int
    end: int
    text: str
    target: str


class Markdown:
    """Offsets count characters, and mean the same in `text`, `prose` and `folded`."""

    def __init__(self, body: str, first_line: int = 1) -> None:
        # The added line feed lets the patterns match on the first line.
        self.text, self.first_line = "\n" + body, first_line
        self._derived: dict[object, Any] = {}

    def derive(self, compute: "Callable[[Markdown], T]") -> T:
        """`compute(self)`, kept for as long as the page is. It must never be changed."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: T = self._derived[compute]
        return result

    @cached_property
    def fence_marks(self) -> list[re.Match[str]]:
        """The lines that could open or close a fence, each matched from the line feed before it."""
        starts = {start for sign in ("```", "~~~") for start in _lines_with(self.text, sign)}
        return list(filter(None, (FENCE.match(self.text, start) for start in sorted(starts))))

    @cached_property
    def regions(self) -> list[Region]:
        """Fences, examples and comments, in order and apart."""
        marks = self.fence_marks
        fences, closed = _fences(marks, len(self.text), nested=True)
        if not closed:
            fences, _ = _fences(marks, len(self.text), nested=False)
        asides = _asides(_blank(self.text, fences)) if ASIDE.search(self.text) else ()
        regions: list[Region] = []
        for region in sorted([*fences, *asides]):
            if not regions or region.start >= regions[-1].end:
                regions.append(region)
        return regions

    @property
    def prose(self) -> str:
        """The text with spaces in place of every region, line feeds included."""
        return _blank(self.text, self.regions)

    @cached_property
    def folded(self) -> str:
        """`prose` in lower case, to search for keywords."""
        return fold(self.prose)

    @cached_property
    def headings(self) -> list[Heading]:
        found = HEADING.finditer(self.prose)
        return [Heading(m.start() + 1, len(m[1]), m[2].strip(" \t\r#*")) for m in found]

    @cached_property
    def _feeds(self) -> list[int]:
        """The number of line feeds before each kilobyte."""
        steps = range(0, len(self.text), 1024)
        return [0, *accumulate(self.text.count("\n", step, step + 1024) for step in steps)]

    def number(self, offset: int) -> int:
        """The file line of an offset."""
        step = offset // 1024
        return self.first_line - 1 + self._feeds[step] + self.text.count("\n", step * 1024, offset)

    def region_at(self, offset: int) -> Region | None:
        index = bisect_right(self.regions, offset, key=lambda region: region.start)
        return self.regions[index - 1] if index and offset < self.regions[index - 1].end else None

    def heading_at(self, offset: int) -> Heading | None:
        """The nearest heading at or before an offset."""
        index = bisect_right(self.headings, offset, key=lambda heading: heading.start)
        return self.headings[index - 1] if index else None

    def line_at(self, offset: int) -> Line:
        start = self.text.rfind("\n", 0, max(offset, 1)) + 1
        end = self.text.find("\n", start)
        raw = self.text[start : end if end >= 0 else None]
        region = self.region_at(start + len(raw) - len(raw.lstrip()))
        kind, text = (region.kind, raw.strip()) if region else _classify(raw)
        return Line(self.number(start), kind, text, raw, start)

    def lines(self, start: int = 1) -> Iterator[Line]:
        """The lines from an offset to the end. For a whole prompt, search `folded` first."""
        while start < len(self.text):
            line = self.line_at(start)
            yield line
            start = line.start + len(line.raw) + 1

    def above(self, line: Line, limit: int = 12) -> Iterator[Line]:
        """Those of the `limit` lines before this one that are not blank, nearest first."""
        for _ in range(limit):
            if line.start <= 1:
                return
            line = self.line_at(line.start - 1)
            if line.kind is not Block.BLANK:
                yield line


# Two hosts' readings of a file often have the same prompt, and so does a fix of its frontmatter.
_PAGES: WeakValueDictionary[tuple[str, int], Markdown] = WeakValueDictionary()


def read_markdown(document: Document) -> Markdown:
    """A definition's prompt, shared by everything that reads it."""
    return document.fact(_page)


def _page(document: Document) -> Markdown:
    key = document.body, document.body_line
    return _PAGES.get(key) or _PAGES.setdefault(key, Markdown(*key))


def _lines_with(text: str, sign: str) -> Iterator[int]:
    """The offset of the line feed before each line that holds the sign."""
    end = 0
    while end >= 0 and (offset := text.find(sign, end)) >= 0:
        yield text.rfind("\n", 0, offset)
        end = text.find("\n", offset)


def fold(text: str) -> str:
    """Lower case with plain apostrophes, at the same offsets."""
    # One letter grows when it is lowered, which would move every offset after it.
    return text.replace("\u2019", "'").replace("\u0130", "i").lower()


def without_code(text: str) -> str:
    """The text with a filler of the same length in place of inline code."""
    return CODE_SPAN.sub(lambda m: "`" * len(m[0]), text) if "`" in text else text


def links(text: str) -> list[MarkdownLink]:
    """A line's links, images and link definition, outside inline code."""
    if match := LINK_DEFINITION.match(text):
        return [MarkdownLink(match.start(), match.end(), text=match[1], target=match[2])]
    found = LINK.finditer(without_code(text)) if "](" in text else ()
    # `table[key](argument)` is code that lost its fence.
    return [
        MarkdownLink(m.start(), m.end(), text=text[m.start(1) : m.end(1)], target=m[2] or m[3])
        for m in found
        if not re.match(r"[\w\]\\]", text[m.start() - 1 : m.start()])
    ]


def _classify(raw: str) -> tuple[Block, str]:
    marker = MARKER.match(raw)
    if not marker or not raw.strip() or RULE.fullmatch(raw.rstrip()):
        return Block.BLANK, ""
    kinds = Block.PROSE, Block.HEADING, Block.ITEM, Block.QUOTE, Block.TABLE
    return kinds[marker.lastindex or 0], raw[marker.end() :].rstrip()


def _fences(marks: list[re.Match[str]], end: int, nested: bool) -> tuple[list[Region], bool]:
    """The fences, and whether the last one is closed."""
    found, opener, language, depth = [], None, "", 0
    for mark in marks:
        info = mark[2].strip()
        if opener is None:
            opener, language = mark, info.partition(" ")[0].lower()
        elif not mark[1].startswith(opener[1]):
            continue
        elif info:
            if nested and language in NESTING:
                depth += 1
        elif depth:
            depth -= 1
        else:
            found.append(Region(opener.start() + 1, mark.end(), Block.FENCE, language))
            opener = None
    if opener:
        found.append(Region(opener.start() + 1, end, Block.FENCE, language))
    return found, opener is None


def _asides(text: str) -> Iterator[Region]:
    """The examples and comments.

    A tag that is never closed, or that stands in inline code, is only being talked about.
    """
    offset, unclosed = 0, set[str]()
    while (match := ASIDE.search(text, offset)) and len(unclosed) < 20:
        offset, closer = match.end(), f"</{match[1]}>" if match[1] else "-->"
        if closer in unclosed or text[match.start() - 1] == "`":
            continue
        if (end := text.find(closer, offset)) < 0:
            unclosed.add(closer)
            continue
        offset = end + len(closer)
        yield Region(match.start(), offset, Block.EXAMPLE if match[1] else Block.COMMENT)


def _blank(text: str, regions: Iterable[Region]) -> str:
    parts, offset = list[str](), 0
    for region in regions:
        parts += text[offset : region.start], " " * (region.end - region.start)
        offset = region.end
    return "".join(parts) + text[offset:]
