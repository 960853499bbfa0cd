"""What the Agent Skills specification accepts, as its reference validator reads it."""

from typing import Any

from rules.formats.packaged import packaged_toml

SPEC = "agentskills-spec"


def facts() -> dict[str, Any]:
    """What changes from one version to the next."""
    return packaged_toml(__name__, "facts.toml")
