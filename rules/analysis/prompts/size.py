"""How long a skill's body may be, as the Agent Skills specification advises."""

from rules.analysis.listing import CHARACTERS_PER_TOKEN

MOST_LINES, MOST_TOKENS = 500, 5_000
MOST_CHARACTERS = MOST_TOKENS * CHARACTERS_PER_TOKEN


def is_over_budget(body: str) -> bool:
    return body.count("\n") > MOST_LINES or len(body) > MOST_CHARACTERS
