"""What is wrong with a suite, told without running any of it."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rules.checks.evals.examples import ROUTING, SUITE, suite
from rules.evals.suites.catalog import ListedSuite, catalog
from rules.evals.suites.regex_syntax import backtracks
from rules.evals.suites.suite import (
    DESIGN_SUFFIX,
    ROUTING_ACCURACY,
    CallPattern,
    Suite,
    Task,
    beside,
)
from rules.formats.own_files.documents import FileProblem
from rules.formats.own_files.reader import MAX_PROBLEMS
from rules.formats.own_files.text import decode
from rules.hosts.registry import runtimes
from rules.model.finding import Hit, Severity, subjects
from rules.model.rule import Reach, rule
from rules.model.snapshot import Mode, Snapshot, Unreadable
from rules.model.view import View
from rules.model.words import code, count, nearest, series

# What `eval init` leaves to be filled in. A prompt may well be about a TODO comment.
UNFILLED = re.compile(r"^(?:[ \t-]*\{?[\w *]{1,40}:\**)?[ \t'\"-]*TODO(?::|['\"]?[ \t]*$)")
OPENS_TEXT = re.compile(r"([ \t-]*)\w+:\s+[|>]")
ADVISED_TASKS = {"happy": 10, "multi-step": 8, "adversarial": 5}
ADVISED_ROUTING = {"positive": 2, "paraphrase": 2, "boundary": 2, "explicit": 1}
MATCH_ANYTHING = ("", ".*", "^.*", "^.*$", "^", "$", "(?s).*")


def _hit(path: str, line: int, message: str) -> Hit:
    return Hit(path, line, line, message, subject=message)


@rule(
    "eval-invalid",
    Severity.ERROR,
    reach=Reach.TREE,
    what="An eval suite or its results cannot be used as written.",
    why="A suite with a fault, no owner, a missing target or fixture, or a part left unfilled "
    "tests nothing, though it looks like cover.",
    bad=suite("reviewer.md", "critic.md"),
    good=suite(),
)
def faults(view: View) -> Iterator[Hit]:
    project = view.fleet.sources.project
    for item in view.fact(catalog).values():
        yield from (_hit(item.path, *problem) for problem in item.problems)
        if item.suite.target:
            yield from _target(view, item)
        if not item.problems:
            gaps = islice(_gaps(project, item), MAX_PROBLEMS)
            yield from (_hit(item.path, *problem) for problem in gaps)
        for path in (item.path, beside(item.path, DESIGN_SUFFIX)):
            yield from _unfilled(project, path)
        if problem := item.results_problem:
            message = f"{problem.message} Record the results again with `reaudit eval run`."
            yield _hit(item.results_path, problem.line, message)


def _target(view: View, item: ListedSuite) -> Iterator[Hit]:
    target, line = item.suite.target, item.suite.line_of("target")
    if item.target is None:
        message = f"The target {code(target)} does not exist. Give its path from the root."
        if moved := view.renames.get(target):
            message = f"This change moves the target {code(target)}. Write {code(moved)}."
        elif view.before and view.before.fleet.sources.project.exists(target):
            message = f"This change removes the target {code(target)}. Remove its suite too."
        yield Hit(item.path, line, line, message, subject=f"target {target}")
    elif not target.lower().endswith((".md", ".toml")):
        message = f"The target {code(target)} is not an agent's file or a `SKILL.md`."
        yield _hit(item.path, line, message)


def _gaps(project: Snapshot, item: ListedSuite) -> Iterator[FileProblem]:
    suite = item.suite
    if not suite.owner:
        message = "The suite has no `owner`. Name who turns production failures into tasks."
        yield FileProblem(suite.line_of("owner"), message)
    for task in (task for task in suite.tasks if not task.prompt):
        yield FileProblem(
            task.line, f"The task {code(task.id)} has no `prompt`, so it cannot be run."
        )
    uses = [(t.fixture, t.line) for t in suite.tasks] + [(r.fixture, r.line) for r in suite.routing]
    for fixture, line in dict(reversed(uses)).items():
        if fixture and not _is_folder(project, posixpath.dirname(item.path), fixture):
            reason = "Its path starts at the suite's folder, and git keeps no empty folder."
            yield FileProblem(line, f"The fixture {code(fixture)} is not a folder. {reason}")


def _is_folder(project: Snapshot, folder: str, fixture: str) -> bool:
    path = posixpath.normpath(posixpath.join(folder, fixture))
    # A submodule's content is not listed, so whatever is said to lie in one may be there.
    above = posixpath.dirname(path)
    while above and above not in project.entries:
        above = posixpath.dirname(above)
    with suppress(Unreadable):
        real = project.resolve(path)
        entry = project.entries.get(above if real is None else real)
        return real in project.folders or (entry is not None and entry.mode is Mode.SUBMODULE)
    return False


def _unfilled(project: Snapshot, path: str) -> Iterator[Hit]:
    try:
        lines = decode(project.read(path)).split("\n")
    except Unreadable:
        return
    found = {
        number: line.strip()
        for number, line in (enumerate(lines, 1) if path.endswith(DESIGN_SUFFIX) else _keyed(lines))
        if "TODO" in line and UNFILLED.match(line[:200])
    }
    if found:
        where = f"{'lines' if len(found) > 1 else 'line'} {series(list(map(str, found)), limit=12)}"
        message = f"This is not filled in yet. Replace the `TODO` on {where}."
        yield Hit(path, min(found), min(found), message, subjects(found.values()))


def _keyed(lines: list[str]) -> Iterator[tuple[int, str]]:
    """A suite's numbered lines, less those inside a longer prompt, which may quote anything."""
    depth = None  # of the key whose block of text is open
    for number, line in enumerate(lines, 1):
        rest = line.lstrip()
        if not rest or (depth is not None and len(line) - len(rest) > depth):
            continue
        opening = OPENS_TEXT.match(line[:200])
        depth = len(opening[1]) if opening else None
        if not rest.startswith("TODO"):
            yield number, line


@rule(
    "eval-ineffective",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A check in an eval suite cannot do its job.",
    why="A task with no success condition, a pattern that matches everything and a ban on a "
    "misspelt tool all pass whatever the agent does.",
    bad=suite(", success: [{output: typo}]"),
    good=suite(),
)
def weak_checks(view: View) -> Iterator[Hit]:
    for item in view.fact(catalog).values():
        if not item.problems:
            found = _weak_checks(item.suite, view.fleet.config.extra_tools)
            yield from (_hit(item.path, *problem) for problem in islice(found, MAX_PROBLEMS))


def _weak_checks(suite: Suite, extra_tools: tuple[str, ...]) -> Iterator[FileProblem]:
    for metric in suite.metrics.values():
        if metric.target is not None and metric.standing(metric.target) == "breached":
            message = f"The target of {code(metric.name)} is past its own limit. Swap them."
            yield FileProblem(metric.line, message)
        if metric.name == ROUTING_ACCURACY and not suite.routing:
            message = f"The suite has no `routing` prompts, so {code(metric.name)} checks nothing."
            yield FileProblem(metric.line, message)
    forbidden = (*suite.forbidden, *(entry for task in suite.tasks for entry in task.forbidden))
    for entry in dict.fromkeys(forbidden):
        if entry.tool:
            yield from _misspelt(entry, extra_tools)
        for pattern in entry.patterns:
            yield from _slow(pattern, entry.line)
    for task in suite.tasks:
        yield from _unchecked(suite, task)


def _misspelt(entry: CallPattern, extra_tools: tuple[str, ...]) -> Iterator[FileProblem]:
    known = {*extra_tools, *(name for host in runtimes() for name in host.tool_names())}
    # Production agents have tools of their own, so only a near miss is worth a word.
    if entry.tool.lower() in map(str.lower, known) or re.search(r"[*?_\[]", entry.tool):
        return
    if meant := nearest(entry.tool, known, cutoff=0.75 if len(entry.tool) < 6 else 0.85):
        message = f"No tool is called {code(entry.tool)}, so this forbids nothing."
        yield FileProblem(entry.line, f"{message} Did you mean {code(meant)}?")


def _slow(pattern: str, line: int) -> Iterator[FileProblem]:
    if backtracks(pattern):
        message = f"{code(pattern)} repeats a repeat, so matching can run out of time"
        yield FileProblem(line, f"{message} and leave the run unknown. Drop one of the two.")


def _unchecked(suite: Suite, task: Task) -> Iterator[FileProblem]:
    # What these two test is often only that a forbidden call is not made.
    is_guard = task.category in ("adversarial", "regression") and (
        suite.forbidden_for(task) or suite.steps_for(task) or task.path
    )
    if not task.success and not is_guard:
        message = f"The task {code(task.id)} has no `success` condition, so doing nothing passes."
        yield FileProblem(task.line, f"{message} Add `file_exists`, `command` or `output`.")
    for condition in (condition for condition in task.success if condition.kind == "output"):
        yield from _slow(condition.value, condition.line)
        if condition.value in MATCH_ANYTHING:
            message = f"Every answer matches {code(condition.value)}, so it checks nothing"
            yield FileProblem(condition.line, f"{message} in the task {code(task.id)}.")


@rule(
    "eval-coverage",
    Severity.NOTICE,
    reach=Reach.TREE,
    what="An eval suite is smaller than advised, or sets no limit.",
    why="A few happy tasks seldom catch a regression. The advice is 10 happy, 8 multi-step and 5 "
    "adversarial tasks and, where routing is tested, 2 positive, 2 paraphrase and 2 boundary "
    "prompts and 1 explicit one.",
    bad=suite(),
    good=suite(SUITE[SUITE.index("tasks:") :], ROUTING),
)
def thin_coverage(view: View) -> Iterator[Hit]:
    """One hit a suite. Its subjects hold no counts, so a growing suite is not told again."""
    for item in view.fact(catalog).values():
        if not item.problems and (gaps := _coverage(item.suite)):
            message = f"This suite has {series(list(gaps.values()), limit=10)}."
            line = item.suite.line_of("tasks" if item.suite.tasks else "routing")
            yield Hit(item.path, line, line, message, subjects(gaps))


def _coverage(suite: Suite) -> dict[str, str]:
    gaps = {}
    for have, advised, noun in (
        (Counter(task.category for task in suite.tasks), ADVISED_TASKS, "task"),
        (Counter(case.kind for case in suite.routing), ADVISED_ROUTING, "routing prompt"),
    ):
        for kind, least in advised.items():
            if have and have[kind] < least:
                gaps[kind] = f"{count(have[kind], f'{kind} {noun}')} ({least} advised)"
    if suite.tasks and all(metric.limit is None for metric in suite.metrics.values()):
        gaps["limit"] = "no metric with a `limit`"
    return gaps
