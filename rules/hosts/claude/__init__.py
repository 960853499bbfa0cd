"""Claude Code: agents, skills, plugins and marketplaces."""

from typing import Any

from rules.formats.packaged import packaged_toml

CLAUDE = "claude-code"


def facts() -> dict[str, Any]:
    """What changes from one version to the next."""
    return packaged_toml(__name__, "facts.toml")
