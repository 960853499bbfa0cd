"""Guards that mean to refuse a call, and end with a status that lets it through."""

import re

from rules.formats.patterns import late
from rules.model.fix import decode

# A refusal in so many words, and within a few lines the status of an ordinary failure.
# A line that says it only warns is no refusal.
REFUSAL = late(
    r"""(?m)^(?![^\n]{0,300}?(?i:\b(?:nothing|warning|would)\b))
        [^#\n]{0,200}?\b(?:echo|printf?|error|write)\b[^\n]{0,200}?
        (?i:(?<!not\ )\b(?:blocked|not\ allowed|forbidden)\b)
        (?:[^\n]{0,300}\n){0,4}?[^#\n]{0,300}?(?P<status>\bexit[ (]1\b)""",
    re.VERBOSE,
)
# Any other way to refuse, or to leave the status to something else.
OTHER_WAY = late(r"(?i)\b(?:exit|return|exitCode =)[ (](?![01]\b)|decision|\btrap\b|\bdeny\b")


def idle_refusal(data: bytes) -> int | None:
    """The line on which a script ends with 1 after refusing, if it has no way that works."""
    text = decode(data) if b"exit" in data and len(data) < 50_000 else ""
    found = text and not OTHER_WAY.search(text) and REFUSAL.search(text)
    return text.count("\n", 0, found.start("status")) + 1 if found else None
