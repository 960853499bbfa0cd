"""A further check of `broken-reference`: a block of shell runs a script that its skill lacks."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from rules.analysis.parts.git_ignored import ignoring_file
from rules.analysis.prompts.bearings import bearings_of, prompts
from rules.analysis.prompts.dead_ends import is_example
from rules.analysis.prompts.installed import RUN
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.path_words import around, path_words
from rules.analysis.prompts.rewrites import is_dead
from rules.checks.paths import path_spots
from rules.checks.prompts import broken_reference, rewritten_paths
from rules.checks.spots import gather
from rules.formats.markdown import read_markdown
from rules.formats.patterns import late
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.rule import Reach, part_of
from rules.model.view import View
from rules.model.words import code

FOLDER = "scripts"
# Words shortly before a command which show that it runs in some other folder.
GOES_ELSEWHERE = late(r"(?i)\bcd\s|\b(?:your|user's|target|their) (?:project|repo|codebase)")
LONGEST_LEAD = 150  # characters


@part_of("broken-reference", reach=Reach.FILE, kinds=[Kind.SKILL])
def check(view: View) -> Iterator[Hit]:
    """It judges only the paths that a change adds."""
    for skill in prompts(view) if view.before else ():
        if skill.real not in view.changed or not (dead := _newly_absent(view, skill)):
            continue
        alone = replace(view, paths=frozenset([skill.path]))
        if not any((*broken_reference.check(alone), *rewritten_paths.in_prompts(alone))):
            spots = path_spots(skill.document, dead, _fault, lambda _: None)
            yield from gather(skill.path, list(spots), "")


def _newly_absent(view: View, skill: Definition) -> list[Missing]:
    was = view.earlier(skill)
    old = was.document.body if was else ""
    if old == skill.document.body or f"{FOLDER}/" not in skill.document.body:
        return []
    return [missing for missing in _absent(view.fleet, skill) if missing.written not in old]


def _absent(fleet: Fleet, skill: Definition) -> Iterator[Missing]:
    """Only where the skill runs others of its own in the same way: a user has `scripts` too."""
    project, folder = fleet.sources.project, posixpath.dirname(skill.real)
    if join(folder, FOLDER) not in project.folders:
        return
    page, bearings = read_markdown(skill.document), bearings_of(fleet, skill)
    run = [
        word
        for word in page.derive(path_words)
        if not word.anchor and word.has_extension and posixpath.dirname(word.path) == FOLDER
        if not is_example(page, word) and RUN.search(around(page.line_at(word.offset), word)[0])
    ]
    own = {word.path for word in run if join(folder, word.path) in project.entries}
    endings = tuple(posixpath.splitext(path)[1] for path in own)
    for word in run:
        path = join(folder, word.path)
        is_alike = word.path.endswith(endings) and word.name not in project.holders
        lead = page.text[max(word.offset - LONGEST_LEAD, 0) : word.offset]
        if not is_alike or GOES_ELSEWHERE.search(lead) or ignoring_file(project, path):
            continue
        # Another line may say to write the script.
        same = (each for each in page.derive(path_words) if each.path == word.path)
        if all(is_dead(project, page, bearings, each) for each in same):
            yield Missing(page.number(word.offset), word.written, path)


def _fault(missing: Missing) -> str:
    return f"This runs {code(missing.written)}, which is not among the skill's scripts."
