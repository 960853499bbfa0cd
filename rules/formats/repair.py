"""Turn broken frontmatter into strict YAML that keeps every word. Sound fields stay as they are."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from textwrap import dedent
from typing import Any

from rules.formats.edits import FLOW_PART, LENIENT, block, quote, scalar
from rules.formats.entries import (
    KEY,
    WrittenField,
    enclosed_lines,
    is_filler,
    is_prose,
    split_entries,
)
from rules.formats.fences import close_before_prompt
from rules.formats.frontmatter import CLOSER, LIST_KEYS, TEXT_KEYS, Lines
from rules.formats.patterns import late
from rules.formats.yaml import STRICT, Dialect, parse_yaml
from rules.formats.yaml_errors import SPACES
from rules.model.definition import Document
from rules.model.fix import Fix, apply_fixes
from rules.model.words import code, series

MAX_LINES = 2000
MAX_NESTED_EDITS = 20
BLOCK_HEADER = late(r"[|>][-+1-9]{0,2}(?:\s+#.*)?")
NESTED_VALUE = late(r"( *(?:- +)*[\w.-]+: +| *(?:- +)+)(\S.*)")
LIST_ITEM = late(r"""(?:[^\s,'"()\[\]]|\([^()]*\))++""")
VALID_IN_PATH = late(r'(\\n(?![a-z])|\\["\\])|["\\]')
VALID_ESCAPE = late(r'(\\[n"\\])|["\\]')


def repair_yaml(data: bytes, dialect: Dialect = STRICT) -> Iterator[Fix]:
    file = Lines.of(data)
    closer = _meant_closer(file)
    if closer is None or closer > MAX_LINES:
        return
    old = file.lines[1:closer]
    if any(re.match(r"(<{7}|>{7})\s", line) for line in old):
        return  # a merge conflict: either side may be the right one
    if closing := close_before_prompt(file):
        yield from closing
        return
    anchors = set(re.findall(r":\s+&([\w-]+)", "".join(old)) if dialect.anchors else ())
    mender = _Mender(replace(dialect, duplicates="last"), anchors)
    new, touched = [], []
    for entry in _without_repeats(split_entries(old)):
        lines = mender.mend(entry)
        if lines == entry.lines:
            new += lines
            continue
        new += [line.removesuffix("\n").removesuffix("\r") for line in lines]
        touched.append(entry.key)
        # A line of prose may have been read as a key.
        touched += [m[1] for line in entry.lines[1:] if (m := re.match(r"(\S.*?):\s", line))]
    text = "\n".join(line.removesuffix("\n") for line in new) + "\n"
    if parse_yaml(text, replace(dialect, duplicates="last")).fields:
        yield from file.fix(_title(mender.changed), 1, closer, new, *touched)


def _meant_closer(file: Lines) -> int | None:
    """The index of the line that the author meant to end the frontmatter, if any.

    A `---` inside a description's `<example>` is text, if a later one closes the fields.
    """
    lines = file.lines[:MAX_LINES]
    inside = enclosed_lines(lines)
    if file.closer not in inside:
        return file.closer
    later = next((i for i, s in enumerate(lines) if i and i not in inside and CLOSER.match(s)), 0)
    return later if later and (later - 1 in inside or KEY.match(lines[later - 1])) else file.closer


def portable_fix(document: Document) -> list[Fix]:
    """Strict YAML with the values that a host's repair gave the document.

    The repair also takes a comment into the value before it. In a description that is kept;
    elsewhere it was never meant, so those fields go back to what their author wrote.
    """
    data, touches = document.data, set()
    for fix in repair_yaml(data):
        data, touches = apply_fixes(data, [fix]), set(fix.touches)
    file = Lines.of(data)
    strict = parse_yaml("".join(file.lines[1 : file.closer]), LENIENT, 2).fields
    for key, field in document.fields.items():
        if key in strict and strict[key].value != field.value:
            touches.add(key)
            if key in TEXT_KEYS and strict[key].line == strict[key].end_line:
                ending = re.sub(r"[^\r\n]", "", file.lines[strict[key].line - 1])
                file.lines[strict[key].line - 1] = f"{key}: {quote(str(field.value))}{ending}"
    if not strict:
        return []
    title = "Quote what only a lenient parser accepts"
    return Lines.of(document.data).rewrite(title, "".join(file.lines), *touches)


def _title(keys: list[str]) -> str:
    names = series([code(key) for key in keys if key], limit=3)
    return f"Write {names} as valid YAML" if names else "Make the frontmatter valid YAML"


def _without_repeats(entries: list[WrittenField]) -> list[WrittenField]:
    """The fields, less each that repeats an earlier one word for word."""
    return list({(entry.key, *entry.lines): entry for entry in entries}.values())


class _Mender:
    def __init__(self, dialect: Dialect, anchors: set[str]) -> None:
        self.dialect, self.anchors = dialect, anchors
        self.changed: list[str] = []

    def mend(self, entry: WrittenField) -> list[str]:
        """The entry's lines, rewritten in the first way that gives one sound field."""
        lines, key = entry.lines, entry.key
        if not key:
            return lines
        end = max(i for i, line in enumerate(lines) if not (is_filler(line) and line[0] != " ")) + 1
        if self._holds(key, lines) and not lines[0][0].isspace():
            return lines
        for attempt in self._attempts(key, [line.rstrip("\r\n") for line in lines[:end]]):
            if self._holds(key, attempt):
                self.changed.append(key)
                return attempt + lines[end:]
        return lines

    def _holds(self, key: str, lines: list[str]) -> bool:
        text = "\n".join(line.removesuffix("\n") for line in lines) + "\n"
        aliases = sorted(self.anchors.intersection(re.findall(r"\*([\w-]+)", text)))
        fields = parse_yaml("".join(f"&{a} _: _\n" for a in aliases) + text, self.dialect).fields
        if key not in fields or (key in TEXT_KEYS and _is_structured(fields[key].value)):
            return False
        # Lines such as `Context: ...` may parse as keys and still be part of a description.
        return key not in TEXT_KEYS or fields.keys() <= {key, "_"}

    def _attempts(self, key: str, lines: list[str]) -> Iterator[list[str]]:
        head = KEY.match(lines[0])
        first = lines[0][head.end() if head else 0 :].strip()
        rest = [_plain_indent(line) for line in lines[1:]]
        start = f"{key}: {first}".rstrip()
        yield [start, *rest]
        written = "\n".join([start, *rest])
        if not self.dialect.flow and (read := parse_yaml(written).fields.get(key)):
            yield _in_block_style(key, read.value, written)
        if key in LIST_KEYS and first.startswith("["):
            # Quoted whole, the list would load as text, with its brackets in the names.
            yield [start, *_indent(rest)]
            yield from _mended_list(key, "\n".join([first, *rest]))
            return
        if all(map(is_filler, rest)) and first:
            yield from ([f"{key}: {value}", *rest] for value in _one_line(key, first))
            return
        if BLOCK_HEADER.fullmatch(first):
            yield [start, *_indent(rest)]
            yield [start, *(_indent([line.lstrip()])[0] for line in rest)]
        elif first[:1] in ("'", '"', "[", "{") or (key in LIST_KEYS and first.endswith(",")):
            yield [start, *_indent(rest)]
        if key in TEXT_KEYS or (first and key not in LIST_KEYS and not any(map(is_prose, rest))):
            yield _block_scalar(key, first, rest)
        elif not first:
            yield self._nested([start, *rest])
            yield [start, *(re.sub(r"^ *[-*\u2022\u2013] *", "  - ", line) for line in rest)]

    def _nested(self, lines: list[str]) -> list[str]:
        """Quote each nested value that the parser stops at."""
        for _ in range(MAX_NESTED_EDITS):
            error = parse_yaml("\n".join(lines), self.dialect).error
            if not error or not (match := NESTED_VALUE.fullmatch(lines[error.line - 1])):
                break
            if re.fullmatch(r"\* .*|-\S.*", match[2]):
                break
            lines[error.line - 1] = match[1] + _requote(match[2].rstrip())
        return lines


def _in_block_style(key: str, value: Any, written: str) -> list[str]:
    # Unquoted, a template's `{{ name }}` reads as a mapping, which nobody meant.
    if not _is_structured(value) or "{{" in written:
        return []
    first, *rest = block(key, value)
    comments = [part[0] for part in FLOW_PART.finditer(written) if not part[1]]
    if "\n" not in written:
        return [" ".join([first, *comments]), *rest]
    return [first, *(f"  {comment}" for comment in comments), *rest]


def _is_structured(value: Any) -> bool:
    return isinstance(value, list | dict)


def _plain_indent(line: str) -> str:
    """The line with plain spaces for tabs and special ones, where YAML needs them."""
    line = re.sub(rf"^[ \t{SPACES}]+", lambda m: " " * (len(m[0]) + m[0].count("\t")), line)
    return re.sub(rf"^( +[\w.-]+:| *-)[{SPACES}]", r"\1 ", line)


def _indent(lines: list[str]) -> list[str]:
    """Give unindented lines the indentation of the first line, or two spaces."""
    first = next((line for line in lines if line.strip()), "")
    if margin := first[: len(first) - len(first.lstrip(" "))]:
        return [
            line if not line or line.startswith(margin) else margin + line.lstrip()
            for line in lines
        ]
    return [f"  {line}" if line else line for line in lines]


def _mended_list(key: str, written: str) -> Iterator[list[str]]:
    """Ways to rewrite a `[...]` list that has a slip in its commas, quotes or brackets."""
    if "]" not in written:
        yield f"{key}: {written}]".split("\n")
    # Anything else between the names may be prose, a comment or part of a glob.
    names, between = LIST_ITEM.findall(written), LIST_ITEM.split(written)
    is_plain = "#" not in written and not any(re.search("[{}]", name) for name in names)
    if is_plain and all(re.fullmatch(r"""\s*+[,'"]['"\s,]*+""", s) for s in between[1:-1]):
        yield [f"{key}: {scalar(names)}"]


def _one_line(key: str, value: str) -> Iterator[str]:
    if key in LIST_KEYS and re.match(r"""["'].*["'],\s*["']""", value):
        yield f"[{value}]"
    if key in LIST_KEYS and re.fullmatch(r"(?:- +[\w-]+ *)+", value):
        yield f"[{', '.join(word for word in value.split() if word != '-')}]"
    yield _requote(value)


def _requote(value: str) -> str:
    """Quote a value. Quotes that were meant to enclose it are not part of it."""
    mark = value[0]
    if mark not in "'\"":
        return quote(value)
    if len(value) > 1 and value[-1] == mark and not re.match(rf"{mark}[^{mark}]*\w{mark} ", value):
        inner = value[1:-1]
    elif value.count(mark) == 1:
        inner = value[1:]
    else:
        return quote(value)
    if mark == "'":
        return quote(inner.replace("''", "'"))
    return '"' + re.sub(r"\S+", lambda word: _escaped(word[0]), inner) + '"'


def _escaped(word: str) -> str:
    # In `C:\Users\new`, the `\n` was no more meant as an escape than the `\U`.
    is_path = any(found[0] == "\\" for found in VALID_ESCAPE.finditer(word))
    return (VALID_IN_PATH if is_path else VALID_ESCAPE).sub(lambda m: m[1] or "\\" + m[0], word)


def _block_scalar(key: str, first: str, rest: list[str]) -> list[str]:
    """The field as a block: folded for wrapped prose, and literal for examples and lists."""
    lines = [first, *dedent("\n".join(rest)).split("\n")]
    lines = lines[next((i for i, line in enumerate(lines) if line.strip()), 0) :]
    lines[0] = lines[0].lstrip()
    if lines[0][:1] in ("'", '"') and lines[-1].rstrip().endswith(lines[0][0]):
        lines[0], lines[-1] = lines[0][1:].lstrip(), lines[-1].rstrip()[:-1]
    shaped = any(re.match(r"\s|[<`#]|[-*] |\d+\. |\w+:", line) for line in lines[1:])
    paragraphs = sum(1 for filled, _ in groupby(lines, bool) if filled)
    style = "|-" if shaped or paragraphs > 1 else ">-"
    return [f"{key}: {style}", *(f"  {line}" if line.strip() else "" for line in lines)]
