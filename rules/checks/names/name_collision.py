from collections.abc import Iterator
from functools import partial

from rules.checks.examples import agent
from rules.checks.names.clashes import anchor, are_identical, clashes, places
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View
from rules.model.words import code

REVIEWER = {".claude/agents/reviewer.md": agent("reviewer", "Use to review Python changes.")}


@rule(
    "name-collision",
    Severity.ERROR,
    reach=Reach.NAME,
    kinds=ALL_PROMPTS,
    what="Two definitions in one tree have the same name.",
    why="A host keeps one definition per name and drops the rest. In Claude Code the winner is "
    "undefined, and can differ between machines.",
    fix="Names the definition after its file, or its folder and file.",
    bad=REVIEWER | {".claude/agents/sql.md": agent("reviewer", "Use to tune slow SQL queries.")},
    good=REVIEWER | {".claude/agents/sql.md": agent("sql", "Use to tune slow SQL queries.")},
    group=True,
)
def check(view: View) -> Iterator[Hit]:
    fleet = view.fleet
    for clash, hosts in clashes(view, "collision"):
        here = anchor(clash, view)
        others = [member for member in clash.members if member.path != here.path]
        if clash.winner:
            result = f"Only {places(fleet, [clash.winner], here)} is used by {hosts}."
        else:
            result = f"Which of them {hosts} uses is undefined."
        same = are_identical(clash.members)
        message = (
            f"The {clash.kind} name {code(clash.name)} is also taken by "
            f"{places(fleet, others, here)}. {result} "
            + ("They are identical: delete one." if same else "Give this one a name of its own.")
        )
        yield Hit(
            here.path,
            *here.document.span("name"),
            message,
            subject=clash.name,
            related=tuple(member.path for member in others),
            # Renaming an exact copy would only turn it into an overlap.
            fixes=None if same else partial(_renames, here),
        )


def _renames(definition: Definition) -> Iterator[Fix]:
    """Names made of the author's own words. The proof drops one that is taken too."""
    if definition.kind is Kind.COMMAND:
        return  # its path names it
    *folders, file = definition.path.split("/")
    stem = folders.pop() if definition.kind is Kind.SKILL and folders else file.split(".")[0]
    names = [stem]
    if folders and folders[-1] not in ("agents", "skills"):
        names.append(f"{folders[-1]}-{stem}")
    for name in names:
        if name and name != definition.document.get("name"):
            yield from host_of(definition).set_field(definition, "name", name)
