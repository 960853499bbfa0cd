"""Finding a telling phrase cheaply: look for a keyword, and only then read its line."""

import re
from collections.abc import Iterator
from functools import cached_property

from rules.formats.markdown import Markdown
from rules.model.words import code, shorten

# What can stand before a line's first word: markers, numbers, emphasis and emoji.
LEAD = r"^[\W\d_]{0,16}+"
# Where a sentence or a clause begins.
OPENING = rf"(?:{LEAD}|[.!:;\u2014\u2013][*_]{{0,2}} [*_]{{0,2}}| - )"
# How much of a long line is read on each side of a keyword.
REACH = 1000
MARKS = re.compile(r"\A[\W\d_]{0,16}?(?=[^\W\d_]|[`\"])(?:(?:and|then|but|or|to) )?|\*\*|`")


class Cue:
    """A pattern over lower-case text, compiled when it is first needed."""

    def __init__(self, pattern: str, *keywords: str) -> None:
        self.source, self.keywords = pattern, keywords

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def quote(self, text: str) -> str | None:
        """The first match in a short text, with what follows it."""
        match = self.pattern.search(fold(text))
        return quoted(text[match.start() :]) if match else None

    def quotes(self, prompt: Markdown, folded: str | None = None) -> Iterator[str]:
        """A match for each line that has one and a keyword. `folded` can include the code."""
        text, seen = prompt.folded if folded is None else folded, set()
        for keyword in self.keywords:
            offset = text.find(keyword)
            while offset >= 0:
                start, end = _line_around(text, offset)
                if start not in seen and (match := self.pattern.search(text[start:end])):
                    yield quoted(prompt.text[start + match.start() : end])
                seen.add(start)
                offset = text.find(keyword, end)

    def first(self, prompt: Markdown, folded: str | None = None) -> str | None:
        return next(self.quotes(prompt, folded), None)


def _line_around(text: str, offset: int) -> tuple[int, int]:
    low, high = max(0, offset - REACH), offset + REACH
    end = text.find("\n", offset, high)
    return max(low, text.rfind("\n", low, offset) + 1), high if end < 0 else end


def fold(text: str) -> str:
    """Lower case, at the same offsets."""
    return text.replace("\u2019", "'").replace("\u0130", "i").lower()


def quoted(text: str) -> str:
    """The start of a passage, without its markup."""
    words = " ".join(MARKS.sub("", text[:200]).split())
    return code(shorten(re.split(r"(?<=[a-z]{2}[.!?]) (?=[A-Z])", words)[0], 70))
