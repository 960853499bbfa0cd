"""How a change makes a suite easier to pass."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from rules.checks.evals.examples import suite
from rules.evals.results.behaviour import amount
from rules.evals.suites.catalog import Listed, catalog, pairs, same_target
from rules.evals.suites.regex_syntax import alternatives
from rules.evals.suites.suite import Forbidden, Suite, Task
from rules.model.finding import Hit, Severity, subjects
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code, count, series

_LONGEST = 100
_PLAIN = re.compile(rf"[\w /=-]{{1,{_LONGEST}}}")


@rule(
    "eval-weakened",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A change deletes an eval suite, or makes it easier to pass.",
    why="Dropping a task or a forbidden action, or loosening a limit, hides a regression as well "
    "as mending it would.",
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


def _deleted(view: View, base: Listed, others: list[Suite]) -> Iterator[Hit]:
    target = view.renames.get(base.target or "", base.target)
    if not target or not view.fleet.sources.project.exists(target):
        return
    if not others or any(_case_losses(base.suite, others)):
        message = f"This change deletes a suite of {code(target)}, which stays."
        yield Hit(base.path, 1, 1, f"{message} Make sure that is meant.", "deleted")


def _losses(view: View, base: Listed, head: Listed, others: list[Suite]) -> Iterator[str]:
    old, new = base.suite, head.suite
    target_stays = base.target and view.fleet.sources.project.exists(base.target)
    if target_stays and head.target and not same_target(view, base, head):
        yield f"stops testing {code(old.target)}"
    yield from _unforbidden(old.forbidden, new.forbidden, "")
    yield from _raised_cap(old.max_steps, new.max_steps, "")
    for name, metric in old.metrics.items():
        limit = new.metrics[name].limit if name in new.metrics else None
        if metric.limit is not None and limit is None:
            yield f"drops the limit of {code(name)}"
        elif metric.limit is not None and metric.standing(limit) == "breached":
            was, now = amount(name, metric.limit), amount(name, limit)
            yield f"loosens the limit of {code(name)} from {was} to {now}"
    yield from _case_losses(old, [new, *others])
    if base.results and head.results is None and head.results_problem is None:
        yield "deletes its recorded results"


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


def _raised_cap(old: int | None, new: int | None, where: str) -> Iterator[str]:
    if old and not new:
        yield f"drops `max_steps`{where}"
    elif old and new and new > old:
        yield f"raises `max_steps` from {old} to {new}{where}"


def _unforbidden(old: Iterable[Forbidden], new: Iterable[Forbidden], where: str) -> Iterator[str]:
    kept: dict[str, set[str]] = {}
    for entry in new:
        kept.setdefault(entry.tool.lower(), set()).update(alternatives(entry.input or ""))
    for entry in old:
        wider = [kept[tool] for tool in _wider_tools(entry.tool.lower()) if tool in kept]
        for part in alternatives(entry.input or ""):
            if all(parts.isdisjoint(_wider_patterns(part)) for parts in wider):
                what = code(entry.tool) + (f" with {code(part, 60)}" if part else "")
                yield f"drops or rewrites the ban on {what}{where}"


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
