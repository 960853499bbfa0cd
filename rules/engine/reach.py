"""The slice of a fleet that a change can reach. In doubt it is everything."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from rules.analysis.overlap.search import built_in_profiles, overlap_pool
from rules.analysis.references import names_of
from rules.engine.index import Difference
from rules.hosts.consulted import came_or_went
from rules.hosts.places import host_folders, plugin_manifests
from rules.hosts.registry import host_of
from rules.model.config import CONFIG_PATH
from rules.model.definition import SKILL_FILE, Definition
from rules.model.fleet import Fleet
from rules.model.paths import join, lies_in, upwards
from rules.model.rule import Reach
from rules.model.snapshot import Mode, Unreadable

# Past these, judging everything is as quick as finding what need not be.
MOST_PATH_WORDS, MOST_NAMES, MOST_LINKS, LARGEST_CLUSTER = 40, 8, 200, 200
SLICED = (Reach.FILE, Reach.CALLS, Reach.NAME, Reach.PAIR)
# What a link or a shell word would write as it is, whatever else it escapes.
PLAIN_RUN = re.compile(r"[a-z0-9._-]+")

Paths = frozenset[str] | None  # None is everything


@dataclass(frozen=True)
class Slice:
    """For each reach, the files to judge. A reach that is not here judges everything."""

    paths: Mapping[Reach, frozenset[str]]

    def of(self, reach: Reach) -> Paths:
        return self.paths.get(reach)

    def joined(self, other: "Slice") -> "Slice":
        both = self.paths.keys() & other.paths.keys()
        return Slice({reach: self.paths[reach] | other.paths[reach] for reach in both})


EVERYTHING = Slice({})
NOTHING = Slice(dict.fromkeys(SLICED, frozenset()))


def own_files(difference: Difference, also: Iterable[str] = ()) -> frozenset[str]:
    """The paths that a change is about: those that it edits, and those that load differently."""
    paths = {*difference.changes, *difference.touched, *also}
    for fleet in _fleets(difference):
        paths |= _skills_around(fleet, difference.changes)
    return _with_links(difference, paths)


def find_slice(difference: Difference, also: Iterable[str] = ()) -> Slice:
    """All on which any rule may judge differently, and the files at `also`."""
    if _reaches_everything(difference):
        return EVERYTHING
    own = own_files(difference, also)
    files = _files(difference, own)
    found = {
        Reach.FILE: files,
        Reach.CALLS: None if files is None else _callers(difference, files),
        Reach.NAME: _namesakes(difference, own),
        Reach.PAIR: _clusters(difference, own),
    }
    return Slice({reach: paths for reach, paths in found.items() if paths is not None})


def _fleets(difference: Difference) -> tuple[Fleet, Fleet]:
    return difference.before.fleet, difference.after.fleet


def _with_links(difference: Difference, paths: Iterable[str]) -> frozenset[str]:
    before, after = _fleets(difference)
    found = set(paths)
    while (wider := after.with_links(before.with_links(found))) != found:
        found = wider
    return frozenset(found)


def _reaches_everything(difference: Difference) -> bool:
    """Whether a link, the config, a `.gitignore`, or a host's settings or manifest has changed."""
    before, after = _fleets(difference)
    if (before.targets, before.presumed) != (after.targets, after.presumed):
        return True
    if before.catalogues != after.catalogues:
        return True
    for path, entry in difference.changes.items():
        entries = entry, before.sources.project.entries.get(path)
        if path == CONFIG_PATH or any(each and each.mode is not Mode.FILE for each in entries):
            return True
        if _is_setting(difference, path) or path.rpartition("/")[2] == ".gitignore":
            return True
    return False


def _is_setting(difference: Difference, path: str) -> bool:
    fleets = _fleets(difference)
    readings = [d for fleet in fleets for d in fleet.readings_of(path)]
    if readings:
        return any(definition.role for definition in readings)
    if path in difference.before.consulted.files or path in difference.after.consulted.files:
        return True
    if any(f"/{path}".endswith(f"/{manifest}") for manifest in plugin_manifests()):
        return True
    is_hosts = any(f"/{folder}/" in f"/{path}" for folder in host_folders())
    return is_hosts and not any(_skills_around(fleet, [path]) for fleet in fleets)


def _skills_around(fleet: Fleet, paths: Iterable[str]) -> set[str]:
    """The definitions to whose folder any of these paths belongs."""
    folders = {folder for path in paths for folder in upwards(path)[1:]}
    files = (join(folder, name) for folder in folders for name in (SKILL_FILE, SKILL_FILE.lower()))
    return {path for path in files if path in fleet.by_path or path in fleet.links}


def _files(difference: Difference, own: frozenset[str]) -> Paths:
    """With the definitions that name a path that came, went or changed, or lie in a new skill."""
    before, after = _fleets(difference)
    moved = came_or_went(before.sources.project, after.sources.project, difference.changes)
    others = {path for path in difference.changes if not after.readings_of(path)}
    if not moved and not others:
        return own
    links = _links_to(difference, moved | others)
    words = None if links is None else _path_words(moved | others | links)
    if links is None or words is None:
        return None
    found = {*own, *_mentioning(after, words), *_skills_around(after, links)}
    skills = [path.rpartition("/")[0] for path in moved if path.endswith(SKILL_FILE)]
    found.update(path for folder in skills for path in after.by_path if lies_in(path, folder))
    return _with_links(difference, found)


def _links_to(difference: Difference, paths: Collection[str]) -> set[str] | None:
    """The links that lead to one of these paths, or to a folder above it."""
    above, found = {folder for path in paths for folder in upwards(path)}, set()
    for project in (fleet.sources.project for fleet in _fleets(difference)):
        if len(project.links) > MOST_LINKS:
            return None
        for link in project.links:
            with suppress(Unreadable):
                if project.resolve(link) in above:
                    found.add(link)
    return found


def _path_words(paths: Iterable[str]) -> set[str] | None:
    """For each path, a part of its last name that any mention of it must hold."""
    names = {path.rpartition("/")[2].lower() for path in paths}
    words = {max(PLAIN_RUN.findall(name), key=len, default="") for name in names}
    return None if "" in words or len(words) > MOST_PATH_WORDS else words


def _mentioning(fleet: Fleet, words: Collection[str]) -> set[str]:
    """The files whose text holds one of these words, in any case."""
    needles, found = [word.encode(errors="replace").lower() for word in words], set()
    for path, readings in fleet.by_path.items():
        text = max((d.document.data for d in readings), key=len).lower()
        if any(needle in text for needle in needles):
            found.add(path)
    return found


def _callers(difference: Difference, files: frozenset[str]) -> Paths:
    """With whoever may call a definition of which more than the prompt has changed."""
    before, after = _fleets(difference)
    names: set[str] = set()
    for path in difference.touched:
        old, new = before.by_path.get(path, ()), after.by_path.get(path, ())
        if [*map(_face, old)] != [*map(_face, new)]:
            names.update(name for definition in (*old, *new) for name in names_of(definition))
    if not names:
        return files
    if len(names) > MOST_NAMES:
        return None
    # A call that fails is offered the nearest name, whichever that is.
    calling = {d.path for d in after.definitions if any(host_of(d).calls(d))}
    return _with_links(difference, {*files, *calling, *_mentioning(after, names)})


def _face(definition: Definition) -> tuple[object, ...]:
    """All of a definition that a call to it depends on."""
    fields = {key: repr(field.value) for key, field in definition.document.fields.items()}
    standing = definition.host, definition.kind, definition.scope, definition.status
    return standing, definition.label, names_of(definition), definition.starts, fields


def _namesakes(difference: Difference, own: frozenset[str]) -> Paths:
    clashes = [clash.paths for fleet in _fleets(difference) for clash in fleet.clashes]
    found = own
    while more := {p for paths in clashes if not found.isdisjoint(paths) for p in paths} - found:
        found = _with_links(difference, found | more)
    return found


def _clusters(difference: Difference, own: frozenset[str]) -> Paths:
    """With all that a warning joins to them, before the change or after it."""
    touched = (d for f in _fleets(difference) for p in difference.touched for d in f.readings_of(p))
    if any(
        d.name == built_in.name for d in touched for built_in in built_in_profiles(d.host, d.kind)
    ):
        return None  # it takes the built-in away from every other description
    pools = [index.view().fact(overlap_pool) for index in (difference.before, difference.after)]
    found = fresh = own
    while fresh:
        if len(found) > len(own) + LARGEST_CLUSTER:
            return None
        matches = (match for pool in pools for match in pool.matches(fresh))
        joined = (m.by_path for m in matches if m.verdict.level == "warning")
        fresh = _with_links(difference, {one.path for pair in joined for one in pair}) - found
        found |= fresh
    return found
