"""Build values from ruamel.yaml's events, without recursion and within fixed bounds."""

import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import Reader
from ruamel.yaml.scanner import Scanner

from rules.formats.yaml import Dialect, Parsed, YamlError, resolve
from rules.formats.yaml_errors import explain
from rules.model.definition import Field
from rules.model.words import code

# Past these, comparing or printing a value would exhaust the stack or the memory.
MAX_DEPTH = 150
TOO_DEEP = f"values nest past reaudit's limit of {MAX_DEPTH}"
# What aliases may add, in characters. The weights put it about where Claude Code gives up.
MAX_EXPANSION, VALUE_WEIGHT, ALIAS_WEIGHT = 300_000, 16, 100

CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
ORDINARY = re.compile(CONTROL.pattern.replace("]", "\x85\u2028\u2029\ufeff]"))
LINE = re.compile(r"([ \t]*)([^\r\n]*)(\r\n?|\n|\Z)")
BLOCK_OPENER = re.compile(r"[:-]\s+[|>][-+1-9]{0,2}\s*$")
STRUCTURE = re.compile(r"""[-?](?:\s|$)|[^"'#\[{]*?:(?:\s|$)""")
LEADING_COMMA = re.compile(r"^( *(?:[\w-]+:|-) +),", re.MULTILINE)
QUOTED_RUN = re.compile(r"[!#-&(-\[\]-~]+(?: +[!#-&(-\[\]-~]+)*")  # ASCII, less quotes and `\`
STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(?:null|bool|int|float|str|seq|map)")
CORE_TAGS = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))


class _Refused(Exception):
    """Carries a kind, a reason and an index into the text."""


class _MaskedReader(Reader):
    """The scanner decides by `peek` and copies by `prefix`, so a mask never reaches a value."""

    mask = ""

    def peek(self, index: int = 0) -> str:
        return self.mask[self.pointer + index]

    def forward(self, length: int = 1) -> None:
        """Skip text within a line at once. The inherited method visits each character."""
        passed = self.buffer[self.pointer : self.pointer + length]
        if not passed.isprintable() or self.pointer + length + 1 >= len(self.buffer):
            super().forward(length)
            return
        self.pointer += length
        self.index += length
        self.column += length

    def check_printable(self, data: Any) -> None:
        """Which characters pass depends on the dialect."""


class _BoundedScanner(Scanner):
    """It reads far ahead of the events, at a cost that grows with the square of the depth."""

    def scan_flow_scalar_non_spaces(self, double: Any, start_mark: Any) -> Any:
        """Takes words and the spaces between them at once. The inherited one goes by letter."""
        reader, chunks = self.reader, []
        if run := QUOTED_RUN.match(reader.buffer, reader.pointer):
            chunks.append(run[0])
            reader.forward(len(run[0]))
        return chunks + super().scan_flow_scalar_non_spaces(double, start_mark)

    def fetch_flow_collection_start(self, *args: Any, **options: Any) -> None:
        if self.flow_level >= MAX_DEPTH:
            raise _Refused("too-complex", TOO_DEEP, self.reader.index)
        super().fetch_flow_collection_start(*args, **options)

    def scan_block_scalar_indentation(self) -> Any:
        """The breaks that open a block, its indentation, and where they end.

        The inherited method refuses a block whose first line is blank but for a few spaces.
        """
        reader = self.reader
        breaks, deepest, end = [], 0, reader.get_mark()
        while reader.peek() in " \r\n":
            if reader.peek() == " ":
                reader.forward()
                deepest = max(deepest, reader.column)
            else:
                breaks.append(self.scan_line_break())
                end = reader.get_mark()
        return breaks, deepest, end


class _Yaml(YAML):
    def official_plug_ins(self) -> list[str]:
        return []  # the inherited one searches the disk, for every instance


def _mask(text: str, dialect: Dialect) -> str:
    """The text with what ruamel.yaml would wrongly stop at made harmless."""
    if dialect.tabs and "\t" in text:
        text = "".join(_untabbed(text))
    if dialect.commas:
        text = LEADING_COMMA.sub(r"\1x", text)
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    return bom + ORDINARY.sub("\ue000", text[len(bom) :]) + "\0"


def _untabbed(text: str) -> Iterator[str]:
    """The lines with spaces for tabs, except those that indent a key or a block scalar's line."""
    header = None  # the indentation of the line that opened a block scalar
    for indent, rest, ending in LINE.findall(text):
        spaces = len(indent) - len(indent.lstrip(" "))
        if header is not None and (spaces > header or not indent + rest):
            yield indent + rest + ending
            continue
        header = spaces if BLOCK_OPENER.search(rest) else None
        if rest[:1] in ("", "#") or (spaces and not STRUCTURE.match(rest)):
            indent = " " * len(indent)
        yield indent + rest.replace("\t", " ") + ending


def parse_events(text: str, dialect: Dialect, first_line: int) -> Parsed:
    builder = _Builder(text, dialect, first_line)
    yaml = _Yaml(typ="safe", pure=True)
    yaml.Scanner, yaml.Reader = _BoundedScanner, _MaskedReader
    yaml.reader.mask = _mask(text, dialect)
    try:
        if control := re.search("\0" if dialect.controls else CONTROL, text):
            reason = f"it holds the invisible control character U+{ord(control[0]):04X}"
            raise _Refused("syntax", reason, control.start())
        with warnings.catch_warnings(action="ignore"):
            for event in yaml.parse(text):
                builder.take(event)
    except _Refused as refused:
        kind, reason, index = refused.args
    except MarkedYAMLError as error:
        kind, (reason, index) = "syntax", explain(error, text)
    except (YAMLError, ValueError, OverflowError, AssertionError, IndexError):
        kind, reason, index = "syntax", "an escape or a directive is malformed", builder.end
    else:
        return Parsed(builder.fields, None, tuple(builder.repeated))
    index = min(index, len(text.rstrip()))
    return Parsed(error=YamlError(kind, reason, builder.line(index)))


@dataclass
class _Node:
    value: Any
    start: int
    anchor: str | None = None
    size: int = VALUE_WEIGHT
    depth: int = 0
    indent: int = -1  # the column of the nearest block collection
    flow: bool = False
    key: "_Node | None" = None  # in a mapping, the key that waits for its value


class _Builder:
    def __init__(self, text: str, dialect: Dialect, first_line: int) -> None:
        self.text, self.dialect, self.first_line = text, dialect, first_line
        self.breaks = [match.start() for match in re.finditer("\n", text)]
        self.fields: dict[str, Field] = {}
        self.repeated: list[tuple[str, int]] = []
        self.open: list[_Node] = []
        self.anchors: dict[str, _Node] = {}
        self.merged: set[tuple[int, str]] = set()
        self.other: _Node | None = None  # a top-level value that is no mapping
        self.end = self.documents = self.expansion = 0

    def line(self, index: int) -> int:
        return self.first_line + bisect_left(self.breaks, index)

    def take(self, event: Any) -> None:
        start = event.start_mark.index
        if isinstance(event, events.DocumentStartEvent):
            self.documents += 1
            if self.documents > 1:
                raise _Refused("syntax", "a second YAML document starts here", start)
        elif isinstance(event, events.StreamEndEvent) and self.other:
            raise _Refused("not-mapping", "it is not made of `key: value` lines", self.other.start)
        elif isinstance(event, events.CollectionEndEvent):
            node = self.open.pop()
            if node.flow:
                self.end = event.end_mark.index
                self._check_gap()
            self._add(node)
        elif isinstance(event, events.NodeEvent):
            self._check(event)
            if isinstance(event, events.CollectionStartEvent):
                self._open(event, start)
            else:
                self._note_end(start, event.end_mark.index)
                if getattr(event, "style", None) in ("'", '"'):
                    self._check_gap()
                is_alias = isinstance(event, events.AliasEvent)
                self._add(self._alias(event, start) if is_alias else self._scalar(event, start))

    def _note_end(self, start: int, end: int) -> None:
        if written := self.text[start:end].rstrip(" \t\r\n"):
            self.end = start + len(written)

    def _check_gap(self) -> None:
        if self.dialect.indented and self.text.startswith("#", self.end):
            raise _Refused("syntax", "text follows a closing quote or bracket", self.end)

    def _check(self, event: Any) -> None:
        start, dialect = event.start_mark.index, self.dialect
        for used, allowed, what in (
            (event.anchor, dialect.anchors, "anchors and aliases (`&`, `*`)"),
            (getattr(event, "tag", None), dialect.tags, "tags (`!`)"),
            (getattr(event, "flow_style", None), dialect.flow, "`[...]` and `{...}`"),
        ):
            if used and not allowed:
                raise _Refused("refused", f"{what} are not accepted", start)
        tag = getattr(event, "tag", None)
        if tag and not dialect.own_tags and not STANDARD_TAG.fullmatch(tag):
            raise _Refused("syntax", "an unquoted value starts with `!`", start)
        if not (dialect.indented and self.open):
            return
        parent = self.open[-1]
        if parent.flow or getattr(event, "style", None) in ("'", '"'):
            begin = start - event.start_mark.column - 1 if parent.flow else start
            content = r"[^ \r\n\]}]" if parent.flow else r"[^ \r\n]"
            shallow = re.compile(rf"\n {{0,{max(parent.indent, 0)}}}{content}")
            found = shallow.search(self.text, max(begin, self.end), event.end_mark.index)
            if found and parent.indent >= 0 and found.end() > start:
                reason = "a value continues on a line that is not indented"
                raise _Refused("syntax", reason, found.end() - 1)

    def _open(self, event: Any, start: int) -> None:
        node = _Node({} if isinstance(event, events.MappingStartEvent) else [], start, event.anchor)
        node.flow = bool(event.flow_style)
        outer = self.open[-1].indent if self.open else -1
        if node.flow:
            node.indent, self.end = outer, max(self.end, start)
        else:
            # A list at its key's own column is reported as ending after its first dash.
            dash = isinstance(node.value, list) and self.text[event.end_mark.index - 1] == "-"
            node.indent = event.end_mark.column - 1 if dash else event.end_mark.column
        self.open.append(node)
        if len(self.open) > MAX_DEPTH:
            raise _Refused("too-complex", TOO_DEEP, start)

    def _scalar(self, event: Any, start: int) -> _Node:
        value = event.value
        if event.style == '"':  # joins escaped surrogate pairs
            value = value.encode("utf-16", "surrogatepass").decode("utf-16")
        if not event.style and (event.tag is None or event.tag in CORE_TAGS):
            value = resolve(value, self.dialect)
        return _Node(value, start, event.anchor, VALUE_WEIGHT + len(event.value))

    def _alias(self, event: Any, start: int) -> _Node:
        if any(node.anchor == event.anchor for node in self.open):
            raise _Refused("too-complex", "a value holds an alias of itself", start)
        if (target := self.anchors.get(event.anchor)) is None:
            name = code("*" + event.anchor, 30)
            raise _Refused("syntax", f"{name} reads as an alias, and names no anchor", start)
        self.expansion += target.size + ALIAS_WEIGHT
        if self.expansion > MAX_EXPANSION or target.depth + len(self.open) > MAX_DEPTH:
            raise _Refused("too-complex", "its aliases expand to an enormous value", start)
        return _Node(target.value, start, None, target.size, target.depth)

    def _add(self, node: _Node) -> None:
        if node.anchor:
            self.anchors[node.anchor] = node
        if not self.open:
            if not isinstance(node.value, dict) and self.end and node.value is not None:
                self.other = node  # refused at the end, since a syntax error comes first
            return
        parent = self.open[-1]
        parent.size += node.size
        parent.depth = max(parent.depth, node.depth + 1)
        if isinstance(parent.value, list):
            parent.value.append(node.value)
        elif parent.key is None:
            parent.key = node
        else:
            key, parent.key = parent.key, None
            self._pair(parent, key, node.value)

    def _pair(self, parent: _Node, key: _Node, value: Any) -> None:
        name = _key_text(key.value)
        top = len(self.open) == 1
        pairs = {name: value}
        sources = value if isinstance(value, list) else [value]
        if name == "<<" and self.dialect.merges and all(isinstance(s, dict) for s in sources):
            pairs = {k: v for s in reversed(sources) for k, v in s.items() if k not in parent.value}
            self.merged |= {(parent.start, k) for k in pairs}
        elif name in parent.value and (parent.start, name) not in self.merged:
            if self.dialect.duplicates == "error":
                raise _Refused("duplicate-key", f"{code(name)} is set twice", key.start)
            if top:
                self.repeated.append((name, self.line(key.start)))
        parent.value.update(pairs)
        if top:
            line, end_line = self.line(key.start), self.line(max(self.end - 1, key.start))
            self.fields.update({k: Field(v, line, end_line) for k, v in pairs.items()})


def _key_text(key: Any) -> str:
    if key is None or isinstance(key, bool):
        return "null" if key is None else str(key).lower()
    return str(key)
