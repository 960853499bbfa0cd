"""Try the App on one pull request of the operator's own GitHub, with the App's own code."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import aiohttp

from bot.commands.run import run_command
from bot.github.client import GitHub, Repository
from bot.github.errors import GitHubError, RequestRefused
from bot.github.pulls import Pull, can_write, pulls_with_head, read_patches, read_pull
from bot.github.transport import Transport
from bot.jobs.model import AuditPull
from bot.jobs.queue import Queue
from bot.jobs.run import JobRun, TryLater
from bot.review.checks import own_runs
from bot.review.memory import recall
from bot.review.pool import Pool
from bot.review.reviewer import Reviewer
from bot.settings import Settings, web_url
from bot.setup.diagnosis import Diagnosis, failed_request
from bot.setup.doctor_reads import ReadingTransport
from bot.setup.doctor_writes import TRIAL_TITLE, Sample, WriteTrial
from rules.model.words import code, count

T = TypeVar("T")


@dataclass(frozen=True)
class PullAddress:
    repository: str  # owner/name
    number: int | None


async def examine_pull(
    settings: Settings, address: PullAddress, sample: Sample, *, write: bool
) -> AsyncIterator[Diagnosis]:
    """What a review of the pull request reads and would post, and how each write fares.

    It writes only with `write`, and only on a pull request that adds just the sample.
    """
    timeout = aiohttp.ClientTimeout(total=settings.request_timeout)
    async with aiohttp.ClientSession(timeout=timeout) as session:
        reading = ReadingTransport(session)
        try:
            repo = await _find_repository(GitHub(settings, reading), address.repository)
            if isinstance(repo, Diagnosis):
                yield repo
                return
            yield Diagnosis("ok", "repository", f"a token can be narrowed to {repo.full_name}")
            pull = await _find_pull(repo, address.number, sample)
            if isinstance(pull, Diagnosis):
                yield pull
                return
            yield await _posted_check(repo, pull)
            for diagnosis in await _rehearse(repo, pull, reading):
                yield diagnosis
            if write:
                sending = replace(repo, github=GitHub(settings, Transport(session)))
                for diagnosis in await _write(sending, pull, sample):
                    yield diagnosis
        except GitHubError as error:
            yield failed_request("pull request", error)


async def _find_repository(github: GitHub, name: str) -> Repository | Diagnosis:
    """The repository under the token that a review gets, or why there is none."""
    try:
        found = await github.request("GET", "/repos{/repo*}/installation", repo=name.split("/"))
    except RequestRefused as error:
        if error.status != 404:
            raise
        app = await github.request("GET", "/app")
        text = f"the App is not installed on {code(name)}, or there is no such repository"
        remedy = f"Install it at {app['html_url']}/installations/new"
        return Diagnosis("mend", "repository", text, remedy)
    described = await github.read_only(found["id"], name).get("")
    return github.repository(found["id"], described["id"], described["full_name"])


async def _find_pull(repo: Repository, number: int | None, sample: Sample) -> Pull | Diagnosis:
    if number is None:
        remedy = f"Give one as {repo.full_name}#NUMBER. {await _how_to_propose(repo, sample)}"
        return Diagnosis("unknown", "pull request", "none is named", remedy)
    try:
        pull = await read_pull(repo, number)
    except RequestRefused as error:
        if error.status != 404:
            raise
        return Diagnosis("unknown", "pull request", f"{repo.full_name} has no number {number}")
    if not pull.is_open:
        text = f"number {number} is closed, and the App reviews only open ones"
        return Diagnosis("unknown", "pull request", text, "Give an open one.")
    return pull


async def _how_to_propose(repo: Repository, sample: Sample) -> str:
    home = f"{web_url(repo.github.settings.api_url)}/{repo.full_name}"
    link = sample.editor_link(home, (await repo.get(""))["default_branch"])
    return (
        "To make the scratch pull request, run `reaudit doctor --sample DIR` in a checkout, "
        f"or commit this to a new branch: {link}"
    )


async def _posted_check(repo: Repository, pull: Pull) -> Diagnosis:
    """Whether the running server has reviewed the head, which proves the way from the webhook."""
    runs = await own_runs(repo, pull.head)
    posted = [run for run in runs if run["output"]["title"] != TRIAL_TITLE]
    if not posted:
        remedy = "Comment `/reaudit` on it. If no check comes, see the server's log."
        return Diagnosis("note", "pull request", "the server has posted no check on it", remedy)
    title = max(posted, key=lambda run: run["id"])["output"]["title"]
    return Diagnosis("ok", "pull request", f"the server has posted the check {code(title)}")


async def _rehearse(repo: Repository, pull: Pull, reading: ReadingTransport) -> list[Diagnosis]:
    """What a whole review reads and would post."""
    settings = repo.github.settings

    async def review(queue: Queue, run: JobRun) -> None:
        pool = Pool(1, settings.audit_timeout)
        try:
            await Reviewer(repo.github, pool, queue, run_command).handle(run)
        except TryLater:
            pass  # the transport has noted why
        finally:
            await pool.close()

    await _as_job(repo, pull, review)
    if not reading.has_verdict():
        return [reading.why_unfinished()]
    # Other reviews and the commands read these too.
    memory = await recall(repo, pull)
    patches = await read_patches(repo, pull.number)
    await pulls_with_head(repo, pull.head)
    if pull.author:
        await can_write(repo, pull.author)
    comments = count(len(list(memory.conversation)), "comment")
    seen = f"{count(len(patches), 'patch', 'patches')} and {comments}"
    return [*reading.reads_made(seen), *reading.would_post()]


async def _write(repo: Repository, pull: Pull, sample: Sample) -> list[Diagnosis]:
    if not await sample.is_all_of(repo, pull):
        text = f"nothing is written, because the pull request must add {sample.path} and no more"
        return [Diagnosis("unknown", "writes", text, await _how_to_propose(repo, sample))]
    return await _as_job(repo, pull, lambda _, run: WriteTrial(repo, run, pull, sample).perform())


async def _as_job(repo: Repository, pull: Pull, work: Callable[[Queue, JobRun], Awaitable[T]]) -> T:
    """What `work` returns as the one job of a throwaway queue. The server's is left alone."""
    outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()

    async def handle(run: JobRun) -> None:
        try:
            outcome.set_result(await work(queue, run))
        except Exception as error:
            outcome.set_exception(error)

    job = AuditPull(
        delivery="doctor",
        installation=repo.auth.installation,
        repository_id=repo.id,
        repository=repo.full_name,
        number=pull.number,
        head=pull.head,
    )
    with tempfile.TemporaryDirectory(prefix="reaudit-doctor-") as folder:
        database_url = f"sqlite:///{folder}/jobs.sqlite"
        queue = Queue(
            replace(repo.github.settings, database_url=database_url, debounce=0, retry_delays=())
        )
        async with queue.running(handle):
            await queue.add(job)
            return await outcome
