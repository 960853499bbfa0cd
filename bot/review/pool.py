"""Run audits in worker processes, so that one slow repository stalls nobody and can be stopped."""

import asyncio
import logging
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from cachetools import LRUCache

from bot.review.worker import LENGTH, frame
from rules.model.config import Config
from rules.model.snapshot import Blobs, Snapshot
from rules.model.sources import Sources
from rules.model.words import code
from rules.review import BlobsNeeded, Request, build_report

log = logging.getLogger(__name__)

T = TypeVar("T")
# All that a worker sees of the environment, which holds the App's secrets.
INHERITED = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE")
DEATHS_WHEN_UNFIT = 3  # in a row; one more than a single audit can cause
DIED = "its process died, perhaps for lack of memory"


class AuditFailed(Exception):
    """The text says why, as a clause for the check."""


class ProcessDied(Exception):
    """The audit lost its process, and then another. The text is a clause for the check."""


class PoolUnfit(ProcessDied):
    """Processes die here whatever they are given, so the audit is not to blame."""


class Pool:
    def __init__(self, size: int, timeout: float) -> None:
        self._size, self._timeout = size, timeout
        self._free_workers = asyncio.Semaphore(size)
        self._repository_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._installation_shares: WeakValueDictionary[int, asyncio.Semaphore] = (
            WeakValueDictionary()
        )
        self._idle: list[Process] = []
        self._last_worker: LRUCache[int, int] = LRUCache(10_000)  # repository id to process id
        self._deaths = 0  # since a process last answered

    @property
    def is_fit(self) -> bool:
        return self._deaths < DEATHS_WHEN_UNFIT

    async def examine(self) -> None:
        """After a death, try an empty audit, to learn whether processes can live here."""
        if self._deaths:
            request = Request(Sources(Snapshot((), Blobs())), Config())
            task = frame((build_report, request, 0, self._timeout))
            with suppress(ProcessDied, AuditFailed):
                async with self._free_workers:
                    await self._attempt(task, repository=0)

    async def run(
        self, function: Callable[[Request], T], request: Request, installation: int, repository: int
    ) -> T:
        """`function(request)` in a worker. Raises BlobsNeeded, AuditFailed and ProcessDied.

        The request need not hold blobs that the worker has seen. The worker is free again while
        the caller fetches the rest.
        """
        # One worker per repository at a time, or a slow one's pull requests would take them all.
        lock = self._repository_locks.setdefault(repository, asyncio.Lock())
        # A busy installation queues on its own share first, so others wait for one audit at most.
        share = self._installation_shares.setdefault(installation, asyncio.Semaphore(self._size))
        async with lock, share, self._free_workers:
            task = frame((function, request, repository, self._timeout))
            outcome, value = await self._attempt_twice(task, repository)
        if outcome == "needs":
            raise BlobsNeeded(value)
        if outcome == "over":
            raise AuditFailed(value)
        if outcome == "crashed":
            error_name, traceback = value
            log.error("the audit crashed:\n%s", traceback)
            raise AuditFailed(f"reaudit met a fault of its own ({code(error_name)})")
        return cast(T, value)

    async def _attempt_twice(self, task: bytes, repository: int) -> Any:
        for _ in range(2):
            if self.is_fit:
                with suppress(ProcessDied):
                    return await self._attempt(task, repository)
        if self.is_fit:
            raise ProcessDied(DIED)
        raise PoolUnfit("the audit processes keep dying")

    async def _attempt(self, task: bytes, repository: int) -> Any:
        worker = None
        try:
            worker = await self._take(repository)
            answer = await self._ask(worker, task)
        except BaseException as error:
            if worker:
                await _kill(worker)
            if not isinstance(error, asyncio.IncompleteReadError | OSError):
                raise
            self._deaths += 1
            log.warning("an audit process died or could not start (%d in a row)", self._deaths)
            raise ProcessDied(DIED) from None
        self._deaths = 0
        self._idle.append(worker)
        self._last_worker[repository] = worker.pid
        return answer

    async def _take(self, repository: int) -> Process:
        """An idle worker, if possible the repository's last one, or else a new one."""
        self._idle = [worker for worker in self._idle if worker.returncode is None]
        self._idle.sort(key=lambda worker: worker.pid == self._last_worker.get(repository))
        if self._idle:
            return self._idle.pop()
        env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        # -P: the working folder may hold somebody else's `bot` or `rules`.
        # A session of its own: Ctrl-C is for the server, which then lets audits finish.
        return await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            "-m",
            "bot.review.worker",
            stdin=PIPE,
            stdout=PIPE,
            env=env,
            limit=2**24,  # or reading an answer pauses after every 128 KB
            start_new_session=True,
        )

    async def _ask(self, worker: Process, task: bytes) -> Any:
        assert worker.stdin and worker.stdout
        try:
            async with asyncio.timeout(self._timeout):
                worker.stdin.write(task)
                await worker.stdin.drain()
                (length,) = LENGTH.unpack(await worker.stdout.readexactly(LENGTH.size))
                return pickle.loads(await worker.stdout.readexactly(length))
        except TimeoutError:
            raise AuditFailed(f"it passed the time limit of {self._timeout:g} seconds") from None

    async def close(self) -> None:
        while self._idle:
            await _kill(self._idle.pop())


async def _kill(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.communicate()  # `wait` would hang on an answer that nobody has read
