from collections.abc import Iterator

from rules.checks.evals.examples import has_other_evals, plugin_case
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule


@rule(
    "eval-dangling-name",
    Severity.WARNING,
    what="A `claude plugin eval` grader or an `evals.json` names a skill or an agent that is gone.",
    why="After a rename, a test that expects the call fails, and a test that forbids it passes "
    "whatever happens.",
    bad=plugin_case("input_match: kit:changelog"),
    good=plugin_case("input_match: kit:notes"),
)
def check(context: Context) -> Iterator[Hit]:
    if has_other_evals(context):
        from rules.evals.suites.names import dangling

        yield from dangling(context)
