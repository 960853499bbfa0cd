"""What every part of the sandbox may read: the App's settings, the clock, ids and the logs."""

import asyncio
import itertools
import secrets
import time
from collections.abc import Callable
from typing import TypeVar

from bot.sandbox.clock import Clock
from bot.sandbox.limits import Limits
from bot.sandbox.model import Delivery, Exchange, Json

T = TypeVar("T")


class HubState:
    app_id = 4242
    client_id = "Iv23sandbox000004242"
    web_url = api_url = graphql_url = ""  # set when the server starts

    def __init__(self, manifest: Json, clock: Clock, *, enterprise: bool) -> None:
        self.enterprise = enterprise
        self.clock = clock
        self.configure(manifest)
        self.webhook_secret = secrets.token_hex(20)
        self.webhook_urls: list[str] = []
        self.hook_url: str | None = None  # what the App's settings show, if not webhook_urls[0]
        self.limits = Limits()
        self.organizations = {"acme"}
        self.requests: list[Exchange] = []
        self.deliveries: list[Delivery] = []
        self._ids = itertools.count(1001)
        self._user_ids: dict[str, int] = {}

    def configure(self, manifest: Json) -> None:
        self.name: str = manifest.get("name", "app")
        self.slug = "-".join(self.name.lower().split())
        self.permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
        self.events: list[str] = list(manifest.get("default_events", []))

    @property
    def bot(self) -> str:
        return f"{self.slug}[bot]"

    def next_id(self) -> int:
        return next(self._ids)

    def user_id(self, login: str) -> int:
        """The account's id. A person exists from the first time that they are named."""
        return self._user_ids.setdefault(login.lower(), len(self._user_ids) + 1)

    async def wait_for(self, condition: Callable[[], T | None], timeout: float = 30) -> T:  # noqa: ASYNC109
        """Wait until `condition` gives something true, and return that."""
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"still waiting after {timeout} s\n{self._recent()}")
            await asyncio.sleep(0.005)
        return result

    def _recent(self) -> str:
        lines = [f"webhook {d.event}.{d.action}: {d.status}" for d in self.deliveries[-5:]]
        lines += [f"{r.method} {r.path}: {r.status} {r.refusal or ''}" for r in self.requests[-10:]]
        return "\n".join(lines)
