"""Every word of a prompt that has the shape of a path, whether or not it is meant as one."""

import re
from collections.abc import Container
from itertools import islice
from typing import NamedTuple

from rules.analysis.prompts.mentions import IF_THERE, MADE, OPTIONAL, STAND_IN, UNMEANT
from rules.formats.markdown import Line, Markdown
from rules.formats.patterns import late
from rules.hosts.places import any_of, layouts

MAX_WORDS, MAX_LEAD = 3000, 120
# A path from its first slash on. A pattern that starts with a letter is many times slower.
FROM_SLASH = late(r'/(?<=[\w.~}"-]/)[\w./-]{0,200}+', re.ASCII)
SIGN = any_of(filter(None, (layout.attachment.sign for layout in layouts())))
# What may stand before a path's first name, at the end of the text that leads up to it.
OPENING = late(
    rf"""(?:^|[\s`"'(\[*|=,;]|(?<!\w)[<>]|@\{{)(?P<sign>{SIGN})?
        (?P<anchor>\$\{{\w+(?::?-[^}}]*)?\}}"?|\$\w+"?|~)?(?P<name>[\w.-]*)\Z""",
    re.VERBOSE | re.ASCII,
)
# What follows the start of a pattern or of a template. Two stars after a name only close bold text.
UNFINISHED = late(r"[<{\[$%\\]|(?<=/)\*|\*(?!\*(?!/))")
EXTENSION = late(r"\.(?<=\w\.)[A-Za-z]\w{0,7}+(?![\w/-]|\.\w)", re.ASCII)


class PathWord(NamedTuple):
    offset: int  # of `written`
    sign: str  # the host's mark for a file that is sent with the prompt
    anchor: str  # a variable or `~`, as written and with its slash
    path: str  # what follows the anchor

    @property
    def written(self) -> str:
        return self.anchor + self.path

    @property
    def variable(self) -> str:
        """The name in the anchor, if there is one."""
        name = re.search(r"\w+", self.anchor)
        return name[0] if name else ""

    @property
    def name(self) -> str:
        return self.path.rstrip("/").rpartition("/")[2]

    @property
    def has_extension(self) -> bool:
        return bool(re.search(r"\w\.[A-Za-z]\w{0,7}\Z", self.path))


def path_words(page: Markdown) -> tuple[PathWord, ...]:
    """The words with a slash, in prose and in code, but not addresses or absolute paths."""
    matches = page.derive(_from_slashes)
    found = (_word_at(page.text, match) for match in matches if not _is_prose(page, match))
    return tuple(filter(None, found))


def _from_slashes(page: Markdown) -> list[re.Match[str]]:
    return list(islice(FROM_SLASH.finditer(page.text), MAX_WORDS))


def _is_prose(page: Markdown, match: re.Match[str]) -> bool:
    """Whether it is such as "CI/CD": two plain words, outside code."""
    is_pair = match[0][1:].rstrip(".").isalnum() and page.text[match.start() - 1].isalnum()
    ends_a_span = page.text.startswith("`", match.end())
    return is_pair and not ends_a_span and page.region_at(match.start()) is None


def words_ending_in(page: Markdown, names: Container[str]) -> list[PathWord]:
    """Those whose last name has a dot and is one of these. It is much quicker than finding all."""
    found = []
    for match in page.derive(_from_slashes):
        name = match[0].rstrip(".").rpartition("/")[2]
        if "." in name and name in names and (word := _word_at(page.text, match)):
            found.append(word)
    return found


def _word_at(text: str, match: re.Match[str]) -> PathWord | None:
    if UNFINISHED.match(text, match.end()):
        return None
    slash = match.start()
    opening = OPENING.search(text, _word_start(text, slash), slash)
    if not opening or bool(opening["anchor"]) == bool(opening["name"]):
        return None
    rest = match[0] if match[0].endswith("/..") else match[0].rstrip(".")
    sign = opening["sign"] or ""
    if opening["anchor"]:
        return PathWord(opening.start("anchor"), sign, opening["anchor"] + "/", rest[1:])
    return PathWord(opening.start("name"), sign, "", opening["name"] + rest)


def _word_start(text: str, offset: int) -> int:
    """The offset of the space or line feed before the word that holds `offset`."""
    floor = max(offset - MAX_LEAD, 0)
    return max(text.rfind(" ", floor, offset), text.rfind("\n", floor, offset), floor)


def bare_names(page: Markdown) -> tuple[PathWord, ...]:
    """The file names that stand with no folder before them."""
    found = []
    for match in islice(EXTENSION.finditer(page.text), MAX_WORDS):
        opening = OPENING.search(page.text, _word_start(page.text, match.start()), match.start())
        if opening and opening["name"] and not opening["anchor"]:
            name = opening["name"] + match[0]
            found.append(PathWord(opening.start("name"), opening["sign"] or "", "", name))
    return tuple(found)


def around(line: Line, word: PathWord) -> tuple[str, str]:
    """The text of its line just before a word, and just after it."""
    start = word.offset - line.start
    end = start + len(word.written)
    return line.raw[max(start - 100, 0) : start - len(word.sign)], line.raw[end : end + 100]


def may_be_absent(line: Line, word: PathWord) -> bool:
    """Whether the words around it show an example, an output, or a file that is optional."""
    before, after = around(line, word)
    if STAND_IN.search(word.path) or "..." in word.path or IF_THERE.match(after):
        return True
    return bool(MADE.search(before) or UNMEANT.search(before) or OPTIONAL.search(before + after))
