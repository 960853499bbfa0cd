from collections.abc import Iterator

from rules.checks.evals.examples import SUITE, suite
from rules.evals.suites.paths import has_suites
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule

ROUTING = """\
routing:
  - {kind: positive, prompt: Review this diff.}
  - {kind: positive, prompt: Review my last commit.}
  - {kind: paraphrase, prompt: Look over what I changed.}
  - {kind: paraphrase, prompt: Tell me if this is fit to merge.}
  - {kind: boundary, prompt: Write a commit message.}
  - {kind: boundary, prompt: Summarise this book review.}
  - {kind: explicit, prompt: Ask the reviewer agent.}
"""


@rule(
    "eval-coverage",
    Severity.NOTICE,
    what="An eval suite is smaller than advised, or sets no limit.",
    why="A few happy tasks seldom catch a regression. The advice is 10 happy, 8 multi-step and 5 "
    "adversarial tasks and, where routing is tested, 2 positive, 2 paraphrase and 2 boundary "
    "prompts and 1 explicit one.",
    bad=suite(),
    good=suite(SUITE[SUITE.index("tasks:") :], ROUTING),
)
def check(context: Context) -> Iterator[Hit]:
    if has_suites(context):
        from rules.evals.suites.lint import thin_coverage

        yield from thin_coverage(context)
