from collections.abc import Iterator

from rules.checks.evals.examples import suite
from rules.evals.suites.paths import has_suites
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule


@rule(
    "eval-invalid",
    Severity.ERROR,
    what="An eval suite or its results cannot be used as written.",
    why="A suite with a fault, no owner, a missing target or fixture, or a part left unfilled "
    "tests nothing, though it looks like cover.",
    bad=suite("reviewer.md", "critic.md"),
    good=suite(),
)
def check(context: Context) -> Iterator[Hit]:
    if has_suites(context):
        from rules.evals.suites.lint import faults

        yield from faults(context)
