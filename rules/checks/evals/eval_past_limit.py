from collections.abc import Iterator

from rules.checks.evals.examples import recorded
from rules.evals.suites.paths import has_suites
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule


@rule(
    "eval-past-limit",
    Severity.ERROR,
    what="A metric of a suite's recorded runs is past its limit.",
    why="The limit is the worst that the suite's owner accepts. reaudit works each metric out "
    "from the recorded runs. On a pull request, a metric that was already past its limit "
    "counts only if it gets worse.",
    bad=recorded(cost_usd=0.8),
    good=recorded(),
)
def check(context: Context) -> Iterator[Hit]:
    if has_suites(context):
        from rules.evals.results.recorded import passed_limits

        yield from passed_limits(context)
