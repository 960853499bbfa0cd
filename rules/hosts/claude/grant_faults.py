"""What goes wrong with the tools that a skill or a command approves, bans or names."""

from collections.abc import Iterator
from functools import partial

from rules.formats.patterns import late
from rules.hosts.claude import facts
from rules.hosts.claude.permissions import SHELL, PermissionRule, parse_rule
from rules.hosts.claude.tool_faults import rewrite_tools, successor
from rules.hosts.claude.tools import Standing, resolve_tool
from rules.hosts.claude.values import MISREAD, misread
from rules.hosts.host import FieldFault, Flaw
from rules.hosts.tool_lists import split_tools
from rules.model.config import Config
from rules.model.definition import Definition
from rules.model.finding import Hit, Severity, subjects
from rules.model.words import code, series

EFFECTS = {"allowed-tools": "approves", "disallowed-tools": "bans"}
JOINED = late(r"(?<=\*), *")
TOOL_ORDER = late(r"\b(?:[Uu]se|[Cc]all|[Uu]sing|with|via)(?: the)? `(\w+)` tool\b")


def grant_faults(definition: Definition, config: Config) -> Iterator[FieldFault]:
    for key in EFFECTS:
        if entries := split_tools(definition.document.get(key)):
            if hit := _unknown(definition, key, entries, config):
                yield FieldFault(Flaw.UNKNOWN_TOOL, hit)
            yield from (FieldFault(Flaw.BAD_VALUE, h) for h in _idle(definition, key, entries))
            if key == "allowed-tools" and (hit := _withheld(definition, entries)):
                yield FieldFault(Flaw.WITHHELD_TOOL, hit)


def retired_in_prompt(definition: Definition, config: Config) -> Iterator[FieldFault]:
    """Orders to use a tool that is gone."""
    document, retired = definition.document, facts()["tools"]["retired"]
    for order in TOOL_ORDER.finditer(document.body) if "` tool" in document.body else ():
        if (name := order[1]) in retired and name not in config.extra_tools:
            line = document.body_line + document.body.count("\n", 0, order.start())
            way_out = f"Name {code(retired[name])}." if retired[name] else "Drop the step."
            message = f"Claude Code no longer has the tool {code(name)}. {way_out}"
            hit = Hit(definition.path, line, line, message, f"prompt {name}")
            yield FieldFault(Flaw.UNKNOWN_TOOL, hit)
            return


def _unknown(definition: Definition, key: str, entries: list[str], config: Config) -> Hit | None:
    """Only a slip is a warning. A skill for several hosts may well name another's tools."""
    tools = [resolve_tool(entry) for entry in entries if not entry.startswith("(")]
    wrong = [
        tool
        for tool in tools
        if tool.standing in (Standing.UNKNOWN, Standing.RETIRED)
        and tool.name not in config.extra_tools
    ]
    if not wrong:
        return None
    document = definition.document
    meant = {t.written: successor(t) for t in wrong if t.standing is Standing.UNKNOWN}
    slips = {old: new for old, new in meant.items() if new and new not in entries}
    names = series([code(tool.written) for tool in wrong], "or")
    message = (
        f"Claude Code has no tool {names}, so {code(key)} {EFFECTS[key]} nothing by that name."
    )
    if misread(document, key):
        message += f" {MISREAD}"
    elif slips:
        message += f" Write {series([*map(code, slips.values())])}."
    return Hit(
        definition.path,
        *document.span(key),
        message,
        subject=subjects(tool.written for tool in wrong),
        severity=None if slips else Severity.NOTICE,
        fixes=partial(rewrite_tools, document, key, slips) if slips else None,
    )


def _idle(definition: Definition, key: str, entries: list[str]) -> Iterator[Hit]:
    """Rules for the shell that match no command that their author had in mind, or every one."""
    document = definition.document
    for before, entry in zip(["", *entries], entries, strict=False):
        if before == SHELL and entry.startswith("("):
            message = (
                f"The space in {code(f'{before} {entry}')} parts it in two, so this {EFFECTS[key]} "
                "every shell command. Remove the space."
            )
            yield Hit(definition.path, *document.span(key), message, entry)
    mended = {entry: found for entry in entries if (found := idle_rule(parse_rule(entry)))}
    if mended:
        first, (reason, meant) = next(iter(mended.items()))
        message = f"{code(first)} {EFFECTS[key]} nothing: {reason}. Write {code(meant)}."
        if others := [code(entry) for entry in mended if entry != first]:
            message += f" Mend {series(others)} too."
        changes = {entry: meant for entry, (_, meant) in mended.items()}
        fixes = partial(rewrite_tools, document, key, changes)
        yield Hit(definition.path, *document.span(key), message, subjects(mended), fixes=fixes)


def idle_rule(rule: PermissionRule) -> tuple[str, str] | None:
    """Why a rule for the shell matches nothing, and the rule that was meant."""
    text = rule.specifier
    if rule.tool.startswith(f"{SHELL}(") and ")" not in rule.tool:
        return "its parenthesis is never closed", f"{rule.written})"
    if rule.tool != SHELL or not text:
        return None
    if JOINED.search(text):
        rules = (f"{SHELL}({part})" for part in JOINED.split(text))
        return "each command needs a rule of its own", ", ".join(rules)
    if text[0] in "\"'" and text.endswith(f"*{text[0]}"):
        return "the quotes count as part of the command", f"{SHELL}({text[1:-1]})"
    if text.endswith((" :*", ": *")):
        return "a space stands beside the colon", f"{SHELL}({text[:-3]} *)"
    if rule.prefix and "*" in rule.prefix:
        meant = rule.prefix if rule.prefix.endswith("*") else f"{rule.prefix} *"
        return "before `:*`, a star is no wildcard", f"{SHELL}({meant})"
    return None


def _withheld(definition: Definition, entries: list[str]) -> Hit | None:
    document = definition.document
    withheld = [entry for entry in entries if resolve_tool(entry).standing is Standing.WITHHELD]
    if document.get("context") != "fork" or not withheld:
        return None
    message = (
        f"With `context: fork` this {definition.kind} runs as a subagent, and Claude Code never "
        f"gives one {series([*map(code, withheld)], 'or')}. Remove `context`, or do without."
    )
    return Hit(definition.path, *document.span("allowed-tools"), message, subjects(withheld))
