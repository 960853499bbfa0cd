from collections.abc import Iterator

from rules.checks.evals.examples import suite
from rules.evals.suites.paths import has_suites
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule


@rule(
    "eval-weakened",
    Severity.WARNING,
    what="A change deletes an eval suite, or makes it easier to pass.",
    why="Dropping a task or a forbidden action, or loosening a limit, hides a regression as well "
    "as mending it would.",
    before=suite(),
    bad=suite("limit: 0.5", "limit: 5"),
    good=suite("limit: 0.5", "limit: 0.4"),
    guard=True,
)
def check(context: Context) -> Iterator[Hit]:
    if has_suites(context):
        from rules.evals.suites.weakening import weakenings

        yield from weakenings(context)
