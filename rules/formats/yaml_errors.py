"""Say what a YAML parser's complaint means to the person who wrote the line."""

import re
from typing import Any

from rules.model.words import code

SPACES = "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000"  # look like a space, and are text to YAML
KEY_LINE = re.compile(r"[\w.-]+:(\s|$)")
ALMOST_A_KEY = re.compile(r"(?:[ \t\r]*+(?:#.*)?\n)*+([\w.-]+(?::[^ \t\r\n]|\uff1a)).*\n")


def explain(error: Any, text: str) -> tuple[str, int]:
    """A clause, and the index in `text` that it is about."""
    problem, context = error.problem or "", error.context or ""
    index = error.problem_mark.index
    if "simple key" in context or ("quoted scalar" in context and "unexpected" in problem):
        index = error.context_mark.index
    elif "flow" in context and error.context_mark:
        return "a value opens with `[` or `{` but is no valid list or mapping", _opener(error, text)
    elif "mapping values" in problem and (lead := ALMOST_A_KEY.match(text, 0, index)):
        # A first line that is no key reads as text, and the parser stops only on the next.
        index, context = lead.start(1), "simple key"
    start = text.rfind("\n", 0, index) + 1
    line = text[start:].partition("\n")[0]
    return _invisible(line) or _reason(problem, context, line, text[index : index + 1]), index


def _opener(error: Any, text: str) -> int:
    index: int = error.context_mark.index
    return index if "node" not in error.context else max(text.rfind("[", 0, index + 1), 0)


def _invisible(line: str) -> str | None:
    if re.match(r" *\t", line):
        return "a line is indented with a tab"
    if found := re.match(rf" *(?:[\w.-]+:|-)?([{SPACES}])", line):
        return f"a non-breaking or other special space (U+{ord(found[1]):04X}) stands for a space"
    if re.match(r"[\w.-]+: +[\u201c\u2018].*: ", line):
        return "a value holds `: `, and the curly quotes around it do not count as quotes"
    if re.match(r"[\w.-]+\uff1a", line):
        return "a key ends in a full-width colon (U+FF1A)"
    if re.match(r"(<{7}|={7}|>{7})(\s|$)", line):
        return "it holds a merge conflict marker"
    return None


def _reason(problem: str, context: str, line: str, character: str) -> str:
    is_key = bool(KEY_LINE.match(line))
    if "simple key" in context:
        if re.match(r"[\w.-]+:\S", line):
            return "a key has no space after its colon"
        return "a line is neither `key: value` nor indented under a key"
    if "mapping values" in problem:
        where = "an unquoted value" if is_key else "a line of unquoted text"
        return f"{where} holds `: ` or ends in `:`"
    if "escape" in problem:
        return "a backslash in double quotes starts no valid escape"
    if "quoted scalar" in context:
        return "a quote is never closed"
    if "block scalar" in context:
        return "text follows `|` or `>` on the same line"
    if character == "\t":
        return "a tab stands outside quotes"
    if "cannot start any token" in problem or "not allowed here" in problem:
        start = "a backtick" if character == "`" else code(character)
        return f"an unquoted value starts with {start}"
    if re.match(r"""[\w.-]+: +["'\[{]""", line):
        return "text follows a closing quote or bracket"
    if found := re.match(r" *(?:[\w.-]+:|-) +([*&!])", line):
        return f"an unquoted value starts with {code(found[1])}"
    return "a line does not fit the indentation of those above it"
