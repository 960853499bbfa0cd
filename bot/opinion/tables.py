"""The App's ledger, in the job database, so that replicas share the answers and the caps."""

import sqlalchemy as sa

from bot.jobs.database import Database, answers, spending
from bot.opinion.ledger import KEEP, Spending

PRUNE_PERIOD = 3600  # seconds


class SharedLedger:
    """The ledger that replicas share. Each call waits out an outage of the database."""

    def __init__(self, database: Database) -> None:
        self._database, self._now = database, database.now

    async def recall(self, digest: str) -> str | None:
        update = sa.update(answers).where(answers.c.digest == digest).values(at=self._now)
        rows = await self._database.run(update.returning(answers.c.answer), patient=True)
        return bytes(rows[0].answer).decode() if rows else None

    async def keep(self, digest: str, answer: str) -> None:
        row = {"digest": digest, "answer": answer.encode(), "at": self._now}
        insert = self._database.upsert(answers).values(row)
        await self._database.run(insert.on_conflict_do_nothing(), patient=True)

    async def charge(self, account: str, amount: Spending) -> Spending:
        calls, tokens = spending.c.calls, spending.c.tokens
        row = {"account": account, **amount._asdict(), "at": self._now}
        added = {"calls": calls + amount.calls, "tokens": tokens + amount.tokens, "at": self._now}
        insert = self._database.upsert(spending).values(row)
        update = insert.on_conflict_do_update(index_elements=["account"], set_=added)
        rows = await self._database.run(update.returning(calls, tokens), patient=True)
        return Spending(*rows[0])

    async def prune(self) -> None:
        for table in (answers, spending):
            old = sa.delete(table).where(table.c.at < self._now - KEEP)
            await self._database.run(old, patient=True)
