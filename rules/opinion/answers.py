"""Check a model's answers. It has read a stranger's file, so its words are a stranger's too."""

import json
import re
from collections.abc import Sequence
from typing import Any

from rules.formats.patterns import late
from rules.formats.secrets import MASK, mask
from rules.model.words import shorten
from rules.opinion.model import Assessment, Brief, ConfirmedOverlap, Listed, PassageKind
from rules.opinion.questions import CRITERIA, LONGEST_TEXT, TIERS, in_order

LONGEST_SENTENCE = 300
LONGEST_PASSAGE = 600  # as for a concise description
SHORTEST_QUOTE = 4  # characters; any file has a shorter one somewhere
# Models straighten quotation marks and drop emphasis as they copy.
TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "*`")
# What a host would act on, and a reader might not notice: an address, a file to include, a
# command to run, a variable, or markup that hides text.
ACTIVE = late(r"\S*(?:://|www\.|@|\$|<)\S*|!`[^`]*`?|```\S*")


class Discarded(Exception):
    """The answer is not in its schema, or quotes what is not there."""


def read_pair(answer: str, one: Listed, other: Listed) -> ConfirmedOverlap | None:
    """The overlap, if the model confirms one. Raises Discarded."""
    fields = _object(answer)
    if _choice(fields, ("overlap", "bounded", "distinct")) != "overlap":
        return None
    for key, listed in zip(("quote_a", "quote_b"), in_order(one, other), strict=True):
        _quotation(fields, key, listed.description)
    return ConfirmedOverlap(other, _sentence(fields, "request"), _sentence(fields, "reason"))


def read_assessments(answer: str, brief: Brief) -> tuple[list[Assessment], int]:
    """The assessments that hold, and how many were discarded.

    Raises Discarded if the answer has no JSON object.
    """
    fields = _object(answer)
    kept, discarded = [], 0
    for criterion in CRITERIA[brief.kind]:
        try:
            if assessment := _assessment(criterion, fields.get(criterion), brief.text):
                kept.append(assessment)
        except Discarded:
            discarded += 1
    return kept, discarded


def _assessment(criterion: str, fields: object, sent: str) -> Assessment | None:
    if not isinstance(fields, dict):
        raise Discarded
    verdicts = TIERS if criterion == "tier" else ("yes", "no")
    verdict = _choice(fields, (*verdicts, "unclear"))
    # What seems to be missing from a long file may be in the part that was not sent.
    if verdict == "unclear" or (verdict == "no" and len(sent) >= LONGEST_TEXT):
        return None
    quote = _quotation(fields, "quote", sent)
    return Assessment(criterion, verdict, quote, _sentence(fields, "reason"))


def read_wording(
    answer: str, brief: Brief, wanted: Sequence[PassageKind]
) -> dict[PassageKind, str]:
    """The wanted passages that it wrote. Raises Discarded if any is unfit for the file."""
    fields = _object(answer)
    if fields.keys().isdisjoint(wanted):
        raise Discarded
    given = [passage for passage in wanted if fields.get(passage) not in (None, "")]
    written = {passage: _text(fields, passage) for passage in given}
    if not all(_is_fit(text, brief) for text in written.values()):
        raise Discarded
    return written


def _is_fit(text: str, brief: Brief) -> bool:
    if len(text) > LONGEST_PASSAGE or not text.isprintable():
        return False
    if MASK in text or mask(text) != text:
        return False
    return all(active.rstrip(".,;") in brief.text for active in ACTIVE.findall(text))


def _object(answer: str) -> dict[str, Any]:
    # Models like to wrap JSON in a fence or a sentence, and some think aloud first.
    answer = answer.rpartition("</think>")[2]
    try:
        fields: dict[str, Any] = json.loads(answer[answer.find("{") : answer.rfind("}") + 1])
    except (ValueError, RecursionError):
        raise Discarded from None
    return fields


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if not isinstance(value, str) or not value.strip():
        raise Discarded
    return " ".join(value.split())


def _choice(fields: dict[str, Any], verdicts: Sequence[str]) -> str:
    verdict = _text(fields, "verdict").lower()
    if verdict not in verdicts:
        raise Discarded
    return verdict


def _sentence(fields: dict[str, Any], key: str) -> str:
    return shorten(mask(_text(fields, key)[: LONGEST_SENTENCE * 4]), LONGEST_SENTENCE)


def _quotation(fields: dict[str, Any], key: str, sent: str) -> str:
    quote = _text(fields, key)
    plain = _plain(quote)
    if len(re.sub(r"\W", "", plain)) < min(SHORTEST_QUOTE, len(sent)) or plain not in _plain(sent):
        raise Discarded
    return shorten(quote, LONGEST_SENTENCE)


def _plain(text: str) -> str:
    return " ".join(text.translate(TYPOGRAPHY).casefold().split())
