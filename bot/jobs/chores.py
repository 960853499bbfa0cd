"""Work that repeats in the background for as long as the App runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from sqlalchemy.exc import SQLAlchemyError

from bot.jobs.database import cause

log = logging.getLogger(__name__)

AFTER_FAILURE = 1.0  # seconds at least, so that an outage does not flood the log


@asynccontextmanager
async def repeating(chore: Callable[[], Awaitable[None]], period: float) -> AsyncIterator[None]:
    """Do `chore` now, and again `period` seconds after each time. A failure does not end it."""
    task = asyncio.create_task(_repeat(chore, period))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _repeat(chore: Callable[[], Awaitable[None]], period: float) -> None:
    while True:
        pause = max(period, AFTER_FAILURE)
        try:
            await chore()
        except SQLAlchemyError as error:
            log.warning("the job database does not answer: %s", cause(error))
        except Exception:
            log.exception("%s failed", chore.__qualname__)
        else:
            pause = period
        await asyncio.sleep(pause)
