"""Where a job waits from its webhook until its turn.

Storing one is a single insert, shared with the deliveries that arrived beside it, so a burst is
answered at once. The row stays after the job has moved on, to recognise a second copy.
"""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from bot.jobs import model
from bot.jobs.database import Database, inbox

BATCH = 100  # rows in one statement
MAX_DEBOUNCES = 10  # a stream of pushes delays an audit by at most this many periods

Row = dict[str, Any]


@dataclass(frozen=True)
class Waiting:
    id: str
    job: dict[str, Any]  # as stored: this release may not know its kind
    coalesces: bool
    at: float


def lane_of(job: model.QueuedJob) -> str:
    """The job's lane as `INSTALLATION/REPOSITORY/...`, the form that `shares.admit` reads."""
    aside = model.ASIDE if isinstance(job, model.AskModel) else ""
    return f"{aside}{job.installation}/{job.lane}"


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unsaved: list[tuple[Row, asyncio.Future[None]]] = []
        self._saving: asyncio.Task[None] | None = None

    async def add(self, job: model.QueuedJob) -> None:
        stored = model.dump(job)
        await self._save(
            id=f"{job.delivery}/{job.lane}/{stored['kind']}",
            delivery=job.delivery,
            lane=lane_of(job),
            job=stored,
            coalesces=isinstance(job, model.AuditPull),
            waits=True,
        )

    async def dismiss(self, delivery: str) -> None:
        """Remember a delivery that needs no job."""
        await self._save(
            id=delivery, delivery=delivery, lane="", job={}, coalesces=False, waits=False
        )

    async def _save(self, **row: Any) -> None:
        saved = asyncio.get_running_loop().create_future()
        self._unsaved.append((row, saved))
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._save_all())
        await saved

    async def _save_all(self) -> None:
        while self._unsaved:
            batch, self._unsaved = self._unsaved[:BATCH], self._unsaved[BATCH:]
            rows = [row | {"at": self._database.now} for row, _ in batch]
            try:
                insert = self._database.upsert(inbox).values(rows)
                await self._database.run(insert.on_conflict_do_nothing())
            except Exception as error:
                # The rest would only wait for the same failure, past GitHub's deadline.
                batch, self._unsaved = batch + self._unsaved, []
                for _, saved in batch:
                    if not saved.done():
                        saved.set_exception(error)
            for _, saved in batch:
                if not saved.done():
                    saved.set_result(None)

    async def known(self, deliveries: Collection[str]) -> set[str]:
        """Those of the deliveries that have been stored before."""
        query = sa.select(inbox.c.delivery).where(inbox.c.delivery.in_(deliveries))
        return {row.delivery for row in await self._database.run(query)}

    async def count(self) -> int:
        query = sa.select(sa.func.count()).select_from(inbox).where(inbox.c.waits == sa.true())
        return int((await self._database.run(query))[0][0])

    async def ready(self, debounce: float) -> list[str]:
        """The lanes whose pushes have paused, longest wait first."""
        now = self._database.now
        last_push = sa.func.max(sa.case((inbox.c.coalesces, inbox.c.at), else_=0))
        is_overdue = sa.func.min(inbox.c.at) <= now - debounce * MAX_DEBOUNCES
        query = (
            sa.select(inbox.c.lane)
            .where(inbox.c.waits == sa.true())
            .group_by(inbox.c.lane)
            .having((last_push <= now - debounce) | is_overdue)
            .order_by(sa.func.min(inbox.c.seq))
        )
        return [row.lane for row in await self._database.run(query)]

    async def waiting_in(self, lane: str) -> list[Waiting]:
        query = (
            sa.select(inbox.c.id, inbox.c.job, inbox.c.coalesces, inbox.c.at)
            .where(inbox.c.waits == sa.true(), inbox.c.lane == lane)
            .order_by(inbox.c.seq)
            .limit(BATCH)
        )
        return [Waiting(r.id, r.job, r.coalesces, r.at) for r in await self._database.run(query)]

    async def moved_on(self, ids: Collection[str]) -> None:
        """Note that the engine has these jobs now."""
        await self._database.run(sa.update(inbox).where(inbox.c.id.in_(ids)).values(waits=False))

    async def prune(self, age: float) -> None:
        is_old = inbox.c.at < self._database.now - age
        await self._database.run(sa.delete(inbox).where(is_old, inbox.c.waits == sa.false()))
