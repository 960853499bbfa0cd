"""What an OpenCode agent may do: a list of rules, of which the last that matches holds."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

# These tools share one permission.
EDIT_TOOLS = ("write", "edit", "patch")


class PatternRule(NamedTuple):
    permission: str
    pattern: str  # of the command, path or name that the tool is called with
    action: str  # allow, ask or deny
    key: str = "permission"  # the field that gives it


def permission_rules(values: Mapping[str, Any]) -> list[PatternRule]:
    """The rules of an agent or a config. A key of `permission` takes the place of its tool's."""
    merged: dict[str, tuple[str, Any]] = {}
    tools, permission = values.get("tools"), values.get("permission")
    for tool, is_on in tools.items() if isinstance(tools, dict) else ():
        merged["edit" if tool in EDIT_TOOLS else tool] = "tools", "allow" if is_on else "deny"
    written = {"*": permission} if isinstance(permission, str) else permission
    for name, setting in written.items() if isinstance(written, dict) else ():
        merged[name] = "permission", setting
    return [
        PatternRule(name, pattern, action, key)
        for name, (key, setting) in merged.items()
        for pattern, action in (setting if isinstance(setting, dict) else {"*": setting}).items()
    ]


def matches(text: str, pattern: str) -> bool:
    """Only `*` and `?` are special."""
    return fnmatchcase(text, re.sub(r"\[", "[[]", pattern))


def rules_for(rules: Sequence[PatternRule], permission: str) -> list[PatternRule]:
    """The rules that can still hold: the last that covers every call, and any after it."""
    found = [rule for rule in rules if matches(permission, rule.permission)]
    whole = [index for index, rule in enumerate(found) if rule.pattern == "*"]
    return found[whole[-1] :] if whole else found


def is_offered(rules: Sequence[PatternRule], permission: str) -> bool:
    """Whether the model is given the tool at all."""
    found = rules_for(rules, permission)
    return not found or (found[-1].pattern, found[-1].action) != ("*", "deny")


def action_for(rules: Sequence[PatternRule], permission: str, argument: str) -> str:
    found = (rule for rule in reversed(rules) if matches(permission, rule.permission))
    return next((rule.action for rule in found if matches(argument, rule.pattern)), "allow")
