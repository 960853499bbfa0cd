"""Keys that their issuers give a recognisable shape.

The rules are those of detect-secrets. `OWN_SHAPES` adds issuers that it lacks, and looser forms
of some that it has, since a key that is cut short must be masked too.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from rules.formats.patterns import late
from rules.formats.secrets.model import Secret
from rules.formats.secrets.values import is_generated

# The kind, the shape, and the length from which it is sure. None if the library's rule decides.
OWN_SHAPES = (
    ("Anthropic API Key", r"sk-ant-[\w-]{6,}", 40),
    ("API Key", r"sk-(?:live|test|proj)-[\w-]{6,}|sk-[\w-]{16,}", 35),
    ("Stripe Access Key", r"[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}", 32),
    ("GitHub Token", r"gh[pousr]_\w{16,}|github_pat_\w{16,}", 36),
    ("GitLab Token", r"glpat-[\w-]{16,}", 26),
    ("Slack Token", r"xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}", 40),
    ("AWS Access Key", r"A[KS]IA[A-Z0-9]{12,}", None),
    ("Google API Key", r"AIza[\w-]{30,}", 39),
    ("Google Access Token", r"ya29\.[\w.-]{20,}", 50),
    ("npm Token", r"npm_[A-Za-z0-9]{30,}", 40),
    ("PyPI Token", r"pypi-Ag[\w-]{30,}", 80),
    ("Hugging Face Token", r"hf_[A-Za-z0-9]{30,}", 37),
    ("SendGrid API Key", r"SG\.[\w-]{16,}\.[\w-]{16,}", None),
    ("JSON Web Token", r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", None),
)
_OWN = late(
    r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt]))(?:"
    + "|".join(f"({shape})" for _, shape, _ in OWN_SHAPES)
    + ")"
)
_PRIVATE_KEY = late(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(.*?)(?:-----END [A-Z0-9 ]{1,50}-----|\Z)",
    re.DOTALL,
)
_KEY_MATERIAL = late(
    r"""(?:\s|\\[nr]|["'+>#]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+){0,200}+"""
    r"([A-Za-z0-9+/]{40,}+)(?!\.\.\.|…)"
)
# Read here in other ways: a URL's password by its value, and a private key with its body.
_LEFT_OUT = ("Basic Auth Credentials", "Private Key")
# These also fit a checksum, an id or a token that is meant to be public.
_LOOSE = ("Azure Storage Account access key", "Artifactory Credentials", "JSON Web Token")
_ACCOUNT_ID = late(r"AC[a-z0-9]{32}")  # Twilio's
_WORD_START = late(r"(?<![A-Za-z0-9+/])")
_ESCAPED_SPACE = late(r"\\[nrt]")
# A key that the library is sure of looks like one of these, so other texts need not load it.
_LIBRARY_KEY = late(
    r"(?<![A-Za-z0-9])(?:(?:A3T[A-Z0-9]|ABIA|ACCA|AKIA|ASIA)[0-9A-Z]{16}|SK[a-z0-9]{32}|[0-9a-z]{32}-us\d"
    r"|[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27}|gh[pousr]_\w{36}|npm_[\w-]{36}|SG\.[\w.-]{66}"
    r"|sq0csp-[\\\w-]{43}|[rs]k_live_\w{24}|[xX][oO][xX]\w-\d[\w-]+|services/T\w+/B\w+/\w+)"
)
_LIBRARY_LABEL = late(
    r"aws.{0,50}?\b([0-9a-z/+]{40})\b|(?:_auth|npm[ _-]?)token[\s\S]{0,14}?([a-z0-9-]{36})"
    r"|(?:key|pwd?|password|pass|token)[\]\"' :=>]{1,40}"
    r"([a-z]{24}|[\w-]{44}(?![\w-])|[a-z0-9]{48,64})"
    r"|:(\w{24,64})@[\w-]+\.cloudant\.|softlayer\.com/soap/v[\d.]+/(\w{64})",
    re.IGNORECASE,
)
_UNBROKEN = late(r"[A-Za-z0-9]{16}")
# The library's rules are written for lines, and some are slow on a long one.
_PIECE, _OVERLAP = 1000, 300


def private_keys(text: str) -> Iterator[Secret]:
    for key in _PRIVATE_KEY.finditer(text):
        material = _KEY_MATERIAL.match(key[1])
        is_sure = material is not None and is_generated(material[1])
        yield Secret(key.start(), key.end(), "Private Key", is_sure)


def own_shapes(text: str, start: int, end: int) -> Iterator[Secret]:
    for key in _OWN.finditer(text, start, end):
        kind, _, sure_from = OWN_SHAPES[(key.lastindex or 1) - 1]
        is_sure = sure_from is not None and len(key[0]) >= sure_from and _is_whole(text, key.span())
        yield Secret(key.start(), key.end(), kind, is_sure)


def may_be_sure(text: str, start: int, end: int) -> bool:
    """Whether the library can find a sure key in this stretch."""
    stretch = _ESCAPED_SPACE.sub("  ", text[start:end])
    keys = (*_LIBRARY_KEY.finditer(stretch), *_LIBRARY_LABEL.finditer(stretch))
    return any(is_generated(key[key.lastindex or 0]) for key in keys)


def library_shapes(text: str, stretches: Sequence[tuple[int, int]]) -> Iterator[Secret]:
    pieces = [
        (first, min(first + _PIECE + _OVERLAP, end))
        for start, end in stretches
        for first in range(start, end, _PIECE)
    ]
    if pieces:
        text = _ESCAPED_SPACE.sub("  ", text)  # in JSON, a line's first word follows an `n`
    for first, last in pieces:
        if _UNBROKEN.search(text, first, last):
            for kind, rule in _library_rules():
                keys = (k for k in rule.finditer(text, first, last) if k.start() < first + _PIECE)
                yield from (_library_secret(text, kind, key) for key in keys)


def _library_secret(text: str, kind: str, key: re.Match[str]) -> Secret:
    """The secret in a match of one of the library's rules.

    A rule's last group is the key. Where that is short it is only a prefix, and the whole match is
    taken.
    """
    group = key.lastindex if key.lastindex and len(key[key.lastindex]) >= 16 else 0
    start, end = key.span(group)
    while text[start] in " \t\r\n\"'=:":
        start += 1
    while text[end - 1] in " \t\r\n\"'":
        end -= 1
    stands_alone = _WORD_START.match(text, start) and not text[end : end + 1].isalnum()
    is_loose = kind in _LOOSE or _ACCOUNT_ID.fullmatch(text, start, end)
    is_sure = bool(stands_alone) and not is_loose and _is_whole(text, (start, end))
    return Secret(start, end, kind, is_sure)


def _is_whole(text: str, span: tuple[int, int]) -> bool:
    """Whether a key is real and is not cut short with an ellipsis."""
    start, end = span
    return not text.startswith(("...", "…"), end) and is_generated(text[start:end])


@cache
def _library_rules() -> list[tuple[str, re.Pattern[str]]]:
    """Each rule with its kind. The import takes longer than a search of a thousand files."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    return [
        (kind, rule)
        for kind, plugin in sorted(get_mapping_from_secret_type_to_class().items())
        if issubclass(plugin, RegexBasedDetector) and kind not in _LEFT_OUT
        for rule in plugin().denylist
    ]
