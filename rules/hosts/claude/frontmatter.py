"""Claude Code's frontmatter parser: cut at the first `---`, parse, and repair if that fails."""

import re
from dataclasses import replace
from typing import NamedTuple

from rules.formats import faults
from rules.formats.entries import KEY, is_filler, is_prose
from rules.formats.frontmatter import BOM, KNOWN_KEYS, Lines, cut
from rules.formats.patterns import late
from rules.formats.yaml import Dialect, Parsed, YamlError, parse_yaml
from rules.hosts.claude.text import SPACE, length, limit
from rules.model.definition import Document, Fault

DIALECT = Dialect(duplicates="last", merges=True, controls=True, commas=True)
OPENER = late(rf"---[{SPACE}]*\n")
CANDIDATE = late(rf"([A-Za-z_-]+):[{SPACE}]+([^\r\u2028\u2029]+)")
SPECIAL = late(r"[{}\[\]*&#!|>%@`]|: ")
RISKY_WITH_CRLF = late(rf"^[&!|>#]|[{SPACE}]#|^\*[^{SPACE}]+[{SPACE}]*$")
CLOSERS = {'"': '"', "'": "'", "[": "]"}


class Frontmatter(NamedTuple):
    document: Document
    fault: Fault | None = None  # why fields are lost
    failed: bool = False  # all of them are


def read(data: bytes) -> Frontmatter:
    whole = data.decode(errors="replace")
    text = whole.removeprefix(BOM)
    opener = OPENER.match(text)
    end = text.find("---", opener.end()) if opener else -1
    if not opener or end < 0:
        return Frontmatter(Document(data, body=text), faults.no_frontmatter(data), True)
    yaml, body = text[opener.end() : end], text[end + 3 :].lstrip(SPACE)
    body_line = text.count("\n", 0, len(text) - len(body)) + 1
    document = Document(data, body=body, body_line=body_line)
    if length(yaml) > (most := limit("frontmatter-characters")):
        reason = f"its frontmatter is longer than {most:,} characters"
        return Frontmatter(document, Fault("too-large", reason, remedy="Shorten it."), True)
    first_line = opener[0].count("\n") + 1
    parsed, repaired = _parse(yaml if yaml.endswith("\n") else yaml + "\n", first_line)
    early = _early_end(data, text, end, parsed)
    if parsed.error:
        # The dashes are to blame only if the frontmatter as written is sound.
        meant = cut(text) if early else None
        error = _parse(meant.yaml, 2)[0].error if meant else parsed.error
        return Frontmatter(document, faults.bad_yaml(data, error) if error else early, True)
    return Frontmatter(Document(data, parsed.fields, body, body_line, repaired), early)


def _parse(yaml: str, first_line: int) -> tuple[Parsed, bool]:
    """The result, and whether it took a repair."""
    first = parse_yaml(yaml, DIALECT, first_line)
    if first.error is None or first.error.kind != "syntax":
        return first, False
    attempts = [yaml]
    if "\r\n" in yaml and not any(map(_is_risky, (unix := yaml.replace("\r\n", "\n")).split("\n"))):
        attempts.append(unix)
    error = first.error
    for attempt in attempts:
        if (text := "\n".join(map(_repair_line, attempt.split("\n")))) != yaml:
            again = parse_yaml(text, DIALECT, first_line)
            if again.error is None:
                return again, True
            error = _to_blame(first.error, again.error, yaml.split("\n"), first_line)
    return Parsed(error=error), False


def _to_blame(first: YamlError, second: YamlError, lines: list[str], offset: int) -> YamlError:
    """The error that survives the repair, unless the repair itself caused it."""
    line = lines[min(second.line - offset, len(lines) - 1)]
    return second if second.line > first.line and line[:1] not in " \t]}" else first


def _to_quote(line: str) -> re.Match[str] | None:
    match = None if re.search("[\r\u2028\u2029]", line) else CANDIDATE.fullmatch(line)
    if not match or not SPECIAL.search(value := match[2]):
        return None
    if value[0] in "'\"" and value[-1] == value[0]:
        return None
    if value[0] in CLOSERS:
        field = parse_yaml(f"key: {value}", DIALECT).fields.get("key")
        if field and isinstance(field.value, str | list):
            return None
    return match


def _repair_line(line: str) -> str:
    if match := _to_quote(line):
        value = match[2].replace("\\", "\\\\").replace('"', '\\"')
        return f'{match[1]}: "{value}"'
    text = line.lstrip("\t")
    return "  " * (len(line) - len(text)) + text


def _is_risky(line: str) -> bool:
    if not (match := _to_quote(line)):
        return False
    value = match[2]
    is_open = value[0] in CLOSERS and not value.rstrip(SPACE).endswith(CLOSERS[value[0]])
    return is_open or bool(RISKY_WITH_CRLF.search(value))


def _early_end(data: bytes, text: str, end: int, parsed: Parsed) -> Fault | None:
    """The fault of a `---` that ends the frontmatter before the line that was meant to."""
    if text[end - 1] == "\n":
        return _fields_below(data, text, end, parsed)
    file, line = Lines.of(data), text.count("\n", 0, end) + 1
    if file.closer is None or file.closer < line:
        return None
    before, _, after = file.lines[line - 1].partition("---")
    below = [each for each in file.lines[line : file.closer] if not is_filler(each)]
    cuts_line = bool(after.strip("-" + SPACE)) and not re.search(r"(^|\s)#", before)
    has_fields = any((m := KEY.match(each)) and m[2] in KNOWN_KEYS and not m[1] for each in below)
    if cuts_line or has_fields or (below and not any(map(is_prose, below))):
        return faults.early_end(data, line)
    return None


def _fields_below(data: bytes, text: str, end: int, parsed: Parsed) -> Fault | None:
    """A spare `---` line among the fields, with a third one after the last of them."""
    rest = text[end : end + 2000]
    key = KEY.match(rest.partition("\n")[2].lstrip("\r\n"))
    if not key or key[2] not in KNOWN_KEYS or not (below := cut(rest)):
        return None
    lost = parse_yaml(below.yaml, DIALECT).fields
    if not lost or not lost.keys().isdisjoint(parsed.fields):
        return None
    line = text.count("\n", 0, end) + 1
    return replace(
        faults.early_end(data, line),
        remedy="Remove this line.",
        fixes=lambda: Lines.of(data).fix("Remove the spare `---`", line - 1, line, []),
    )
