"""Fixes for a manifest that what lies around it makes clear: a path, a source or a name."""

import json
import posixpath
from collections.abc import Container, Iterator

from rules.formats.json_spans import Route, add_member, remove_item, replace_value, value_spans
from rules.model.definition import Fault
from rules.model.fix import Fix, decode
from rules.model.paths import lies_in
from rules.model.view import View
from rules.model.words import code

MISSING = "missing-path:"  # a cause, which ends in the path as it is written
SOURCE = "plugin-source:"  # a cause, which ends in the name of the entry


def manifest_fixes(view: View, manifest: str, fault: Fault) -> Iterator[Fix]:
    if not manifest.endswith(".json"):
        return
    if fault.cause.startswith(MISSING):
        yield from _path_mended(view, manifest, fault)
    elif fault.cause in ("plugin-name", "missing-name"):
        yield from _name_added(view, manifest)
    elif fault.cause.startswith(SOURCE):
        yield from _source_given(view, manifest, fault.cause.removeprefix(SOURCE))


def _name_added(view: View, manifest: str) -> Iterator[Fix]:
    """Its entry's name, or else its folder's."""
    project = view.fleet.sources.project
    spans = project.parsed(manifest, value_spans)
    for plugin in view.fleet.plugins:
        name = plugin.entry.name.text if plugin.entry else posixpath.basename(plugin.root)
        if plugin.manifest == manifest and name and ("name",) not in spans:
            yield from add_member(project.read(manifest), spans[()], "name", name)


def _source_given(view: View, manifest: str, name: str) -> Iterator[Fix]:
    """The folder of the one plugin that has the entry's name."""
    project = view.fleet.sources.project
    roots = {each.root for each in view.fleet.plugins if each.name == name and each.manifest}
    for market in (each for each in view.fleet.marketplaces if each.path == manifest):
        entry = next((each for each in market.entries if each.name.text == name), None)
        if entry is None or len(roots) != 1 or not lies_in(root := min(roots), market.home):
            return
        data, spans = project.read(manifest), project.parsed(manifest, value_spans)
        holder, source = entry.name.route[:-1], _written(root, market.home)
        if (*holder, "source") not in spans:
            yield from add_member(data, spans[holder], "source", source)
        elif (*holder, "source", "path") in spans and not _is_remote(spans, holder):
            span = spans[*holder, "source"]
            yield from replace_value(data, span, source, f"Write {code(source)}")


def _is_remote(spans: Container[Route], entry: Route) -> bool:
    return any((*entry, "source", key) in spans for key in ("repo", "url"))


def _written(place: str, root: str) -> str:
    return "./" + place.removeprefix(root).lstrip("/")


def _path_mended(view: View, manifest: str, fault: Fault) -> Iterator[Fix]:
    """Follow its file, or drop what the change deletes."""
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
    if path.endswith(("/*", "/**")):
        folder = path.rstrip("*")
        yield from replace_value(data, spans[route], folder, f"Write {code(folder)}")
    elif meant := _moved_to(view, root, place) or _only_namesake(view, root, place, route):
        new = _written(meant, root) + ("/" if path.endswith("/") else "")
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
