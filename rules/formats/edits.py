"""Edits to one frontmatter field. Each gives a list of fixes, empty when it cannot be done."""

import json
import re
from collections.abc import Sequence
from typing import Any

from rules.formats.frontmatter import Lines
from rules.formats.yaml import Dialect, parse_simple, parse_yaml
from rules.model.definition import Document
from rules.model.fix import Fix, apply_fixes, fix_between
from rules.model.words import code

# YAML 1.1 readers take these for booleans.
OLD_BOOLEANS = {"y", "n", "yes", "no", "on", "off"}
LENIENT = Dialect(duplicates="last", controls=True, indented=False)
# In `[...]`: a comment, or an item that is no list or mapping itself.
FLOW_PART = re.compile(
    r"""(?<=\s)#.*|("(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
    r"""|[^\s,\[\]]++(?: ++[^\s,\[\]#][^\s,\[\]]*+)*+)"""
)


def quote(text: str) -> str:
    """A quoted scalar on one line, in whichever quotes need fewer escapes."""
    if text.isprintable() and text.count("'") < text.count('"') + text.count("\\"):
        return "'" + text.replace("'", "''") + "'"
    escaped = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", escaped)


def scalar(value: Any, flow: bool = False) -> str:
    """A value on one line, unquoted where every reader takes it the same way."""
    if isinstance(value, list):
        return "[" + ", ".join(scalar(item, flow=True) for item in value) + "]"
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    parsed = parse_simple(f"key: {value}", LENIENT, first_line=1)
    read = parsed.fields if parsed else {}
    is_plain = "key" in read and read["key"].value == value and value.lower() not in OLD_BOOLEANS
    return value if is_plain and not (flow and re.search(r"[,\[\]{}]", value)) else quote(value)


def block(key: str, value: Any) -> list[str]:
    """A field in block style, as lines with no endings."""
    if isinstance(value, dict) and value:
        inner = [line for name, item in value.items() for line in block(scalar(name), item)]
    elif isinstance(value, list) and value:
        inner = [line for item in value for line in _block_item(item)]
    else:
        return [f"{key}: {scalar(value)}"]
    return [f"{key}:", *(f"  {line}" for line in inner)]


def _block_item(item: Any) -> list[str]:
    if not (isinstance(item, dict) and item):
        return [f"- {scalar(item)}"]
    first, *rest = block("", item)[1:]
    return ["-" + first[1:], *rest]


def in_turn(data: bytes, steps: Sequence[Fix]) -> list[Fix]:
    """One fix for several, each made on the result of the last."""
    edited = data
    for step in steps:
        edited = apply_fixes(edited, [step])
    titles = [steps[0].title, *(step.title[0].lower() + step.title[1:] for step in steps[1:])]
    fix = fix_between("; ".join(titles), data, edited, (k for s in steps for k in s.touches))
    return [fix] if fix else []


def _head(document: Document, key: str) -> tuple[Lines, re.Match[str]] | None:
    """The file, and the key's line as (indent, key, colon, rest).

    None if the key is absent, or is merged in and so has no line of its own.
    """
    if key not in document.fields:
        return None
    file = Lines.of(document.data)
    pattern = rf"""( *)(["']?{re.escape(key)}["']?)([ \t]*:[ \t]*)([^\r\n]*)"""
    match = re.match(pattern, file.lines[document.fields[key].line - 1])
    return (file, match) if match else None


def rename_key(document: Document, old: str, new: str) -> list[Fix]:
    if new in document.fields or not (found := _head(document, old)):
        return []
    file, head = found
    line = document.fields[old].line
    renamed = head[1] + new + head.string[head.end(2) :]
    return file.fix(f"Rename the key to {code(new)}", line - 1, line, [renamed], old, new)


def remove_key(document: Document, key: str) -> list[Fix]:
    if not (found := _head(document, key)):
        return []
    line, end = document.span(key)
    file, _ = found
    return file.fix(f"Remove {code(key)}", line - 1, end, [], key)


def add_key(document: Document, key: str, value: Any) -> list[Fix]:
    """The fix that adds a key: `name` at the top, and any other at the end."""
    if key in document.fields:
        return set_value(document, key, value)
    file = Lines.of(document.data)
    if file.closer is None:
        return []
    fields = document.fields.values()
    first = min((field.line for field in fields), default=2) - 1
    at = first if key == "name" else max((field.end_line for field in fields), default=1)
    indent = " " * (len(file.lines[first]) - len(file.lines[first].lstrip(" ")))
    line = f"{key}: {scalar(value)}"
    return file.fix(f"Add {code(line)}", at, at, [indent + line], key)


def set_value(document: Document, key: str, value: Any, title: str | None = None) -> list[Fix]:
    """Replace a value, keeping its style and the comment after it. An absent key is added."""
    if key not in document.fields:
        return add_key(document, key, value)
    if not (found := _head(document, key)):
        return []
    file, head = found
    line, end = document.span(key)
    old, written = file.lines[line - 1 : end], head[4]
    keeps_comment = line == end or written[:1] in ("#", "|", ">")
    comment = comment_after(written) if keeps_comment else ""
    is_block = line < end and written[:1] in ("", "#")
    if is_block and isinstance(value, list) and value:
        new = [old[0], *_items(old[1:], value)]
    elif written.startswith("[") and (edited := _flow(old, head.end(3), document.get(key), value)):
        new = [edited]
    elif written[:1] in ("|", ">") and (extended := _extended(document, key, old, value)):
        new = extended
    elif isinstance(value, dict):
        new = [head[1] + text for text in block(head[2], value)]
    else:
        new = [f"{head[1]}{head[2]}: {_like(written, value)}{comment}"]
    title = title or f"Set {code(key)} to {code(scalar(value), 60)}"
    return file.fix(title, line - 1, end, new, key)


def _like(written: str, value: Any, flow: bool = False) -> str:
    """A value in the quotes of the one that it replaces."""
    if not (isinstance(value, str) and written[:1] in ("'", '"')):
        return scalar(value, flow)
    is_single = written[0] == "'" and value.isprintable()
    return "'" + value.replace("'", "''") + "'" if is_single else quote(value)


def _flow(lines: list[str], start: int, old: Any, new: Any) -> str | None:
    """A `[...]` list with items replaced or dropped where they stand. None for any other change."""
    text = "".join(lines)
    items = [part for part in FLOW_PART.finditer(text, start) if part[1]]
    if not (isinstance(old, list) and isinstance(new, list) and len(old) == len(items)):
        return None
    left, pieces, position = list(new), [], 0
    for index, item in enumerate(items):
        pieces.append(text[position : item.start()])
        position = item.end()
        if left[:1] == [old[index]]:
            pieces.append(item[0])
            left.pop(0)
        elif left and left[0] not in old[index + 1 : index + 50]:
            pieces.append(_like(item[0], left.pop(0), flow=True))
        else:
            pieces.append("\0")  # YAML that parsed holds none
    # A line that held only the item goes whole. Elsewhere the item takes one comma with it.
    edited = re.sub(r"(?m)^ *\0,? *(?:#.*|\r)?\n", "", "".join(pieces) + text[position:])
    edited = re.sub(r"\0,? ?", "", re.sub(r"(?:, ?\0)+", "", edited))
    fields = parse_yaml(edited, LENIENT).fields
    return edited if [field.value for field in fields.values()] == [new] else None


def comment_after(written: str) -> str:
    """The comment that ends a one-line value, with the space before it."""
    if written.startswith("#"):
        return " " + written
    whole = parse_yaml(f"key: {written}", LENIENT).fields
    for mark in list(re.finditer(r"(?<![ \t])[ \t]+#", written))[:5]:
        if whole and parse_yaml(f"key: {written[: mark.start()]}", LENIENT).fields == whole:
            return written[mark.start() :]
    return ""


def _items(old: Sequence[str], values: list[Any]) -> list[str]:
    """A block list's lines. Items that stay keep their spelling, and comments their place."""
    dash = next((m[0] for line in old if (m := re.match(r"[ \t]*- ", line))), "  - ")
    left, lines = list(values), []
    for index, line in enumerate(old):
        if line.strip()[:1] in ("", "#"):
            lines.append(line)
        elif left and _item(line) == left[:1]:
            lines.append(line)
            left.pop(0)
        elif left and left[:1] not in map(_item, old[index + 1 : index + 50]):
            written = line.strip().removeprefix("-").lstrip()
            lines.append(dash + _like(written, left.pop(0)) + comment_after(written))
    return lines + [dash + scalar(value) for value in left]


def _item(line: str) -> Any:
    fields = parse_yaml(f"key:\n{line.strip()}", LENIENT).fields
    return fields["key"].value if fields else None


def _extended(document: Document, key: str, old: list[str], value: Any) -> list[str] | None:
    """A block scalar with words added at its end, if that is all that changes."""
    before = str(document.get(key)).rstrip()
    if not isinstance(value, str) or not before or not value.startswith(before):
        return None
    added = value.removeprefix(before).strip()
    return [*old[:-1], f"{old[-1].rstrip()} {added}"] if added.isprintable() else None


def replace_word(document: Document, key: str, old: str, new: str) -> list[Fix]:
    """Replace a whole word wherever it stands in a value."""
    if not (found := _head(document, key)):
        return []
    file, head = found
    line, end = document.span(key)
    text = "".join(file.lines[line - 1 : end])
    value = re.sub(rf"(?<![\w-]){re.escape(old)}(?![\w-])", lambda _: new, text[head.end(3) :])
    title = f"Replace {code(old)} with {code(new)}"
    return file.fix(title, line - 1, end, [text[: head.end(3)] + value], key)
