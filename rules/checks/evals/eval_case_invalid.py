from collections.abc import Iterator

from rules.checks.evals.examples import has_other_evals, plugin_case
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule


@rule(
    "eval-case-invalid",
    Severity.WARNING,
    what="A `claude plugin eval` case, an `evals.json` or a trigger set is malformed.",
    why="`claude plugin validate` does not read these files, so the fault shows only when "
    "somebody runs them. A grader with `max: 0` and no `min: 0` can never pass.",
    bad=plugin_case("max: 0"),
    good=plugin_case("min: 0\nmax: 0"),
)
def check(context: Context) -> Iterator[Hit]:
    if has_other_evals(context):
        from rules.evals.suites.plugin_cases import plugin_cases
        from rules.evals.suites.skill_sets import set_faults, skill_sets

        for case in context.fleet.derive(plugin_cases):
            yield from case.faults
        for found in context.fleet.derive(skill_sets):
            yield from set_faults(found)
