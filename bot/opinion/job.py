"""The App's second opinion: a job of its own, which starts once the verdict is posted."""

import logging
from dataclasses import dataclass
from functools import partial

from bot.commands.names import NotFound, resolve
from bot.commands.parse import ASK, parse_command
from bot.github.client import GitHub, Repository
from bot.github.errors import GitHubError, RateLimited, Unavailable
from bot.github.pulls import Pull, can_write, compare, read_pull
from bot.github.threads import PullComment
from bot.jobs.model import AskModel, PullJob, RunCommand
from bot.jobs.queue import Queue
from bot.jobs.run import HandBack, JobRun, TryLater
from bot.opinion.asking import Adviser
from bot.opinion.consult import SecondOpinion, consult
from bot.opinion.posting import OpinionTarget
from bot.opinion.settings import OpinionSettings
from bot.opinion.tables import SharedLedger
from bot.readers.github import GitHubReader
from bot.review.memory import recall
from bot.review.pool import AuditFailed, Pool, PoolUnfit, ProcessDied
from bot.review.read import ChangeReader
from bot.review.reviewer import OPINION_DUE
from rules.opinion.briefs import find_briefs
from rules.opinion.model import PassageKind, Proposal
from rules.opinion.proposals import prove_passages

log = logging.getLogger(__name__)

FORK = "For a fork, the model is asked only when somebody with write access comments `/reaudit`."
WAITING = "The model is being asked, and its answer will appear here."


@dataclass(frozen=True)
class Consultant:
    settings: OpinionSettings | None  # None without a key
    github: GitHub
    pool: Pool
    queue: Queue
    reader: GitHubReader

    async def follow_up(self, run: JobRun) -> None:
        """Queue an opinion on the head that this job audited, if its base branch wants one."""
        job, head = run.job, run.notes.get(OPINION_DUE)
        if self.settings and head and isinstance(job, PullJob):
            ask_model = AskModel(
                delivery=job.delivery,
                installation=job.installation,
                repository_id=job.repository_id,
                repository=job.repository,
                number=job.number,
                head=head,
                comment=job.comment if isinstance(job, RunCommand) else 0,
            )
            await self.queue.add(ask_model)

    async def handle(self, run: JobRun, job: AskModel) -> None:
        if self.settings is None:
            return  # the key was taken away while the job waited
        repo = self.github.repository(job.installation, job.repository_id, job.repository)
        try:
            await self._advise(repo, job, self.settings)
        except RateLimited as error:
            raise TryLater(error.seconds) from None
        except PoolUnfit:
            raise HandBack from None
        except (Unavailable, ProcessDied):
            raise TryLater from None
        except (GitHubError, AuditFailed) as error:
            log.warning("job %s stopped: %s", run.id, error)

    async def _advise(self, repo: Repository, job: AskModel, settings: OpinionSettings) -> None:
        pull = await read_pull(repo, job.number)
        # A command is for the head that it met, and a newer head has a job of its own.
        if not pull.is_open or pull.head != job.head:
            return
        comment = await _command(repo, pull, job.comment)
        command = parse_command(comment.body) if comment else None
        name = command.words if command and command.verb == ASK else None
        comparison = await compare(repo, pull.base_ref, pull.head)
        change = ChangeReader(repo, self.reader, self.pool)
        audited = await change.audit(comparison, focus="")
        if not audited.report.config.second_opinion:
            return
        try:
            named = (resolve(audited.report, name)[0].path,) if name else ()
        except NotFound:
            return  # the command's own reply has said so
        target = OpinionTarget(repo, pull, comparison, audited, asker=comment if name else None)
        if pull.is_fork and not (comment and await can_write(repo, comment.author)):
            await target.tell(SecondOpinion(stopped=FORK))
            return
        adviser = Adviser(
            settings,
            SharedLedger(self.queue.database),
            owner=str(repo.id),
            pull=str(pull.number),
            period="on this pull request",
        )
        await _deliver(target, adviser, change, named)


async def _deliver(
    target: OpinionTarget, adviser: Adviser, change: ChangeReader, named: tuple[str, ...]
) -> None:
    async def prove(path: str, passages: dict[PassageKind, str]) -> tuple[list[Proposal], int]:
        proof = partial(prove_passages, path=path, passages=passages)
        return await change.compute(proof, change.request)

    try:
        briefs = await change.compute(partial(find_briefs, named=named), change.request)
        if not (briefs or named):
            return
        if not named:
            await target.tell(SecondOpinion(stopped=WAITING))
        opinion = await consult(adviser, briefs, prove, is_asked_for=bool(named))
    except AuditFailed as error:
        opinion = SecondOpinion(stopped=f"Its audit did not finish: {error}.")
    log.info("the model took %d calls and %d tokens", *adviser.spent)
    if adviser.stopped:
        log.warning("the model left %d questions open: %s", adviser.unanswered, adviser.stopped)
    await target.tell(opinion)


async def _command(repo: Repository, pull: Pull, id: int) -> PullComment | None:
    """The comment that led to the job, if one did and it is still its author's word."""
    comments = (await recall(repo, pull)).conversation if id else ()
    return next((each for each in comments if each.id == id and each.is_authentic), None)
