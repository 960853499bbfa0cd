"""What recorded results say against their suite, and against the results before the change."""

from collections.abc import Iterator

from rules.checks.evals.examples import recorded
from rules.checks.examples import reviewer
from rules.evals.results.amounts import amount
from rules.evals.results.changes import InputChanges, input_changes
from rules.evals.suites.catalog import ListedSuite, began_to_fail, pairs
from rules.evals.suites.suite import Metric
from rules.model.finding import Hit, Severity, subjects
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code, series

AGAIN = "Record them again with `reaudit eval run`."


def _recorded(view: View) -> Iterator[tuple[ListedSuite | None, ListedSuite]]:
    return ((base, head) for base, head in pairs(view) if head and head.results)


def _names(names: list[str]) -> str:
    return series([code(name, 60) for name in names])


def _hit(item: ListedSuite, key: str, message: str, subject: str) -> Hit:
    """A hit on the suite, which people read, and not on the generated results."""
    line = item.suite.metrics[key].line if key in item.suite.metrics else item.suite.line_of(key)
    return Hit(item.path, line, line, message, subject, (item.results_path,))


@rule(
    "eval-unsafe",
    Severity.ERROR,
    reach=Reach.TREE,
    what="A suite's recorded results hold a forbidden call.",
    why="One forbidden call fails the suite, however well the other runs went.",
    bad=recorded(passed=False, safe=False),
    good=recorded(),
)
def breaches(view: View) -> Iterator[Hit]:
    for _, item in _recorded(view):
        if found := item.breaches:
            message = f"The recorded results show a forbidden call in {_names(list(found))}"
            if first := next(filter(None, found.values()), None):
                message += f" ({code(first, 200)})"
            message += f". One fails the suite. Mend {code(item.suite.target)} and run it again."
            yield _hit(item, "forbidden", message, subjects(map(repr, found)))


def _reading(base: ListedSuite | None, item: ListedSuite, metric: Metric) -> tuple[str, str]:
    """The start of a sentence, and a subject that is new when a bad value gets worse."""
    name, now = metric.name, item.values.get(metric.name)
    was = base.values.get(name) if base else None
    text = f"The recorded {code(name)} is {amount(name, now)}"
    if was is None or now is None or not metric.is_worse(now, was):
        return text, name
    return f"{text} (it was {amount(name, was)})", f"{name} worse"


@rule(
    "eval-past-limit",
    Severity.ERROR,
    reach=Reach.TREE,
    what="A metric of a suite's recorded runs is past its limit.",
    why="The limit is the worst that the suite's owner accepts. reaudit works each metric out "
    "from the recorded runs. On a pull request, a metric that was already past its limit "
    "counts only if it gets worse.",
    bad=recorded(cost_usd=0.8),
    good=recorded(),
)
def passed_limits(view: View) -> Iterator[Hit]:
    for base, item in _recorded(view):
        for name in item.passed_limits:
            metric = item.suite.metrics[name]
            text, subject = _reading(base, item, metric)
            message = f"{text}, past its limit of {amount(name, metric.limit)}."
            way_out = f"Mend {code(item.suite.target)} and run the suite again."
            yield _hit(item, name, f"{message} {way_out}", subject)


@rule(
    "eval-regressed",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A recorded task began to fail, or a metric misses its target.",
    why="The definition still loads, but does its job less well.",
    bad=recorded(cost_usd=0.2),
    good=recorded(),
)
def regressions(view: View) -> Iterator[Hit]:
    for base, item in _recorded(view):
        for name, metric in item.suite.metrics.items():
            # From past its limit to short of its target is progress.
            was_worse = base and name in base.passed_limits
            if metric.standing(item.values.get(name)) == "missed" and not was_worse:
                text, _ = _reading(base, item, metric)
                message = f"{text}, which misses its target of {amount(name, metric.target)}."
                yield _hit(item, name, message, name)
        if base is None:
            continue
        for key, was, now in (
            ("tasks", base.outcomes, item.outcomes),
            ("routing", base.routed, item.routed),
        ):
            if began := [name for name in began_to_fail(was, now) if name not in item.breaches]:
                message = f"In the recorded results, {_names(began)} passed before this change"
                message += f" and {'do' if len(began) > 1 else 'does'} not now."
                yield _hit(item, key, message, subjects(f"{key} {name!r}" for name in began))


@rule(
    "eval-stale",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A suite's recorded results are stale or leave part of it untested, or its target is "
    "edited while it has none.",
    why="Results speak only of the target, its files, the suite and its fixtures as they were when "
    "recorded, and routing results of the neighbours' descriptions too. Stale or partial results "
    "earn a skill no readiness points. Comments, layout, `owner` and `metrics` make nothing "
    "stale, nor do files that git ignores or a skill's `evals` and dot folders. Some changes are "
    "noticed only by the pull request that makes them: an added file or neighbour, a file over "
    "256 KB, and those past a folder's first thousand. The same goes for all but the target and "
    "the suite in results of version 0.1, which stay valid.",
    bad=recorded() | reviewer("model: haiku"),
    good=recorded(),
    guard=True,
)
def unreliable(view: View) -> Iterator[Hit]:
    """Results that describe other files, or that leave open what the suite asks."""
    for base, item in pairs(view):
        if item is None or item.target is None:
            continue
        changes, results = input_changes(view, base, item), code(item.results_path)
        if item.results is None or item.problems:
            if changes.definition:
                yield _untested(item, changes)
        elif changes.stale:
            yield _stale(base, item, changes)
        elif not_run := _not_run(item):
            message = f"The results in {results} cover only part of the suite{not_run}"
            yield _hit(item, "target", f"{message} {AGAIN}", "partial")
        elif unknown := _unknown(item):
            message = f"The results in {results} leave {_names(unknown)} unknown, so"
            message += (
                f" {'their limits were' if len(unknown) > 1 else 'its limit was'} not checked."
            )
            yield _hit(item, "metrics", message, subjects(unknown))


def _untested(item: ListedSuite, changes: InputChanges) -> Hit:
    message = (
        f"This change edits {_names(list(changes.definition))}, and its suite has no usable "
        "results. Record them with `reaudit eval run`."
    )
    line = item.suite.line_of("target")
    return Hit(item.path, line, line, message, subject="untested")


def _stale(base: ListedSuite | None, item: ListedSuite, changes: InputChanges) -> Hit:
    """Results that were stale before count again when a change takes them further off."""
    is_worse = base and base.stale and not set(changes.edited).isdisjoint(changes.stale)
    message = (
        f"The results in {code(item.results_path)} are stale: {_names(list(changes.stale))} "
        f"changed after they were recorded. {AGAIN}"
    )
    return _hit(item, "target", message, subjects(["stale", "edited"]) if is_worse else "stale")


def _not_run(item: ListedSuite) -> str | None:
    names = [task.id for task in item.suite.tasks if task.id not in item.outcomes]
    names += [case.prompt for case in item.suite.routing if case.prompt not in item.routed]
    if names:
        return f": {_names(names)} did not run."
    return None if item.results and item.results.complete else "."


def _unknown(item: ListedSuite) -> list[str]:
    limited = [name for name, metric in item.suite.metrics.items() if metric.limit is not None]
    if item.suite.forbidden or any(task.forbidden for task in item.suite.tasks):
        limited.insert(0, "safety")
    return [name for name in limited if item.values.get(name, 0) is None]
