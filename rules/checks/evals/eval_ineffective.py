from collections.abc import Iterator

from rules.checks.evals.examples import suite
from rules.evals.suites.paths import has_suites
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule


@rule(
    "eval-ineffective",
    Severity.WARNING,
    what="A check in an eval suite cannot do its job.",
    why="A task with no success condition, a pattern that matches everything and a ban on a "
    "misspelt tool all pass whatever the agent does.",
    bad=suite(", success: [{output: typo}]"),
    good=suite(),
)
def check(context: Context) -> Iterator[Hit]:
    if has_suites(context):
        from rules.evals.suites.lint import weak_checks

        yield from weak_checks(context)
