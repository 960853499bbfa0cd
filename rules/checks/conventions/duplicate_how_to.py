from collections import defaultdict
from collections.abc import Iterator

from rules.analysis.conventions.guides import Guide, find_guides
from rules.analysis.conventions.procedures import Procedure, procedures
from rules.formats.markdown import read_markdown
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code, count

STEPS = "1. Raise the version number.\n2. Write the release notes.\n3. Tag it and push the tag.\n"
SHARE = 0.75  # of the longer one's steps
MAX_HOLDERS = 20  # of one step, which keeps the search linear
Copy = tuple[str, Procedure]


@rule(
    "convention-duplicate-how-to",
    Severity.NOTICE,
    reach=Reach.TREE,
    what="An instructions file repeats a procedure that another one, or a skill, also has.",
    why="Copies drift apart, and an agent then follows whichever it read last. Three or more "
    "numbered steps or commands count, when at least three in four are the same word for word. "
    "Guides for separate packages or kinds of file are not compared.",
    bad={"AGENTS.md": STEPS, "CLAUDE.md": STEPS},
    good={"AGENTS.md": STEPS, "CLAUDE.md": "@AGENTS.md\n"},
)
def check(view: View) -> Iterator[Hit]:
    guides = view.fact(find_guides)
    ordered = sorted(guides.values(), key=lambda g: (len(g.folder), g.path.count("/"), g.path))
    own = [(g.path, p) for g in ordered for p in g.page.derive(procedures)]
    holders: dict[str, list[Copy]] = defaultdict(list)
    for copy in view.fact(_in_skills) if own else ():
        _note(holders, copy)
    repeats = defaultdict(list)
    for path, procedure in own:
        for other, original in _originals(holders, procedure):
            if other != path and (other not in guides or _meet(guides[path], guides[other])):
                repeats[path, other].append((procedure.line, original.line))
                break
        _note(holders, (path, procedure))
    for (path, other), lines in repeats.items():
        line, there = min(lines)
        message = f"These steps repeat those at line {there} of {code(other)}. "
        if len(lines) > 1:
            message += f"The two files share {count(len(lines), 'procedure')}. "
        message += "Keep one copy and point to it, so that they cannot drift apart."
        yield Hit(path, line, line, message, other, (other,))


def _meet(guide: Guide, outer: Guide) -> bool:
    """Whether some file falls under both."""
    is_inside = guide.path.startswith(f"{outer.folder}/".lstrip("/"))
    return is_inside and (
        guide.limit is None or outer.limit is None or bool(guide.limit & outer.limit)
    )


def _in_skills(view: View) -> list[Copy]:
    copies = []
    for path, (skill, *_) in view.fleet.by_path.items():
        if skill.kind is Kind.SKILL and in_project(path):
            found = read_markdown(skill.document).derive(procedures)
            # A guide may well show how a skill's scripts are called.
            copies += [(path, procedure) for procedure in found if not procedure.is_commands]
    return copies


def _note(holders: dict[str, list[Copy]], copy: Copy) -> None:
    for step in set(copy[1].steps[:MAX_HOLDERS]):
        if len(holders[step]) < MAX_HOLDERS:
            holders[step].append(copy)


def _originals(holders: dict[str, list[Copy]], procedure: Procedure) -> Iterator[Copy]:
    steps = set(procedure.steps)
    near = (copy for step in procedure.steps[:3] for copy in holders.get(step, ()))
    for path, other in dict.fromkeys(near):
        longest = max(len(procedure.steps), len(other.steps))
        if len(steps.intersection(other.steps)) >= SHARE * longest:
            yield path, other
