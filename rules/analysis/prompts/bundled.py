"""Links between the Markdown files that a skill ships beside its prompt."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rules.analysis.prompts.bearings import prompts
from rules.analysis.prompts.links import UNTRACKED
from rules.analysis.prompts.mentions import PathMention, linked
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.moves import destination, files_in
from rules.analysis.prompts.pages import LARGEST_PAGE, page_at
from rules.analysis.prompts.paths import locate, may_exist, relative
from rules.model.paths import lies_in, upwards
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.view import View

MOST_PAGES = 60  # of one skill, as each is fetched


def find_broken_links(view: View, before: View) -> Iterator[tuple[str, list[Missing]]]:
    """Each such file, with the links to its skill's other files that the change breaks.

    They are read only for a skill from which the change moves or deletes a file.
    """
    head = view.fleet.sources.project
    emptied = defaultdict(set)
    for path in (path for path in view.changed if path not in head.entries):
        for folder in upwards(path)[1:]:
            emptied[folder].add(path)
    for skill in prompts(view) if emptied else ():
        folder = posixpath.dirname(skill.real)
        if skill.folder is None or not folder or folder not in emptied:
            continue
        pages = (path for path in sorted(files_in(head, folder)) if path.endswith(".md"))
        for page in islice(pages, MOST_PAGES):
            is_prompt = bool(view.fleet.readings_of(page))
            if not is_prompt and (found := list(_broken(view, before, page, folder))):
                yield page, found


def _broken(view: View, before: View, page: str, skill: str) -> Iterator[Missing]:
    head, base = view.fleet.sources.project, before.fleet.sources.project
    folder, old_folder = posixpath.dirname(page), posixpath.dirname(view.old_path(page))
    for link in _links(head, page):
        path, old = locate(folder, link.path), locate(old_folder, link.path)
        if not (path and old and lies_in(old, skill) and base.exists(old)):
            continue
        # The model is told the skill's folder, and may well start a path there.
        places = (path, locate(skill, link.path))
        if UNTRACKED.search(link.path) or any(p and may_exist(head, p) for p in places):
            continue
        new = destination(view, old) or (old if head.exists(old) else None)
        yield Missing(link.line, link.written, path, new and relative(new, folder, link.written))


def _links(project: Snapshot, page: str) -> tuple[PathMention, ...]:
    with suppress(Unreadable):
        if project.entries[page].size <= LARGEST_PAGE:
            return page_at(project, page).derive(linked)
    return ()
