"""The HTTP routes."""

import asyncio
import hmac
import json
import logging
import math
import re
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, TypeVar

from aiohttp import web
from prometheus_client import generate_latest

from bot import logs
from bot.github.signature import sign
from bot.jobs.database import cause
from bot.jobs.queue import Queue
from bot.review.pool import Pool
from bot.server.events import BadPayload, job_for
from bot.server.metrics import Metrics
from bot.settings import Credentials
from bot.setup.home import home

log = logging.getLogger(__name__)

T = TypeVar("T")
MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger
SIGNATURE = re.compile(r"sha256=[0-9a-f]{64}")
HEADER_WORD = re.compile(r"[\w.:-]{1,100}", re.ASCII)
READY_TIMEOUT = 5
METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"
NOT_SET_UP = "The App is not set up yet.\n"


@dataclass(frozen=True)
class Intake:
    credentials: Credentials
    queue: Queue
    pool: Pool


class Routes:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self.intake: Intake | None = None  # until the App runs
        self.is_stopping = False

    def application(self) -> web.Application:
        application = web.Application(client_max_size=MAX_BODY_BYTES + 1)
        application.router.add_get("/", self.home)
        application.router.add_post("/webhook", self.webhook)
        application.router.add_get("/healthz", self.healthz)
        application.router.add_get("/readyz", self.readyz)
        application.router.add_get("/metrics", self.metrics)
        return application

    async def home(self, request: web.Request) -> web.Response:
        return home(is_set_up=self.intake is not None)

    async def webhook(self, request: web.Request) -> web.Response:
        began, status = time.monotonic(), 503
        delivery = request.headers.get("X-GitHub-Delivery", "")
        fields = {"delivery": delivery} if HEADER_WORD.fullmatch(delivery) else {}
        logs.about(**fields)
        try:
            response = await self._receive(request)
            status = response.status
        except web.HTTPException as refusal:
            status = refusal.status
            raise
        finally:
            event = request.headers.get("X-GitHub-Event", "")
            self._metrics.delivery(event, status, time.monotonic() - began)
        return response

    async def _receive(self, request: web.Request) -> web.Response:
        if self.intake is None:
            raise web.HTTPServiceUnavailable(text=NOT_SET_UP)
        body = await self._verified_body(request, self.intake.credentials)
        event, delivery = _header(request, "X-GitHub-Event"), _header(request, "X-GitHub-Delivery")
        try:
            job = job_for(event, delivery, _payload(body))
        except BadPayload as error:
            log.warning("delivery %s is refused: %s", delivery, error)
            raise web.HTTPBadRequest(text=f"Bad payload: {error}.\n") from None
        if job is None:
            log.debug("delivery %s (%s) needs nothing", delivery, event)
            return web.Response(text="Nothing to do.\n")
        # GitHub never sends an event again by itself, so the answer waits until the job is safe.
        try:
            await self.intake.queue.add(job)
        except Exception:
            log.exception("delivery %s could not be stored", delivery)
            raise web.HTTPServiceUnavailable(text="The job could not be stored.\n") from None
        log.info("delivery %s (%s) is queued for %s", delivery, event, job.repository)
        return web.Response(status=202, text="Queued.\n")

    async def _verified_body(self, request: web.Request, credentials: Credentials) -> bytes:
        signature = request.headers.get("X-Hub-Signature-256", "")
        if not SIGNATURE.fullmatch(signature):
            raise web.HTTPUnauthorized(text="X-Hub-Signature-256 is missing or malformed.\n")
        try:
            body = await request.read()
        except (web.RequestPayloadError, ConnectionError):
            raise web.HTTPBadRequest(text="The body could not be read.\n") from None
        if _is_signed(body, signature, credentials.webhook_secret):
            return body
        if credentials.previous_secret and _is_signed(body, signature, credentials.previous_secret):
            self._metrics.previous_secret.inc()
            return body
        log.warning("a delivery's signature does not match the webhook secret")
        raise web.HTTPUnauthorized(text="The signature does not match the secret.\n")

    async def healthz(self, request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(self, request: web.Request) -> web.Response:
        if reason := await self._why_not_ready():
            raise web.HTTPServiceUnavailable(text=reason)
        return web.Response(text="ok\n")

    async def metrics(self, request: web.Request) -> web.Response:
        reason, jobs = await asyncio.gather(self._why_not_ready(), self._unfinished())
        self._metrics.ready.set(reason is None)
        self._metrics.unfinished.set(math.nan if jobs is None else jobs)
        body = generate_latest(self._metrics.registry)
        return web.Response(body=body, headers={"Content-Type": METRICS_TYPE})

    async def _why_not_ready(self) -> str | None:
        if self.is_stopping:
            return "The server is stopping.\n"
        if self.intake is None:
            return NOT_SET_UP
        if not self.intake.pool.is_fit:
            return "The audit processes keep dying.\n"
        has_room = await _ask_database(self.intake.queue.has_room())
        if has_room is None or await self._unfinished(limit=1) is None:
            return "The job database does not answer, or takes no writes.\n"
        return None if has_room else "The job database's disk is full.\n"

    async def _unfinished(self, limit: int | None = None) -> int | None:
        if self.intake is None or self.is_stopping:
            return None
        return await _ask_database(self.intake.queue.waiting(limit))


async def _ask_database(question: Awaitable[T]) -> T | None:
    """The answer, or None if the database fails or is slow."""
    try:
        return await asyncio.wait_for(question, READY_TIMEOUT)
    except Exception as error:
        log.warning("the job database does not answer: %s", cause(error) or "timed out")
        return None


def _is_signed(body: bytes, signature: str, secret: str) -> bool:
    return hmac.compare_digest(signature, sign(body, secret))


def _header(request: web.Request, name: str) -> str:
    value = request.headers.get(name, "")
    if not HEADER_WORD.fullmatch(value):
        raise web.HTTPBadRequest(text=f"{name} is missing or malformed.\n")
    return value


def _payload(body: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        raise BadPayload("the body is not JSON") from None
    if not isinstance(payload, dict):
        raise BadPayload("the body is not a JSON object")
    return payload
