"""What `/metrics` shows. Every label has a fixed set of values, and none names anybody."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from types import SimpleNamespace

import aiohttp
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
)

from bot.github.transport import ApiCall, Auth, Reply, Transport
from bot.jobs.model import dump
from bot.jobs.run import HandBack, JobRun, TryLater
from bot.review.plan import UNFINISHED
from bot.server.events import ROUTES

QUICK = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)  # seconds; GitHub gives up at 10
SLOW = (0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)
DELIVERY_OUTCOMES = {200: "ignored", 202: "queued", 401: "bad-signature", 503: "unavailable"}
TELLING_STATUSES = (401, 403, 404, 422, 429)


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        Info("reaudit_build", "The release", registry=self.registry).info(
            {"version": version("reaudit")}
        )
        self.ready = self._gauge("ready", "1 if /readyz would answer 200")
        self.unfinished = self._gauge("jobs_unfinished", "Jobs that wait or run, on all replicas")
        self.previous_secret = self._counter(
            "previous_secret_deliveries", "Deliveries signed with the previous webhook secret"
        )
        self._deliveries = self._counter("deliveries", "Webhook deliveries", "event", "outcome")
        self._answer = self._histogram("delivery_seconds", "Time to answer a delivery", QUICK)
        self._running = self._gauge("jobs_running", "Jobs that run on this replica")
        self._jobs = self._counter("jobs", "Attempts at a job", "kind", "outcome")
        self._wait = self._histogram("job_wait_seconds", "From delivery to first attempt", SLOW)
        self._work = self._histogram("job_seconds", "Time of an attempt at a job", SLOW)
        self.checks = self._counter("checks", "Check runs completed", "conclusion")
        self._requests = self._counter("github_requests", "API requests", "api", "status")
        self._reply = self._histogram("github_request_seconds", "Time to GitHub's reply", QUICK)

    def _gauge(self, name: str, text: str) -> Gauge:
        return Gauge(f"reaudit_{name}", text, registry=self.registry)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"reaudit_{name}", text, labels, registry=self.registry)

    def _histogram(self, name: str, text: str, buckets: tuple[float, ...]) -> Histogram:
        return Histogram(f"reaudit_{name}", text, buckets=buckets, registry=self.registry)

    def delivery(self, event: str, status: int, seconds: float) -> None:
        outcome = DELIVERY_OUTCOMES.get(status, "bad-request")
        self._deliveries.labels(event if event in ROUTES else "other", outcome).inc()
        self._answer.observe(seconds)

    @contextmanager
    def job(self, run: JobRun) -> Iterator[None]:
        if run.attempt == 0:
            self._wait.observe(max(0, time.time() - run.queued_at))
        outcome = "crashed"
        try:
            with self._running.track_inprogress(), self._work.time():
                yield
            outcome = "done"
        except (TryLater, HandBack):
            outcome = "postponed"
            raise
        except asyncio.CancelledError:
            outcome = "interrupted"
            raise
        finally:
            self._jobs.labels(dump(run.job)["kind"], outcome).inc()

    def tracing(self) -> aiohttp.TraceConfig:
        """Counts each request of a session, retries included."""

        async def start(_: object, request: SimpleNamespace, __: object) -> None:
            request.began = time.monotonic()

        async def end(
            _: object,
            request: SimpleNamespace,
            ending: aiohttp.TraceRequestEndParams | aiohttp.TraceRequestExceptionParams,
        ) -> None:
            status = "none"
            if isinstance(ending, aiohttp.TraceRequestEndParams):
                code = ending.response.status
                status = str(code) if code in TELLING_STATUSES else f"{code // 100}xx"
            api = "graphql" if ending.url.name == "graphql" else "rest"
            self._requests.labels(api, status).inc()
            self._reply.observe(time.monotonic() - request.began)

        config = aiohttp.TraceConfig()
        config.on_request_start.append(start)
        config.on_request_end.append(end)
        config.on_request_exception.append(end)
        return config


class CountingTransport(Transport):
    """Counts the check runs that GitHub has accepted as complete."""

    metrics: Metrics

    async def send(self, call: ApiCall, auth: Auth) -> Reply:
        reply = await super().send(call, auth)
        if isinstance(call.body, dict) and (conclusion := call.body.get("conclusion")):
            is_unfinished = call.body.get("output", {}).get("title") == UNFINISHED
            self.metrics.checks.labels("unfinished" if is_unfinished else conclusion).inc()
        return reply
