"""The durable queue, on SQLite or PostgreSQL.

A job waits in the inbox until its lane gets a place, and then goes to the engine. The work itself
runs on the server's event loop, and must be safe to run again from its start.
"""

import asyncio
import concurrent.futures
import contextvars
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from dbos import WorkflowStatus
from dbos import error as dbos_error
from sqlalchemy.exc import SQLAlchemyError

from bot.errors import CannotRun
from bot.jobs import model, shares
from bot.jobs.chores import repeating
from bot.jobs.database import Database, cause
from bot.jobs.engine import OPEN, UNFINISHED, Engine, Interrupted, Stored
from bot.jobs.inbox import Inbox, Waiting
from bot.jobs.marks import Marks
from bot.jobs.replica import Replica
from bot.jobs.run import HandBack, JobRun, TryLater, current_run
from bot.settings import Settings

log = logging.getLogger(__name__)

Handler = Callable[[JobRun], Awaitable[None]]
INSIST_FOR = 3 * 86_400  # seconds
LEAVE_TIMEOUT = 2
MAX_HAND_BACK_DELAY = 60  # seconds; reached only while no replica can do the job
MAX_STARTS = 8  # of one attempt; past it the job may be what brings the server down


class Queue:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loop = asyncio.get_running_loop()
        self.database = Database(settings.database_url)
        self.inbox, self.marks = Inbox(self.database), Marks(self.database)
        self._engine = Engine(self._perform_blocking)
        self._replica = Replica(
            self._engine, self.marks, settings.lease, is_alone=not self.database.is_shared
        )
        self._handle: Handler
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_open = False

    @asynccontextmanager
    async def running(self, handle: Handler) -> AsyncIterator[None]:
        """Run jobs through `handle` until the block ends. Raises CannotRun."""
        settings, replica = self._settings, self._replica
        self._handle = handle
        self._is_open = True
        async with AsyncExitStack() as stack:
            stack.callback(self.database.close)
            await _opening(self.database.open)
            await replica.beat()
            stack.push_async_callback(self._leave)
            # The heart beats on through the drain, or the jobs that are ending would be taken.
            await stack.enter_async_context(repeating(replica.beat, replica.period))
            stack.push_async_callback(self._drain)
            await _opening(lambda: self._engine.launch(settings, replica.name))
            await stack.enter_async_context(repeating(replica.take_over, replica.period))
            await stack.enter_async_context(repeating(self._dispatch, settings.poll))
            await stack.enter_async_context(repeating(self._prune, self._prune_period))
            yield

    async def _drain(self) -> None:
        self._is_open = False
        drain = self._settings.drain
        wait = math.ceil(drain) + 1 if self._tasks else 0
        stopping = asyncio.create_task(self._engine.stop(wait))
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=drain)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await stopping

    async def _leave(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._replica.leave(), LEAVE_TIMEOUT)

    async def add(self, job: model.QueuedJob) -> None:
        """Returns once the job is stored. A delivery that has made a job makes no second one."""
        await self.inbox.add(job)

    async def waiting(self, limit: int | None = None) -> int:
        """How many jobs wait or run, on all replicas. Raises if the database does not answer."""
        before = await self.inbox.count()
        queued = len(await self._engine.find(status=UNFINISHED, limit=limit))
        # Jobs move from the inbox to the engine, and one that ends may have added to the inbox.
        return queued + max(before, await self.inbox.count())

    async def has_room(self) -> bool:
        """Whether the disk can hold more jobs. Raises if the database takes no writes."""
        if self.database.is_disk_full():
            return False
        await self.marks.set("readiness", patient=False)
        return True

    async def before_write(self) -> None:
        """Wait for the installation's next turn to write, and stop if the job was taken over."""
        if run := current_run.get():
            if gap := self._settings.write_gap:
                await asyncio.sleep(await self.marks.turn(f"write/{run.job.installation}", gap))
            await run.confirm()

    async def _dispatch(self) -> None:
        """Move the jobs whose turn has come from the inbox to the engine.

        Every replica does this. Two that move the same job give it the same id.
        """
        ready = await self.inbox.ready(self._settings.debounce)
        if not ready:
            return
        busy = {job.queue_partition_key or "" for job in await self._engine.find(status=OPEN)}
        for lane in shares.admit(ready, busy):
            # One job at a time, because the engine orders by a clock that can tie.
            if group := _next_job(await self.inbox.waiting_in(lane)):
                *earlier, last = group
                stored = {
                    "job": last.job,
                    "earlier": [row.job for row in earlier],
                    "queued_at": last.at,
                    "attempt": 0,
                    "notes": {},
                }
                await self._engine.enqueue(last.id, lane, stored)
                await self.inbox.moved_on([row.id for row in group])

    @property
    def _prune_period(self) -> float:
        return min(3600, self._settings.keep)

    async def _prune(self) -> None:
        if await self.marks.claim("prune", self._prune_period):
            await self._engine.prune(self._settings.keep)
            await self.inbox.prune(self._settings.keep)
            await self.marks.prune(max(self._settings.keep, self._settings.lease))

    def _perform_blocking(self, run_id: str, stored: Stored) -> None:
        """Called on one of DBOS's threads, which waits here while the loop does the work."""
        future = contextvars.Context().run(
            asyncio.run_coroutine_threadsafe, self._perform(run_id, stored), self._loop
        )
        try:
            future.result()
        except concurrent.futures.CancelledError:
            raise Interrupted from None

    async def _perform(self, run_id: str, stored: Stored) -> None:
        task = asyncio.current_task()
        if task is None or not self._is_open:
            raise asyncio.CancelledError
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        claim = await self._engine.status(run_id)
        if claim is None or not self._replica.holds(claim):
            raise asyncio.CancelledError
        notes = {**stored["notes"], **(claim.attributes or {})}
        try:
            run = self._run(claim, stored, notes)
            current_run.set(run)
            await self._handle(run)
        except TryLater as later:
            await self._postpone(claim, stored | {"notes": notes}, later)
        except HandBack:
            await self._hand_back(claim, stored | {"notes": notes})
        except SQLAlchemyError as error:
            log.warning("the job database does not answer: %s", cause(error))
            await self._postpone(claim, stored | {"notes": notes}, TryLater(insist=True))
        except Exception:
            log.exception("job %s failed", run_id)

    def _run(self, claim: WorkflowStatus, stored: Stored, notes: dict[str, str]) -> JobRun:
        loaded = [model.load(job) for job in (*stored["earlier"], stored["job"])]
        events = tuple(filter(None, loaded))
        if len(events) < len(loaded):
            raise TryLater(insist=True)  # during an upgrade, a newer replica will take it
        if (claim.recovery_attempts or 0) > MAX_STARTS:
            raise TryLater(insist=True)
        return JobRun(
            id=claim.workflow_id,
            job=events[-1],
            events=events,
            queued_at=stored["queued_at"],
            attempt=stored["attempt"],
            has_retries=stored["attempt"] < len(self._settings.retry_delays),
            notes=notes,
            _claim=claim,
            _engine=self._engine,
            _replica=self._replica,
            _marks=self.marks,
        )

    async def _postpone(self, claim: WorkflowStatus, stored: Stored, later: TryLater) -> None:
        await self._replica.confirm(claim)
        run_id, attempt = claim.workflow_id, stored["attempt"]
        delays = self._settings.retry_delays
        insists = later.insist and time.time() - stored["queued_at"] < INSIST_FOR
        if not delays or (attempt >= len(delays) and not insists):
            log.error("job %s is given up after %d attempts", run_id, attempt + 1)
            return
        delay = max(later.seconds, delays[min(attempt, len(delays) - 1)])
        log.warning("job %s will run again in %.0f s", run_id, delay)
        next_id = f"{run_id.partition('+')[0]}+{attempt + 1}"
        lane = claim.queue_partition_key or ""
        await self._engine.enqueue(next_id, lane, stored | {"attempt": attempt + 1}, delay)

    async def _hand_back(self, claim: WorkflowStatus, stored: Stored) -> None:
        """Queue the same attempt again for any replica. DBOS cannot stop one from taking jobs."""
        await self._replica.confirm(claim)
        times = stored.get("handed_back", 0) + 1
        next_id = f"{claim.workflow_id.partition('+')[0]}+{stored['attempt']}.{times}"
        lane = claim.queue_partition_key or ""
        delay = min(self._settings.poll * times**2, MAX_HAND_BACK_DELAY)
        await self._engine.enqueue(next_id, lane, stored | {"handed_back": times}, delay)


def _next_job(rows: list[Waiting]) -> list[Waiting]:
    """The rows that become the next job: the first, or all that coalesce if the first does."""
    return [row for row in rows if row.coalesces] if rows and rows[0].coalesces else rows[:1]


async def _opening(step: Callable[[], None]) -> None:
    try:
        await asyncio.to_thread(step)
    except (OSError, ValueError, SQLAlchemyError, dbos_error.DBOSException) as error:
        raise CannotRun(
            f"the job database cannot be opened: {cause(error)}\n"
            "Check REAUDIT_DATABASE_URL, or REAUDIT_DATA_DIR if that is unset."
        ) from None
