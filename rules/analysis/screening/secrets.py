"""The literal secrets of a file."""

import re
from typing import NamedTuple

from rules.analysis.screening.signs import Sign, signs_in, text_of
from rules.formats.patterns import late
from rules.formats.secrets import KnownSecrets, Secret, find_secrets
from rules.model.sources import Sources

SETTINGS_SUFFIXES = (".json", ".jsonc", ".toml")
FRONTMATTER = late(r"\ufeff?---.*?\n---", re.DOTALL)
# Where a definition's own servers and hooks are given their credentials.
CREDENTIAL_TABLE = late(r"\b(?:env|environment|headers)[\"']? ?:")


class PlacedSecret(NamedTuple):
    line: int
    kind: str
    value: str

    def __repr__(self) -> str:
        return f"PlacedSecret({self.line}, {self.kind!r})"


def secrets_at(sources: Sources, path: str, is_settings: bool) -> tuple[PlacedSecret, ...]:
    """A file's sure secrets, in order. Raises Unreadable."""
    signs = sources.parsed(path, signs_in)
    return sources.parsed(path, _found, signs, is_settings) if _may_hold_one(signs) else ()


def secrets_in(data: bytes, is_settings: bool) -> tuple[PlacedSecret, ...]:
    """The sure secrets in content that is at hand, in order."""
    signs = signs_in(data)
    return _found(data, signs, is_settings) if _may_hold_one(signs) else ()


def secrets_of(path: str, data: bytes) -> KnownSecrets:
    """All that is to be kept out of what is said about a file."""
    return KnownSecrets(each.value for each in secrets_in(data, path.endswith(SETTINGS_SUFFIXES)))


def _may_hold_one(signs: frozenset[int]) -> bool:
    return Sign.KEY in signs or Sign.SETTING in signs


def _found(data: bytes, signs: frozenset[int], is_settings: bool) -> tuple[PlacedSecret, ...]:
    """The file's sure secrets. Frontmatter that configures a server is read as settings."""
    text = text_of(data)
    found = find_secrets(text, is_settings=is_settings) if is_settings or Sign.KEY in signs else []
    front = None if is_settings else FRONTMATTER.match(text)
    if front and CREDENTIAL_TABLE.search(front[0]):
        in_body = [secret for secret in found if secret.end > front.end()]
        found = [*find_secrets(front[0], is_settings=True), *in_body]
    return _placed(text, found)


def _placed(text: str, secrets: list[Secret]) -> tuple[PlacedSecret, ...]:
    placed = []
    line, offset = 1, 0
    for secret in sorted(secrets, key=lambda secret: secret.start):
        line += text.count("\n", offset, secret.start)
        offset = secret.start
        value = text[secret.start : secret.end].strip("\\\"'`.)")
        placed.append(PlacedSecret(line, secret.kind, value))
    return tuple(placed)
