"""Find the files that a skill is meant to ship with, and does not."""

import posixpath

from rules.analysis.prompts.mentions import PathForm, PathMention, linked, named
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.paths import (
    closest,
    locate,
    may_exist,
    namesakes,
    relative,
    with_tail,
)
from rules.formats.markdown import read_markdown
from rules.formats.patterns import late
from rules.hosts.places import plugin_folders
from rules.model.definition import Definition
from rules.model.fleet import Fleet
from rules.model.paths import upwards
from rules.model.sources import in_project
from rules.model.view import View

# What a build, an install or each developer makes, and git is seldom given.
UNTRACKED = late(
    r"(?:^|/)(?:node_modules|dist|build|out|output|tmp|\.venv|\.env[\w.]*)(?:/|$)|\.local\.\w+$"
)
IN_HOST_FOLDER = late(r"(?:^|/)\.\w+/skills/")


def find_missing(view: View, skill: Definition) -> list[Missing]:
    """A skill's missing files, by line. None outside the project, which is only partly read."""
    if not skill.document.body or not in_project(skill.path):
        return []
    # The hosts' readings of one file have the same paths in them.
    first = next(d for d in view.fleet.by_path[skill.path] if d.document.body)
    return view.fact(_find, first)


def _find(view: View, skill: Definition) -> list[Missing]:
    fleet = view.fleet
    project, page = fleet.sources.project, read_markdown(skill.document)
    folder = posixpath.dirname(skill.real)
    found = set()
    for mention in (*page.derive(linked), *page.derive(named)):
        path = locate(folder, mention.path)
        if path is None or may_exist(project, path) or UNTRACKED.search(mention.path):
            continue
        if _resolves_above(fleet, skill, folder, mention) or not _ships(fleet, folder, mention):
            continue
        moved = _moved(fleet, folder, mention)
        written = mention.written
        found.add(Missing(mention.line, written, path, moved and relative(moved, folder, written)))
    return sorted(found, key=lambda missing: missing[:2])


def _resolves_above(fleet: Fleet, skill: Definition, folder: str, mention: PathMention) -> bool:
    """Plain paths are often given from the plugin's or the repository's root."""
    bases = [posixpath.dirname(skill.path)]
    if mention.form is not PathForm.ANCHORED:
        is_strict = mention.form is PathForm.LINK or mention.path.startswith("../")
        bases += [""] if is_strict else upwards(folder)
    paths = (locate(base, mention.path) for base in bases)
    return any(path and may_exist(fleet.sources.project, path) for path in paths)


def _ships(fleet: Fleet, folder: str, mention: PathMention) -> bool:
    """Whether the path is the skill's own, not the user's project's or a named other skill's."""
    path, first = mention.path.removeprefix("./"), mention.folder
    has_folder = first in fleet.sources.project.folders.get(folder, ())
    is_document = posixpath.splitext(path)[1].lower() in ("", ".md")
    if mention.form is PathForm.ANCHORED:
        return True
    if mention.form is PathForm.LINK:
        return is_document or has_folder or first in ("references", "assets", "scripts")
    holders = with_tail(fleet, path)
    if first != ".." and any(_owner(other, path) in mention.around for other in holders):
        return False
    if first in ("..", "references", "reference"):
        return True
    # A project's own skill speaks of that project's files, as in `assets/` for `src/assets/`.
    likely = holders if has_folder else namesakes(fleet, first)
    if IN_HOST_FOLDER.search(folder) and any("/skills/" not in f"/{other}" for other in likely):
        return False
    if mention.form is PathForm.POINTED:
        return has_folder or first == "assets" or (first != "scripts" and is_document)
    # The skill's own folders have the same names as those of the project that it works on.
    nearby = any(other.startswith(posixpath.dirname(folder) + "/") for other in holders)
    return has_folder or (nearby and is_document)


def _owner(path: str, tail: str) -> str:
    """The name of the folder that has `tail` in it."""
    return path[: -len(tail)].rstrip("/").rpartition("/")[2]


def _retyped(fleet: Fleet, path: str) -> str | None:
    """The one file beside it that differs only in its extension."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    names = fleet.sources.project.folders.get(folder, ())
    alike = [other for other in names if other != stem == posixpath.splitext(other)[0]]
    return posixpath.join(folder, alike[0]) if len(alike) == 1 else None


def _moved(fleet: Fleet, folder: str, mention: PathMention) -> str | None:
    """Only where there is little doubt: common names recur all over a collection."""
    path = mention.path
    if not path.startswith("../"):
        inside = [p for p in namesakes(fleet, path) if p.startswith(f"{folder}/".lstrip("/"))]
        if inside and posixpath.basename(path).lower() not in ("skill.md", "readme.md", "index.md"):
            return inside[0] if len(inside) == 1 else None
        if retyped := _retyped(fleet, posixpath.normpath(posixpath.join(folder, path))):
            return retyped
    others = with_tail(fleet, path)
    if path.startswith("../"):
        return closest(folder, others)
    above = posixpath.dirname(folder)
    # A plugin's skills share files; a flat collection's merely share file names.
    beside = fleet.sources.project.folders.get(posixpath.dirname(above), ())
    is_in_plugin = "/" in above and not plugin_folders().isdisjoint(beside)
    if "/" in path and is_in_plugin and len(others) == 1:
        return others[0] if others[0].startswith(f"{above}/") else None
    return None
