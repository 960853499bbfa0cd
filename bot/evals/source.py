"""Read a trace file in pieces of bounded size, whatever its lines and strings are like."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from bs4.dammit import EncodingDetector

from rules.evals.judging.trajectory import CUT_MARK

PIECE = 1 << 16
LONGEST_STRING = 4_000_000
_BETWEEN_ESCAPES = re.compile(r"\\(?!u[dD][c-fC-F])|(?<=[^\\]{6})")


def open_text(path: Path) -> TextIO:
    """The file as a stream of text. Windows PowerShell writes UTF-16 when output is redirected."""
    raw = path.open("rb")
    start = raw.peek(4)
    rest, encoding = EncodingDetector.strip_byte_order_mark(start)
    raw.read(len(start) - len(rest))
    return io.TextIOWrapper(raw, encoding or "utf-8", errors="replace")


def pieces(file: TextIO) -> Iterator[tuple[int, str]]:
    """Each piece with its line's number. Only a long line comes in more than one."""
    number = 0
    while piece := file.readline(PIECE):
        number += 1
        if piece.endswith("\n"):
            yield number, piece
        else:
            yield from ((number, part) for part in _shortened(_rest_of_line(piece, file)))


def _rest_of_line(piece: str, file: TextIO) -> Iterator[str]:
    yield piece
    while not piece.endswith("\n") and (piece := file.readline(PIECE)):
        yield piece


def _shortened(parts: Iterator[str]) -> Iterator[str]:
    """The same JSON, with each string that passes the limit cut and marked."""
    in_string = is_dropping = False
    length, carried = 0, ""
    for part in parts:
        part = carried + part
        # In `plain`, a quote delimits a string and a backslash starts an escape.
        plain = part.replace("\\\\", "\\_").replace('\\"', "\\_")
        carried = "\\" if plain.endswith("\\") else ""
        part = part[: len(part) - len(carried)]
        quote = plain.find('"')
        if quote >= 0:
            yield part[quote:] if is_dropping else part
            if plain.count('"') % 2 == 1:
                in_string = not in_string
            length, is_dropping = 0, False
        elif not is_dropping:
            length += len(part)
            cut = _BETWEEN_ESCAPES.search(plain) if in_string and length > LONGEST_STRING else None
            is_dropping = cut is not None
            yield part[: cut.start()] + CUT_MARK if cut else part
