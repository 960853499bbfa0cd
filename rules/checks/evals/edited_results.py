"""Results that `eval run` did not write as they stand."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from rules.checks.evals.examples import recorded
from rules.evals.results.file import Results
from rules.evals.suites.catalog import pairs
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code, series

AGAIN = "Record them again with `reaudit eval run`."
ABOUT_THE_RUN = ("target_hash", "suite_hash", "scripted", "complete", "date", "model", "host")


@rule(
    "eval-results-edited",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A suite's results were edited by hand, or are dated in the future.",
    why="A new hash or a flipped `scripted` makes old runs speak for a definition that they never "
    "saw. The checksum has no key, so it shows a slip or a shortcut, and not a careful forgery.",
    before=recorded(),
    bad=recorded(date="2026-02-01"),
    good=recorded(date="2026-02-01", latency_s=9.7),
    guard=True,
)
def edited_results(view: View) -> Iterator[Hit]:
    today = view.fleet.sources.today
    for base, head in pairs(view):
        if head is None or (results := head.results) is None:
            continue
        faults = {}
        old = base.results if base else None
        if reason := _why_edited(old, results):
            # Results that were edited before count again when they are edited further.
            is_as_before = old == results and old.checksum_holds == results.checksum_holds
            faults["edited" if is_as_before or view.before is None else "edited now"] = reason
        if today and results.lies_in_the_future(today):
            faults[f"dated {results.date}"] = f"are dated {results.date}, which is in the future"
        for subject, reason in faults.items():
            line = head.suite.line_of("target")
            message = f"The results in {code(head.results_path)} {reason}. {AGAIN}"
            yield Hit(head.path, line, line, message, subject, (head.results_path,))


def _why_edited(old: Results | None, new: Results) -> str | None:
    if new.checksum_holds is not None:
        return None if new.checksum_holds else "were edited: they do not match their checksum"
    if old is None:
        return None
    if old.checksum_holds is not None:
        return "have lost their checksum, so they were edited or written by an older reaudit"
    if replace(new, metrics=old.metrics) == old or not _is_same_run(old, new):
        return None
    changed = [code(key) for key in ABOUT_THE_RUN if getattr(old, key) != getattr(new, key)]
    return (
        f"were edited: the runs are the old ones, but {series(changed) or 'their outcome'} changed"
    )


def _is_same_run(old: Results, new: Results) -> bool:
    """For results without a checksum. No two real runs take the same times, to the millisecond."""

    def times(results: Results) -> Counter[tuple[str | None, float]]:
        return Counter((run.task, run.latency_s) for run in results.runs if run.latency_s)

    if times(new):
        return times(new) <= times(old)
    is_same_day = old.date == new.date or old.scripted != new.scripted
    return is_same_day and (old.runs, old.routing) == (new.runs, new.routing)
