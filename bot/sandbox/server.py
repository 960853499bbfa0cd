"""The sandbox GitHub: `async with Sandbox() as github`."""

import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from aiohttp import web

from bot.sandbox.gateway import Gateway
from bot.sandbox.hub import Hub
from bot.sandbox.registration import ManifestFlow


class Sandbox(Hub):
    """A hub that listens on a free loopback port, and leaves nothing behind."""

    async def __aenter__(self) -> Self:
        self._crashes: list[Exception] = []
        async with AsyncExitStack() as stack:
            folder = tempfile.TemporaryDirectory(prefix="reaudit-sandbox-")
            self.folder = Path(stack.enter_context(folder))
            stack.callback(self._close_stores)
            stack.push_async_callback(self.webhooks.close)
            app = web.Application(client_max_size=2**25)
            app.add_routes([*ManifestFlow(self).routes(), web.route("*", "/{path:.*}", self._api)])
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
            self.web_url = f"http://127.0.0.1:{runner.addresses[0][1]}"
            self.api_url = self.web_url + ("/api/v3" if self.enterprise else "")
            self.graphql_url = self.web_url + ("/api/graphql" if self.enterprise else "/graphql")
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()
        if self._crashes:
            raise self._crashes[0]

    async def _api(self, request: web.Request) -> web.Response:
        try:
            return await Gateway(self, request).respond()
        except (ConnectionError, web.HTTPException):
            raise
        except Exception as error:
            # A client would retry the 500 and hide the bug, so it is raised again on exit.
            self._crashes.append(error)
            raise

    def _close_stores(self) -> None:
        for store in self.stores:
            store.close()
