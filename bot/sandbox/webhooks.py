"""Signed webhook deliveries. As at GitHub, a failed one is logged and never tried again."""

import asyncio
import hmac
import io
import ipaddress
import json
import time
import uuid
from urllib.parse import urlsplit

import aiohttp

from bot.sandbox import shapes
from bot.sandbox.hub_state import HubState
from bot.sandbox.model import EVENT_PERMISSIONS, Delivery, Installation, Json, grants
from bot.sandbox.state import RepoState

FIRST_DELIVERY_ID = 2**53  # real ids need all 64 bits
PARALLEL_DELIVERIES = 100


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Webhooks:
    def __init__(self, hub: HubState) -> None:
        self.hub = hub
        self._held: list[Delivery] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._slots = asyncio.Semaphore(PARALLEL_DELIVERIES)
        self._session: aiohttp.ClientSession | None = None
        self.copies = 1  # how many times each event arrives
        self.padding = 0  # bytes of white space added to each body
        self.muted: set[str] = set()  # events that are never sent

    def wants(self, event: str, repo: RepoState) -> bool:
        installation = repo.installation
        if not self.hub.webhook_urls or installation is None or installation.suspended:
            return False
        if event in self.muted:
            return False
        permission = EVENT_PERMISSIONS[event]
        if permission == "checks" and grants(installation.permissions, "checks", "write"):
            return True  # GitHub subscribes such an App by itself.
        return event in self.hub.events and grants(installation.permissions, permission)

    def emit(self, event: str, repo: RepoState, sender: str, payload: Json) -> None:
        """Send a repository's event, if the App is entitled to it."""
        if self.wants(event, repo) and repo.installation:
            context = {
                "repository": shapes.repository(repo),
                "sender": shapes.user(self.hub, sender),
                "installation": shapes.identity("Installation", repo.installation.id),
            }
            self.send(event, payload | context)

    def emit_installation(self, event: str, installation: Installation, payload: Json) -> None:
        context = {
            "installation": shapes.installation(self.hub, installation),
            "sender": shapes.user(self.hub, installation.account),
        }
        if self.hub.webhook_urls:
            self.send(event, payload | context)

    def send(self, event: str, payload: Json) -> None:
        guid = str(uuid.uuid4())
        for _ in range(self.copies):
            self._start(self._attempt(guid, event, payload, redelivery=False))

    def redeliver(self, delivery: Delivery) -> Delivery:
        again = self._attempt(delivery.guid, delivery.event, delivery.payload, redelivery=True)
        self._start(again)
        return again

    def hold(self) -> None:
        """Keep events back until `release`, `burst` or `drop`."""
        self._held = self._held or []

    def release(self, *, reverse: bool = False) -> None:
        """Deliver the held events one after another."""
        held = self._stop_holding()
        self._spawn(held[::-1] if reverse else held)

    def burst(self) -> None:
        """Deliver the held events side by side."""
        for delivery in self._stop_holding():
            self._spawn([delivery])

    def drop(self) -> None:
        """Log the held events as failed, as if the App had been down."""
        for delivery in self._stop_holding():
            delivery.status = 0

    def _stop_holding(self) -> list[Delivery]:
        held = self._held or []
        self._held = None
        return held

    async def drain(self) -> None:
        while self._tasks:
            await asyncio.gather(*self._tasks)
            await asyncio.sleep(0)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._session:
            await self._session.close()

    def _attempt(self, guid: str, event: str, payload: Json, *, redelivery: bool) -> Delivery:
        hub = self.hub
        if not all(map(is_loopback, hub.webhook_urls)):
            raise ValueError("the sandbox delivers webhooks to loopback addresses only")
        number = FIRST_DELIVERY_ID + len(hub.deliveries)
        hub.deliveries.append(Delivery(number, guid, event, payload, hub.clock.now(), redelivery))
        return hub.deliveries[-1]

    def _start(self, delivery: Delivery) -> None:
        if self._held is None:
            self._spawn([delivery])
        else:
            self._held.append(delivery)

    def _spawn(self, deliveries: list[Delivery]) -> None:
        async def deliver() -> None:
            for delivery in deliveries:
                async with self._slots:
                    started = time.monotonic()
                    delivery.status = await self._post(delivery)
                    delivery.duration = time.monotonic() - started

        task = asyncio.create_task(deliver())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _post(self, delivery: Delivery) -> int:
        hub = self.hub
        body = json.dumps(delivery.payload).encode() + b" " * self.padding
        if len(body) > hub.limits.payload_bytes or not hub.webhook_urls:
            return 0
        # A fresh connection each time, so that a restarted App never meets a stale one.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(force_close=True)
        )
        try:
            async with self._session.post(
                hub.webhook_urls[delivery.id % len(hub.webhook_urls)],
                data=io.BytesIO(body),
                headers=self._headers(delivery, body),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=hub.limits.delivery_seconds),
            ) as response:
                return response.status
        except (aiohttp.ClientError, TimeoutError):
            return 0

    def _headers(self, delivery: Delivery, body: bytes) -> dict[str, str]:
        hub = self.hub
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/sandbox",
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Hook-ID": "1",
            "X-GitHub-Hook-Installation-Target-ID": str(hub.app_id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
        }
        if secret := hub.webhook_secret.encode():
            headers["X-Hub-Signature"] = "sha1=" + hmac.digest(secret, body, "sha1").hex()
            headers["X-Hub-Signature-256"] = "sha256=" + hmac.digest(secret, body, "sha256").hex()
        if hub.enterprise:
            headers["X-GitHub-Enterprise-Host"] = urlsplit(hub.web_url).netloc
            headers["X-GitHub-Enterprise-Version"] = "3.19.0"
        return headers
