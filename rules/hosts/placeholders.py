"""Placeholders for arguments in a prompt, and text that only looks like them, for any host."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

from rules.formats.markdown import SHELL_FENCES, Block, Markdown, read_markdown
from rules.formats.patterns import late
from rules.formats.shell import ShellScript
from rules.model.definition import Document
from rules.model.fix import Fix, decode, encode, fix_between, split_lines

MOST_MATCHES = 100
ALL_ARGUMENTS = ("args", "argument", "arguments")
ARGUMENT = late(r"\$(?:ARGUMENTS|\d(?!\w))")
PRICE = late(
    r"[-\u2013]\$?\d|\+|[.,]\d|[kKM]\b|/(?:mo|yr|month|year|day|h|hour|user|seat|[KM])\b"
    r"| (?:an? (?:hour|day|week|month|year|seat|user|call|run)|per|each|[mb]illion|trillion|USD"
    r"|dollars?|spent|invested)\b"
)
MONEY_WORDS = late(
    r"(?i)\b(?:costs?|pric\w+|free|spend|savings?|budget|revenue|pay|fees?)\b|\$\d\d"
)
OWN_PARAMETERS = late(r"#!/|\w\(\) *\{|\bfunction \w")
# What stands before a `$1` that belongs to a quoted program, a replacement or a query.
OWN_FIELDS = late(
    r"\b(?:awk|sed|perl|(?:ba)?sh -c)\b[^']*(?:'[^']*'[^']*)*'[^']*\Z"
    r"|\breplace(?:All)?\(|\b(?:WHERE|VALUES|SELECT)\b|(?<![\w/])s/[^/]*\([^/]*/[^/]*\Z"
)
COMMAND_FENCES = (*SHELL_FENCES, "", "!", "text")


def first_matches(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return list(islice(pattern.finditer(text), MOST_MATCHES))


def is_plainly_text(page: Markdown, position: re.Match[str]) -> bool:
    """Whether a `$1` is a price, or some program's own."""
    line, region = page.line_at(position.start()), page.region_at(position.start())
    before = line.raw[: position.start() - line.start][-300:]
    if OWN_FIELDS.search(before) or PRICE.match(page.text, position.end()):
        return True
    if region is None or region.kind is not Block.FENCE:
        return False
    above = page.text[max(region.start, position.start() - 20_000) : position.start()]
    is_in_awk = "awk " in above[-200:] and above.rpartition("awk ")[2].count("'") % 2 == 1
    return is_in_awk or bool(OWN_PARAMETERS.search(above))


def is_placeholder(page: Markdown, position: re.Match[str], any_language: bool = False) -> bool:
    """Whether the author means an argument by a `$1`."""
    if is_plainly_text(page, position):
        return False
    line, region = page.line_at(position.start()), page.region_at(position.start())
    if region is not None and region.kind is Block.FENCE:
        return any_language or region.language in COMMAND_FENCES
    is_set_off = page.text[position.start() - 1] in '`"/#'
    return is_set_off or not (line.kind is Block.TABLE or MONEY_WORDS.search(line.raw[:2000]))


def unquoted_argument(script: ShellScript) -> str | None:
    """The first placeholder that stands bare or in single quotes."""
    for command in (command for command in script.commands if command.name != "awk"):
        for word in command.words:
            # One inside a substitution is judged with the command that holds it.
            safe = [each.source for each in word.expansions if each.is_quoted or not each.name]
            for placeholder in ARGUMENT.finditer(word.source):
                if not any(placeholder[0] in source for source in safe):
                    return placeholder[0]
    return None


def replacing(
    document: Document,
    matches: Sequence[re.Match[str]],
    replacement: Callable[[re.Match[str]], str],
    title: str,
) -> list[Fix]:
    """The fix that replaces these matches in the text of a Markdown file's prompt."""
    page, lines = read_markdown(document), split_lines(decode(document.data))
    for match in reversed(matches):
        line = page.line_at(match.start())
        text = lines[line.number - 1] if line.number <= len(lines) else ""
        # The prompt's first line may have lost its indent.
        start = match.start() - line.start + _indent(text) - _indent(line.raw)
        if not text.startswith(match[0], start):
            return []
        lines[line.number - 1] = text[:start] + replacement(match) + text[start + len(match[0]) :]
    fix = fix_between(title, document.data, encode("".join(lines)))
    return [fix] if fix else []


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
