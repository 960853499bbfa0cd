"""Mask secrets that were found in one text wherever another repeats them, whole or in part."""

from collections.abc import Iterable, Iterator

from rules.formats.patterns import late
from rules.formats.secrets.finding import MASK

PIECE = 8  # characters; less of a key than this is of no use to anybody
SHORTEST_CLIPPED = 3
# A piece that could be words, such as `-databas`, would mask the report's own prose.
WORDLIKE = late(r"(?:[A-Z]?[a-z]*+[ _./:-])*+[A-Z]?[a-z]*+|[A-Z _-]*+")
CHUNK = late(r"\S{4,}")
ARMOUR = late(r"-----[A-Z0-9 ]+-----")


class KnownSecrets:
    """Secrets that it recognises even where they are clipped, unlabelled or in another case."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        # A private key is looked for line by line, so that a masked file keeps its lines.
        words = {word for value in values for word in ARMOUR.sub(" ", value).split()}
        self._words = sorted({_lowered(word) for word in words if len(word) > SHORTEST_CLIPPED})
        self._whole = [word for word in self._words if len(word) < PIECE]
        self._pieces: dict[str, tuple[str, int]] = {}
        for word in sorted(words):
            starts = range(len(word) - PIECE + 1)
            telling = [at for at in starts if not WORDLIKE.fullmatch(word, at, at + PIECE)]
            lowered = _lowered(word)
            self._pieces |= {lowered[at : at + PIECE]: (lowered, at) for at in telling}
            if starts and not telling:
                self._whole.append(lowered)

    def __repr__(self) -> str:
        return f"KnownSecrets({len(self._words)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, KnownSecrets) and self._words == other._words

    def __hash__(self) -> int:
        return hash(tuple(self._words))

    def are_in(self, text: str) -> bool:
        return self.mask(text) != text

    def mask(self, text: str) -> str:
        """The text with MASK for all that it repeats of them. It keeps its lines."""
        if not self._words:
            return text
        return CHUNK.sub(lambda chunk: self._masked(chunk[0]), text)

    def _masked(self, chunk: str) -> str:
        kept, offset = [], 0
        for start, end in sorted(self._spans(_lowered(chunk))):
            if start >= offset:
                kept += [chunk[offset:start], MASK]
            offset = max(offset, end)
        return "".join(kept) + chunk[offset:]

    def _spans(self, chunk: str) -> Iterator[tuple[int, int]]:
        for word in self._whole:
            at = chunk.find(word)
            while at >= 0:
                yield at, at + len(word)
                at = chunk.find(word, at + len(word))
        end = 0
        for at in range(len(chunk) - PIECE + 1):
            if at + PIECE > end and (found := self._pieces.get(chunk[at : at + PIECE])):
                start, end = _widened(chunk, at, *found)
                yield start, end
        if (cut := chunk.find("…")) > 0:
            yield from self._clipped(chunk[:cut])

    def _clipped(self, text: str) -> Iterator[tuple[int, int]]:
        """The span of any secret's start that the text ends with."""
        for word in self._words:
            at = text.rfind(word[:SHORTEST_CLIPPED])
            if at >= 0 and word.startswith(text[at:]):
                yield at, len(text)


def _widened(chunk: str, at: int, word: str, place: int) -> tuple[int, int]:
    """The span around the piece at `at` in which the chunk and the secret agree."""
    start, end = at, at + PIECE
    shift = place - at  # from a position in the chunk to the same one in the secret
    while start > 0 and start + shift > 0 and chunk[start - 1] == word[start + shift - 1]:
        start -= 1
    while end < len(chunk) and end + shift < len(word) and chunk[end] == word[end + shift]:
        end += 1
    return start, end


def _lowered(text: str) -> str:
    """The text in lower case and of the same length. A dotted capital I alone would grow."""
    return text.replace("\u0130", "i").lower()
