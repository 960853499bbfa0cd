"""Read one YAML value as its schema asks. Each function raises ValueError with a sentence."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from rules.formats.own_files.documents import Node
from rules.formats.own_files.schemas import Schema
from rules.model.words import code, nearest, series

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
CURLY = re.compile("[\u2018\u201c](.*)[\u2019\u201d]", re.DOTALL)
NUMBER = re.compile(r"\$?((?:\d{1,15}(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?) ?(%?)", re.I | re.A)
WHOLE_NUMBER = re.compile(r"0*[0-9]{1,9}(\.0)?")


def text_of(node: Node) -> str:
    """The text that was meant, with the spaces around it."""
    if node.id != "scalar":
        raise ValueError("Expected a single value here. If it is one, quote it.")
    # A word processor's quotes would otherwise become part of a pattern, which then never matches.
    quoted = None if node.style else CURLY.fullmatch(node.value)
    text = str(quoted[1] if quoted else node.value)
    if node.style in ("|", ">"):
        text = text.rstrip("\n")
    # JSON writes a character beyond U+FFFF as two escapes, which YAML leaves apart.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def choice(word: str, choices: Sequence[str], noun: str) -> str:
    """The choice that the word spells, whatever its case and separators."""
    folded = _fold(word)
    for candidate in choices:
        if _fold(candidate) == folded:
            return candidate
    way_out = f"Use {series([code(candidate) for candidate in choices], 'or', 12)}."
    if close := nearest(word, choices, cutoff=0.6):
        way_out = f"Did you mean {code(close)}?"
    raise ValueError(f"{code(word)} is not {noun}. {way_out}")


def _fold(word: str) -> str:
    return re.sub(r"[-_\s\u200b]", "", normalize("NFKC", word).lower())


def boolean(word: str) -> bool:
    if word.lower() not in BOOLEANS:
        raise ValueError(f"Expected `true` or `false`, not {code(word.lower())}.")
    return BOOLEANS[word.lower()]


def whole_number(word: str, schema: Schema) -> int:
    least = schema.get("minimum", 0)
    if not WHOLE_NUMBER.fullmatch(word) or float(word) < least:
        wanted = f"a whole number above {least - 1}" if least else "a whole number"
        raise ValueError(f"Expected {wanted}, not {code(word)}.")
    return int(float(word))


def amount(word: str, schema: Schema, name: str) -> float:
    """A number from 0 up. A share, whose maximum is 1, may be written in per cent."""
    is_share = schema.get("maximum") == 1
    match = NUMBER.fullmatch(word.replace("_", ""))
    if not match or (match[2] and not is_share):
        raise ValueError(f"Expected a number such as `0.5`, not {code(word)}.")
    value = float(match[1]) / 100 if match[2] else float(match[1])
    if is_share and value > 1:
        raise ValueError(f"{code(name)} is a share from 0 to 1, not {code(word)}.")
    return value


def version(word: str, schema: Schema) -> int:
    known: int = schema["const"]
    if word not in (str(known), f"{known}.0"):
        raise ValueError(f"This reaudit reads {schema['title']}, not {code(word)}.")
    return known
