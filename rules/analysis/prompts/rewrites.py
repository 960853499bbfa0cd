"""Paths that a change writes in the place of sound ones, and that lead nowhere."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from rules.analysis.prompts.bearings import Bearings
from rules.analysis.prompts.breakage import KNOWN_GONE
from rules.analysis.prompts.dead_ends import COMMON_NAMES
from rules.analysis.prompts.installed import READ, RUN
from rules.analysis.prompts.links import UNTRACKED
from rules.analysis.prompts.mentions import STAND_IN
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.path_words import (
    PathWord,
    around,
    bare_names,
    may_be_absent,
    path_words,
)
from rules.analysis.prompts.paths import locate, with_tail
from rules.formats.markdown import Markdown
from rules.formats.patterns import late
from rules.model.fleet import Fleet
from rules.model.snapshot import Snapshot

SAMPLE_NAME = late(r"(?i)(?:^|[-_])(?:example|foo|name|something|xyz)\.")


def file_words(page: Markdown) -> tuple[PathWord, ...]:
    """The words that may name a file, in the order of the text."""
    words = (*page.derive(path_words), *page.derive(bare_names))
    return tuple(sorted(word for word in words if word.has_extension))


def is_dead(project: Snapshot, page: Markdown, bearings: Bearings, word: PathWord) -> bool:
    """Whether the word leads nowhere, and nothing around it allows for that."""
    if bearings.target(project, word) or UNTRACKED.search(word.path):
        return False
    if STAND_IN.search(word.path) or SAMPLE_NAME.search(word.name):
        return False
    line = page.line_at(word.offset)
    is_excused = may_be_absent(line, word) or KNOWN_GONE.search(line.raw[:2000])
    return not is_excused and word.name.lower() not in COMMON_NAMES


def find_rewritten(
    fleet: Fleet, old: Markdown, page: Markdown, bearings: Bearings
) -> Iterator[Missing]:
    """Dead paths on lines that are otherwise as they were, each where a sound one stood."""
    project = fleet.sources.project
    known = {word.written for word in old.derive(file_words)}
    if all(word.written in known for word in page.derive(file_words)):
        return
    kept = {word.written for word in page.derive(file_words)}
    dropped = {place: word for place, word in _places(old) if word.written not in kept}
    for place, word in _places(page):
        was = dropped.get(place)
        start = next((start for start in bearings.starts(word) if start is not None), None)
        if was is None or start is None or word.written in known:
            continue
        if not _is_ours(project, bearings, was) or not is_dead(project, page, bearings, word):
            continue
        if _is_alike(fleet, page, was, word):
            moved = was.written if was.name == word.name else None
            path = locate(start, word.path) or word.path
            yield Missing(page.number(word.offset), word.written, path, moved)


def _places(page: Markdown) -> Iterator[tuple[tuple[str, int], PathWord]]:
    """Each word after its place: its line without the paths, and its position among those."""
    by_line = defaultdict(list)
    for word in page.derive(file_words):
        by_line[page.number(word.offset)].append(word)
    for words in by_line.values():
        text = page.line_at(words[0].offset).raw[:2000]
        for word in words:
            text = text.replace(word.written, "", 1)
        yield from (((text.strip(), position), word) for position, word in enumerate(words))


def _is_ours(project: Snapshot, bearings: Bearings, word: PathWord) -> bool:
    """Whether it leads to a file, and to no mere namesake of one in a user's project."""
    target = bearings.target(project, word)
    if target is None or word.name.lower() in COMMON_NAMES:
        return False
    return bool(word.anchor or bearings.starts(word)[target[0]]) or bearings.project is not None


def _is_alike(fleet: Fleet, page: Markdown, was: PathWord, word: PathWord) -> bool:
    """Whether the new word is meant as a path into the repository, as the old one was."""
    if posixpath.splitext(was.path)[1] != posixpath.splitext(word.path)[1]:
        return False
    if word.path[0] == "." and word.path[1].isalpha() and was.path[:3] != word.path[:3]:
        return False  # a hidden folder of the user's
    if word.anchor or not with_tail(fleet, word.path):
        return True
    # A path that is only cut short still names the file well enough, unless it is to be followed.
    before, _ = around(page.line_at(word.offset), word)
    is_followed = before.endswith("](") or RUN.search(before) or READ.search(before)
    return bool(is_followed) and "cd " not in page.text
