import posixpath
from collections.abc import Iterator

from rules.analysis.prompts.links import find_missing
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.moves import destination, left_behind
from rules.analysis.prompts.paths import locate, relative
from rules.checks.examples import agent
from rules.checks.paths import path_spots
from rules.checks.spots import gather
from rules.formats.markdown import read_markdown
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.rule import Reach, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code


def _example(path: str) -> dict[str, str]:
    skill = agent("release", "Use to cut a release.", body=f"Follow [the checklist]({path}).")
    folder = ".claude/skills/release"
    return {f"{folder}/SKILL.md": skill, f"{folder}/references/checklist.md": "Tag it.\n"}


@rule(
    "broken-reference",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=[Kind.SKILL],
    what="A skill points at a file that should ship with it, and the file is not there.",
    why="The model's read fails, and it carries on without that material. Examples, outputs, "
    "files of the user's project, files of another skill that is named, and paths that resolve "
    "from the plugin's or the repository's root do not count. When a change removes one of the "
    "skill's files, every mention counts, in commands too.",
    fix="Writes the path that the file has now.",
    bad=_example("checklist.md"),
    good=_example("references/checklist.md"),
)
def check(view: View) -> Iterator[Hit]:
    for skill in _skills(view):
        found, old = find_missing(view, skill), set()
        if view.before and (was := view.earlier(skill)):
            old = {missing.written for missing in find_missing(view.before, was)}
            found = _in_change(view, view.before.fleet, was, skill, found)
        if found:
            spots = list(path_spots(skill.document.data, found, _fault))
            yield from gather(skill.path, spots, "", old)


def _fault(missing: Missing) -> str:
    return f"This skill points at {code(missing.written)}, which the model will not find."


def _skills(view: View) -> list[Definition]:
    """One for each real file, under its own path if a host reads it there."""
    found: dict[str, Definition] = {}
    for skill in sorted(view.definitions, key=lambda d: (d.path != d.real, d.interpreter.rank)):
        if skill.folder is not None and skill.document.body and in_project(skill.path):
            found.setdefault(skill.real, skill)
    return list(found.values())


def _in_change(
    view: View, before: Fleet, was: Definition, skill: Definition, found: list[Missing]
) -> list[Missing]:
    """With what the change removed, and with the places that it moved files to."""
    base, head = before.sources.project, view.fleet.sources.project
    old_folder = posixpath.dirname(was.real)
    folder = posixpath.dirname(skill.real)
    page, seen = read_markdown(skill.document), {(m.line, m.path) for m in found}
    lost = left_behind(page, base, old_folder, head, folder)
    result = []
    for missing in (*found, *(m for m in lost if (m.line, m.path) not in seen)):
        # If the skill itself moved, the file is where the path used to lead.
        old = locate(old_folder, missing.written) or missing.path
        new = destination(view, old) or (old if head.exists(old) else None)
        moved = relative(new, folder, missing.written) if new else missing.moved
        result.append(missing._replace(moved=moved))
    return sorted(result, key=lambda missing: missing[:2])
