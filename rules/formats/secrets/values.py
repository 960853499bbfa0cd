"""Tell a real credential from a placeholder, an example or a reference to one."""

import base64
import math
import re
from collections import Counter
from itertools import pairwise

from rules.formats.patterns import late

_REFERENCE = late(r"^[$%@!{<\[(]|\$[{(A-Z_]{2}|\{\{|\{\w+\}|<\w|\w\(|^(?:op|vault|env|file):")
_STAND_IN = late(
    r"(?i)example|sample|dummy|placeholder|redacted|masked|change.?(?:me|this|it)|replace|insert"
    r"|your|fake|mock|todo|(?<![a-z])(?:test|demo|my|here|foo|bar)(?![a-z])|xxxx|\*\*\*|\.\.\.|…"
)
_LEET = str.maketrans("013457@$", "oieastas")
_NAMES_ITSELF = late(r"pass|pwd|secret|token|apikey|api[_-]key|credential")
_VARIABLE = late(r"(?:[a-z.]+[./])?[A-Z]+(?:_[A-Z0-9]+)+|[A-Za-z_]+(?:\.[A-Za-z_]+)+")
_LOCATION = late(r"[a-z+]+://|~?\.{0,2}/\w*[a-z]{3}|[A-Za-z]:\\|\S*\.(?:json|js|pem|key|txt|env)$")
_BASE64 = late(r"[A-Za-z0-9+/]{12,}={0,2}")
_SHORTEST_SEQUENCE = 3
_FEWEST_RANDOM_CHARACTERS = 10
_FEWEST_DIFFERENT = 7
_RANDOM_BITS = 4.2


def is_placeholder(value: str) -> bool:
    """Whether the value says that it stands for a secret, or where one is kept."""
    return bool(_REFERENCE.search(value) or _STAND_IN.search(value) or _VARIABLE.fullmatch(value))


def is_generated(value: str) -> bool:
    """Whether the value seems to be made by a machine, and not made up for a manual."""
    if is_placeholder(value) or _is_example_jwt(value):
        return False
    if plain := _decoded(value):  # as in `Authorization: Basic` and Kubernetes' secrets
        return is_chosen(plain.rpartition(":")[2])
    rest = re.sub(r"[\W_]", "", _without_sequences(_without_words(value)))
    is_enough = len(rest) >= max(_FEWEST_RANDOM_CHARACTERS, len(value) / 3)
    return is_enough and len(set(rest)) >= _FEWEST_DIFFERENT


def is_chosen(value: str) -> bool:
    """Whether the value may be a password that somebody uses, which need not be random."""
    if len(value) < 6 or len(set(value)) < 4 or is_placeholder(value) or is_location(value):
        return False
    if re.search(r"\s", value) or _NAMES_ITSELF.search(value.lower().translate(_LEET)):
        return is_generated(value) and " " not in value
    if len(re.sub(r"[\W_]", "", _without_sequences(value))) < 6 or _is_example_jwt(value):
        return False
    return not re.fullmatch(r"[a-z]{0,15}|[A-Z]+|[A-Z][a-z]+|[a-z]+(?:[_-][a-z]+)+|\d+", value)


def is_location(value: str) -> bool:
    return bool(_LOCATION.match(value))


def is_random(word: str) -> bool:
    """Whether a long word looks random. A path is made of words, and a hash has only one case."""
    if not all(re.search(kind, word) for kind in ("[a-z]", "[A-Z]", "[0-9]")):
        return False
    in_words = sum(map(len, re.findall("[a-z]{4,}", word))) / len(word)
    shares = [number / len(word) for number in Counter(word).values()]
    return in_words < 0.35 and -sum(p * math.log2(p) for p in shares) > _RANDOM_BITS


def _decoded(value: str) -> str:
    """The text that a value encodes, or nothing if it is no Base64 of printable text."""
    if len(value) % 4 or not _BASE64.fullmatch(value):
        return ""
    plain = base64.b64decode(value).decode("latin-1").removesuffix("\n")
    return plain if plain.isascii() and plain.isprintable() else ""


def _without_words(value: str) -> str:
    """The value less the parts between separators that are words, or words in camel case."""
    parts = re.split(r"[\W_]", value)
    return "-".join(p for p in parts if not re.fullmatch(r"(?:[A-Z]?[a-z]{2,}+)++\d{0,4}", p))


def _without_sequences(value: str) -> str:
    """The value less its runs such as `abcd`, `1234` and `0000`."""
    runs = [[character] for character in value[:1]]
    for before, character in pairwise(value):
        step = ord(character.lower()[0]) - ord(before.lower()[0])
        if step in (0, 1) or before + character == "90":
            runs[-1].append(character)
        else:
            runs.append([character])
    return "".join("".join(run) for run in runs if len(run) < _SHORTEST_SEQUENCE)


def _is_example_jwt(value: str) -> bool:
    """Whether a JSON Web Token lacks its signature, or has claims from a manual."""
    if not value.startswith("eyJ"):
        return False
    parts = re.fullmatch(r"[\w-]+\.([\w-]+)\.[\w-]{20,}", value, re.ASCII)
    if parts is None or len(parts[1]) % 4 == 1:
        return True
    claims = base64.urlsafe_b64decode(parts[1] + "==")
    return bool(re.search(rb'(?i)1234567890|john doe|demo|"anon"', claims))
