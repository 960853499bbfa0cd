"""Fixes for a path in a manifest that leads nowhere: follow its file, or drop what is gone."""

import json
import posixpath
from collections.abc import Iterator

from rules.formats.json_spans import Route, remove_item, replace_value, value_spans
from rules.model.definition import Fault
from rules.model.fix import Fix, decode
from rules.model.paths import lies_in
from rules.model.view import View
from rules.model.words import code

MISSING = "missing-path:"  # a cause, which ends in the path as it is written


def dead_entry_fixes(view: View, manifest: str, fault: Fault) -> Iterator[Fix]:
    if not fault.cause.startswith(MISSING) or not manifest.endswith(".json"):
        return
    project, path = view.fleet.sources.project, fault.cause.removeprefix(MISSING)
    data, spans = project.read(manifest), project.parsed(manifest, value_spans)
    text, quoted = decode(data), json.dumps(path, ensure_ascii=False)
    found = (
        r for r, s in spans.items() if s.line == fault.line and text[s.start : s.end] == quoted
    )
    route = next(found, None)
    if route is None or (root := _start(view, manifest, route)) is None:
        return
    place = posixpath.normpath(posixpath.join(root, path))
    if meant := _moved_to(view, root, place) or _only_namesake(view, root, place, route):
        new = "./" + posixpath.relpath(meant, root or ".") + ("/" if path.endswith("/") else "")
        yield from replace_value(data, spans[route], new, f"Write {code(new)}")
    elif any(lies_in(each, place) for each in view.changed):
        # A source is the whole entry's.
        item = route[:2] if "source" in route else route
        yield from remove_item(data, spans, item, f"Remove {code(path)}, which is deleted")


def _start(view: View, manifest: str, route: Route) -> str | None:
    """The folder from which the path at this route is taken."""
    for market in (each for each in view.fleet.marketplaces if each.path == manifest):
        if "source" in route:
            return market.home
        return next((e.root for e in market.entries if e.name.route[:2] == route[:2]), None)
    return next((each.root for each in view.fleet.plugins if each.manifest == manifest), None)


def _moved_to(view: View, root: str, place: str) -> str | None:
    """Where the change takes a file, or all that it keeps of a folder."""
    places = set()
    for old, new in view.renames.items():
        if lies_in(old, place):
            places.add(new.removesuffix(old.removeprefix(place)))
    meant = places.pop() if len(places) == 1 else None
    return meant if meant and lies_in(meant, root) else None


def _only_namesake(view: View, root: str, place: str, route: Route) -> str | None:
    """The root's one definition of that name and of the listed kind, wherever it lies."""
    stem = _stem(place)
    owned = (d for d in view.fleet.definitions if f"{d.kind}s" in route and lies_in(d.path, root))
    found = {d.folder or d.path for d in owned if _stem(d.folder or d.path) == stem}
    return found.pop() if len(found) == 1 else None


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0].lower()
