"""What the Agent Skills specification accepts, as its reference validator reads it."""

from typing import Any

from rules.formats.packaged import packaged_toml
from rules.model.late import late_modules

__getattr__ = late_modules(__name__)

SPEC = "agentskills-spec"


def facts() -> dict[str, Any]:
    """What changes from one version to the next."""
    return packaged_toml(__name__, "facts.toml")
