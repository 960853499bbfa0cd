"""Whether one description already tells the model when to choose the other."""

import re

from rules.analysis.overlap.lexicon import rarity
from rules.analysis.overlap.profile import Profile
from rules.formats.patterns import late

# A name such as `debugger` is also a plain word, so it counts only where it is used as a name.
NAMING_BEFORE = late(
    r"(?:[`@$/]|\b(?:use|see|prefer|try|ask|call|invoke|unlike|than|instead of|goes to|belongs? to"
    r"|(?:defer|delegate|hand|leave|route|escalate)\w*(?: \S+){0,6} to) (?:the )?[\"'*]*)\Z"
)
NAMING_AFTER = late(r"[\"'*]* (?:agent|subagent|skill|instead|handles|covers)\b")
TELLING = 3.0  # the rarity of a word found in one description in twenty


def is_bounded(a: Profile, b: Profile, is_copy: bool = False) -> bool:
    return any(
        _refuses(one, other) or any(_names(one, other, name, is_copy) for name in _spellings(other))
        for one, other in ((a, b), (b, a))
    )


def _spellings(one: Profile) -> set[str]:
    name = one.name.lower()
    return {name, name.replace(" ", "-"), one.short_name.lower()}


def _names(one: Profile, other: Profile, name: str, is_copy: bool) -> bool:
    if not name or name not in one.text:
        return False
    if any(_mentions(name, clause.lower(), is_plain=False) for clause in one.refusals):
        return True
    is_plain = not re.search(r"[-_]", name)
    # A copy keeps the sentences in which its original speaks of itself.
    inherited = _mentions(name, other.text, is_plain) if is_copy else 0
    return _mentions(name, one.text, is_plain) > inherited


def _mentions(name: str, text: str, is_plain: bool) -> int:
    return sum(
        not is_plain
        or bool(NAMING_BEFORE.search(text, max(0, match.start() - 80), match.start()))
        or bool(NAMING_AFTER.match(text, match.end()))
        for match in re.finditer(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)
    )


def _refuses(one: Profile, other: Profile) -> bool:
    """It turns away something that the other is for."""
    if not one.refusals:
        return False
    refused = one.refused - other.refused
    ceded = (refused & other.known) - one.known
    own = other.subject - one.named
    return bool(own and own <= refused) or any(
        word in other.named or rarity(word) >= TELLING for word in ceded
    )
