"""A parsed value with the line of each thing in it, whether JSON, YAML or TOML held it.

The parsers keep the order of the text, so each key is looked for after the one before it. That
gives lines for a message. An edit of JSON needs the exact offsets of `json_spans`.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

MAX_DEPTH, MAX_SEARCHES = 10, 5000  # past these, things get the line of what holds them
AFTER_A_KEY = ('":', '" :', "':", ":", " =", "=", '" =', ".", "]", '"]', '".')


class Placed(NamedTuple):
    value: Any
    line: int
    inner: Mapping[Any, "Placed"] = {}  # by key or by position

    def get(self, *keys: str) -> "Placed":
        """What lies under these keys. If nothing does, None on the line of what should hold it."""
        found = self
        for key in keys:
            value = found.value.get(key) if isinstance(found.value, dict) else None
            found = found.inner.get(key) or Placed(value, found.line)
        return found

    def items(self) -> Iterator[tuple[str, "Placed"]]:
        """The keys and values of a mapping. Anything else has none."""
        for key in self.value if isinstance(self.value, dict) else ():
            yield str(key), self.get(key)

    def entries(self) -> Iterator["Placed"]:
        """The items of a list. Anything else has none."""
        for position, value in enumerate(self.value if isinstance(self.value, list) else ()):
            yield self.inner.get(position) or Placed(value, self.line)

    def texts(self) -> Iterator["Placed"]:
        return (entry for entry in self.entries() if isinstance(entry.value, str))

    @property
    def text(self) -> str:
        """The value if it is text, or else nothing."""
        return self.value if isinstance(self.value, str) else ""


def place(value: Any, text: str, first_line: int = 1) -> Placed:
    """`text` is what `value` was parsed from."""
    return _Cursor(text, first_line).place(value, first_line, MAX_DEPTH)


class _Cursor:
    def __init__(self, text: str, line: int) -> None:
        self._text, self._line = text, line
        self._offset = self._searches = 0

    def place(self, value: Any, line: int, depth: int) -> Placed:
        inner: dict[Any, Placed] = {}
        if depth and self._searches < MAX_SEARCHES and isinstance(value, dict):
            for key, item in value.items():
                inner[key] = self.place(item, self._find(str(key), AFTER_A_KEY), depth - 1)
        elif depth and self._searches < MAX_SEARCHES and isinstance(value, list):
            for position, item in enumerate(value):
                inner[position] = self._entry(item, depth - 1)
        return Placed(value, line, inner)

    def _entry(self, item: Any, depth: int) -> Placed:
        if isinstance(item, str):
            return Placed(item, self._find(json.dumps(item, ensure_ascii=False)[1:-1], ("",)))
        placed = self.place(item, self._line, depth)
        return placed._replace(line=next(iter(placed.inner.values()), placed).line)

    def _find(self, word: str, endings: tuple[str, ...]) -> int:
        """The line of the word's next use, to which it moves. If there is none, it stays."""
        start = self._offset
        while word and self._searches < MAX_SEARCHES:
            self._searches += 1
            start = self._text.find(word, start)
            if start < 0:
                break
            end = start + len(word)
            if self._text.startswith(endings, end) and not self._text[start - 1 : start].isalnum():
                self._line += self._text.count("\n", self._offset, start)
                self._offset = end
                break
            start = end
        return self._line
