"""A quick look at a file's bytes, which tells which of the slower readers it needs."""

import codecs
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import Any

import re2  # type: ignore[import-untyped]

from rules.formats.invisible import ESCAPED_TAG, FEWEST_ESCAPED
from rules.formats.secrets.finding import KEY_SIGN
from rules.formats.secrets.labels import SETTING_SIGN
from rules.model.fix import decode, encode


class Sign(IntEnum):
    INVISIBLE = 0
    COMMENT = 1
    CODE = 2
    KEY = 3
    SETTING = 4


SNIFFED = 8000  # bytes; git also calls a file binary by a NUL among these
FETCHERS = "curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod"
RUNNERS = r"(?:ba|z|da|k|a|fi|pw)?sh|python[\d.]*|node|ruby|perl|php|source|iex|invoke-expression"
# It matches on a line of every command that `code.py` would report. A counted repeat would
# multiply RE2's states, and make it many times slower.
CODE_SIGN = (
    rf"(?i:\|[ \t]*(?:\\?\r?\n[ \t>]*)?(?:(?:sudo|env)(?: +[\w=-]+)* +)?(?:/[\w/]*/)?(?:{RUNNERS})"
    r"(?:\s*[`\"';&)]|\s*\\?\r?\n| +[^ |]|$)"
    rf"|(?:[$<]\(|`) ?(?:{FETCHERS}) [^\n]*\)[\"']|<\( ?(?:{FETCHERS}) |eval [$`]"
    rf"|(?:curl|wget) [^\n]*(?:&&|;) *(?:sudo )?(?:(?:{RUNNERS}) |chmod )"
    r"|base(?:64|32|nc)(?: +-[\w-]+)* +--?[a-z]?d|xxd(?: +-\w+)* +-p?r|openssl [\w -]* -d\b"
    r"|\biex\b|invoke-expression|(?:powershell|pwsh)(?:\.exe)?(?: +[\w-]+)* +-e[cn]? *\w"
    r"|(?:exec|eval|function|system|execsync) ?\([^\n]*"
    r"(?:decode|atob|fromhex|unhexlify|base64|urlopen|requests\.get|httpx\.get|fetch\())"
)
PATTERNS = {
    # As UTF-8. Emoji selectors and joiners are common, so they count beside ASCII or in a run.
    Sign.INVISIBLE: (
        r"\xe2\x80[\x8b\x8c\xab\xad\xae]|\xe2\x81[\xa0-\xaf]|\xf3\xa0|.\xef\xbb\xbf|\n\xef\xbb\xbf"
        r"|\xcd\x8f|\xe1\x85[\x9f\xa0]|\xe1\x9e[\xb4\xb5]|\xe1\xa0[\x8b-\x8f]|\xe3\x85\xa4"
        r"|\xef\xbe\xa0|[\x00-\x7f](?:\xe2\x80\x8d|\xef\xb8[\x80-\x8f])"
        r"|(?:\xc2\xad|\xd8\x9c|\xe2\x80[\x8d-\x8f\xaa\xac]|\xef\xb8[\x80-\x8f]){3}"
        rf"|{ESCAPED_TAG}{{{FEWEST_ESCAPED}}}"
    ),
    Sign.COMMENT: r"<!--|\]: *(?:#|<>) +[(\"']",
    Sign.CODE: CODE_SIGN,
    Sign.KEY: f"{KEY_SIGN}|PRIVATE KEY",
    Sign.SETTING: SETTING_SIGN,
}
# Searched together, these would need so many states that building them outweighs a second pass.
GROUPS = ((Sign.INVISIBLE, Sign.COMMENT, Sign.CODE, Sign.SETTING), (Sign.KEY,))


def signs_in(data: bytes) -> frozenset[int]:
    """The signs that a file has. A binary one has none."""
    if encoding := wide_encoding(data):
        data = encode(text_of(data))
    if not encoding and b"\0" in data[:SNIFFED] and not _is_mostly_text(data[:SNIFFED]):
        return frozenset()
    return frozenset(group[n] for group in GROUPS for n in _patterns(group).Match(data) or ())


def code_signs(text: str) -> Iterator[int]:
    """The offsets at which a text has the sign of code."""
    for sign in _code_pattern().finditer(text.encode("ascii", "replace")):  # offsets stay the same
        yield sign.start()


def text_of(data: bytes) -> str:
    """A file's text, with its byte order mark and its line endings."""
    encoding = wide_encoding(data)
    return data.decode(encoding, "replace") if encoding else decode(data)


def wide_encoding(data: bytes) -> str | None:
    """The form of UTF-16 that a file's byte order mark names, if it does."""
    return {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2])


def _is_mostly_text(start: bytes) -> bool:
    """Whether few of these bytes are control characters.

    A NUL alone does not make a file binary here: a prompt with one still loads, while git no longer
    shows its diff.
    """
    controls = len(start) - len(start.translate(None, bytes(range(9))))
    return controls <= max(len(start) // 100, 1)


@cache
def _patterns(signs: tuple[Sign, ...]) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    patterns = re2.Set.SearchSet(options)
    for sign in signs:
        patterns.Add(PATTERNS[sign].encode())
    patterns.Compile()
    return patterns


@cache
def _code_pattern() -> Any:
    return re2.compile(CODE_SIGN.encode())
