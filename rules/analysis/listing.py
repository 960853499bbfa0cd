"""How much of a request the descriptions take."""

from collections.abc import Iterable

from rules.hosts import claude, copilot
from rules.hosts.claude import CLAUDE
from rules.hosts.copilot import COPILOT
from rules.model.definition import Definition, Kind

CHARACTERS_PER_TOKEN = 4  # an estimate: the hosts' tokenisers are not published


def listing_size(definitions: Iterable[Definition], unit: str = "tokens") -> int:
    characters = sum(len(f"- {d.name}: {d.description}\n") for d in definitions)
    return characters // CHARACTERS_PER_TOKEN if unit == "tokens" else characters


def budget(host: str, kind: Kind) -> tuple[int, str] | None:
    """A host's limit and its unit, if it has one."""
    if host == CLAUDE and kind is Kind.AGENT:
        return claude.facts()["limits"]["agent-listing-tokens"], "tokens"
    if host == CLAUDE:
        return claude.facts()["limits"]["skill-listing-characters"], "characters"
    if host == COPILOT and kind is Kind.SKILL:
        return copilot.facts()["skill_listing_characters"], "characters"
    return None
