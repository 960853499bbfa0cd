"""DBOS, which hands each job to one replica, one at a time in a lane, and keeps it until it ends.

Its async calls are avoided, because they replace the loop's default executor with one that dies
with DBOS. Each call here waits out an outage of the database.
"""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, ClassVar, TypeVar

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID, WorkflowStatus

from bot.daemons import Daemons
from bot.jobs.database import patiently
from bot.jobs.model import ASIDE
from bot.settings import Settings

T = TypeVar("T")
Stored = dict[str, Any]

QUEUE = "jobs"
OPINIONS = "opinions"  # with places of its own, so that a slow model takes none from a verdict
# DBOS recovers only jobs of its own application version, so this never follows the release.
APPLICATION_VERSION = "1"
RUNNING = "PENDING"
OPEN = ["ENQUEUED", RUNNING]
UNFINISHED = ["DELAYED", *OPEN]
FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
CONNECTIONS = 8
PRUNED_AT_ONCE = 500


class Interrupted(BaseException):
    """Ends a job that must be taken up again. DBOS would record an Exception as its outcome."""


class Engine:
    current: ClassVar["Engine | None"] = None  # DBOS allows one instance in a process

    def __init__(self, perform: Callable[[str, Stored], None]) -> None:
        self.perform = perform
        self._threads = Daemons()  # DBOS retries for ever in an outage

    def launch(self, settings: Settings, replica: str) -> None:
        """Start DBOS. This blocks, and jobs may start before it returns."""
        if Engine.current:
            raise RuntimeError("a queue is already running in this process")
        Engine.current = self
        DBOS(
            config={
                "name": "reaudit",
                "system_database_url": settings.database_url,
                "sys_db_pool_size": CONNECTIONS,
                "application_version": APPLICATION_VERSION,
                "executor_id": replica,
                "log_level": "WARNING",
                "notification_listener_polling_interval_sec": settings.poll,
                # A replica that freezes inside a transaction must not keep its locks.
                "sys_db_idle_transaction_timeout_sec": settings.lease,
            }
        )
        DBOS.launch()
        for name in (QUEUE, OPINIONS):
            DBOS.register_queue(
                name,
                worker_concurrency=settings.jobs_at_once,
                partition_concurrency=1,
                polling_interval_sec=settings.poll,
                on_conflict="always_update",
            )

    async def stop(self, wait: int) -> None:
        """Take no more jobs, and close once those that run have ended or `wait` seconds pass."""
        if Engine.current is self:
            await asyncio.to_thread(DBOS.destroy, workflow_completion_timeout_sec=wait)
            Engine.current = None

    async def _call(self, function: Callable[..., T], *args: Any, **options: Any) -> T:
        return await patiently(partial(function, *args, **options), self._threads)

    async def enqueue(self, run_id: str, lane: str, stored: Stored, delay: float = 0) -> None:
        """Queue a job, unless one with this id is known already."""

        def enqueue() -> None:
            options = SetEnqueueOptions(queue_partition_key=lane, delay_seconds=delay or None)
            queue = OPINIONS if lane.startswith(ASIDE) else QUEUE
            with SetWorkflowID(run_id), options:
                DBOS.enqueue_workflow(queue, _workflow, stored)
            DBOS.wake_queue(queue)

        await self._call(enqueue)

    async def status(self, run_id: str) -> WorkflowStatus | None:
        return next(iter(await self.find(workflow_ids=[run_id])), None)

    async def find(self, **filters: Any) -> list[WorkflowStatus]:
        return await self._call(DBOS.list_workflows, load_input=False, load_output=False, **filters)

    async def annotate(self, run_id: str, notes: dict[str, str]) -> None:
        await self._call(DBOS.update_workflow_attributes, run_id, dict(notes))

    async def recover(self, replicas: list[str]) -> int:
        """Put the jobs that these replicas were running back in the queue."""
        return len(await self._call(DBOS.recover_workflows, replicas))

    async def prune(self, age: float) -> None:
        before = (datetime.now(UTC) - timedelta(seconds=age)).isoformat()
        while old := await self.find(status=FINISHED, end_time=before, limit=PRUNED_AT_ONCE):
            await self._call(DBOS.delete_workflows, [job.workflow_id for job in old])


@DBOS.workflow(name="job")
def _workflow(stored: Stored) -> None:
    if Engine.current is None:
        raise Interrupted
    Engine.current.perform(str(DBOS.workflow_id), stored)
