"""Calls in prose that a change points away from a definition, at a name that none has."""

import re
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from rules.analysis.prompts.pages import MOST_PAGES, skill_with
from rules.analysis.prompts.text import title_over
from rules.analysis.references import (
    bare,
    known_names,
    mentions,
    plugin_names,
    removed_names,
    renaming,
)
from rules.checks.names.calls import STAND_IN
from rules.formats.markdown import read_markdown
from rules.formats.patterns import late
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Document, Kind
from rules.model.finding import Hit
from rules.model.fix import decode
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code

MOST_LINES, MOST_COLUMNS = 400, 600
NAME = late(r"\w[\w-]*(?::\w[\w-]*)*")


class EditedPage(NamedTuple):
    path: str
    caller: Definition  # the definition itself, or the skill of a reference
    before: Document
    after: Document


def redirected_hits(view: View, kind: Kind, removed: Set[str]) -> Iterator[Hit]:
    """Prose counts here, as the line named a real definition before the change."""
    for caller in (d for d in view.sound() if d.path in view.changed and in_project(d.path)):
        if earlier := view.earlier(caller):
            edit = EditedPage(caller.path, caller, earlier.document, caller.document)
            yield from _hits(view, kind, removed, edit)


def reference_hits(view: View, kind: Kind) -> Iterator[Hit]:
    """The same in the references of skills."""
    if view.before is None:
        return
    pages = ((path, skill_with(view.fleet, path)) for path in sorted(view.changed))
    for path, skill in islice(((path, skill) for path, skill in pages if skill), MOST_PAGES):
        with suppress(Unreadable):
            old, new = (v.fleet.sources.parsed(path, _as_prompt) for v in (view.before, view))
            edit = EditedPage(path, skill, old, new)
            yield from _hits(view, kind, removed_names(view, kind).keys(), edit)


def _as_prompt(data: bytes) -> Document:
    return Document(data, body=decode(data))


def _hits(view: View, kind: Kind, removed: Set[str], edit: EditedPage) -> Iterator[Hit]:
    swaps = _swaps(edit.before, edit.after) if edit.before.body != edit.after.body else []
    known = view.fact(known_names)[kind] if swaps else frozenset()
    for new, old in {new: old for new, old in swaps if bare(old) in known}.items():
        is_lost = _has_lost_prefix(view, old, new) or _is_nowhere(view, edit, kind, new)
        if bare(new) in removed or not is_lost:
            continue
        if lines := _naming_lines(edit, kind, old, new):
            message = (
                f"This change replaces {code(old)} with {code(new)}, and no {kind} here has "
                f"that name. Write {code(old)} again, or rename the {kind} too."
            )
            fixes = partial(renaming, edit.after.data, lines, new, old)
            yield Hit(edit.path, lines[0], lines[0], message, bare(new), fixes=fixes)


def _naming_lines(edit: EditedPage, kind: Kind, old: str, new: str) -> list[int]:
    """Where the new name is called, or is set off as a name in a line about such definitions."""
    found = mentions({edit.path: edit.after.data}, kind, new).get(edit.path, ())
    if found or "-" not in old or "-" not in new:
        return [each.line for each in found if not each.is_example]
    page = read_markdown(edit.after)
    marked = islice(re.finditer(rf"(`|\*\*){re.escape(new)}\1", page.text), MOST_LINES)
    lines = (page.line_at(match.start()) for match in marked)
    told = ((line, f"{line.raw[:MOST_COLUMNS]} {title_over(page, line)}".lower()) for line in lines)
    return [
        line.number
        for line, words in told
        if not line.is_shown and (kind in words or "related" in words)
    ]


def _has_lost_prefix(view: View, old: str, new: str) -> bool:
    """Whether a name of one of our plugins is now put under a plugin that is not here."""
    if ":" not in old or ":" not in new or bare(old) != bare(new) or STAND_IN.search(new):
        return False
    ours = view.fact(plugin_names)
    return old.partition(":")[0] in ours and new.partition(":")[0] not in ours


def _swaps(before: Document, after: Document) -> list[tuple[str, str]]:
    """Each new word, with the word in whose place it stands on an otherwise equal line."""
    old_lines, new_lines = _lines(before), _lines(after)
    places = {
        (line[: name.start()], line[name.end() :]): name[0]
        for line in [line for line in old_lines if line not in new_lines][:MOST_LINES]
        for name in NAME.finditer(line)
    }
    added = [line for line in new_lines if line not in old_lines][:MOST_LINES] if places else []
    return [
        (name[0], old)
        for line in added
        for name in NAME.finditer(line)
        if (old := places.get((line[: name.start()], line[name.end() :])))
    ]


def _lines(document: Document) -> dict[str, None]:
    lines = read_markdown(document).text.split("\n")
    return dict.fromkeys(line.strip() for line in lines if len(line) <= MOST_COLUMNS)


def _is_nowhere(view: View, edit: EditedPage, kind: Kind, name: str) -> bool:
    """Whether nothing can answer to the name. A call that the host resolves is judged elsewhere."""
    host, (prefix, colon, _) = host_of(edit.caller), name.partition(":")
    calls = host.calls(edit.caller) if edit.path == edit.caller.path else ()
    judged = (call for call in calls if colon or call.kind is Kind.AGENT)
    return not (
        any(bare(name) in names for names in view.fact(known_names).values())
        or any(name in host.built_in(each) for each in (kind, Kind.COMMAND))
        or (colon and prefix not in view.fact(plugin_names))
        or STAND_IN.search(name)
        or any(call.name == name for call in judged)
    )
