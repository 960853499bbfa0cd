"""Code fences that do not end where their author meant them to."""

from typing import NamedTuple

from rules.formats.markdown import Markdown
from rules.formats.patterns import late

MAX_MARKS = 1000
SECTION = late(r"\n[ \t\r]*+\n(#{2,6} [^\n]*+)")


class FenceMark(NamedTuple):
    start: int  # of its line
    end: int
    fence: str
    info: str

    @property
    def language(self) -> str:
        return self.info.partition(" ")[0].lower()


class OpenFence(NamedTuple):
    opener: FenceMark
    limit: int  # the offset at which a reader takes the block to end
    heading: tuple[int, str] | None  # the first that it swallows, with its offset


class CutFence(NamedTuple):
    """A block that holds fences as long as its own, so that the first of them ends it."""

    opener: FenceMark
    early: FenceMark
    closer: FenceMark


def fence_faults(page: Markdown) -> list[OpenFence | CutFence]:
    """In order. Nothing after a fence that is left open is judged."""
    if len(page.fence_marks) > MAX_MARKS:
        return []
    marks = [FenceMark(m.start() + 1, m.end(), m[1], m[2].strip()) for m in page.fence_marks]
    found: list[OpenFence | CutFence] = []
    index = 0
    while index < len(marks):
        opener = marks[index]
        later = range(index + 1, len(marks))
        if later and (marks[index + 1].fence, marks[index + 1].info) == (opener.fence, ""):
            index += 2
            continue
        rivals = [i for i in later if marks[i].fence.startswith(opener.fence)]
        first_bare = next((i for i in rivals if not marks[i].info), None)
        if first_bare is None:
            return [*found, _left_open(page, opener, len(page.text))]
        if first_bare == rivals[0]:
            index = first_bare + 1
            continue
        closer = _matching(marks, rivals)
        if closer is None:
            return [*found, _left_open(page, opener, marks[rivals[0]].start)]
        found.append(CutFence(opener, marks[first_bare], marks[closer]))
        index = closer + 1
    return found


def _matching(marks: list[FenceMark], rivals: list[int]) -> int | None:
    """The closer that is left once each fence with a language has had one."""
    depth = 0
    for index in rivals:
        if marks[index].info:
            depth += 1
        elif depth:
            depth -= 1
        else:
            return index
    return None


def _left_open(page: Markdown, opener: FenceMark, limit: int) -> OpenFence:
    section = SECTION.search(page.text, opener.end, limit)
    return OpenFence(opener, limit, section and (section.start(1), section[1].strip()))
