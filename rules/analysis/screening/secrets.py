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


def secrets_in(data: bytes, is_settings: bool) -> tuple[PlacedSecret, ...]:
    """The sure ones, in order. Frontmatter that configures a server is read as settings."""
    signs = signs_in(data)
    if Sign.KEY not in signs and Sign.SETTING not in signs:
        return ()
    text = text_of(data)
    found = find_secrets(text, is_settings=is_settings) if is_settings or Sign.KEY in signs else []
    front = None if is_settings else FRONTMATTER.match(text)
    if front and CREDENTIAL_TABLE.search(front[0]):
        in_body = [secret for secret in found if secret.end > front.end()]
        found = [*find_secrets(front[0], is_settings=True), *in_body]
    return _placed(text, found)


def secret_values(sources: Sources, path: str) -> list[str]:
    """All that is to be kept out of what is said about a file. Raises Unreadable."""
    signs = sources.parsed(path, signs_in)
    if Sign.KEY not in signs and Sign.SETTING not in signs:
        return []
    return [
        secret.value
        for secret in sources.parsed(path, secrets_in, path.endswith(SETTINGS_SUFFIXES))
    ]


def secrets_of(path: str, data: bytes) -> KnownSecrets:
    """The same, for a file whose content is at hand."""
    return KnownSecrets(each.value for each in secrets_in(data, path.endswith(SETTINGS_SUFFIXES)))


def _placed(text: str, secrets: list[Secret]) -> tuple[PlacedSecret, ...]:
    placed, line, offset = [], 1, 0
    for secret in sorted(secrets, key=lambda secret: secret.start):
        line, offset = line + text.count("\n", offset, secret.start), secret.start
        value = text[secret.start : secret.end].strip("\\\"'`.)")
        placed.append(PlacedSecret(line, secret.kind, value))
    return tuple(placed)
