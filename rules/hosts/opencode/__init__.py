"""What OpenCode loads."""

from typing import Any

from rules.formats.packaged import packaged_toml

OPENCODE = "opencode"


def facts() -> dict[str, Any]:
    return packaged_toml(__package__, "facts.toml")
