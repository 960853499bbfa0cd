"""What the detectors return."""

from typing import NamedTuple


class Passage(NamedTuple):
    line: int  # in the file
    text: str  # the words that matter, as written


class Missing(NamedTuple):
    """A path that a file gives and that leads nowhere."""

    line: int
    written: str
    path: str  # where it points, from the repository's root
    moved: str | None = None  # what to write instead, if the file is elsewhere
    is_stuck: bool = False  # the file is there, but punctuation follows the path with no space
    is_deleted: bool = False  # by the change under review
