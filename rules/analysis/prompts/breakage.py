"""Paths in a prompt that led to a file before a change, and lead nowhere after it."""

import re
from collections.abc import Iterator, Set

from rules.analysis.prompts.bearings import Bearings, bearings_of
from rules.analysis.prompts.dead_ends import COMMON_NAMES, SHIPPED
from rules.analysis.prompts.links import UNTRACKED
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.moves import destination
from rules.analysis.prompts.path_words import PathWord, bare_names, may_be_absent, path_words
from rules.analysis.prompts.paths import locate, relative
from rules.formats.markdown import Markdown, read_markdown
from rules.formats.patterns import late
from rules.model.definition import Definition
from rules.model.view import View

KNOWN_GONE = late(
    r"\b(?:removed|deleted|no longer|former(?:ly)?|previously|legacy|deprecated|renamed|moved"
    r"|old|replace[sd])\b(?![/.-]\w)",
    re.IGNORECASE,
)


def removed_names(view: View) -> set[str]:
    """Every name in the paths of the files that the change deletes or moves away."""
    entries = view.fleet.sources.project.entries
    return {name for path in view.changed if path not in entries for name in path.split("/")}


def find_breakage(view: View, prompt: Definition, removed: Set[str]) -> list[Missing]:
    """The paths whose file the change took away, or that it wrote in place of a sound one."""
    if view.before is None:
        return []
    was = view.earlier(prompt)
    page, now = read_markdown(prompt.document), bearings_of(view.fleet, prompt)
    then = bearings_of(view.before.fleet, was) if was else now
    found = list(_taken_away(view, view.before, page, then, now, removed)) if removed else []
    if was and was.document.body != prompt.document.body:
        found += _miswritten(view, read_markdown(was.document), page, now)
    return found


def _dead(view: View, page: Markdown, now: Bearings, word: PathWord) -> bool:
    if not word.path or now.target(view.fleet.sources.project, word) or UNTRACKED.search(word.path):
        return False
    line = page.line_at(word.offset)
    return not (may_be_absent(line, word) or KNOWN_GONE.search(line.raw[:2000]))


def _taken_away(
    view: View, before: View, page: Markdown, then: Bearings, now: Bearings, removed: Set[str]
) -> Iterator[Missing]:
    for word in (*page.derive(path_words), *page.derive(bare_names)):
        if then == now and word.name not in removed:
            continue
        target = then.target(before.fleet.sources.project, word)
        if not target or not _is_meant(then, word, *target) or not _dead(view, page, now, word):
            continue
        index, old = target
        new = destination(view, old) or (old if view.fleet.sources.project.exists(old) else None)
        start = now.starts(word)[index]
        moved = None
        if new and start is not None:
            moved = word.anchor + relative(new, start, word.path)
        path = locate(start or "", word.path) or old
        yield Missing(page.number(word.offset), word.written, path, moved)


def _is_meant(bearings: Bearings, word: PathWord, index: int, path: str) -> bool:
    """Whether the word means this path of the repository, and no namesake of the user's."""
    if word.anchor or word.path.startswith("../"):
        return True
    start = bearings.starts(word)[index]
    is_bare = "/" not in word.path.strip("./")
    if is_bare and not word.has_extension:
        return False  # `docs/` is as often a place to write to
    if start == bearings.folder != "":
        return not (is_bare and word.name.lower() in COMMON_NAMES)
    if bearings.project is not None:
        return not is_bare or path.endswith(SHIPPED)
    return not is_bare and path.endswith(SHIPPED)


def _miswritten(view: View, old: Markdown, page: Markdown, now: Bearings) -> Iterator[Missing]:
    """New paths that lead nowhere, where the prompt gave the same file name rightly before."""
    project = view.fleet.sources.project
    written_before = {word.written for word in old.derive(path_words)}
    written_now = {word.written for word in page.derive(path_words)}
    dropped: dict[str, set[str]] = {}
    for word in old.derive(path_words):
        if word.written not in written_now and word.has_extension and now.target(project, word):
            dropped.setdefault(word.name.lower(), set()).add(word.written)
    for word in page.derive(path_words):
        sound = dropped.get(word.name.lower())
        start = next((start for start in now.starts(word) if start is not None), None)
        if not sound or start is None or word.written in written_before:
            continue
        if _dead(view, page, now, word) and not _is_the_users(now, word):
            moved = min(sound) if len(sound) == 1 else None
            path = locate(start, word.path) or word.path
            yield Missing(page.number(word.offset), word.written, path, moved)


def _is_the_users(bearings: Bearings, word: PathWord) -> bool:
    """Whether it lies in a hidden folder of the project in which the prompt gets installed."""
    return bearings.project is None and not word.anchor and bool(re.match(r"\.\w", word.path))
