"""The life of a `reaudit serve`: set-up if it is needed, then the App, until it is told to stop."""

import asyncio
import logging
from collections.abc import Callable, Mapping

from bot import logs
from bot.errors import CannotRun
from bot.registration import Store
from bot.server.app import App, Server, running
from bot.settings import NotRegistered, Settings, given, read_options
from bot.setup.wizard import Wizard

log = logging.getLogger(__name__)


async def serve(env: Mapping[str, str], stop: asyncio.Event, show: Callable[[str], None]) -> None:
    """Serve until `stop` is set. Raises CannotRun.

    `show` is given the set-up link, which must stay out of the log.
    """
    try:
        settings = Settings.from_env(env)
    except NotRegistered:
        settings = None
    if settings is None:
        await _set_up_and_serve(env, stop, show)
        return
    async with running(settings) as app:
        await _until_stopped(app, stop)


async def _set_up_and_serve(
    env: Mapping[str, str], stop: asyncio.Event, show: Callable[[str], None]
) -> None:
    options = read_options(env)
    api_url = options.api_url if "REAUDIT_GITHUB_API_URL" in given(env) else None
    wizard = Wizard(Store(options.data_dir), api_url, options.public_url)
    async with Server(options, wizard) as server:
        url = await server.listen()
        log.info("there are no credentials; waiting for set-up at %s", url)
        text = f"Register the GitHub App with this one-time link:\n\n  {wizard.link(url)}\n"
        if options.public_url and options.public_url != url:
            text += f"\nor, from another machine:\n\n  {wizard.link(options.public_url)}\n"
        show(text)
        waits = [asyncio.create_task(wizard.finished()), asyncio.create_task(stop.wait())]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
        if stop.is_set():
            await wizard.settle()
            return
        try:
            async with server.working(Settings.from_env(env)) as app:
                wizard.report_start()
                await _until_stopped(app, stop)
        except CannotRun as error:
            cause = " ".join(logs.redact(str(error)).splitlines())
            wizard.report_start(f"{cause} Then start `reaudit serve` again.")
            raise


async def _until_stopped(app: App, stop: asyncio.Event) -> None:
    log.info("listening for webhooks at %s", app.webhook_url)
    await stop.wait()
    log.info("stopping; a job that does not finish in time goes back to the queue")
