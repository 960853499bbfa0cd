"""Bytes as text, for files that reaudit reads for itself. What a host does is in `faults`."""

import logging
import re
from typing import NamedTuple


class SavedText(NamedTuple):
    text: str  # without a byte order mark
    encoding: str
    mark: bytes  # the byte order mark, if there is one


def open_saved(data: bytes) -> SavedText:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, and how it was saved.

    Statistical detectors misread short files, and a result's hash needs one answer everywhere.
    """
    from bs4.dammit import UnicodeDammit  # late: most projects have none of these files

    logging.getLogger("bs4.dammit").disabled = True  # it warns of an empty file
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    mark = data[: len(data) - len(found.detector.markup)]
    return SavedText(found.unicode_markup or "", found.original_encoding or "utf-8", mark)


def decode(data: bytes) -> str:
    """The text with `\\n` line endings, and without the marks that editors put at its ends."""
    return re.sub(r"\r\n?", "\n", open_saved(data).text.lstrip("\ufeff").rstrip("\x1a"))
