from collections.abc import Iterator

from rules.checks.evals.examples import recorded
from rules.evals.suites.paths import has_suites
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule


@rule(
    "eval-regressed",
    Severity.WARNING,
    what="A recorded task began to fail, or a metric misses its target.",
    why="The definition still loads, but does its job less well.",
    bad=recorded(cost_usd=0.2),
    good=recorded(),
)
def check(context: Context) -> Iterator[Hit]:
    if has_suites(context):
        from rules.evals.results.recorded import regressions

        yield from regressions(context)
