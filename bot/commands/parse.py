"""Recognise a slash command in a comment."""

import re
from typing import NamedTuple

# Four spaces or a tab would make the line a code block.
COMMAND = re.compile(
    r"(?:[ \t]*\r?\n)* {0,3}/reaudit(?:[ \t]([^\r\n]*))?(?:[\r\n]|\Z)", re.I | re.A
)
MAX_CHARACTERS = 1_000
# The verbs.
RERUN = ""
ALL = "all"
AUDIT_ONLY = "audit-only"
HELP = "help"
KEEP = "keep"
STALE = "stale"
ASK = "ask"  # never typed: it stands for `/reaudit NAME`


class Command(NamedTuple):
    verb: str
    words: str = ""  # a name, and perhaps a reason after it

    @property
    def is_decision(self) -> bool:
        return self.verb in (KEEP, STALE)


def parse_command(body: str) -> Command | None:
    """The command on the comment's first line, if any. An unknown verb is taken for a name."""
    match = COMMAND.match(body)
    if match is None:
        return None
    words = (match[1] or "")[:MAX_CHARACTERS].split()
    verb = words[0].lower() if words else RERUN
    if verb in (KEEP, STALE):
        return Command(verb, " ".join(words[1:]))
    if verb in (RERUN, ALL, AUDIT_ONLY, HELP):
        return Command(verb)
    return Command(ASK, " ".join(words))
