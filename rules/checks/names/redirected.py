"""Calls in prose that a change points away from a definition, at a name that none has."""

from collections.abc import Iterator, Set
from functools import partial

from rules.analysis.references import bare, known_names, mentions, plugin_names, renaming
from rules.checks.names.calls import STAND_IN
from rules.formats.markdown import read_markdown
from rules.formats.patterns import late
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Document, Kind
from rules.model.finding import Hit
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code

MOST_LINES, MOST_COLUMNS = 400, 600
NAME = late(r"\w[\w-]*(?::\w[\w-]*)*")


def redirected_hits(view: View, kind: Kind, removed: Set[str]) -> Iterator[Hit]:
    """Prose counts here, as the line named a real definition before the change."""
    for caller in (d for d in view.sound() if d.path in view.changed and in_project(d.path)):
        if (earlier := view.earlier(caller)) is None:
            continue
        path = caller.path
        swaps = _swaps(earlier.document, caller.document)
        known = view.fact(known_names)[kind] if swaps else frozenset()
        for new, old in {new: old for new, old in swaps if bare(old) in known}.items():
            if bare(new) in removed or not _is_nowhere(view, caller, kind, new):
                continue
            found = mentions({path: caller.document.data}, kind, new).get(path, ())
            if lines := [each.line for each in found if not each.is_example]:
                message = (
                    f"This change replaces {code(old)} with {code(new)}, and no {kind} here has "
                    f"that name. Write {code(old)} again, or rename the {kind} too."
                )
                fixes = partial(renaming, caller.document.data, lines, new, old)
                yield Hit(path, lines[0], lines[0], message, bare(new), fixes=fixes)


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


def _is_nowhere(view: View, caller: Definition, kind: Kind, name: str) -> bool:
    """Whether nothing can answer to the name. A call that the host resolves is judged elsewhere."""
    host, (prefix, colon, _) = host_of(caller), name.partition(":")
    judged = (call for call in host.calls(caller) if colon or call.kind is Kind.AGENT)
    return not (
        any(bare(name) in names for names in view.fact(known_names).values())
        or any(name in host.built_in(each) for each in (kind, Kind.COMMAND))
        or (colon and prefix not in view.fact(plugin_names))
        or STAND_IN.search(name)
        or any(call.name == name for call in judged)
    )
