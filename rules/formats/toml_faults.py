"""Say why a file is not TOML, and repair it where the author's meaning is plain."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rules.formats.frontmatter import CODE_FENCE
from rules.formats.patterns import late
from rules.formats.toml import BOM, Toml, TomlError, parse_toml
from rules.formats.toml_edits import literal
from rules.model.definition import Fault
from rules.model.fix import Fix, encode, fix_between, split_lines
from rules.model.words import clip

MAX_REPAIRS = 40
ODD_SPACE = late("[\u00a0\u2000-\u200b\u202f\u2060\u3000\ufeff]")
CURLY = "\u2018\u2019\u201c\u201d"
PAIR = r"([ \t]*[\w.-]+[ \t]*=[ \t]*)"
# TOML also has `\b`, `\f` and `\e`, which nobody means in a prompt.
ESCAPE = late(r'\\(?:[tnr"\\]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[ \t]*$)|(\\)')


class Slip(NamedTuple):
    mend: Callable[[str], str]  # a line without its ending; unchanged if the slip is not there
    reason: str
    remedy: str


def _plain_spaces(line: str) -> str:
    # The text between the quotes is the author's.
    parts = re.split(r"""("(?:[^"\\]|\\.)*+"?|'[^']*+'?|#.*)""", line)
    parts[::2] = [ODD_SPACE.sub(" ", part) for part in parts[::2]]
    return "".join(parts)


def _straight_quotes(line: str) -> str:
    match = re.fullmatch(rf'{PAIR}([{CURLY}"])(.*)([{CURLY}"])( +#.*)?', line.rstrip())
    if match and match[2] + match[4] != '""' and not match[3].startswith('""'):
        return match[1] + literal(match[3]) + (match[5] or "")
    return line


def _double_backslashes(line: str) -> str:
    def mend(word: re.Match[str]) -> str:
        # In `C:\Users\new`, the `\n` was no more meant as an escape than the `\U`.
        bad = any(m[1] and word.start() <= m.start() < word.end() for m in found)
        return re.sub(r'(\\[\\"])|\\', lambda m: m[1] or "\\\\", word[0]) if bad else word[0]

    found = list(ESCAPE.finditer(line)) if len(line) < 10_000 else []
    return re.sub(r"\S+", mend, line)


def _escape_quotes(line: str) -> str:
    match = re.fullmatch(rf'{PAIR}"(?!"")(.*)"', line.rstrip())
    if not match or re.search(r'"\s*(?:#|,\s*")', match[2]):
        return line
    inner = re.sub(r'(\\.)|"', lambda m: m[1] or '\\"', match[2])
    return line if inner == match[2] else f'{match[1]}"{inner}"'


def _quote_value(line: str) -> str:
    match = re.fullmatch(rf"{PAIR}([^\s\"'\[{{#{CURLY}].*)", line)
    if not match or not parse_toml(encode(line)).error:
        return line
    value, mark, comment = match[2].partition(" # ")
    value = value.rstrip()
    return match[1] + literal(value) + mark + comment


def _lower_boolean(line: str) -> str:
    return re.sub(rf"(?i)^{PAIR}(true|false)(?=\s*(?:#|$))", lambda m: m[1] + m[2].lower(), line)


def _hash_comment(line: str) -> str:
    return re.sub(r"^([ \t]*)//", r"\1#", line)


def _equals_sign(line: str) -> str:
    return re.sub(r"""^([a-z_]+):[ \t]+(?=["'\[]|[\w.-]+$)""", r"\1 = ", line)


BACKSLASH = Slip(
    _double_backslashes,
    "a backslash in a double-quoted string starts an escape that TOML does not have",
    "Double the backslash, or put the text in single quotes.",
)
SLIPS = (
    Slip(_plain_spaces, "it holds a non-breaking or invisible space", "Use a plain space."),
    Slip(_straight_quotes, "the value stands in curly quotes", "Use straight quotes."),
    Slip(_escape_quotes, "a quote inside the value ends it early", "Escape the inner quotes."),
    Slip(_lower_boolean, "a boolean has a capital letter", "Write `true` or `false`."),
    Slip(_hash_comment, "`//` starts no comment", "Use `#`."),
    Slip(_quote_value, "the value is not quoted", "Put text in double quotes."),
    Slip(_equals_sign, "a colon follows the key", "Write `key = value`."),
)


def bad_toml(toml: Toml, error: TomlError) -> Fault:
    if re.match(rf"{BOM}?---", toml.text):
        reason = "it starts with YAML frontmatter, which is not TOML"
        return Fault("bad-toml", reason, remedy='Write each setting as `key = "value"`.')
    if "\r" in toml.text and "\n" not in toml.text:
        reason = "its lines end in a bare carriage return (CR)"
        return _rewritten(toml, "cr-only", reason, "Use line feeds", toml.text.replace("\r", "\n"))
    if fenced := CODE_FENCE.fullmatch(toml.text):
        reason = "it is wrapped in a Markdown code fence"
        return _rewritten(toml, "bad-toml", reason, "Remove the fence", fenced[1])
    if found := _slip(toml, error):
        detail, remedy = found[0].reason, found[0].remedy
    elif error.reason.startswith(("Cannot overwrite", "Cannot declare", "Duplicate")):
        detail, remedy = "a key or table is set twice", "Keep one of the two."
    elif error.reason == r"Illegal character '\n'":
        detail, remedy = "a string is not closed", 'Close it, or use `"""` for several lines.'
    elif error.reason == "Unterminated string" or error.reason.startswith("Expected \"''"):
        detail, remedy = "a string is not closed", "Close it."
        opened = toml.text.rfind("'" * 3 if "'" in error.reason else '"' * 3)
        if opened > 0:
            error = error._replace(line=toml.text.count("\n", 0, opened) + 1)
    elif error.reason.startswith("Expected newline") and '"""' in _line(toml, error):
        detail, remedy = '`"""` inside the text ends it early', "Put the text between `'''`."
    else:
        detail = clip(error.reason[0].lower() + error.reason[1:], 100).replace("`", "'")
        remedy = "Correct the syntax there."
    reason = f"it is not valid TOML ({detail})"
    return Fault("bad-toml", reason, error.line, error.line, remedy, lambda: _repairs(toml))


def _line(toml: Toml, error: TomlError) -> str:
    return split_lines(toml.text)[error.line - 1]


def _rewritten(toml: Toml, cause: str, reason: str, title: str, text: str) -> Fault:
    def fixes() -> list[Fix]:
        fix = fix_between(title, toml.data, encode(text))
        return [fix] if fix and not parse_toml(encode(text)).error else []

    return Fault(cause, reason, 1, 1, f"{title}.", fixes)


def _slip(toml: Toml, error: TomlError) -> tuple[Slip, str] | None:
    """What is wrong with the line of the error, and the whole text with that line mended."""
    lines = split_lines(toml.text)
    whole = lines[error.line - 1]
    line = whole.rstrip("\r\n")
    if error.line == 1:
        line = line.removeprefix(BOM)
    in_string = error.reason.startswith(("Unescaped", "Invalid hex"))
    for slip in (BACKSLASH,) if in_string else SLIPS:
        if (mended := slip.mend(line)) != line:
            lines[error.line - 1] = whole.replace(line, mended, 1)
            return slip, "".join(lines)
    return None


def _repairs(original: Toml) -> Iterator[Fix]:
    toml = original
    for _ in range(MAX_REPAIRS):
        if toml.error is None:
            break
        found = _slip(toml, toml.error)
        text = found[1] if found else _without_repeat(toml, toml.error)
        text = text or _in_triple_quotes(toml, toml.error)
        if text is None:
            return
        toml = parse_toml(encode(text))
    fix = fix_between("Make it valid TOML", original.data, encode(_all_escapes(original, toml)))
    if fix and toml.error is None:
        yield fix


def _without_repeat(toml: Toml, error: TomlError) -> str | None:
    """The text without the line of the error, if that only repeats an earlier one.

    Of two different values, nobody can tell which was meant.
    """
    lines = split_lines(toml.text)
    line = lines.pop(error.line - 1).strip()
    earlier = (other.strip() for other in lines[: error.line - 1])
    repeated = error.reason.startswith("Cannot overwrite") and re.match(PAIR, line)
    return "".join(lines) if repeated and line in earlier else None


def _in_triple_quotes(toml: Toml, error: TomlError) -> str | None:
    """The text with triple quotes round a string of several lines. None if a key is in the way."""
    start = len("".join(split_lines(toml.text)[: error.line - 1]))
    match = re.compile(rf'{PAIR}"([^"]+)"(?=[ \t]*\r?$)', re.M).match(toml.text, start)
    if not match or "\n" not in match[2] or re.search(rf"\n(?:{PAIR}|\[)", match[2]):
        return None
    return f'{toml.text[:start]}{match[1]}"""{match[2]}"""{toml.text[match.end() :]}'


def _all_escapes(original: Toml, mended: Toml) -> str:
    """The mended text, with backslashes doubled throughout each string where one line needed it."""
    text = mended.text
    for start, end in reversed([statement.value for statement in mended.statements]):
        value = text[start:end]
        if value.startswith('"""') and "\\\\" in value and value not in original.text:
            lines = re.sub(r"[^\r\n]+", lambda line: _double_backslashes(line[0]), value)
            text = text[:start] + lines + text[end:]
    return text
