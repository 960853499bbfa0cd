"""Finding a telling phrase cheaply: look for a keyword, and only then read its line."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from rules.formats.keywords import Keywords
from rules.formats.markdown import SHELL_FENCES, Markdown, fold
from rules.formats.patterns import late
from rules.model.words import code, shorten

# What can stand before a line's first word: markers, numbers, emphasis and emoji.
LEAD = r"^[\W\d_]{0,16}+"
# Where a sentence or a clause begins.
OPENING = rf"(?:{LEAD}|[.!:;\u2014\u2013][*_]{{0,2}} [*_]{{0,2}}| - )"
# How much of a long line is read on each side of a keyword.
REACH = 1000
LONGEST_QUOTE = 70
COMMAND_FENCES = frozenset({*SHELL_FENCES, "powershell"})
MARKS = late(r"\A[\W\d_]{0,16}?(?=[^\W\d_]|[`\"])(?:(?:and|then|but|or|to) )?|\*\*|`")
NEXT_SENTENCE = late(r" (?<=\w{2}[.!?] )(?=[A-Z])")
SENTENCE_END = late(r"[.!?](?:\s|$)")
# Masking is slow, so only a text that could hold a secret is masked.
PLAIN_WORDS = late(r"(?:[A-Za-z]{0,19}+(?:[^A-Za-z\d:=]|\Z))*+")
MAY_BE_SECRET = late(
    r"[A-Za-z0-9]{20}|\d[A-Za-z0-9]{7}|[A-Za-z0-9]{7}\d|://\S+@"
    r"|(?i:password|passwd|secret|token|key)\S{0,3} ?[=:] ?\S{6}"
)

_KEYWORDS: set[str] = set()  # of every cue


class Sighting(NamedTuple):
    """One match of a cue in a prompt."""

    prompt: Markdown
    match: re.Match[str]  # in the lower-case line
    line_start: int  # the offset of that line in the prompt

    @property
    def line(self) -> str:
        return self.match.string

    @property
    def start(self) -> int:
        return self.line_start + self.match.start()

    @property
    def end(self) -> int:
        return self.line_start + self.match.end()

    @property
    def number(self) -> int:
        """Its line in the file."""
        return self.prompt.number(self.start)

    @property
    def before(self) -> str:
        """What precedes it in its sentence."""
        return SENTENCE_END.split(self.line[: self.match.start()])[-1]

    @property
    def after(self) -> str:
        """What follows it in its sentence."""
        return SENTENCE_END.split(self.line[self.match.end() :], maxsplit=1)[0]

    @property
    def quote(self) -> str:
        """The match as it is written, with what follows it."""
        return quoted(self.prompt.text[self.start : self.line_start + len(self.line)])


class Cue:
    """A pattern over lower-case text, compiled when it is first needed."""

    def __init__(self, pattern: str, *keywords: str) -> None:
        self.source, self.keywords = pattern, keywords
        _KEYWORDS.update(keywords)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def quote(self, text: str) -> str | None:
        """The first match in a short text, with what follows it."""
        match = self.pattern.search(fold(text))
        return quoted(text[match.start() :]) if match else None

    def sightings(self, prompt: Markdown, *, with_code: bool = False) -> Iterator[Sighting]:
        """The matches in the lines that have a keyword, keyword by keyword."""
        text, seen = prompt.derive(_whole_folded) if with_code else prompt.folded, set()
        keywords = self.keywords if with_code else _present(prompt, self.keywords)
        for keyword in keywords:
            offset = text.find(keyword)
            while offset >= 0:
                start, end = _line_around(text, offset)
                if start not in seen:
                    seen.add(start)
                    for match in self.pattern.finditer(text[start:end].rstrip("\r")):
                        yield Sighting(prompt, match, start)
                offset = text.find(keyword, end)

    def first(self, prompt: Markdown) -> Sighting | None:
        return next(self.sightings(prompt), None)


def _present(prompt: Markdown, keywords: Iterable[str]) -> Iterator[str]:
    """The keywords that the prompt's prose holds. One pass looks for those of every cue."""
    found = prompt.derive(_keyword_search(len(_KEYWORDS)))
    return filter(found.__contains__, keywords)


@cache
def _keyword_search(count: int) -> Callable[[Markdown], set[str]]:
    """`count` changes when a module that is imported later brings more cues."""
    keywords = Keywords(frozenset(_KEYWORDS))
    return lambda prompt: keywords.found_in(prompt.folded)


def _whole_folded(prompt: Markdown) -> str:
    return fold(prompt.text)


def _line_around(text: str, offset: int) -> tuple[int, int]:
    low, high = max(0, offset - REACH), offset + REACH
    end = text.find("\n", offset, high)
    return max(low, text.rfind("\n", low, offset) + 1), high if end < 0 else end


def quoted(text: str) -> str:
    """The start of a passage, without its markup, as a span."""
    words = " ".join(MARKS.sub("", text[:REACH]).split())
    return shown(NEXT_SENTENCE.split(words, maxsplit=1)[0].removesuffix("."))


def shown(text: str) -> str:
    """A short span of a file's text, with any secret masked."""
    start = text[: 2 * LONGEST_QUOTE]
    if not PLAIN_WORDS.fullmatch(start) and MAY_BE_SECRET.search(start):
        from rules.formats.secrets import mask  # late: few quotes need it

        text = mask(text[:REACH])
    return code(shorten(text, LONGEST_QUOTE))
