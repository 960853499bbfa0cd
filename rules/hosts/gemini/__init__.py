"""What Gemini CLI loads."""

from typing import Any

from rules.formats.packaged import packaged_toml
from rules.model.late import late_modules

__getattr__ = late_modules(__name__)

GEMINI = "gemini"


def facts() -> dict[str, Any]:
    return packaged_toml(__package__, "facts.toml")
