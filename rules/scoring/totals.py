"""Add a card's criteria and its file's findings up to points, a band and priority fixes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rules.model.finding import Finding, Severity
from rules.model.words import clip, code
from rules.scoring.model import BONUS, Band, Criterion, Scorecard

MOST_FIXES = 3
LONGEST_MESSAGE = 1000
# The rules whose findings already say what a criterion's remedy would.
SAID_BY = {
    "parses": {"fields-lost"},
    "has-description": {"fields-lost"},
    "distinct": {"description-overlap"},
    "model-fits": {"model-tier"},
    "tools-explicit": {"no-usable-tools", "wrong-tools-key", "fields-lost"},
    "least-privilege": {"wrong-tools-key", "fields-lost"},
    "no-placeholder": {"placeholder"},
    "no-user-prompt": {"asks-user"},
    BONUS: {"wrong-tools-key", "invalid-value", "unknown-tool", "withheld-tool", "ignored-field"},
    "valid-contract": {"skill-invalid", "fields-lost"},
    "clear-description": {"description-overlap"},
    "actionable-workflow": {"placeholder"},
    "efficient-resources": {"broken-reference"},
}


class Scale(NamedTuple):
    bands: Sequence[tuple[int, Band]]  # best first, each with the least percentage that it takes
    priority: Sequence[str]  # the criteria, from the one whose remedy matters most


def add_up(
    criteria: Mapping[str, Criterion], findings: Sequence[Finding], scale: Scale
) -> Scorecard:
    """The part of a card that every kind has.

    `findings` are the file's own errors and warnings, worst first.
    """
    verdicts = [criterion.earned for name, criterion in criteria.items() if name != BONUS]
    points, assessed = verdicts.count(True), len(verdicts) - verdicts.count(None)
    by_points = next(band for least, band in scale.bands if points * 100 >= assessed * least)
    band = _held_down(by_points, findings, [band for _, band in scale.bands])
    fixes = [*_from_findings(findings), *_from_criteria(criteria, findings, scale.priority)]
    return Scorecard(
        points=points,
        assessed=assessed,
        max=len(verdicts),
        band=band,
        criteria=criteria,
        fixes=tuple(dict.fromkeys(fixes))[:MOST_FIXES],
        bonus=int(bool(criteria[BONUS].earned)) if BONUS in criteria else None,
        held_by=None if band is by_points else findings[0].severity,
    )


def _held_down(band: Band, findings: Sequence[Finding], best_first: Sequence[Band]) -> Band:
    """The lowest band for a file with an error, and at most the second for one with a warning."""
    if not findings:
        return band
    if findings[0].severity is Severity.ERROR:
        return best_first[-1]
    return max(band, best_first[1], key=best_first.index)


def _from_findings(findings: Sequence[Finding]) -> Iterator[str]:
    """One fix for each rule, so that a fault that repeats does not crowd out the others."""
    by_rule = defaultdict(list)
    for finding in findings:
        by_rule[finding.rule].append(finding)
    for rule, (first, *others) in by_rule.items():
        more = f", and {len(others):,} more of its kind" if others else ""
        message = clip(first.message, LONGEST_MESSAGE)
        yield f"Mend the {first.severity} {code(rule)} {_place(first)}{more}: {message}"


def _place(finding: Finding) -> str:
    """Where a finding is. One about several files stands on each card, so it names its file."""
    if finding.related:
        return f"at {code(f'{finding.path}:{finding.line}', 200)}"
    return f"on line {finding.line}"


def _from_criteria(
    criteria: Mapping[str, Criterion], findings: Sequence[Finding], priority: Sequence[str]
) -> Iterator[str]:
    reported = {finding.rule for finding in findings}
    for name in priority:
        criterion = criteria.get(name)
        if criterion and criterion.remedy and reported.isdisjoint(SAID_BY.get(name, ())):
            yield criterion.remedy
