from collections.abc import Iterator

from rules.checks.examples import agent
from rules.checks.names.clashes import anchor, are_identical, clashes, places
from rules.hosts.registry import host_named
from rules.model.definition import Definition, Kind, Scope
from rules.model.finding import Hit, Severity, SharedCause
from rules.model.fleet import Clash, Fleet
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View
from rules.model.words import code

MINE = {"~/.claude/agents/reviewer.md": agent("reviewer", "Use to proofread prose.")}


@rule(
    "shadowed",
    Severity.WARNING,
    reach=Reach.NAME,
    kinds=ALL_PROMPTS,
    what="A managed, project, nested, user or built-in definition hides another of its name.",
    why="The hidden copy is never used, and nothing says so. Precedence differs by host and by "
    "kind: in Claude Code the project's agent wins, but the user's skill does. Identical copies "
    "are only a notice.",
    bad=MINE | {".claude/agents/reviewer.md": agent("reviewer", "Use to check SQL queries.")},
    good=MINE | {".claude/agents/reviewer.md": agent("sql-checker", "Use to check SQL queries.")},
    group=True,
)
def check(view: View) -> Iterator[Hit]:
    for clash, hosts in clashes(view, "shadow", "built-in"):
        here = anchor(clash, view)
        same = clash.type == "shadow" and are_identical(clash.members)
        if clash.type == "built-in":
            message = _built_in(clash, hosts)
        else:
            message = _shadow(view.fleet, clash, hosts, here, same)
        yield Hit(
            here.path,
            *here.document.span("name"),
            message,
            subject=clash.name,
            related=tuple(m.path for m in clash.members if m.path != here.path),
            severity=Severity.NOTICE if same else None,
            cause=_in_one_folder(clash),
        )


def _in_one_folder(clash: Clash) -> SharedCause | None:
    """The cause that clashes share when the files of one folder win them all."""
    if clash.type != "shadow" or clash.winner is None:
        return None
    return SharedCause(clash.winner.path.rpartition("/")[0], "The same happens")


def _built_in(clash: Clash, hosts: str) -> str:
    kind = clash.kind.traits.listed_with
    if kind is Kind.SKILL and clash.name not in host_named(clash.host).built_in(kind):
        kind = Kind.COMMAND
    built_in = f"the {kind} {code(clash.name)} that is built into {hosts}"
    if clash.winner:
        return f"This replaces {built_in}. Rename it, unless that is the aim."
    return f"This is never reached: {built_in} wins. Rename it."


def _shadow(fleet: Fleet, clash: Clash, hosts: str, here: Definition, same: bool) -> str:
    name = f"the {clash.kind} {code(clash.name)}"
    if clash.winner:
        dead = [m for m in clash.members if m.path != clash.winner.path]
        root = clash.winner.root if clash.winner.scope is Scope.PROJECT else ""
        start = f" started in {code(root)}" if root else ""
        result = (
            f"In {hosts}{start}, {name} comes from {places(fleet, [clash.winner], here)}, "
            f"which hides {places(fleet, dead, here)}."
        )
    else:
        result = f"In {hosts}, {name} comes from only one of {places(fleet, clash.members, here)}."
    if same:
        return f"{result} The copies are identical."
    return f"{result} The copies differ: rename one, unless the override is the aim."
