"""This process among the others on one database: its heartbeat, and its hold on a job."""

import asyncio
import logging
import secrets
import socket

from dbos import WorkflowStatus

from bot.jobs.engine import RUNNING, Engine
from bot.jobs.marks import Marks

log = logging.getLogger(__name__)

PREFIX = "replica/"
BEATS_IN_A_LEASE = 5


class Replica:
    def __init__(self, engine: Engine, marks: Marks, lease: float, *, is_alone: bool) -> None:
        self._engine = engine
        self._marks = marks
        self._lease = lease
        self.period = lease / BEATS_IN_A_LEASE
        # DBOS takes up the jobs of its own name as it starts. That suits SQLite, which is locked
        # to one process. Elsewhere a name is never used twice, so none has to be configured.
        self.name = "local" if is_alone else f"{socket.gethostname()}-{secrets.token_hex(4)}"

    async def beat(self) -> None:
        await self._marks.set(PREFIX + self.name)

    async def leave(self) -> None:
        """Let the others take what is left without waiting for the lease to end."""
        await self._marks.remove(PREFIX + self.name)

    async def take_over(self) -> None:
        """Queue again the jobs of any replica whose heartbeat has stopped."""
        # Jobs first: a replica beats before it takes one, so a newcomer is never thought dead.
        holders = {job.executor_id for job in await self._engine.find(status=RUNNING)}
        names = [name for name in holders if name and name != self.name]
        if not names:
            return
        alive = await self._marks.recent([PREFIX + name for name in names], self._lease)
        for name in names:
            if PREFIX + name not in alive and (jobs := await self._engine.recover([name])):
                log.warning("replica %s is gone; %d of its jobs are queued again", name, jobs)

    def holds(self, job: WorkflowStatus) -> bool:
        return job.status == RUNNING and job.executor_id == self.name

    async def confirm(self, claim: WorkflowStatus) -> None:
        """Cancel the caller if its job was taken over. Otherwise it keeps the job for a lease."""
        await self.beat()
        current = await self._engine.status(claim.workflow_id)
        # The count tells this run from a later one that came back to the same replica.
        if not (
            current and self.holds(current) and current.recovery_attempts == claim.recovery_attempts
        ):
            log.warning("job %s was taken over, and stops here", claim.workflow_id)
            raise asyncio.CancelledError
