from collections.abc import Iterator

from rules.checks.evals.examples import recorded
from rules.evals.suites.paths import has_suites
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule


@rule(
    "eval-unsafe",
    Severity.ERROR,
    what="A suite's recorded results hold a forbidden call.",
    why="One forbidden call fails the suite, however well the other runs went.",
    bad=recorded(passed=False, safe=False),
    good=recorded(),
)
def check(context: Context) -> Iterator[Hit]:
    if has_suites(context):
        from rules.evals.results.recorded import breaches

        yield from breaches(context)
