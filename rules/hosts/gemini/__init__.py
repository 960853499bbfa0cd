"""What Gemini CLI loads."""

from typing import Any

from rules.formats.packaged import packaged_toml

GEMINI = "gemini"


def facts() -> dict[str, Any]:
    return packaged_toml(__package__, "facts.toml")
