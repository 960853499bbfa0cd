"""Rules about other tools' eval files."""

import re
from collections.abc import Iterator, Mapping

from rules.analysis.references import bare, known_names, names_of, removed_names
from rules.checks.evals.examples import plugin_case
from rules.evals.suites.host_cases import host_cases
from rules.evals.suites.skill_sets import SkillSet, set_faults, skill_sets
from rules.hosts.registry import host_named
from rules.model.definition import Kind
from rules.model.eval_cases import EvalCase
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code

# The usual ways to match one name. Patterns are compared as text, and never run.
ONE_NAME = re.compile(
    r"""(?P<key>"?(?:skill|subagent_type)"?(?:\\s[*?]|[ :])+)?"?
    (?:\((?:\?:)?[^()|]{1,40}:\)\?|(?P<plugin>[\w-]+):)?
    (?P<name>[\w-]+)(?P<end>"|\\b|\$)?""",
    re.VERBOSE,
)


@rule(
    "eval-case-invalid",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A `claude plugin eval` case, an `evals.json` or a trigger set is malformed.",
    why="`claude plugin validate` does not read these files, so the fault shows only when "
    "somebody runs them. A grader with `max: 0` and no `min: 0` can never pass.",
    bad=plugin_case("max: 0"),
    good=plugin_case("min: 0\nmax: 0"),
)
def malformed(view: View) -> Iterator[Hit]:
    for case in view.fact(host_cases):
        yield from case.faults
    for found in view.fact(skill_sets):
        yield from set_faults(found)


@rule(
    "eval-dangling-name",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A `claude plugin eval` grader or an `evals.json` names a skill or an agent that is gone.",
    why="After a rename, a test that expects the call fails, and a test that forbids it passes "
    "whatever happens.",
    bad=plugin_case("input_match: kit:changelog"),
    good=plugin_case("input_match: kit:notes"),
)
def dangling(view: View) -> Iterator[Hit]:
    for found in view.fact(skill_sets):
        yield from _skill_name(found)
    cases = view.fact(host_cases)
    removed = {kind: removed_names(view, kind) if cases else {} for kind in Kind}
    for case in cases:
        for call in case.calls:
            gone = list(_removed(call.pattern, removed[call.kind]))
            for name, why in gone or _unknown(view, case, call.kind, call.pattern):
                result = "passes for nothing" if call.is_forbidden else "fails"
                sought = f"the {call.kind} {code(name)}"
                message = f"This grader now {result}: it looks for {sought}, {why}."
                yield Hit(call.path, call.line, call.line, message, name)


def _skill_name(found: SkillSet) -> Iterator[Hit]:
    def fold(name: str) -> str:
        return re.sub(r"[\W_]", "", bare(name).lower())

    written = found.value.get("skill_name") if isinstance(found.value, dict) else None
    names = {name for d in found.skills for name in (*names_of(d), *d.path.split("/")[-2:-1])}
    # A file for several skills may well have a title there.
    is_for_one = len({skill.path for skill in found.skills}) == 1
    if is_for_one and isinstance(written, str) and fold(written) not in map(fold, names):
        line, name = found.line("skill_name"), bare(found.skills[0].label)
        message = f"`skill_name` is {code(written)}, but the skill is called {code(name)}."
        yield Hit(found.path, line, line, message, written)


def _removed(pattern: str, removed: Mapping[str, str | None]) -> Iterator[tuple[str, str]]:
    for match in re.finditer(r"(?:\\[a-zA-Z])?([\w-]*)", pattern):
        name, rest = match[1], pattern[match.end() :]
        # Before a colon it is the plugin's name or a key.
        if name not in removed or rest.startswith((":", '":', '"\\s')):
            continue
        if (new := removed[name]) is None:
            yield name, "which this change removes"
        elif not _still_matches(name, new, pattern[: match.start(1)], rest):
            yield name, f"which this change renames to {code(new)}"


def _still_matches(name: str, new: str, before: str, after: str) -> bool:
    """A pattern that is open at one end also finds a longer name."""
    lead, found, tail = new.partition(name)
    is_open_before = not lead or not before.endswith(('"', ":", ")?", "^"))
    return bool(found) and is_open_before and (not tail or not after.startswith(('"', "$", ')"')))


def _unknown(view: View, case: EvalCase, kind: Kind, pattern: str) -> Iterator[tuple[str, str]]:
    """The unknown name in a pattern, with a clause. It must plainly be one of this plugin's."""
    match = ONE_NAME.fullmatch(pattern)
    if not match or match["plugin"] not in (None, case.plugin):
        return
    name = match["name"]
    # A bare word may be meant for the call's prompt or arguments.
    if not (match["key"] or match["plugin"] or "-" in name):
        return
    known = {*view.fact(known_names)[kind], *host_named(case.host).built_in(kind)}
    before, after = pattern[: match.start("name")], match["end"] or ""
    if not any(_still_matches(name, other, before, after) for other in (*known, case.plugin)):
        yield name, "and this repository has none of that name"
