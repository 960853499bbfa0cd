"""Cut a description into the requests that it invites."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.analysis.overlap.lexicon import terms_of_each, weigh
from rules.formats.patterns import late

FEWEST_TERMS = 2  # one word alone is a topic, not a request
QUOTED = late(r"(?<!\w)(?:[\"\u201c]([^\"\u201c\u201d]{3,100})[\"\u201d]|'(.{3,100}?)')(?!\w)")
BREAK = late(r"[,;:()\u2013\u2014]| - | (?:or|and|including|such as) ")


class Claim(NamedTuple):
    """One request that a description invites."""

    text: str
    terms: frozenset[str]
    weight: float
    is_quoted: bool  # its author gives it as the very words of a request


def quoted_triggers(sentences: Sequence[str]) -> list[Claim]:
    quoting = [sentence for sentence in sentences if _may_quote(sentence)]
    quoted = [match[1] or match[2] for sentence in quoting for match in QUOTED.finditer(sentence)]
    return _claims(quoted, is_quoted=True)


def clauses_and_items(sentences: Sequence[str]) -> list[Claim]:
    rest = [QUOTED.sub(",", text) if _may_quote(text) else text for text in sentences]
    return _claims(BREAK.split(",".join(rest)), is_quoted=False)


def _may_quote(sentence: str) -> bool:
    return "'" in sentence or '"' in sentence or "\u201d" in sentence


def _claims(texts: Sequence[str], is_quoted: bool) -> list[Claim]:
    return [
        Claim(text, found, weigh(found), is_quoted)
        for text, found in zip(texts, terms_of_each(texts), strict=True)
        if len(found) >= FEWEST_TERMS
    ]
