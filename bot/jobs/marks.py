"""Small named values that the replicas share: heartbeats, turns and what was last done."""

import sqlalchemy as sa

from bot.jobs.database import Database, marks


class Marks:
    """The shared values. A call waits out an outage of the database, unless `patient` is False."""

    def __init__(self, database: Database) -> None:
        self._database, self._now = database, database.now

    async def get(self, name: str) -> str:
        query = sa.select(marks.c.value).where(marks.c.name == name)
        rows = await self._database.run(query, patient=True)
        return str(rows[0].value) if rows else ""

    async def set(self, name: str, value: str = "", *, patient: bool = True) -> None:
        insert = self._database.upsert(marks).values(name=name, value=value, at=self._now)
        update = insert.on_conflict_do_update(
            index_elements=["name"], set_={"value": value, "at": self._now}
        )
        await self._database.run(update, patient=patient)

    async def append(self, name: str, text: str) -> None:
        """Add to a value's end in one step, so that no replica's addition is lost."""
        insert = self._database.upsert(marks).values(name=name, value=text, at=self._now)
        update = insert.on_conflict_do_update(
            index_elements=["name"], set_={"value": marks.c.value + text, "at": self._now}
        )
        await self._database.run(update, patient=True)

    async def remove(self, name: str) -> None:
        await self._database.run(sa.delete(marks).where(marks.c.name == name), patient=True)

    async def recent(self, names: list[str], seconds: float) -> list[str]:
        """Those of `names` that were set within so many seconds."""
        query = sa.select(marks.c.name).where(
            marks.c.name.in_(names), marks.c.at > self._now - seconds
        )
        return [row.name for row in await self._database.run(query, patient=True)]

    async def claim(self, name: str, period: float) -> bool:
        """True for one caller in each period, whichever replica it is on."""
        insert = self._database.upsert(marks).values(name=name, value="", at=self._now)
        update = insert.on_conflict_do_update(
            index_elements=["name"], set_={"at": self._now}, where=marks.c.at <= self._now - period
        )
        return bool(await self._database.run(update.returning(marks.c.name), patient=True))

    async def turn(self, name: str, gap: float) -> float:
        """Book the next turn, `gap` seconds after the last. Returns the seconds until it comes."""
        insert = self._database.upsert(marks).values(name=name, value="", at=self._now)
        at = sa.case((marks.c.at + gap > self._now, marks.c.at + gap), else_=self._now)
        update = insert.on_conflict_do_update(index_elements=["name"], set_={"at": at})
        rows = await self._database.run(update.returning(marks.c.at - self._now), patient=True)
        return max(0.0, float(rows[0][0]))

    async def prune(self, age: float) -> None:
        old = sa.delete(marks).where(marks.c.at < self._now - age)
        await self._database.run(old, patient=True)
