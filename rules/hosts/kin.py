"""Models and colours, as they carry over from one host to another."""

import re
from typing import Any, NamedTuple

from rules.formats.packaged import packaged_toml


class Family(NamedTuple):
    word: str
    provider: str
    tier: str
    latest: str  # the id that the bare word stands for; empty if that varies


def model_family(model: object) -> Family | None:
    """The family of a model, or of the first of a list of them."""
    name = str(model[0] if isinstance(model, list) and model else model).lower()
    families = (Family(**row) for row in _kin()["families"])
    return next((f for f in families if re.search(rf"(?<![a-z])(?:{f.word})(?![a-z])", name)), None)


def model_id(model: object) -> str | None:
    """The provider's own name for a model, where that is certain."""
    family = model_family(model)
    if family is None or not isinstance(model, str):
        return None
    name = model.lower().removeprefix(f"{family.provider}/").removesuffix("[1m]")
    if name == family.word:
        return family.latest or None
    if family.provider == "anthropic":
        name = re.sub(r"[ .]", "-", name)
    return name if re.fullmatch(_kin()["ids"][family.provider], name) else None


def hex_colour(colour: object) -> str | None:
    written = str(colour).lower()
    return written if re.fullmatch(r"#[0-9a-f]{6}", written) else _kin()["colours"].get(written)


def colour_word(colour: object) -> str | None:
    wanted = hex_colour(colour)
    return next((word for word, value in _kin()["colours"].items() if value == wanted), None)


def _kin() -> dict[str, Any]:
    return packaged_toml(__package__, "kin.toml")
