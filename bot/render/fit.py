"""Fit a Markdown document into a byte limit by leaving out whole items, so that it stays valid."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from rules.model.words import count

GAP = "\n\n"


class Rank(IntEnum):
    """What gets room first."""

    VERDICT = 0
    COUNTS = 1
    FINDINGS = 2
    SECTIONS = 3
    NOTICES = 4
    CARDS = 5
    LISTS = 6


@dataclass(frozen=True)
class CuttableBlock:
    """Items that can be cut from the end, between a head and a tail that stay together."""

    rank: Rank
    items: Callable[[], Iterable[str]]  # lazy: what cannot fit is never rendered
    total: int = 1
    noun: str = "section"  # an item, for the count of those that did not fit
    head: str = ""
    tail: str = ""
    joiner: str = GAP
    brief: "CuttableBlock | None" = None  # a shorter form, to use before anything is cut
    sizes: Sequence[int] = ()  # how many of `noun` each item stands for, where that is not one

    def omitted(self, shown: int) -> str:
        noun = f"more {self.noun}" if shown else self.noun
        left = sum(self.sizes[shown:]) if self.sizes else self.total - shown
        return f"{count(left, noun)} did not fit."


def block(rank: Rank, text: str) -> CuttableBlock:
    return CuttableBlock(rank, lambda: [text], total=int(bool(text)))


def folded(summary: str, head: str = "") -> tuple[str, str]:
    """The head and tail of a part that opens on a click. `summary` holds no text of the user's."""
    return f"<details><summary>{summary}</summary>{GAP}{head}", f"{GAP}</details>"


def fit(parts: Sequence[CuttableBlock], limit: int | None) -> str:
    parts = [part for part in parts if part.total]
    if limit is None:
        return GAP.join(p.head + p.joiner.join(p.items()) + p.tail for p in parts) + "\n"
    # Every part keeps room to say that it was cut, unless the limit is too small even for that.
    kept = [_size(part.omitted(0)) + len(GAP) for part in parts]
    if sum(kept) > limit // 2:
        kept = [0] * len(parts)
    room, texts = limit - sum(kept), [""] * len(parts)
    for index, part in sorted(enumerate(parts), key=lambda pair: pair[1].rank):
        room += kept[index]
        if text := _fill(part, room - len(GAP)):
            texts[index] = text
            room -= _size(text) + len(GAP)
    return GAP.join(filter(None, texts)) + ("\n" if any(texts) else "")


def _fill(part: CuttableBlock, room: int) -> str:
    items: list[str] = []
    used = _size(part.head + part.tail) - len(part.joiner)
    for item in part.items():
        used += _size(item) + len(part.joiner)
        items.append(item)
        if used > room:
            break
    else:
        return part.head + part.joiner.join(items) + part.tail
    if part.brief:
        return _fill(part.brief, room)
    while items:
        used -= _size(items.pop()) + len(part.joiner)
        note = part.omitted(len(items))
        if items and used + len(GAP) + _size(note) <= room:
            return part.head + part.joiner.join(items) + GAP + note + part.tail
    return part.omitted(0) if _size(part.omitted(0)) <= room else ""


def _size(text: str) -> int:
    return len(text.encode())
