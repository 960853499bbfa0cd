"""Take the quotes off one word, and find its expansions."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from rules.formats.shell.model import CannotParse, Excerpt, Expansion, ExpansionKind, Word

_PLAIN = re.compile(r"""[^\\'"$`<>]+|[\s\S]""")
_PARAMETER = re.compile(r"\$([A-Za-z_]\w*|[\d@*#?$!-])", re.ASCII)
_BRACED_NAME = re.compile(r"\$\{[#!]?(\w+|[@*#?$!-]|)", re.ASCII)
_BACKTICKS = re.compile(r"`(?:[^`\\]|\\[\s\S])*+`")
_C_STRING = re.compile(r"\$'((?:[^'\\]|\\[\s\S])*+)'")
_C_PIECE = re.compile(r"\\(?:[0-7]{1,3}|x[\dA-Fa-f]{1,2}|u[\dA-Fa-f]{1,4}|[\s\S])|[^\\]+", re.ASCII)
_C_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_PATTERN = re.compile(r"[*?]|\[[^\[\]]+\]|\{(?=[^{}]*+\})[^{}]*?(?:,|\.\.)")
_OPENINGS = {
    "$((": ExpansionKind.ARITHMETIC,
    "$(": ExpansionKind.COMMAND,
    "${": ExpansionKind.PARAMETER,
    "<(": ExpansionKind.PROCESS,
    ">(": ExpansionKind.PROCESS,
}


@dataclass
class WordReader:
    """Reads one word of a script. `closing` gives the end of the bracket that opens at a place."""

    script: Excerpt
    closing: Callable[[int], int]
    scripts: list[Excerpt] = field(default_factory=list)  # what its substitutions run
    _pieces: list[Excerpt] = field(default_factory=list)
    _expansions: list[Expansion] = field(default_factory=list)
    _unquoted: list[str] = field(default_factory=list)

    def word(self, start: int, end: int) -> Word:
        text = self.script.text
        at = start
        is_quoted = False
        while at < end:
            if text[at] == '"' or (not is_quoted and text.startswith('$"', at)):
                at = text.index('"', at) + 1
                is_quoted = not is_quoted
            elif is_quoted:
                at = self._quoted(at, end, escapable='$`"\\')
            else:
                at = self._bare(at, end)
        if is_quoted or at > end:
            raise CannotParse(self.script.offsets[start], "a quote is not closed")
        return self._built(start, end)

    def document(self, start: int, end: int, is_literal: bool) -> Word:
        """The text of a here-document, as one word."""
        at = self._keep(start, end) if is_literal else start
        while at < end:
            at = self._quoted(at, end, escapable="$`\\")
        return self._built(start, end)

    def _built(self, start: int, end: int) -> Word:
        offsets = self.script.offsets
        first = offsets[start] if start < len(offsets) else offsets[-1] + 1
        return Word(
            source=self.script.text[start:end],
            text="".join(piece.text for piece in self._pieces),
            start=first,
            end=offsets[end - 1] + 1 if end > start else first,
            expansions=tuple(self._expansions),
            is_pattern=bool(_PATTERN.search("".join(self._unquoted))),
            pieces=tuple(self._pieces),
        )

    def _keep(self, start: int, end: int) -> int:
        """Add this stretch to the word's text, and return the place after it."""
        self._pieces.append(self.script.cut(start, end))
        return end

    def _bare(self, at: int, end: int) -> int:
        """Read one piece outside quotes, and return the place after it."""
        text = self.script.text
        if text[at] == "\\":
            return self._after_continuation(at) or self._keep(at + 1, min(at + 2, end))
        if text[at] == "'":
            if (close := text.find("'", at + 1, end)) < 0:
                raise CannotParse(self.script.offsets[at], "a quote is not closed")
            return self._keep(at + 1, close) + 1
        if string := _C_STRING.match(text, at, end):
            for piece in _C_PIECE.finditer(text, *string.span(1)):
                value = _c_value(piece[0])
                offsets = self.script.offsets[piece.start() :][: len(value)]
                self._pieces.append(Excerpt(value, offsets))
            return string.end()
        if after := self._expansion(at, end, is_quoted=False):
            return after
        after = self._plain(at, end)
        self._unquoted.append(text[at:after])
        return after

    def _quoted(self, at: int, end: int, escapable: str) -> int:
        text = self.script.text
        if after := self._after_continuation(at):
            return after
        if text[at] == "\\" and at + 1 < end and text[at + 1] in escapable:
            return self._keep(at + 1, at + 2)
        return self._expansion(at, end, is_quoted=True) or self._plain(at, end)

    def _plain(self, at: int, end: int) -> int:
        run = _PLAIN.match(self.script.text, at, end)
        return self._keep(at, run.end() if run else end)

    def _after_continuation(self, at: int) -> int | None:
        text = self.script.text
        return text.index("\n", at) + 1 if text.startswith(("\\\n", "\\\r\n"), at) else None

    def _expansion(self, at: int, end: int, is_quoted: bool) -> int | None:
        """Read the expansion that starts here, if one does, and return the place after it."""
        text, offsets = self.script.text, self.script.offsets
        name = ""
        kind = next((kind for sign, kind in _OPENINGS.items() if text.startswith(sign, at)), None)
        if parameter := _PARAMETER.match(text, at, end):
            kind, after = ExpansionKind.PARAMETER, parameter.end()
            name = parameter[1]
        elif text[at] == "`":
            kind, after = ExpansionKind.COMMAND, self._backticks(at, end)
        elif kind is None or (is_quoted and kind is ExpansionKind.PROCESS):
            return None
        else:
            after = self.closing(at)
            if kind is ExpansionKind.ARITHMETIC and not text.endswith("))", at, after):
                kind = ExpansionKind.COMMAND  # it starts with a subshell
            if braced := _BRACED_NAME.match(text, at):
                name = braced[1]
            self._look_inside(kind, at + 2, after - 1)
        source = text[at:after]
        self._expansions.append(
            Expansion(kind, source, name, is_quoted, offsets[at], offsets[after - 1] + 1)
        )
        return self._keep(at, after)

    def _look_inside(self, kind: ExpansionKind, start: int, end: int) -> None:
        if kind in (ExpansionKind.COMMAND, ExpansionKind.PROCESS):
            self.scripts.append(self.script.cut(start, end))
        else:  # as in `${NAME:-$(whoami)}`
            inner = WordReader(self.script, self.closing, self.scripts)
            inner.document(start, end, is_literal=False)  # only to collect its scripts

    def _backticks(self, at: int, end: int) -> int:
        if not (found := _BACKTICKS.match(self.script.text, at, end)):
            raise CannotParse(self.script.offsets[at], "a backtick is not closed")
        inner = self.script.cut(at + 1, found.end() - 1)
        kept = re.finditer(r"\\([$`\\])|([^\\]+|\\)", inner.text)
        self.scripts.append(joined(inner.cut(*each.span(each.lastindex or 0)) for each in kept))
        return found.end()


def _c_value(piece: str) -> str:
    """What one escape, or one run without any, stands for inside `$'...'`."""
    if not piece.startswith("\\"):
        return piece
    if piece[1] in "01234567":
        return chr(int(piece[1:], 8))
    return chr(int(piece[2:], 16)) if piece[2:] else _C_LETTERS.get(piece[1], piece)


def joined(pieces: Iterable[Excerpt]) -> Excerpt:
    parts = list(pieces)
    if len(parts) == 1:
        return parts[0]
    offsets = [offset for part in parts for offset in part.offsets]
    return Excerpt("".join(part.text for part in parts), offsets)


def as_script(words: Iterable[Word]) -> Excerpt:
    """The words' text with spaces between, as `eval` reads it."""
    pieces: list[Excerpt] = []
    for word in words:
        if pieces:
            pieces.append(Excerpt(" ", [word.start]))
        pieces += word.pieces
    return joined(pieces)


def tail(word: Word, length: int) -> Word:
    """The word without the first characters of its text, such as the value in `NAME=value`."""
    text = as_script([word])
    rest = text.cut(length, len(word.text))
    return Word(
        source=word.source[length:] if word.source.startswith(word.text[:length]) else rest.text,
        text=rest.text,
        start=text.offsets[length - 1] + 1,
        end=word.end,
        expansions=word.expansions,
        is_pattern=word.is_pattern,
        pieces=(rest,),
    )
