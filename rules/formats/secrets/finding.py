"""Run the detectors over a text, and merge what they find."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from string import ascii_letters, digits
from typing import Any

from rules.formats.patterns import late
from rules.formats.secrets import labels, vendors
from rules.formats.secrets.model import Secret
from rules.formats.secrets.values import is_random

MASK = "[masked]"
_LONG_WORD = late(r"[A-Za-z0-9+/_-]{32,}={0,2}")
_LONG_VALUE = late(r"(?<![\w.~+/=:-])(?=[\w.~+/=:-]{20})[\w.~+/=:-]*\d")
_CONTEXT = 250  # characters, for the label before a value
_BLOB = 1500  # characters of Base64 in a row
_BLOBS = late(rf"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{{{_BLOB},}}")
_BASE64_AS_DOTS = bytes.maketrans(f"{ascii_letters}{digits}+/.".encode(), b"." * 64 + b" ")
_RUN = 12  # letters and digits, with a digit among them
_WITH_A_DIGIT = "|".join(
    [*(rf"[A-Za-z]{{{n}}}\d[A-Za-z\d]{{{_RUN - 1 - n}}}" for n in range(_RUN)), r"[A-Za-z]{12,}\d"]
)
_SIGNS = (
    # From the word's start, or RE2 would follow a dozen matches at once, and run out of states.
    rf"(?:^|[^A-Za-z\d])(?:{_WITH_A_DIGIT})",
    *(shape for _, shape, sure_from in vendors.OWN_SHAPES if sure_from),
    "[A-Z]{20}",
    r"://[^\s:/@]*:[^\s/@]+@",
)
# Every sure secret holds this, except a private key and a plain password in settings.
KEY_SIGN = "|".join(_SIGNS)
_KEY_WORD = rf"(?:{KEY_SIGN})\S*"


def find_secrets(text: str, *, is_settings: bool = False) -> list[Secret]:
    """The sure secrets, in order. Placeholders, examples and references are not among them.

    `is_settings` says that the text configures a program, such as a server with its `env` and
    `headers`. Then a password counts that is too plain to be told from an example in prose.
    """
    found = list(_in_whole_text(text, is_settings))
    text = _without_blobs(text)
    stretches = _stretches(text, _KEY_WORD)
    for start, end in stretches:
        found += vendors.own_shapes(text, start, end)
    found += vendors.library_shapes(text, [s for s in stretches if vendors.may_be_sure(text, *s)])
    for start, end in stretches:
        found += labels.url_passwords(text, start, end)
        if labels.may_be_labelled(text, start, end) and _LONG_VALUE.search(text, start, end):
            found += labels.labelled(text, start, end)
    return _merged(secret for secret in found if secret.is_sure)


def find_possible_secrets(text: str) -> list[Secret]:
    """All that is worth masking, in order. It includes `find_secrets` and is much slower."""
    found = find_secrets(text)
    found += (replace(secret, is_sure=False) for secret in _candidates(text))
    return _merged(found)


def mask(text: str, secrets: Iterable[Secret] | None = None) -> str:
    """The text with MASK for each of these secrets, or else for each possible one."""
    if secrets is not None:
        return _replaced(text, _merged(secrets))
    masked = _replaced(text, find_possible_secrets(text))
    # Taking a key out can bring a label and its value together.
    return text if masked == text else _replaced(masked, find_possible_secrets(masked))


def mask_sure(text: str) -> str:
    """The text with MASK for each sure secret, where masking in doubt would spoil it."""
    return _replaced(text, find_secrets(text))


def _replaced(text: str, secrets: list[Secret]) -> str:
    pieces, at = [], 0
    for secret in secrets:
        pieces += [text[at : secret.start], MASK]
        at = secret.end
    return "".join([*pieces, text[at:]])


def _in_whole_text(text: str, is_settings: bool) -> Iterator[Secret]:
    if "PRIVATE KEY" in text:
        yield from vendors.private_keys(text)
    if is_settings:
        for start, end in _stretches(text, rf"{labels.SETTING_SIGN}[^\n]*"):
            yield from labels.settings(text, start, end)


def _candidates(text: str) -> Iterator[Secret]:
    yield from _in_whole_text(text, is_settings=True)
    yield from vendors.own_shapes(text, 0, len(text))
    yield from labels.url_passwords(text, 0, len(text))
    yield from labels.labelled(text, 0, len(text))
    yield from vendors.library_shapes(text, _stretches(text, _KEY_WORD))
    for word in _LONG_WORD.finditer(text):
        if is_random(word[0]):
            yield Secret(word.start(), word.end(), "Random text", is_sure=False)


def _without_blobs(text: str) -> str:
    """The text with spaces for embedded images and archives, which are slow to search."""
    if b"." * _BLOB not in text.encode("ascii", "replace").translate(_BASE64_AS_DOTS):
        return text
    return _BLOBS.sub(lambda blob: " " * len(blob[0]), text)


def _stretches(text: str, sign: str) -> list[tuple[int, int]]:
    """Each match of the sign, with what leads up to it. One quick pass rules out most texts."""
    stretches: list[tuple[int, int]] = []
    for hit in _compiled(sign).finditer(text.encode("ascii", "replace")):  # offsets stay the same
        start, end = max(hit.start() - _CONTEXT, 0), hit.end()
        if stretches and start <= stretches[-1][1]:
            start = stretches.pop()[0]
        stretches.append((start, end))
    return stretches


@cache
def _compiled(sign: str) -> Any:
    import re2  # type: ignore[import-untyped]

    return re2.compile(sign.encode())


def _merged(secrets: Iterable[Secret]) -> list[Secret]:
    """One secret for those that overlap. It has the kind of the first that is sure, if any is."""
    ranked = sorted(enumerate(secrets), key=lambda pair: pair[1].start)
    groups: list[list[tuple[int, Secret]]] = []
    reached = 0
    for rank, secret in ranked:
        if not groups or secret.start >= reached:
            groups.append([])
        groups[-1].append((rank, secret))
        reached = max(reached, secret.end)
    return [_joined(group) for group in groups]


def _joined(group: list[tuple[int, Secret]]) -> Secret:
    _, best = min(group, key=lambda pair: (not pair[1].is_sure, pair[0]))
    return replace(best, start=group[0][1].start, end=max(secret.end for _, secret in group))
