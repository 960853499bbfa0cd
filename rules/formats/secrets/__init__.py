"""Find literal secrets in a text, and mask them. Nothing is checked against any service."""

from rules.formats.secrets.finding import MASK, find_possible_secrets, find_secrets, mask, mask_sure
from rules.formats.secrets.known import KnownSecrets
from rules.formats.secrets.labels import is_secret_setting
from rules.formats.secrets.model import Secret

__all__ = [
    "MASK",
    "KnownSecrets",
    "Secret",
    "find_possible_secrets",
    "find_secrets",
    "is_secret_setting",
    "mask",
    "mask_sure",
]
