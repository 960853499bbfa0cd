"""Find the tool calls in the JavaScript that newer Codex models write. Nothing is executed."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rules.evals.traces.values import Record

_TOKEN = re.compile(
    r"""//.*|/\*[\s\S]*?(?:\*/|\Z)"""
    r"""|("(?:[^"\\\n]++|\\[\s\S])*+"?|'(?:[^'\\\n]++|\\[\s\S])*+'?|`(?:[^`\\]++|\\[\s\S])*+`?"""
    r"""|[\w$]+|\S)"""
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([\s\S]))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\n": ""}
_LONGEST_ARGUMENTS = 500  # in tokens
_TYPES = "write_stdin"
_PLAIN_TYPING = f"tools.{_TYPES}("


class WrittenCall(NamedTuple):
    name: str
    arguments: Any  # what is spelt out; None if the script computes it
    computed: frozenset[str] = frozenset()  # the keys whose values it computes


def written_calls(script: str) -> Iterator[WrittenCall]:
    tokens = [token for token in _TOKEN.findall(script) if token]
    for at, token in enumerate(tokens):
        if token == "tools" and tokens[at + 1 : at + 4 : 2] == [".", "("]:
            yield _call(tokens[at + 2], tokens[at + 4 : at + _LONGEST_ARGUMENTS])
        elif token.strip("\"'`") == _TYPES and "".join(tokens[at - 2 : at + 2]) != _PLAIN_TYPING:
            yield WrittenCall(_TYPES, None)  # under another name; Codex has no other record of it


def _call(name: str, tokens: Sequence[str]) -> WrittenCall:
    if tokens[:1] == [")"]:
        return WrittenCall(name, {})
    if tokens[1:2] == [")"]:
        return WrittenCall(name, _literal(tokens[0]))
    if tokens[:1] != ["{"]:
        return WrittenCall(name, None)
    fields: Record = {}
    computed = set()
    for entry in _entries(tokens[1:]):
        if entry[0] in (".", "["):  # a spread or a computed key can set anything
            return WrittenCall(name, None)
        key = _literal(entry[0]) or entry[0]
        if len(entry) == 3 and (value := _literal(entry[2])) is not None:
            fields[str(key)] = value
        else:
            computed.add(str(key))
    return WrittenCall(name, fields, frozenset(computed))


def _entries(tokens: Sequence[str]) -> Iterator[list[str]]:
    depth = 0
    entry: list[str] = []
    for token in tokens:
        if token in ("{", "[", "("):
            depth += 1
        elif token in ("}", "]", ")"):
            depth -= 1
        if depth > 0 or (depth == 0 and token != ","):
            entry.append(token)
            continue
        if entry:
            yield entry
        if depth < 0:
            return
        entry = []
    yield ["."]  # it did not end in sight


def _literal(token: str) -> str | int | bool | None:
    if len(token) > 1 and token[0] in "\"'`" and token[-1] == token[0]:
        is_template = token[0] == "`" and "${" in token
        return None if is_template else _ESCAPE.sub(_unescape, token[1:-1])
    if token.isascii() and token.isdigit() and len(token) < 19:
        return int(token)
    return {"true": True, "false": False}.get(token)


def _unescape(match: re.Match[str]) -> str:
    if match[4] is not None:
        return _ESCAPED.get(match[4], match[4])
    return chr(int(match[1] or match[2] or match[3], 16))
