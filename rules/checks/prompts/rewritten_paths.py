"""Further checks of `broken-reference`: sound paths that a change rewrites, or leaves behind."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from rules.analysis.prompts.bearings import Bearings, bearings_of, prompts
from rules.analysis.prompts.bundled import find_broken_links
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.pages import MOST_PAGES, is_page, page_at, references_of, skill_with
from rules.analysis.prompts.rewrites import file_words, find_rewritten, is_dead
from rules.checks.loading import support_file_broken
from rules.checks.paths import TAKEN_AWAY, path_spots, was_broken
from rules.checks.prompts import broken_reference
from rules.checks.spots import gather
from rules.formats.markdown import read_markdown
from rules.hosts.places import layouts
from rules.model.definition import Document, Kind
from rules.model.finding import Hit
from rules.model.paths import lies_in, upwards
from rules.model.rule import ALL_PROMPTS, Reach, part_of
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code


@part_of("broken-reference", reach=Reach.FILE, kinds=ALL_PROMPTS)
def in_prompts(view: View) -> Iterator[Hit]:
    for prompt in prompts(view) if view.before else ():
        was = view.earlier(prompt) if prompt.real in view.changed else None
        if was is None or was.document.body == prompt.document.body:
            continue
        old, page = read_markdown(was.document), read_markdown(prompt.document)
        if dead := list(find_rewritten(view.fleet, old, page, bearings_of(view.fleet, prompt))):
            alone = replace(view, paths=frozenset([prompt.path]))
            told = {hit.line for hit in broken_reference.check(alone)}
            untold = [missing for missing in dead if missing.line not in told]
            yield from _hits(prompt.path, prompt.document, untold)


@part_of("broken-reference", reach=Reach.TREE)
def in_pages(view: View) -> Iterator[Hit]:
    """In a skill's references, and in the prompt files that editors read."""
    if view.before is None:
        return
    fleet, base = view.fleet, view.before.fleet.sources.project
    edited = (path for path in sorted(view.changed) if path in base.entries)
    pages = [(path, bearings) for path in edited if (bearings := _bearings(view, path))]
    found = {}
    for path, bearings in pages[:MOST_PAGES]:
        with suppress(Unreadable):
            old, page = page_at(base, path), page_at(fleet.sources.project, path)
            if dead := list(find_rewritten(fleet, old, page, bearings)):
                found[path] = dead
    told = {hit.path for hit in support_file_broken.check(view)} if found else set()
    for path in (path for path in found if path not in told):
        yield from _hits(path, Document(fleet.sources.read(path)), found[path])


@part_of("broken-reference", reach=Reach.FILE, kinds=[Kind.SKILL])
def left_in_references(view: View) -> Iterator[Hit]:
    """Plain paths to the files that the change takes from a skill. Links are judged elsewhere."""
    head = view.fleet.sources.project
    emptied = {each for p in view.changed if p not in head.entries for each in upwards(p)[1:]}
    if view.before is None or not emptied:
        return
    skills = [d for d in prompts(view) if posixpath.dirname(d.real) in emptied]
    found = {}
    for path in (path for skill in skills for path in references_of(view.fleet, [skill])):
        with suppress(Unreadable):
            if dead := list(_left_behind(view, view.before, path)):
                found[path] = dead
    told = dict(find_broken_links(view, view.before)) if found else {}
    for path in (path for path in found if path not in told):
        document = Document(view.fleet.sources.read(path))
        spots = list(path_spots(document, found[path], was_broken, lambda _: TAKEN_AWAY))
        yield from gather(path, spots, "")


def _left_behind(view: View, before: View, path: str) -> Iterator[Missing]:
    head, base = view.fleet.sources.project, before.fleet.sources.project
    bearings, page = _bearings(view, path), page_at(head, path)
    for word in page.derive(file_words) if bearings else ():
        target = bearings and bearings.target(base, word)
        if not (bearings and target and lies_in(target[1], bearings.project or "")):
            continue
        # A bare name still does for a file that has only moved.
        is_gone = "/" in word.path or word.name not in head.holders
        if is_gone and is_dead(head, page, bearings, word):
            yield Missing(page.number(word.offset), word.written, target[1], is_deleted=True)


def _bearings(view: View, path: str) -> Bearings | None:
    """None for a file that is neither. A reference's paths may start at its skill's folder."""
    endings = tuple(ending for layout in layouts() for ending in layout.other_prompts)
    folder = posixpath.dirname(path)
    if path.endswith(endings):
        is_guide = any(
            each.scoped_guides and path.endswith(each.scoped_guides[0]) for each in layouts()
        )
        is_read = is_page(view.fleet, path) and not is_guide
        return Bearings(folder, False, None, None) if is_read else None
    skill = skill_with(view.fleet, path)
    if skill is None:
        return None
    own = bearings_of(view.fleet, skill)
    return Bearings(folder, False, own.plugin, project=own.folder)


def _hits(path: str, document: Document, found: list[Missing]) -> Iterator[Hit]:
    return gather(path, list(path_spots(document, found, _fault, lambda _: None)), "")


def _fault(missing: Missing) -> str:
    return f"This change turns a sound path into {code(missing.written)}, where there is no file."
