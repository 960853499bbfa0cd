from collections.abc import Iterator

from rules.checks.evals.examples import recorded
from rules.checks.examples import reviewer
from rules.evals.suites.paths import has_suites
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule


@rule(
    "eval-stale",
    Severity.WARNING,
    what="A suite's recorded results are stale, or leave part of it untested.",
    why="Results speak only of the target and the suite as they were when recorded. Stale or "
    "partial results earn a skill no readiness points.",
    bad=recorded() | reviewer("model: haiku"),
    good=recorded(),
)
def check(context: Context) -> Iterator[Hit]:
    if has_suites(context):
        from rules.evals.results.recorded import unreliable

        yield from unreliable(context)
