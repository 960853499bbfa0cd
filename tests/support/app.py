"""The real App on a loopback port, wired to a sandbox GitHub."""

import asyncio
import hmac
import io
import json
import sqlite3
import uuid
from contextlib import AsyncExitStack, closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import aiohttp
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from bot.jobs.engine import Engine
from bot.server.app import running
from bot.settings import Settings
from tests.support.files import agent

QUICK = {"debounce": 0.02, "poll": 0.03, "drain": 0.2, "retry_delays": ()}
QUICK |= {"write_gap": 0, "catch_up": 0}
REVIEWER = ".claude/agents/reviewer.md"
FLEET = {"README.md": "# Shop\n", ".claude/agents/planner.md": agent("planner")}


def misspelt(name="reviewer", tools="Read, Grep"):
    """An agent with one error on line 4, which has a fix."""
    return agent(name, f"Handles {name}.", extra=f"allowed-tools: {tools}\n")


def is_whole(pr):
    """One check and one suggestion, as a pull request that adds one misspelt agent must get."""
    return [c.title for c in pr.checks] == ["1 error"] and len(pr.reviews) == len(pr.threads) == 1


_load_key_once = cache(load_pem_private_key)  # checking an RSA key is slow
_prepared = {}  # by polling interval, which the engine stores with its queue


async def _prepare_database(settings):
    """Stand in for a new SQLite file with a copy of one that the engine has opened before.

    On a new file, DBOS runs its migrations and then notices its queue a whole second later.
    The tests that start `reaudit serve` go that way.
    """
    path = Path(settings.database_url.removeprefix("sqlite:///"))
    if path != settings.data_dir / "jobs.sqlite" or path.exists():
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if settings.poll in _prepared:
        path.write_bytes(_prepared[settings.poll])
        return
    engine = Engine(perform=None)
    await asyncio.to_thread(engine.launch, settings, "local")
    await engine.stop(wait=0)
    with closing(sqlite3.connect(path)) as connection:
        _prepared[settings.poll] = connection.serialize()


class AppUnderTest:
    def __init__(self, github, data_dir):
        self.github = github
        self.env = {**github.env, "REAUDIT_DATA_DIR": str(data_dir), "PORT": "0"}
        self.sleeps = []  # the waits between attempts, which are noted and skipped
        self.expects_refusals = False
        self._stack = AsyncExitStack()

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def start(self, **settings):
        with patch("bot.settings.load_pem_private_key", _load_key_once):
            settings = replace(Settings.from_env(self.env), **QUICK | settings)
        await _prepare_database(settings)
        self.running = await self._stack.enter_async_context(running(settings, self._sleep))
        self.github.webhook_urls = [self.running.webhook_url]

    async def stop(self):
        await self._stack.aclose()

    async def restart(self, **settings):
        await self.stop()
        await self.start(**settings)

    async def settle(self):
        """Wait until every event is delivered and every job is done."""
        async with asyncio.timeout(60):
            await self.github.delivered()
            await self.running.idle()

    async def _sleep(self, seconds):
        self.sleeps.append(seconds)

    async def request(self, method, path, **options):
        async with aiohttp.request(method, self.running.url + path, **options) as response:
            return response.status, await response.text()

    async def deliver(self, event, payload, headers=None):
        """Send a signed webhook by hand. A header set to None is left out."""
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        digest = hmac.new(self.github.webhook_secret.encode(), body, "sha256").hexdigest()
        usual = {
            "Content-Type": "application/json",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-Hub-Signature-256": f"sha256={digest}",
        }
        sent = {k: v for k, v in (usual | (headers or {})).items() if v is not None}
        return await self.request("POST", "/webhook", data=io.BytesIO(body), headers=sent)
