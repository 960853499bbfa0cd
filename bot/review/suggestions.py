"""The life of a finding: posted once, then edited as its state changes. Pure."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.github.pulls import BranchComparison
from bot.github.threads import Thread
from bot.render.escape import fence, prose
from bot.render.summary import tally
from bot.review.hunks import fits
from bot.review.identity import CurrentAudit, Mark
from bot.review.markers import with_marker
from bot.review.memory import Posted
from bot.review.plan import LEVELS, is_as_audited
from bot.review.read import Audited
from rules.checks.registry import all_rules
from rules.model.finding import Finding
from rules.model.fix import Fix
from rules.model.words import count
from rules.report.model import Report

MAX_COMMENTS = 25  # unfixed ones on a pull request; larger reviews have drawn 5xx
MAX_COMMENT_CHARACTERS = 60_000  # GitHub takes 65,536, and an edit needs room


@dataclass(frozen=True)
class Suggestion:
    path: str  # in the diff, links followed
    fix: Fix
    findings: tuple[Finding, ...]  # several, where one edit mends them all

    def is_at(self, thread: Thread) -> bool:
        return (self.path, (self.fix.line, self.fix.end_line)) == (thread.path, thread.open_lines)


@dataclass(frozen=True)
class Draft:
    """A review comment that is yet to be posted."""

    path: str
    fix: Fix
    body: str

    def fits(self, patches: Mapping[str, str]) -> bool:
        in_diff = fits(patches.get(self.path, ""), self.fix.line, self.fix.end_line)
        return in_diff and len(self.body) <= MAX_COMMENT_CHARACTERS


def suggestion_block(fix: Fix) -> str:
    return fence(fix.replacement.replace("\r\n", "\n"), "suggestion")


def candidates(audited: Audited) -> list[Suggestion]:
    """The proven fixes that are worth a comment: file by file, the worst file first."""
    groups: dict[str, dict[Fix, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in audited.report.findings:
        if finding.fix and finding.suggestible and is_as_audited(audited, finding.path):
            groups[audited.at_head[finding.path].path][finding.fix].append(finding)
    return [
        Suggestion(path, fix, tuple(findings))
        for path, fixes in groups.items()
        for fix, findings in fixes.items()
        if any(finding.level_in_place in LEVELS for finding in findings)
    ]


def plan_comments(
    current: CurrentAudit,
    head: str,
    offered: Sequence[Suggestion],
    posted: Sequence[Posted],
    patches: Mapping[str, str],
    accepted: Collection[Finding],
) -> dict[Suggestion, Draft]:
    """The comments to add. What finds no room or no place in the diff stays in the check."""
    if any(comment.head == head for comment in posted):
        return {}
    said = current.covered(mark for comment in posted for mark in comment.marks).union(accepted)
    room = MAX_COMMENTS - sum(any(map(current.remains, comment.marks)) for comment in posted)
    drafts: dict[Suggestion, Draft] = {}
    for suggestion in offered:
        new = _unsaid(suggestion, said)
        if not new or len(drafts) >= room:
            continue
        marker = {"head": head, "findings": [current.mark(finding) for finding in new]}
        body = with_marker(marker, *map(_reason, new), suggestion_block(suggestion.fix))
        draft = Draft(suggestion.path, suggestion.fix, body)
        if draft.fits(patches):
            drafts[suggestion] = draft
    return drafts


def review_text(report: Report, new: Collection[Suggestion], accepted: Collection[Finding]) -> str:
    """The review's own text, which counts the suggestions and the findings that have none.

    Without the second count, the author would take the suggestions for all there is to do.
    """
    settled = {*accepted, *(finding for suggestion in new for finding in suggestion.findings)}
    rest = tally(f for f in report.findings if f.severity in LEVELS and f not in settled)
    fixes = count(len(new), "suggested fix", "suggested fixes")
    return f"{fixes}. The reaudit check also has {rest}." if rest else f"{fixes}."


def _unsaid(suggestion: Suggestion, said: Collection[Finding]) -> list[Finding]:
    """The suggestion's errors and warnings that no comment or decision covers yet.

    A file that hosts reach by two paths has each finding twice, and only one of them is kept.
    """
    alike = defaultdict(list)
    for finding in suggestion.findings:
        if finding.level_in_place in LEVELS:
            alike[finding.rule, finding.subject].append(finding)
    return [found[0] for found in alike.values() if not any(f in said for f in found)]


def find_carriers(
    current: CurrentAudit, posted: Sequence[Posted], offered: Iterable[Suggestion]
) -> dict[Posted, Suggestion]:
    """The earlier comments in which the current fixes can be accepted: for each fix, the newest."""

    def carries(comment: Posted, suggestion: Suggestion) -> bool:
        remaining = (finding for mark in comment.marks for finding in current.remains(mark))
        return suggestion.is_at(comment.thread) and any(f in suggestion.findings for f in remaining)

    newest = {s: comment for s in offered for comment in posted if carries(comment, s)}
    return {comment: suggestion for suggestion, comment in newest.items()}


def revise(
    current: CurrentAudit, comparison: BranchComparison, comment: Posted, fix: Fix | None
) -> str:
    """The body that the comment should have now, with `fix` as its suggestion if it has one."""
    total = len(comment.marks)
    _, *reasons = comment.thread.root.body.replace("\r\n", "\n").split("\n\n", total + 1)
    block = reasons.pop() if len(reasons) > total else ""
    fixed, head = find_fixed(current, comparison, comment), comparison.head[:7]
    # Without an audit there is no telling a fault that went from one that the base has gained.
    gone = "Fixed" if current.report.totals.paths else "No longer in this pull request"
    for index in fixed - comment.fixed:
        message = reasons[index].partition("): ")[2]
        reasons[index] = f"**{gone}** as of {head} (`{comment.marks[index].rule}`): ~~{message}~~"
    for index in comment.fixed - fixed:
        finding = current.remains(comment.marks[index])[0]
        reasons[index] = f"**Back** as of {head}. {_reason(finding)}"
    if fix:
        block = suggestion_block(fix)
    elif comment.thread.open_lines or len(fixed) == total:
        block = ""  # a suggestion that can be accepted must be one that this audit proved
    marker: dict[str, Any] = {"head": comment.head, "findings": comment.marks}
    if fixed:
        marker["fixed"] = sorted(fixed)
    return with_marker(marker, *reasons, block)


def find_fixed(
    current: CurrentAudit, comparison: BranchComparison, comment: Posted
) -> frozenset[int]:
    """The positions of the comment's findings that are truly gone."""
    old = current.report.change.old if current.report.change else ()

    def is_gone(index: int, mark: Mark) -> bool:
        if index in comment.fixed:
            # What the base branch has is not the pull request's to bring back.
            return all(finding in old for finding in current.remains(mark))
        return not (current.remains(mark) or _is_hidden(current, comparison, comment, mark))

    return frozenset(index for index, mark in enumerate(comment.marks) if is_gone(index, mark))


def _is_hidden(
    current: CurrentAudit, comparison: BranchComparison, comment: Posted, mark: Mark
) -> bool:
    """Whether the finding is missing only because the audit could not or did not look."""
    report, path = current.report, comment.thread.path
    paths = current.paths(mark)
    if report.config.rules.get(mark.rule) == "off":
        return True
    # An ignored file is audited when a link leads a host to it.
    audited = {row.real for row in report.rows}
    if any(map(report.config.ignores, {path, *paths} - audited)):
        return True
    # A notice of breakage is about a host that the project does not use.
    broken = (f for f in report.findings if all_rules()[f.rule].breaks and f.severity in LEVELS)
    if any(paths & {f.path, *f.related} for f in broken):
        return True
    views = (current.rows[p].hosted for p in paths & current.rows.keys())
    # Rules see few of the fields of a file that is not whole, or none.
    if any(hosted and not any(d.is_whole for d in hosted) for hosted in views):
        return True
    own_is_lost, *others_are_lost = (
        bool(member.likeness) and current.find(member) is None for member in mark.members
    )
    may_have_changed = path in comparison.changed or not comparison.is_whole
    is_still_there = may_have_changed and path not in comparison.removed
    # A note says that something was not read, such as the scope that held the other file.
    return (own_is_lost and is_still_there) or (any(others_are_lost) and bool(report.notes))


def _reason(finding: Finding) -> str:
    return f"**{finding.level_in_place.title()}** (`{finding.rule}`): {prose(finding.message)}"
