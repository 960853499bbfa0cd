"""Matchers with which a hook can never fire."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from rules.formats.patterns import late
from rules.model.words import code, nearest, series

CALL = late(r"\^?(\w+)\(.+\)\$?")
# No tool's name holds a space, a quote, a slash or a dot.
NO_NAME = late(r"""[ "'/=]|\\\.\w""")


class MatcherSyntax(NamedTuple):
    names: str  # a pattern for a matcher that is a list of exact names; any other is a regex
    match_all: tuple[str, ...] = ("", "*")
    # A part of a tool's name matches too, and an occasion must be the whole matcher.
    is_searched: bool = False
    foreign: Mapping[str, str] = {}  # by another host's name for a tool, this one's


class DeadMatcher(NamedTuple):
    reason: str
    remedy: str
    meant: str = ""  # the matcher that was surely meant
    is_certain: bool = True


def dead_matcher(
    matcher: str, syntax: MatcherSyntax, known: Collection[str], are_tools: bool = True
) -> DeadMatcher | None:
    """Why it matches nothing. `known` holds the tools, or the occasions, that it is tried on."""
    if matcher in syntax.match_all or len(matcher) > 1000:
        return None
    if syntax.is_searched and not are_tools and "|" in matcher:
        reason = f"this event's matcher is compared as a whole, so {code(matcher)} never matches"
        return DeadMatcher(reason, "Give each occasion an entry of its own, or remove the matcher.")
    if re.fullmatch(syntax.names, matcher):
        names = [name.strip() for name in re.split("[|,]", matcher) if name.strip()]
        if syntax.is_searched and are_tools and _matches_any(matcher, known):
            return None
        if are_tools and names and all(name in syntax.foreign for name in names):
            meant = "|".join(syntax.foreign[name] for name in names)
            reason = f"the matcher {code(matcher)} names another host's tools"
            return DeadMatcher(reason, f"Write {code(meant)}.", meant)
        return _dead_names(matcher, names, known, are_tools)
    if not are_tools:
        return None
    matches = _matches_any(matcher, known)
    calls = [call[1] for each in matcher.split("|") if (call := CALL.fullmatch(each.strip()))]
    if not matches and (tool := next((name for name in calls if name in known), None)):
        reason = f"a matcher sees only the tool's name, and {code(matcher)} holds arguments"
        return DeadMatcher(reason, f"Write {code(tool)}, and test the arguments in the hook.")
    if matches is None and not re.search(r"\(\?|\\[^.(\\]|\{", matcher):  # where dialects differ
        reason = f"the matcher {code(matcher)} is not a valid regular expression"
        if matcher == "*":
            return DeadMatcher(reason, "Write `.*`.", meant=".*")
        return DeadMatcher(reason, "Write the names of tools, joined by `|`.")
    if matches is False and all(map(NO_NAME.search, matcher.split("|"))) and "[" not in matcher:
        reason = f"a matcher sees only the tool's name, which {code(matcher)} cannot match"
        return DeadMatcher(reason, "Write the names of tools, joined by `|` with no spaces.")
    return None


def _dead_names(
    matcher: str, names: list[str], known: Collection[str], are_tools: bool
) -> DeadMatcher | None:
    if not names or any(name in known for name in names):
        return None
    spellings = {name.lower(): name for name in known}
    if all(name.lower() in spellings for name in names):
        meant = "|".join(spellings[name.lower()] for name in names)
        reason = f"the matcher {code(matcher)} has the wrong letter case"
        return DeadMatcher(reason, f"Write {code(meant)}.", meant)
    if not are_tools:
        reason = f"this event's matcher is tried on {series([*map(code, known)], 'or')}"
        remedy = f"Write one of those in place of {code(matcher)}, or remove the matcher."
        return DeadMatcher(reason, remedy, is_certain=False)
    if len(names) == 1 and matcher.startswith("mcp__") and matcher.count("__") == 1:
        reason = f"the matcher {code(matcher)} names a server, and must match a whole tool's name"
        meant = f"{matcher}__.*"
        return DeadMatcher(reason, f"Write {code(meant)}.", meant, is_certain=False)
    if len(names) == 1 and (near := nearest(matcher, known, cutoff=0.85)):
        reason = f"no tool is called {code(matcher)}"
        return DeadMatcher(reason, f"Write {code(near)}.", near, is_certain=False)
    return None


def _matches_any(pattern: str, names: Collection[str]) -> bool | None:
    """None if it is no regular expression that can be tried."""
    import re2  # type: ignore[import-untyped]  # Python's own engine can take hours

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern, options)
    except (re2.error, UnicodeError):
        return None
    return any(compiled.search(name) for name in names)
