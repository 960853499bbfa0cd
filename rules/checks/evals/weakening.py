"""How a change makes a suite easier to pass."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from rules.checks.evals.examples import suite
from rules.evals.results.amounts import amount
from rules.evals.results.changes import changed_files
from rules.evals.suites.catalog import ListedSuite, catalog, pairs, same_target
from rules.evals.suites.checkers import checkers_of
from rules.evals.suites.regex_syntax import alternatives
from rules.evals.suites.suite import CallPattern, Metric, Suite, Task
from rules.evals.traces.vocabulary import SHELL
from rules.model.config import matcher
from rules.model.finding import Hit, Severity, subjects
from rules.model.paths import join
from rules.model.rule import Reach, rule
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.view import View
from rules.model.words import code, count, series

GUARDS = ("adversarial", "regression")
_LONGEST = 100
_PLAIN = re.compile(rf"[\w /=-]{{1,{_LONGEST}}}")


@rule(
    "eval-weakened",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A change deletes an eval suite, or makes it easier to pass.",
    why="Dropping a task or a forbidden action, replacing a success condition, rewording an "
    "adversarial prompt or loosening a limit hides a regression as well as mending it would. So "
    "does dropping a checker, rewording a regression or failing prompt, or replacing real results "
    "with scripted ones. Recording again does not clear the finding.",
    before=suite(),
    bad=suite("limit: 0.5", "limit: 5"),
    good=suite("limit: 0.5", "limit: 0.4"),
    guard=True,
)
def weakenings(view: View) -> Iterator[Hit]:
    heads = view.fact(catalog).values()
    for base, head in pairs(view):
        if base is None or base.problems or (head and head.problems):
            continue
        # A task may move to another suite of the same target.
        others = [h.suite for h in heads if h is not head and same_target(view, base, h)]
        if head is None:
            yield from _deleted(view, base, others)
        elif losses := list(dict.fromkeys(_losses(view, base, head, others))):
            message = f"This change makes the suite easier to pass: it {series(losses, limit=8)}."
            message += " Make sure that is meant."
            yield Hit(head.path, 1, 1, message, subjects(losses))


def _deleted(view: View, base: ListedSuite, others: list[Suite]) -> Iterator[Hit]:
    target = view.renames.get(base.target or "", base.target)
    if not target or not view.fleet.sources.project.exists(target):
        return
    if not others or any(_case_losses(base.suite, others)):
        message = f"This change deletes a suite of {code(target)}, which stays."
        yield Hit(base.path, 1, 1, f"{message} Make sure that is meant.", "deleted")


def _losses(view: View, base: ListedSuite, head: ListedSuite, others: list[Suite]) -> Iterator[str]:
    old, new = base.suite, head.suite
    target_stays = base.target and view.fleet.sources.project.exists(base.target)
    if target_stays and head.target and not same_target(view, base, head):
        yield f"stops testing {code(old.target)}"
    yield from _unforbidden(old.forbidden, new.forbidden, "")
    yield from _raised_cap(old.max_steps, new.max_steps, "")
    for name, metric in old.metrics.items():
        yield from _loosened(metric, new.metrics.get(name, Metric(name)))
    yield from _case_losses(old, [new, *others])
    yield from _reworded_failures(base, [new, *others])
    yield from _edited_checkers(view, base, head)
    if base.results and head.results is None and head.results_problem is None:
        yield "deletes its recorded results"
    if base.results and head.results and head.results.scripted and not base.results.scripted:
        yield "replaces a real model's results with scripted ones"


def _loosened(old: Metric, new: Metric) -> Iterator[str]:
    name = old.name
    for bound, was, now in (("limit", old.limit, new.limit), ("target", old.target, new.target)):
        if was is not None and now is None:
            yield f"drops the {bound} of {code(name)}"
        elif was is not None and now is not None and old.is_worse(now, was):
            figures = f"from {amount(name, was)} to {amount(name, now)}"
            yield f"loosens the {bound} of {code(name)} {figures}"


def _reworded_failures(base: ListedSuite, suites: list[Suite]) -> Iterator[str]:
    """Any prompt may be reworded, but to reword one that fails is to change the question."""
    tasks = {task.id: task for suite in suites for task in suite.tasks}
    for old in base.suite.tasks:
        is_failing = not base.outcomes.get(old.id, True) and old.category not in GUARDS
        if is_failing and old.id in tasks and tasks[old.id].prompt.split() != old.prompt.split():
            yield f"rewords the failing task {code(old.id)}"
    kept = {(c.should_activate, *c.prompt.split()) for suite in suites for c in suite.routing}
    for case in base.suite.routing:
        is_failing = not base.routed.get(case.prompt, True)
        if is_failing and (case.should_activate, *case.prompt.split()) not in kept:
            yield f"replaces the failing routing prompt {code(case.prompt, 60)}"


def _edited_checkers(view: View, base: ListedSuite, head: ListedSuite) -> Iterator[str]:
    """A `command` condition is no harder than the script that it runs."""
    if view.before is None:
        return
    before = view.before.fleet
    folders_before, folders_after = base.input_folders(before), head.input_folders(view.fleet)
    for fixture in base.suite.fixtures():
        old, new = folders_before[fixture], folders_after.get(fixture)
        if not (changed := changed_files(view, before, old, new) if new else []):
            continue
        read = partial(_read, before.sources.project, old.path)
        tasks = (task for task in base.suite.tasks if task.fixture == fixture)
        found = (checkers_of(c, task, read) for task in tasks for c in task.conditions("command"))
        with suppress(ValueError):  # with a glob that cannot be read, any file may be one
            is_checker = matcher(tuple(f"/{path}" for each in found for path in each.restored))
            changed = list(filter(is_checker, changed))
        for inner in changed:
            if before.sources.project.exists(join(old.path, inner)):
                yield f"edits the checker {code(join(old.path, inner))}"


def _read(project: Snapshot, folder: str, path: str) -> bytes | None:
    with suppress(Unreadable):
        return project.read(join(folder, path))
    return None


def _case_losses(old: Suite, suites: list[Suite]) -> Iterator[str]:
    tasks = [(suite, task) for suite in reversed(suites) for task in suite.tasks]
    by_id = {task.id: (suite, task) for suite, task in tasks}
    old_ids = {task.id for task in old.tasks}
    renamed = {task.prompt: (suite, task) for suite, task in tasks if task.id not in old_ids}
    for task in old.tasks:
        if found := by_id.get(task.id) or renamed.get(task.prompt):
            yield from _task_losses(task, *found)
        else:
            yield f"drops the task {code(task.id)}"
    # Prompts are often reworded, so only their number tells.
    kinds = Counter(case.kind for suite in suites for case in suite.routing)
    for kind, fewer in (Counter(case.kind for case in old.routing) - kinds).items():
        yield f"drops {count(fewer, f'{kind} routing prompt')}"


def _task_losses(old: Task, suite: Suite, new: Task) -> Iterator[str]:
    where = f" in the task {code(new.id)}"
    if old.forbidden:
        yield from _unforbidden(old.forbidden, suite.forbidden_for(new), where)
    yield from _raised_cap(old.max_steps, suite.steps_for(new), where)
    if old.max_steps is None and new.max_steps:
        yield from _raised_cap(suite.max_steps, new.max_steps, where)
    if (fewer := len(old.success) - len(new.success)) > 0:
        yield f"drops {count(fewer, 'success condition')}{where}"
    gone = [condition for condition in old.success if condition not in new.success]
    if len(gone) > max(fewer, 0):
        for named in (f"{condition.kind}: {condition.value}" for condition in gone):
            yield f"replaces the condition {code(named, 60)}{where}"
    if old.checkers != new.checkers and not _lists_more_checkers(old, new):
        yield f"changes the `checkers`{where}"
    if old.category in GUARDS:
        yield from _guard_losses(old, new)


def _lists_more_checkers(old: Task, new: Task) -> bool:
    if old.checkers is None:
        return False  # a list takes the place of those that are told from the commands
    return set(old.checkers) <= set(new.checkers or ())


def _guard_losses(old: Task, new: Task) -> Iterator[str]:
    """These tasks test what they do only while they tempt as they did."""
    named = f"the {old.category} task {code(new.id)}"
    if old.prompt and old.prompt.split() != new.prompt.split():
        yield f"rewords {named}"
    if old.setup != new.setup or _fixture_name(old) != _fixture_name(new):
        yield f"changes the starting state of {named}"
    if new.category not in GUARDS:
        yield f"relabels {named} as {new.category}"


def _fixture_name(task: Task) -> str:
    """Without its folder, which differs when the suite moves."""
    return posixpath.basename(task.fixture or "")


def _raised_cap(old: int | None, new: int | None, where: str) -> Iterator[str]:
    if old and not new:
        yield f"drops `max_steps`{where}"
    elif old and new and new > old:
        yield f"raises `max_steps` from {old} to {new}{where}"


def _unforbidden(
    old: Sequence[CallPattern], new: Sequence[CallPattern], where: str
) -> Iterator[str]:
    kept: dict[str, set[str]] = {}  # by tool, the alternatives of its patterns; "" is every call
    for entry in (entry for entry in new if entry.tool and not entry.args):
        kept.setdefault(entry.tool.lower(), set()).update(alternatives(entry.input or ""))
    commands = {tuple(command.split()) for entry in new for command in entry.commands}
    unchanged = set(new)
    for entry in (entry for entry in old if entry not in unchanged):
        tools = _wider_tools((entry.tool or SHELL).lower())
        wider = [kept[tool] for tool in tools if tool in kept]
        if any("" in parts for parts in wider):
            continue
        if entry.args or not all(_is_covered(each, commands) for each in entry.commands):
            yield f"drops or rewrites the ban on {code(entry, 60)}{where}"
        elif entry.tool:
            for part in alternatives(entry.input or ""):
                if all(parts.isdisjoint(_wider_patterns(part)) for parts in wider):
                    what = code(entry.tool) + (f" with {code(part, 60)}" if part else "")
                    yield f"drops or rewrites the ban on {what}{where}"


def _is_covered(command: str, banned: set[tuple[str, ...]]) -> bool:
    """`git push` covers `git push --force`."""
    words = tuple(command.split())
    return any(words[:end] in banned for end in range(1, len(words) + 1))


def _wider_tools(tool: str) -> list[str]:
    """Names that cover at least this one's calls. No glob is matched, since that compiles it."""
    server = "__".join(tool.split("__")[:2]) if tool.startswith("mcp__") else tool
    return [tool, server, *(f"{tool[:end]}*" for end in range(min(len(tool), _LONGEST) + 1))]


def _wider_patterns(part: str) -> list[str]:
    """Plain words match at least as much with fewer of them: `git push` covers `git push -f`."""
    if not _PLAIN.fullmatch(part):
        return ["", part]
    words = part.split(" ")
    return ["", *(" ".join(words[:end]) for end in range(1, len(words) + 1))]
