"""Put the App together, start it, and stop it in the reverse order."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Self

import aiohttp
from aiohttp import web
from yarl import URL

from bot import logs
from bot.commands.run import run_command
from bot.errors import CannotRun
from bot.github.client import GitHub
from bot.github.transport import Sleep
from bot.jobs.chores import repeating
from bot.jobs.model import AskModel
from bot.jobs.queue import Queue
from bot.jobs.run import JobRun
from bot.opinion.job import Consultant
from bot.opinion.settings import read_opinion_settings
from bot.opinion.tables import PRUNE_PERIOD, SharedLedger
from bot.readers.github import GitHubReader
from bot.review.pool import Pool
from bot.review.reviewer import Reviewer
from bot.server.catch_up import CatchUp
from bot.server.metrics import CountingTransport, Metrics
from bot.server.routes import Intake, Routes
from bot.settings import ServerOptions, Settings
from bot.setup import wizard as setup

EXAMINE_PERIOD = 2  # seconds between trials of a new audit process, after one has died


@dataclass(frozen=True)
class App:
    url: str
    queue: Queue

    @property
    def webhook_url(self) -> str:
        return f"{self.url}/webhook"

    async def idle(self) -> None:
        """Wait until no job waits or runs."""
        while await self.queue.waiting(limit=1):  # noqa: ASYNC110 (any replica may hold one)
            await asyncio.sleep(0.03)


@asynccontextmanager
async def running(settings: Settings, sleep: Sleep = asyncio.sleep) -> AsyncIterator[App]:
    """The whole App. `sleep` passes the time between attempts at a request. Raises CannotRun."""
    async with Server(settings) as server, server.working(settings, sleep) as app:
        yield app


class Server:
    """The port. It can open before the App has credentials, and closes after the last job."""

    def __init__(self, options: ServerOptions, wizard: setup.Wizard | None = None) -> None:
        self._options, self._url = options, ""
        self._metrics = Metrics()
        self._routes = Routes(self._metrics)
        application = self._routes.application()
        application.add_routes(setup.routes(wizard))
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=5)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def listen(self) -> str:
        """Open the port, and return its URL. Raises CannotRun."""
        if self._url:
            return self._url
        host, port = self._options.host, self._options.port
        try:
            await web.TCPSite(self._runner, host, port, backlog=1024).start()
        except (OSError, UnicodeError) as error:
            raise CannotRun(
                f"cannot listen on {host} port {port}: {error}\nCheck PORT and REAUDIT_HOST."
            ) from None
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self._url = str(URL.build(scheme="http", host=host, port=self._runner.addresses[0][1]))
        return self._url

    @asynccontextmanager
    async def working(self, settings: Settings, sleep: Sleep = asyncio.sleep) -> AsyncIterator[App]:
        """The App at work on this port, until the block ends. Raises CannotRun."""
        logs.hide(settings.credentials.webhook_secret, settings.credentials.previous_secret)
        opinion = read_opinion_settings(settings.opinion)
        logs.hide(opinion.client.key if opinion else "")
        async with AsyncExitStack() as stack:
            session = aiohttp.ClientSession(
                timeout=aiohttp.ClientTimeout(total=settings.request_timeout),
                cookie_jar=aiohttp.DummyCookieJar(),
                trace_configs=[self._metrics.tracing()],
            )
            await stack.enter_async_context(session)
            pool = Pool(settings.workers, settings.audit_timeout)
            stack.push_async_callback(pool.close)
            await stack.enter_async_context(repeating(pool.examine, EXAMINE_PERIOD))
            queue = Queue(settings)
            transport = CountingTransport(session, sleep, queue.before_write)
            transport.metrics = self._metrics
            github = GitHub(settings, transport)
            reviewer = Reviewer(github, pool, queue, run_command)
            consultant = Consultant(opinion, github, pool, queue, GitHubReader())

            async def handle(run: JobRun) -> None:
                logs.about(delivery=run.job.delivery, job=run.id, repository=run.job.repository)
                with self._metrics.job(run):
                    if isinstance(run.job, AskModel):
                        await consultant.handle(run, run.job)
                    else:
                        await reviewer.handle(run)
                        await consultant.follow_up(run)

            await stack.enter_async_context(queue.running(handle))
            prune = SharedLedger(queue.database).prune
            await stack.enter_async_context(repeating(prune, PRUNE_PERIOD))
            self._routes.intake = Intake(settings.credentials, queue, pool)
            url = await self.listen()
            if settings.catch_up:  # once listening, so that nothing falls between the two
                await stack.enter_async_context(
                    repeating(CatchUp(github, queue).round, settings.catch_up)
                )
            stack.push_async_callback(self._step_aside, settings.linger)
            yield App(url, queue)

    async def _step_aside(self, seconds: float) -> None:
        """Fail readiness, and wait for a load balancer to notice. Deliveries are still stored."""
        self._routes.is_stopping = True
        await asyncio.sleep(seconds)
