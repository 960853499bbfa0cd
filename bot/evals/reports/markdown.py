"""The job summary of a CI run."""

from bot.evals.reports.model import (
    EvalReport,
    Table,
    comparison_sentences,
    comparison_title,
    difference_table,
    findings_of,
    metric_table,
)
from bot.render.escape import prose
from bot.render.tables import markdown_table
from rules.evals.results.comparison import Variant
from rules.model.words import code, count

MOST_RUNS = 30  # GitHub drops a summary of more than 1 MiB


def render_summary(report: EvalReport) -> str:
    verdict = "passed" if report.passed else "failed"
    blocks = [f"## Evals {verdict}: {prose(code(report.suite))}", *map(prose, report.sentences)]
    blocks.append(_table(metric_table(report.readings)))
    for comparison in report.comparisons:
        blocks.append(f"### {prose(comparison_title(comparison, report.base))}")
        blocks.append(_table(difference_table(comparison)))
        blocks += map(prose, comparison_sentences(comparison))
    troubled = [run for run in report.runs if run.variant is Variant.HEAD and not run.passed]
    if troubled:
        items = [
            prose(f"{code(run.case, 60)}, {run.title}: {' '.join(findings_of(run)[:4])}")
            for run in troubled[:MOST_RUNS]
        ]
        if len(troubled) > MOST_RUNS:
            items.append(count(len(troubled) - MOST_RUNS, "more run"))
        blocks += ["### Runs that did not pass", "\n".join(f"- {item}" for item in items)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: Table) -> str:
    return markdown_table(table) if len(table) > 1 else ""
