"""Where each value of a JSON text stands, and edits that leave the rest of the text alone."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from rules.formats.frontmatter import BOM, Lines
from rules.formats.patterns import late
from rules.model.fix import Fix, decode
from rules.model.words import code

TOKEN = late(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s"\[\]{}:,\ufeff]+')
COLON = late(r"\s*:")
MAX_DEPTH = 5  # no manifest has anything to say further down

Route = tuple[str | int, ...]  # the keys and indexes that lead to a value


class ValueSpan(NamedTuple):
    start: int  # offsets in the text
    end: int
    line: int
    end_line: int
    key_line: int  # of the key that leads to it, if it lies in an object


class _Open(NamedTuple):
    route: Route | None  # None past the depth that is kept
    start: int
    line: int
    key_line: int
    members: list[str | int]  # the keys or indexes met so far


def value_spans(data: bytes) -> dict[Route, ValueSpan]:
    """Where each value of a file stands. The file must be known to parse."""
    return text_spans(decode(data), MAX_DEPTH)


def text_spans(text: str, max_depth: int) -> dict[Route, ValueSpan]:
    """Where each value of valid JSON stands. Of two members with one key, the last counts."""
    spans: dict[Route, ValueSpan] = {}
    stack: list[_Open] = []
    line, key_line, has_key = 1, 1, False
    for token in TOKEN.finditer(text):
        word = token[0]
        if word == "\n":
            line += 1
        elif word in "]}":
            closed = stack.pop()
            if closed.route is not None:
                spans[closed.route] = ValueSpan(
                    closed.start, token.end(), closed.line, line, closed.key_line
                )
        elif stack and text[stack[-1].start] == "{" and not has_key:
            stack[-1].members.append(json.loads(word) if "\\" in word else word[1:-1])
            key_line, has_key = line, True
        else:
            route, has_key = _next_route(stack, has_key, max_depth), False
            if word in "[{":
                stack.append(_Open(route, token.start(), line, key_line, []))
            elif route is not None:
                spans[route] = ValueSpan(token.start(), token.end(), line, line, key_line)
    return spans


def _next_route(stack: list[_Open], has_key: bool, max_depth: int) -> Route | None:
    if not stack:
        return ()
    holder = stack[-1]
    if not has_key:
        holder.members.append(len(holder.members))
    if holder.route is None or len(holder.route) == max_depth:
        return None
    return *holder.route, holder.members[-1]


def repeated_members(data: bytes) -> list[tuple[str, int]]:
    """Each key that its object has had before, with its line. Nothing if the text is no JSON."""
    text, has_repeats = decode(data).removeprefix(BOM), False

    def note(pairs: list[tuple[str, Any]]) -> None:
        nonlocal has_repeats
        has_repeats = has_repeats or len(dict(pairs)) < len(pairs)

    try:
        json.loads(text, object_pairs_hook=note)
    except (ValueError, RecursionError):
        return []
    return list(_repeats(text)) if has_repeats else []


def _repeats(text: str) -> Iterator[tuple[str, int]]:
    keys: list[set[str]] = []  # of each object or list that is open
    line = 1
    for token in TOKEN.finditer(text):
        word = token[0]
        if word == "\n":
            line += 1
        elif word in "[{":
            keys.append(set())
        elif word in "]}":
            keys.pop()
        elif COLON.match(text, token.end()):
            if (key := json.loads(word)) in keys[-1]:
                yield key, line
            keys[-1].add(key)


def replace_value(data: bytes, span: ValueSpan, value: Any, title: str) -> list[Fix]:
    text = decode(data)
    new = json.dumps(value, ensure_ascii=False)
    return Lines.of(data).rewrite(title, text[: span.start] + new + text[span.end :])


def add_after(data: bytes, item: ValueSpan, value: Any, title: str) -> list[Fix]:
    """Add a value to a list after this item, laid out as the item is."""
    text, file = decode(data), Lines.of(data)
    margin = text[text.rfind("\n", 0, item.start) + 1 : item.start]
    _, _, inner = text[item.start : item.end].partition("\n")
    if margin.strip():
        new = " " + json.dumps(value, ensure_ascii=False)
    else:
        step = inner[: len(inner) - len(inner.lstrip())].removeprefix(margin) or None
        lines = json.dumps(value, ensure_ascii=False, indent=step).split("\n")
        new = "".join(file.newline + margin + line for line in lines)
    return file.rewrite(title, f"{text[: item.end]},{new}{text[item.end :]}")


def remove_item(data: bytes, spans: dict[Route, ValueSpan], route: Route, title: str) -> list[Fix]:
    """Remove an item of a list, with its comma. Nothing if it is no such item, or the only one."""
    *holder, index = route
    if not isinstance(index, int):
        return []
    if following := spans.get((*holder, index + 1)):
        start, end = spans[route].start, following.start
    elif preceding := spans.get((*holder, index - 1)):
        start, end = preceding.end, spans[route].end
    else:
        return []
    text = decode(data)
    return Lines.of(data).rewrite(title, text[:start] + text[end:])


def add_member(data: bytes, holder: ValueSpan, key: str, value: Any) -> list[Fix]:
    """Put a member first in an object, laid out as the one that follows it."""
    text, at = decode(data), holder.start + 1
    inner = text[at : holder.end - 1]
    member = f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
    gap = inner[: len(inner) - len(inner.lstrip())]
    new = f"{gap}{member},{'' if gap else ' '}" if inner.strip() else member
    return Lines.of(data).rewrite(f"Add {code(member)}", text[:at] + new + text[at:])
