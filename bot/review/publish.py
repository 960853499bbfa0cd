"""Put an audit on its pull request: the review, then edits to earlier comments, then the check."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from bot.github.client import Repository
from bot.github.errors import RateLimited, Unavailable
from bot.github.pulls import BranchComparison, Pull
from bot.jobs.run import JobRun
from bot.review.comments import edit, patches_of, post_review
from bot.review.identity import CurrentAudit
from bot.review.memory import Memory, recall
from bot.review.plan import plan_check
from bot.review.pool import AuditFailed
from bot.review.read import Audited
from bot.review.record import Record
from bot.review.suggestions import candidates, find_carriers, plan_comments, review_text, revise
from bot.review.twins import post_verdict
from rules.model.finding import Finding, Severity
from rules.report.echoes import without_accepted

UNREAD = "The comments could not be read, so decisions made with `/reaudit keep` are not counted."


@dataclass(frozen=True)
class Visit:
    """One audit of one head of a pull request."""

    repo: Repository
    run: JobRun
    pull: Pull
    comparison: BranchComparison
    audited: Audited
    visit_other: Callable[[Pull], Awaitable["Visit"]]  # audits another pull request

    @property
    def may_suggest(self) -> bool:
        return self.audited.report.config.mode == "suggest" and not self.pull.is_draft


@dataclass(frozen=True)
class Published:
    title: str
    url: str
    # What kept the comments from being posted. The caller raises it, so that the job is retried.
    outage: Unavailable | RateLimited | None


async def publish(visit: Visit, *, suggest: bool = True, everything: bool = False) -> Published:
    """Post the review, the edits and the check. Returns the check's title and address.

    The check goes last, because it must show every fix that no comment carries.
    """
    repo, pull = visit.repo, visit.pull
    report = visit.audited.report
    suggest = suggest and visit.may_suggest and bool(candidates(visit.audited))
    record = Record(CurrentAudit(report), Memory(), pull.author)
    outage, notes = None, report.notes
    suggested: set[Finding] = set()
    has_comments = pull.has_comments and (report.is_affected or everything)
    is_unread = pull.has_threads or has_comments  # they may hold decisions, or need edits
    try:
        patches = await patches_of(repo, pull, visit.comparison) if suggest else {}
        if suggest or is_unread:
            memory = await recall(repo, pull)
            is_unread = False
            visit = await with_remembered(visit, memory)
            report = visit.audited.report
            current = CurrentAudit(report)
            record = Record(current, memory, pull.author)
            # After a push, a retarget or a close, comments would be stale on arrival.
            if not memory.conversation.is_overtaken:
                await _update_comments(visit, current, memory, record, patches, suggested)
    except (Unavailable, RateLimited) as error:
        outage = error
        if is_unread:
            notes = (*notes, UNREAD)

    findings = tuple(without_accepted(report.findings, record.accepted))
    shown = replace(visit.audited, report=replace(report, findings=findings, notes=notes))
    check = plan_check(shown, suggested, [record.section(visit.comparison)], everything)
    check, url = await post_verdict(
        repo, visit.run, pull, check, recent=visit.audited.recent, passes=partial(_passes, visit)
    )
    return Published(check.title, url, outage)


async def with_remembered(visit: Visit, memory: Memory) -> Visit:
    """The visit, with a report that also holds the files that comments and decisions are about."""
    marks = [mark for comment in memory.posted for mark in comment.marks]
    marks += [mark for decision in memory.decisions for mark in decision.warnings]
    members = [member for mark in marks for member in mark.members]
    members += [decision.definition for decision in memory.decisions]
    missing = CurrentAudit(visit.audited.report).missing_from_report(members)
    if not missing or visit.audited.again_with is None:
        return visit
    return replace(visit, audited=await visit.audited.again_with(missing))


async def _passes(visit: Visit, twin: Pull) -> bool:
    """Whether the change passes in another pull request, with the decisions made there."""
    try:
        report = (await visit.visit_other(twin)).audited.report
    except AuditFailed:
        return False
    has_error = any(finding.severity is Severity.ERROR for finding in report.failing)
    if report.passed or has_error or not (twin.has_comments or twin.has_threads):
        return report.passed
    record = Record(CurrentAudit(report), await recall(visit.repo, twin), twin.author)
    return record.accepted.issuperset(report.failing)


async def _update_comments(
    visit: Visit,
    current: CurrentAudit,
    memory: Memory,
    record: Record,
    patches: Mapping[str, str],
    suggested: set[Finding],
) -> None:
    """Post the new suggestions that the patches have room for, and edit the earlier ones.

    It fills `suggested` as it goes, since an outage can stop it halfway.
    """
    offered, posted = candidates(visit.audited), memory.posted
    new = plan_comments(current, visit.pull.head, offered, posted, patches, record.accepted)
    text = review_text(current.report, new, record.accepted)
    if new and await post_review(visit.repo, visit.pull, memory, text, [*new.values()]):
        suggested.update(finding for suggestion in new for finding in suggestion.findings)
        offered = [suggestion for suggestion in offered if suggestion not in new]
    carriers = find_carriers(current, posted, offered)
    for comment in posted:
        carried = carriers.get(comment)
        body = revise(current, visit.comparison, comment, carried.fix if carried else None)
        if await edit(visit.repo, comment.thread.root, body) and carried:
            suggested.update(carried.findings)
