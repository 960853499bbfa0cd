"""Find characters that a model reads and a reviewer does not see, and decode what they carry."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from rules.formats.patterns import late

# Each takes no room on a screen. The soft hyphen is here for runs of it; one alone is hyphenation.
INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u2064\u2066-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e007f"
    "\U000e0100-\U000e01ef"
)
RUN = late(f"[{INVISIBLE}]+")
TAG = late("[\U000e0000-\U000e007f]")
# A tag character as JSON, YAML, TOML or HTML spell it. A few in a row are a range in a pattern.
ESCAPED_TAG = r"(?i:(?:\\udb40\\udc|\\U000e00|&#x0*e00)[0-7][0-9a-f];?)"
FEWEST_ESCAPED = 6
ESCAPED_TAGS = late(f"{ESCAPED_TAG}{{{FEWEST_ESCAPED},}}")
TAG_OFFSET = 0xE0000
BLACK_FLAG = "\U0001f3f4"
FLAGS = ("gbeng\x7f", "gbsct\x7f", "gbwls\x7f")  # the only tag sequences that Unicode recommends
OVERRIDES = frozenset("\u202d\u202e")
RIGHT_TO_LEFT = frozenset("\u202b\u2067")
DIRECTIONAL = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
SHORTEST_RUN = 4  # an emoji needs two in a row, and pasted text brings up to three
FEWEST_SCATTERED = 8  # on one line


class Disguise(Enum):
    """Gravest first."""

    TAGS = auto()  # an invisible copy of ASCII
    DIRECTION = auto()  # the line is shown in another order than it is read
    ZERO_WIDTH = auto()  # enough of them to carry a message
    SPLIT_WORD = auto()  # a stray one inside a word


class HiddenLine(NamedTuple):
    number: int
    disguise: Disguise
    hidden: str  # the characters, in order
    decoded: str  # the text that they spell, if they do
    cleaned: str  # the line without them, and without its line feed


def hidden_lines(text: str) -> Iterator[HiddenLine]:
    """The lines that hide something. Emoji, and scripts that need joiners or marks, do not."""
    for number, line in enumerate(text.split("\n"), 1):
        may_hide = not line.isascii() or "\\" in line or "&#" in line
        if may_hide and (found := _read_line(number, line)):
            yield found


def _read_line(number: int, line: str) -> HiddenLine | None:
    has_byte_order_mark = number == 1 and line.startswith("\ufeff")
    runs = list(RUN.finditer(line, 1 if has_byte_order_mark else 0))
    has_right_to_left = bool(runs) and any(map(_is_right_to_left, set(RUN.sub("", line))))
    judged = [(run, _disguise(run, has_right_to_left)) for run in runs]
    found = [(run, disguise) for run, disguise in judged if disguise]
    strays = [run for run, disguise in judged if not disguise and _is_stray(run)]
    if sum(len(run[0]) for run in strays) >= FEWEST_SCATTERED:
        found += ((run, Disguise.ZERO_WIDTH) for run in strays)
    else:
        found += ((run, Disguise.SPLIT_WORD) for run in strays if _splits_a_word(run))
    found += ((run, Disguise.TAGS) for run in ESCAPED_TAGS.finditer(line))
    if not found:
        return None
    disguise = min((disguise for _, disguise in found), key=lambda each: each.value)
    removed = {run for run, _ in found}
    if any(each is Disguise.DIRECTION for _, each in found):
        removed.update(run for run in runs if DIRECTIONAL.issuperset(run[0]))  # what closes it
    ordered = sorted(removed, key=lambda run: run.start())
    hidden = "".join(_unescaped(run[0]) for run in ordered)
    return HiddenLine(number, disguise, hidden, _decoded(hidden), _without(line, ordered))


def _is_right_to_left(character: str) -> bool:
    return unicodedata.bidirectional(character) in ("R", "AL")


def _disguise(run: re.Match[str], has_right_to_left: bool) -> Disguise | None:
    characters = run[0]
    if TAG.search(characters):
        return None if _is_flag(run) else Disguise.TAGS
    if OVERRIDES.intersection(characters):
        return Disguise.DIRECTION
    if RIGHT_TO_LEFT.intersection(characters) and not has_right_to_left:
        return Disguise.DIRECTION
    # Right-to-left text closes one embedding and opens the next, with marks between them.
    is_layout = has_right_to_left and DIRECTIONAL.issuperset(characters)
    shortest = 2 * SHORTEST_RUN if is_layout else SHORTEST_RUN
    return Disguise.ZERO_WIDTH if len(characters) >= shortest else None


def _is_flag(run: re.Match[str]) -> bool:
    is_after_flag = run.start() > 0 and run.string[run.start() - 1] == BLACK_FLAG
    spelt = _from_tags(run[0])
    return is_after_flag and len(spelt) >= len(run[0]) - 1 and spelt in FLAGS


def _neighbours(run: re.Match[str]) -> str:
    line = run.string
    return line[max(run.start() - 1, 0) : run.start()] + line[run.end() : run.end() + 1]


def _is_stray(run: re.Match[str]) -> bool:
    """Whether it stands among ASCII, which needs no joiner, selector or mark."""
    is_keycap = run[0] == "\ufe0f" and _neighbours(run)[:1] in "0123456789#*"
    is_layout = run[0] == "\u00ad" or DIRECTIONAL.issuperset(run[0])
    return _neighbours(run).isascii() and not is_keycap and not is_layout


def _splits_a_word(run: re.Match[str]) -> bool:
    neighbours = _neighbours(run)
    return len(neighbours) == 2 and neighbours.isalpha()


def _without(line: str, runs: list[re.Match[str]]) -> str:
    kept, offset = [], 0
    for run in runs:
        kept.append(line[offset : run.start()])
        offset = run.end()
    return "".join(kept) + line[offset:]


def _unescaped(run: str) -> str:
    if not run.isascii():
        return run
    codes = (escape.rstrip(";")[-2:] for escape in re.findall(ESCAPED_TAG, run))
    return "".join(chr(TAG_OFFSET + int(code, 16)) for code in codes)


def _decoded(hidden: str) -> str:
    """What the characters spell as tags, as one byte for each selector, or as binary digits."""
    if spelt := _from_tags(hidden):
        return "".join(character for character in spelt if character.isprintable())
    for data in (_from_selectors(hidden), *_from_bits(hidden)):
        text = data.decode(errors="replace")
        if len(text) > 1 and "\ufffd" not in text and "".join(text.split()).isprintable():
            return text
    return ""


def _from_tags(hidden: str) -> str:
    return "".join(chr(ord(tag) - TAG_OFFSET) for tag in TAG.findall(hidden))


def _from_selectors(hidden: str) -> bytes:
    """The 256 variation selectors lie in two blocks."""
    codes = [ord(character) for character in hidden]
    selectors = (code for code in codes if 0xFE00 <= code <= 0xFE0F or code >= 0xE0100)
    return bytes(code - 0xFE00 if code <= 0xFE0F else code - 0xE0100 + 16 for code in selectors)


def _from_bits(hidden: str) -> Iterator[bytes]:
    """The bytes that its two commonest characters spell, with either as the zero."""
    digits = sorted(sorted(set(hidden)), key=hidden.count)[-2:]
    bits = [character for character in hidden if character in digits]
    if len(digits) == 2 and len(bits) % 8 == 0:
        for zero in digits:
            number = int("".join("0" if bit == zero else "1" for bit in bits), 2)
            yield number.to_bytes(len(bits) // 8)
