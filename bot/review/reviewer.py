"""Run a job from start to end, and see that it ends in a check even when it fails."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, replace
from functools import partial

from bot.github.client import GitHub, Repository
from bot.github.errors import GitHubError, NotVisible, RateLimited, RequestRefused, Unavailable
from bot.github.pulls import Pull, compare, pulls_with_head, read_pull
from bot.jobs.model import AuditAll, AuditGroup, AuditPull, PullJob, Recheck, RunCommand
from bot.jobs.queue import Queue
from bot.jobs.run import HandBack, JobRun, TryLater
from bot.readers.github import GitHubReader
from bot.review.checks import OPEN, close_abandoned, is_green, own_runs, post_check, subjects_of
from bot.review.plan import plan_check, plan_failure
from bot.review.pool import AuditFailed, Pool, PoolUnfit, ProcessDied
from bot.review.publish import Visit, publish
from bot.review.read import ChangeReader
from bot.review.subject import Subject
from rules.model.words import code

log = logging.getLogger(__name__)

LAG_WAITS = (1, 2, 4)  # seconds; the API can show the old head for a moment after a push
LAG_ATTEMPTS = 3  # how often the job comes back if it shows it for longer
QUIET_ATTEMPTS = 3  # how often a transient fault is met before a check reports it
# The job's notes.
AUDITED = "audited"  # it has audited the pull request once
OPINION_DUE = "opinion-due"  # a head on which the base branch wants a second opinion
EXPLAINED = "explained"  # the head has a check, if only one that says what went wrong


# Carries out a command, given a way to audit the pull request and a way to review it.
CommandRunner = Callable[
    [
        Repository,
        RunCommand,
        Callable[[Pull, str | None], Awaitable[Visit]],
        Callable[[Pull], Awaitable[None]],
    ],
    Awaitable[None],
]


class Reviewer:
    def __init__(
        self, github: GitHub, pool: Pool, queue: Queue, run_command: CommandRunner
    ) -> None:
        self._github = github
        self._pool = pool
        self._queue = queue
        self._run_command = run_command
        self._reader = GitHubReader()

    async def handle(self, run: JobRun) -> None:
        if not self._pool.is_fit:
            raise HandBack
        job = run.job
        repo = self._github.repository(job.installation, job.repository_id, job.repository)
        try:
            await close_abandoned(repo, run)
            match job:
                case AuditPull():
                    await self._audit_pull(repo, run, job)
                case AuditAll():
                    await self._audit_all(repo, run, job)
                case AuditGroup():
                    await self._audit_group(repo, run, job)
                case RunCommand():
                    await self._command(repo, run, job)
                case Recheck():
                    await self._recheck(repo, job)
        except PoolUnfit:
            raise HandBack from None
        except (GitHubError, AuditFailed, ProcessDied) as error:
            log.warning("job %s stopped: %s", run.id, error)
            if later := _retry_after(run, error):
                raise later from None

    async def _audit_pull(self, repo: Repository, run: JobRun, job: AuditPull) -> None:
        events = [event for event in run.events if isinstance(event, AuditPull)]
        replaced = {event.before for event in events}
        async with _reporting_failure(repo, run, Subject(job.head, job.number), is_certain=False):
            pull = await read_pull(repo, job.number)
            for seconds in LAG_WAITS:
                if pull.head not in replaced:
                    break
                await self._github.transport.sleep(seconds)
                pull = await read_pull(repo, job.number)
        heads_left = replaced if pull.is_open else {*replaced, pull.head}
        await self._requeue_twins(run, job, heads_left - {""})
        if not pull.is_open:
            return
        # Either the API lags, or the branch was pushed back to where it had been.
        may_lag = pull.head in replaced
        # A push, or anything about an older head, is answered by any audit of today's head.
        is_late = not may_lag and all(e.before or e.head != pull.head for e in events)
        may_be_done = is_late or AUDITED in run.notes
        is_done = may_be_done and await run.lane_state() == _audited_state(pull)
        if not is_done:
            await self._review(repo, run, pull)
        if may_lag and run.attempt < LAG_ATTEMPTS:
            run.notes[AUDITED] = "yes"
            run.notes.pop(EXPLAINED, None)
            raise TryLater

    async def _requeue_twins(self, run: JobRun, job: AuditPull, heads: set[str]) -> None:
        """Audit again the other pull requests at commits that this one may have kept red."""
        for head in heads:
            for number in set(await run.posters(head)) - {job.number}:
                await self._queue.add(replace(job, number=number, head=head, before=""))

    async def _review(
        self, repo: Repository, run: JobRun, pull: Pull, everything: bool = False
    ) -> None:
        async with _reporting_failure(repo, run, Subject(pull.head, pull.number)):
            visit = await self._visit(repo, run, pull, focus="" if everything else None)
            published = await publish(visit, everything=everything)
            log.info("job %s: %s#%d: %s", run.id, repo.full_name, pull.number, published.title)
        if published.outage:
            run.notes[EXPLAINED] = "yes"
            raise published.outage
        await run.set_lane_state(_audited_state(pull))

    async def _visit(self, repo: Repository, run: JobRun, pull: Pull, focus: str | None) -> Visit:
        """One audit of the pull request's head.

        Any focus, even an empty one, audits the fleet whether or not the change touches it.
        """
        comparison = await compare(repo, pull.base_ref, pull.head)
        change = ChangeReader(repo, self._reader, self._pool)
        audited = await change.audit(comparison, author=pull.author, focus=focus)
        is_own = isinstance(run.job, PullJob) and run.job.number == pull.number
        is_read = audited.report.is_affected or focus is not None
        if is_own and is_read and audited.report.config.second_opinion:
            run.notes[OPINION_DUE] = pull.head
        visit_other = partial(self._visit, repo, run, focus=None)
        return Visit(repo, run, pull, comparison, audited, visit_other)

    async def _audit_all(self, repo: Repository, run: JobRun, job: AuditAll) -> None:
        pull = await read_pull(repo, job.number)
        if pull.is_open:
            await self._review(repo, run, pull, everything=True)

    async def _audit_group(self, repo: Repository, run: JobRun, job: AuditGroup) -> None:
        subject = Subject(job.head, base=job.base)
        async with _reporting_failure(repo, run, subject):
            comparison = await compare(repo, job.base, job.head)
            audited = await ChangeReader(repo, self._reader, self._pool).audit(comparison)
            report = audited.report
            if report.config.fail_on == "warning":
                # Warnings were judged on each pull request, where somebody can answer them.
                report = replace(report, config=replace(report.config, fail_on="error"))
            await post_check(repo, run, subject, plan_check(replace(audited, report=report)))

    async def _command(self, repo: Repository, run: JobRun, job: RunCommand) -> None:
        visit = partial(self._visit, repo, run)
        review = partial(self._review, repo, run)
        await self._run_command(repo, job, visit, review)

    async def _recheck(self, repo: Repository, job: Recheck) -> None:
        runs = await own_runs(repo, job.head)
        subjects = subjects_of(runs)
        if not subjects:
            subjects = {Subject(job.head, n) for n in await pulls_with_head(repo, job.head)}
        origin = {name: value for name, value in asdict(job).items() if name != "head"}
        for subject in subjects:
            await self._queue.add(subject.job(origin))


def _audited_state(pull: Pull) -> str:
    """All that an audit depends on. While this stays the same, a second audit is not needed."""
    return f"{pull.head} {pull.base_ref} {pull.is_draft}"


def _retry_after(run: JobRun, error: Exception) -> TryLater | None:
    """How the job comes back after this error, or None if that would not help.

    A job that still owes a check insists: without one, a pull request can never merge.
    """
    is_audit = isinstance(run.job, AuditPull | AuditGroup)
    owes_check = bool(run.notes.get(OPEN)) or (is_audit and EXPLAINED not in run.notes)
    match error:
        case RateLimited():
            return TryLater(error.seconds, insist=True)
        case Unavailable():
            return TryLater(insist=owes_check)
        # A suspension, or a key that is being replaced.
        case RequestRefused(status=401 | 403) if owes_check:
            return TryLater(insist=True)
        case NotVisible() | ProcessDied():
            return TryLater()
    return None


async def _may_wait_quietly(
    repo: Repository, run: JobRun, subject: Subject, error: Exception
) -> bool:
    """Whether the error gets no check yet, because a retry is due and may well succeed."""
    will_retry = isinstance(error, PoolUnfit) or (run.has_retries and _retry_after(run, error))
    if not will_retry:
        return False
    if not subject.number:
        return True  # a failure ejects a merge group, and no later success puts it back
    is_transient = isinstance(error, NotVisible | ProcessDied) and run.attempt < QUIET_ATTEMPTS
    if not (is_transient or isinstance(error, PoolUnfit)):
        return False
    # A pass that this commit got against another base must not stand in the meantime.
    return not await is_green(repo, subject.head)


@asynccontextmanager
async def _reporting_failure(
    repo: Repository, run: JobRun, subject: Subject, *, is_certain: bool = True
) -> AsyncIterator[None]:
    """Post a failed check for an error in the block, unless it can wait, and raise the error again.

    `is_certain` is False when the subject's head comes from an event, and so may be an old one.
    """
    try:
        yield
    except RateLimited:
        raise  # nothing can be posted now; the job comes back when the limit lifts
    except Exception as error:
        await run.set_lane_state("")
        if await _may_wait_quietly(repo, run, subject, error):
            raise
        cause = str(error)
        if not isinstance(error, GitHubError | AuditFailed | ProcessDied):
            cause = f"reaudit met a fault of its own ({code(type(error).__name__)})"
        await post_check(repo, run, subject, plan_failure(cause, is_pull=bool(subject.number)))
        if is_certain:
            run.notes[EXPLAINED] = "yes"
        raise
