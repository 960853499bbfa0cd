"""Permission rules in a project's settings that match nothing."""

from collections.abc import Iterator
from contextlib import suppress

from rules.hosts.claude.grant_faults import idle_rule
from rules.hosts.claude.permissions import parse_rule
from rules.hosts.claude.rule_parts import CLASSES
from rules.hosts.claude.settings import SETTINGS
from rules.hosts.part_source import read_json
from rules.hosts.site import Site
from rules.model.finding import Hit
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.words import code

EFFECTS = {"allow": "approves", "ask": "asks about", "deny": "denies"}
SLIPS = {"allowed": "allow", "denied": "deny"}


def unread_settings(site: Site) -> Iterator[Hit]:
    """Only the shared file is judged: the host writes the local one itself."""
    for root in site.holders(".claude"):
        with suppress(Unreadable):
            if file := site.project.file(join(root, SETTINGS)):
                yield from file.parsed(_idle_rules, file.own_path)


def _idle_rules(data: bytes, path: str) -> list[Hit]:
    if b'"permissions"' not in data:
        return []
    rules, found = read_json(data, allows_bom=True)[0].get("permissions"), []
    for slip, key in SLIPS.items():
        if (listed := rules.get(slip)).value:
            message = f"Claude Code ignores {code(f'permissions.{slip}')}. The key is {code(key)}."
            found.append(Hit(path, listed.line, listed.line, message, f"permissions.{slip}"))
    for key, effect in EFFECTS.items():
        for rule in rules.get(key).texts():
            if idle := _why_idle(rule.text):
                reason, meant = idle
                message = f"{code(rule.text)} {effect} nothing: {reason}. Write {code(meant)}."
                found.append(Hit(path, rule.line, rule.line, message, f"{key} {rule.text}"))
    return found


def _why_idle(text: str) -> tuple[str, str] | None:
    rule = parse_rule(text)
    proper = next((name for name in CLASSES if name.lower() == rule.tool != name), None)
    if proper:
        return "a tool's name is case-sensitive", text.replace(rule.tool, proper, 1)
    return idle_rule(rule)
