from collections.abc import Iterator

from rules.analysis.file_names import NameFault, name_faults
from rules.checks.examples import agent
from rules.model.definition import SKILL_FILE
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.paths import join, lies_in, upwards
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code

MOST_REPORTED = 100


def _example(name: str) -> dict[str, str]:
    return {f".claude/agents/{name}.md": agent("reviewer", "Use to review a diff.")}


@rule(
    "file-name",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A file's name cannot be checked out on Windows, or differs from another's only in case.",
    why="Git refuses the whole checkout over one such name, and a plugin is installed by a "
    "checkout. Of two names that differ in case, Windows and macOS keep one file. It counts for "
    "definitions, and for the files of skills, plugins and marketplaces.",
    bad=_example("team:reviewer"),
    good=_example("team-reviewer"),
)
def check(view: View) -> Iterator[Hit]:
    project = view.fleet.sources.project
    for fault in project.from_names(name_faults)[:MOST_REPORTED]:
        files = [path for path in project.entries if lies_in(path, fault.path)]
        shipped = [path for path in files if _is_shipped(view.fleet, path)]
        if fault.twin and _is_shipped(view.fleet, fault.twin):
            shipped = files
        if shipped:
            related = (fault.twin,) if fault.twin else ()
            name = fault.path.rpartition("/")[2]
            yield Hit(min(shipped), 1, 1, _message(fault, name), name, related)


def _is_shipped(fleet: Fleet, path: str) -> bool:
    # A marketplace's whole repository is checked out, whichever plugin is wanted.
    roots = [plugin.root for plugin in fleet.plugins] + ["" for _ in fleet.marketplaces]
    if fleet.readings_of(path) or any(lies_in(path, root) for root in roots):
        return True
    return any(fleet.readings_of(join(folder, SKILL_FILE)) for folder in upwards(path)[1:])


def _message(fault: NameFault, name: str) -> str:
    if fault.twin:
        return (
            f"This path differs from {code(fault.twin)} only in letter case, so Windows and macOS "
            "keep one of the two files. Rename or delete one."
        )
    return (
        f"Windows refuses the name {code(name)}, because {fault.reason}. The repository cannot be "
        "checked out there, nor a plugin installed from it. Rename it."
    )
