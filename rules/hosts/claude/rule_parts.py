"""Claude Code's permission rules, such as `Bash(git diff:*)`, as grants and safeguards."""

from collections.abc import Iterable, Iterator

from rules.formats.placed import Placed
from rules.hosts.claude.grant_faults import idle_rule
from rules.hosts.claude.permissions import parse_rule
from rules.hosts.claude.tools import Standing, resolve_tool
from rules.hosts.part_source import PartSource
from rules.model.parts import FETCH, READ, SHELL, WRITE, Part, PartKind, Permission
from rules.model.words import code

CLASSES = {
    **dict.fromkeys(("Bash", "PowerShell", "Monitor"), SHELL),
    **dict.fromkeys(("Edit", "Write", "NotebookEdit"), WRITE),
    **dict.fromkeys(("Read", "Glob", "Grep"), READ),
    **dict.fromkeys(("WebFetch", "WebSearch"), FETCH),
}
FOR_THEIR_CLASS = ("Bash", "Edit", "Read", "WebFetch")  # a limit on these holds for the others
STRICTNESS = {"ask": 1, "deny": 2}


def permission_of(rule: str) -> Permission:
    """The calls that a rule matches."""
    parsed = parse_rule(rule.strip())
    name, pattern = parsed.tool, parsed.specifier.strip() or "*"
    if name.startswith("mcp__"):
        return Permission(name if name.count("__") > 1 or "*" in name else f"{name}__*")
    tool = CLASSES.get(name, name)
    if name == "WebSearch":
        return Permission(tool, "search:")
    if tool == SHELL and parsed.prefix is not None:
        pattern = f"{parsed.prefix} *"
    if tool in (READ, WRITE):
        pattern = pattern.removeprefix("./").replace("**/*", "*").replace("**", "*")
    return Permission(tool, " ".join(pattern.split()))


def grants(source: PartSource, rules: Iterable[Placed], noun: str) -> Iterator[Part]:
    """Those that spare a prompt. The host's other tools never ask, or do not exist, and a rule
    that is written so that it matches nothing gives nothing.
    """
    for rule in rules:
        parsed = parse_rule(rule.text)
        if (parsed.tool in CLASSES or parsed.tool.startswith("mcp__")) and not idle_rule(parsed):
            yield source.part(
                PartKind.GRANT,
                rule,
                rule.text,
                phrase=f"{noun} {code(rule.text, 400)}",
                is_unasked=True,
                permission=permission_of(rule.text),
            )


def limits(source: PartSource, rules: Iterable[Placed], verdict: str) -> Iterator[Part]:
    """`verdict` is `deny` or `ask`. A rule for a tool that does not exist holds nothing back."""
    for rule in rules:
        tool, permission = resolve_tool(rule.text), permission_of(rule.text)
        if tool.name in CLASSES and tool.name not in FOR_THEIR_CLASS:
            permission = permission._replace(tool=f"{permission.tool}/{tool.name}")
        if tool.is_usable or tool.standing is Standing.WITHHELD:
            yield source.part(
                PartKind.SAFEGUARD,
                rule,
                rule.text,
                phrase=f"the {verdict} rule {code(rule.text, 400)}",
                permission=permission,
                level=STRICTNESS[verdict],
            )
