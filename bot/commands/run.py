"""Carry out a command. A job can run twice, so each step first looks whether it has been done."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from bot.commands import replies
from bot.commands.advice import plan_advice
from bot.commands.gate import deny
from bot.commands.names import Ambiguous, NotFound, is_definition, resolve, resolve_warnings
from bot.commands.parse import ALL, ASK, AUDIT_ONLY, HELP, KEEP, RERUN, Command, parse_command
from bot.github.client import Repository
from bot.github.errors import RequestRefused
from bot.github.pulls import Pull, read_pull
from bot.github.threads import PullComment
from bot.jobs.model import RunCommand
from bot.render.cards import render_focus
from bot.render.escape import code_span, prose
from bot.review.approvals import Warnings, may_accept, warnings_named
from bot.review.checks import runs_about
from bot.review.comments import answer, patches_of, post_review
from bot.review.identity import CurrentAudit, content_of
from bot.review.memory import Decision, Memory, recall
from bot.review.pool import AuditFailed
from bot.review.publish import Published, Visit, publish
from bot.review.record import Record
from bot.review.subject import Subject
from rules.model.finding import Finding, Severity
from rules.model.words import clip, code, count
from rules.report.focus import Focus
from rules.report.model import Report
from rules.report.rows import Row

LAG = 2  # seconds; a new comment can be missing from the first answer
MAX_REASON = 200

Audit = Callable[[Pull, str | None], Awaitable[Visit]]  # takes a focus, like `ChangeReader.audit`
Review = Callable[[Pull], Awaitable[None]]  # what a push brings


async def run_command(repo: Repository, job: RunCommand, audit: Audit, review: Review) -> None:
    pull = await read_pull(repo, job.number)
    if not pull.is_open:
        return
    memory, comment = await _find(repo, pull, job.comment)
    # Edited by somebody else, it is no longer its author's word.
    command = parse_command(comment.body) if comment and comment.is_authentic else None
    if comment is None or command is None or comment.author.endswith("[bot]"):
        return
    given = GivenCommand(repo, pull, memory, comment, command, audit)
    if not memory.has_answered(comment):
        if denial := await deny(repo, pull, memory, comment, command):
            await given.reply(denial.text, **denial.marker)
            return
        await _react(repo, job, comment)
        needs_review = command.verb == RERUN or await given.carry_out()
    else:
        # The job is running again, and may have stopped between the reply and the review.
        needs_review = command.is_decision and comment.is_heard
    if needs_review:
        await review(pull)


async def _find(repo: Repository, pull: Pull, id: int) -> tuple[Memory, PullComment | None]:
    """The pull request's comments, and the one with this id if it is still there."""
    memory = await recall(repo, pull)
    if all(comment.id != id for comment in memory.conversation):
        await repo.github.transport.sleep(LAG)
        memory = await recall(repo, pull)
    return memory, next((comment for comment in memory.conversation if comment.id == id), None)


async def _react(repo: Repository, job: RunCommand, comment: PullComment) -> None:
    if not comment.is_heard:
        path, body = "/{place}/comments/{id}/reactions", {"content": "eyes"}
        with suppress(RequestRefused):  # a locked conversation takes no reaction
            await repo.write("POST", path, body, look=None, place=job.place, id=comment.id)


@dataclass(frozen=True)
class GivenCommand:
    repo: Repository
    pull: Pull
    memory: Memory
    comment: PullComment
    command: Command
    audit: Audit

    async def reply(self, text: str, **marker: Any) -> None:
        if text:
            await answer(self.repo, self.pull, self.memory, self.comment, text, **marker)

    async def carry_out(self) -> bool:
        """Do what the command says, and return whether the check is now out of date.

        A failure here is told in a reply, and never turns the check red.
        """
        steps = {HELP: self._help, ALL: self._all, AUDIT_ONLY: self._audit_only, ASK: self._ask}
        try:
            await steps.get(self.command.verb, self._decide)()
        except NotFound as error:
            # It may have been meant for a verb.
            is_unknown = self.command.verb == ASK and not isinstance(error, Ambiguous)
            await self.reply(f"{error}\n\n{replies.HELP}" if is_unknown else str(error))
        except (AuditFailed, RequestRefused) as error:
            await self.reply(f"The command did not finish: {prose(clip(str(error), 1000))}.")
        else:
            return self.command.is_decision
        return False

    async def _help(self) -> None:
        await self.reply(replies.HELP)

    async def _all(self) -> None:
        visit = await self.audit(self.pull, "")
        published = _unless_outage(await publish(visit, everything=True))
        await self.reply(replies.whole_fleet(visit.audited.report, published.url))

    async def _audit_only(self) -> None:
        visit = await self.audit(self.pull, None)
        _unless_outage(await publish(visit, suggest=False))
        report = visit.audited.report
        accepted = Record(CurrentAudit(report), self.memory, self.pull.author).accepted
        await self.reply(replies.proposals(report, accepted))

    async def _ask(self) -> None:
        report = (await self.audit(self.pull, "")).audited.report
        row, _ = resolve(report, self.command.words, self._implied(report))
        visit, focus = await self._focused(row)
        patches: dict[str, str] = {}
        if visit.may_suggest:
            patches = await patches_of(self.repo, self.pull, visit.comparison)
        memory = await recall(self.repo, self.pull)
        drafts, suggested = plan_advice(visit.audited, focus, memory, patches)
        text = f"{count(len(drafts), 'suggestion')} for {code_span(row.name)}, as asked."
        is_due = drafts and not memory.conversation.is_overtaken
        if is_due and await post_review(self.repo, self.pull, memory, text, drafts):
            suggested.update(draft.fix for draft in drafts)
        report = replace(visit.audited.report, focus=(focus,))
        await self.reply(
            render_focus(report, row.name, limit=replies.MAX_BYTES, suggested=suggested)
        )

    async def _decide(self) -> None:
        visit = await self.audit(self.pull, "")
        report, is_keep = visit.audited.report, self.command.verb == KEEP
        if is_keep and (named := self._named_warnings(report)):
            await self._keep_warnings(report, *named)
            return
        row, reason = resolve(report, self.command.words, self._implied(report))
        if is_keep and not await self._was_seen():
            await self.reply(replies.MOVED)
            return
        current = CurrentAudit(report)
        warnings = replies.findings_on(report, row, Severity.WARNING) if is_keep else []
        decision = Decision(
            verb="keep" if is_keep else "stale",
            by=self.comment.author,
            reason=_tidy_reason(reason),
            definition=current.member(row.path),
            role=row.id.role,
            content=content_of(row),
            warnings=tuple(map(current.mark, warnings)),
        )
        if is_keep:
            text = replies.kept(report, row) + self._own_approval(report, warnings)
        else:
            visit, focus = await self._focused(row)
            text = replies.flagged(visit.audited, self.pull, row, focus)
        await self.reply(text, decision=asdict(decision))

    def _named_warnings(self, report: Report) -> tuple[Warnings, str] | None:
        """The gains, settings file, script or plugin that is meant, unless a definition is."""
        words = self.command.words
        if is_definition(report, words):
            return None
        if named := resolve_warnings(report, words):
            return named
        implied = self._implied(report)
        in_thread = warnings_named(report, implied) if implied else None
        return (in_thread, words) if in_thread else None

    async def _keep_warnings(self, report: Report, warnings: Warnings, reason: str) -> None:
        if not await self._was_seen():
            await self.reply(replies.MOVED)
            return
        decision = warnings.kept(self.comment.author, _tidy_reason(reason))
        text = replies.kept_warnings(warnings) + self._own_approval(report, warnings.findings)
        await self.reply(text, decision=asdict(decision))

    def _own_approval(self, report: Report, findings: Iterable[Finding]) -> str:
        by, author = self.comment.author, self.pull.author
        return "" if all(may_accept(report, f, by, author) for f in findings) else replies.OWN

    async def _was_seen(self) -> bool:
        """Whether the head had a check when the comment was written.

        A comment names no commit, and a push just after it must not inherit its approval.
        """
        runs = await runs_about(self.repo, Subject(self.pull.head, self.pull.number))
        return any(
            datetime.fromisoformat(run["started_at"]) <= self.comment.created for run in runs
        )

    def _implied(self, report: Report) -> str | None:
        """The path that a decision's thread is about."""
        thread = self.memory.conversation.thread_of(self.comment)
        member = self.memory.subject_of(thread) if thread and self.command.is_decision else None
        return CurrentAudit(report).find(member) if member else None

    async def _focused(self, row: Row) -> tuple[Visit, Focus]:
        """A second audit, and its focus on the row. It is quick, as the caches are warm."""
        visit = await self.audit(self.pull, row.id.role or row.path)
        for focus in visit.audited.report.focus:
            if focus.id == row.id:
                return visit, focus
        raise AuditFailed(f"{code(row.path)} left the base branch in the meantime")


def _tidy_reason(reason: str) -> str:
    return clip(reason.lstrip("-—: "), MAX_REASON)


def _unless_outage(published: Published) -> Published:
    if published.outage:
        raise published.outage
    return published
