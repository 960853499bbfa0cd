"""The one path that every request takes, REST or GraphQL: time-outs, retries and rate limits.

It uses gidgethub's protocol functions and not its client class, whose GraphQL path skips the base
URL and the hooks, and whose errors hide secondary rate limits.
"""

import asyncio
import json
import logging
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import aiohttp
from cachetools import LRUCache
from gidgethub import sansio
from yarl import URL

from bot.github.errors import (
    DiffTooSlow,
    GitHubError,
    NotVisible,
    RateLimited,
    RequestRefused,
    Unavailable,
)
from bot.github.quota import QuotaShares
from rules.model.words import code

log = logging.getLogger(__name__)

API_VERSION = "2022-11-28"
ATTEMPTS = 6
MAX_WAIT = 130.0  # seconds in all; past it the job goes back to the queue and frees its place
SECONDARY_WAIT = 60.0  # what GitHub asks for when it names no time
LIMIT_WORDS = ("rate limit", "abuse detection", "submitted too quickly")
SLOW_DIFF = "diff is taking too long"
UNKNOWN_COMMIT = "No commit found for SHA"

Sleep = Callable[[float], Awaitable[None]]
# Finds what a write made, if it took effect although no answer came.
Look = Callable[[], Awaitable[Any]]


class Auth(Protocol):
    installation: int  # whose quota it spends; 0 for the App's own
    repository: int | str  # the id or the name that it is narrowed to

    async def token(self) -> str: ...

    def rejected(self, token: str, status: int) -> bool:
        """Whether another attempt may do better, now that the token has met a 401 or a 403."""


@dataclass(frozen=True)
class ApiCall:
    method: str
    url: str
    body: Any = None
    look: Look | None = None  # needed for every write that must not happen twice
    attempts: int = ATTEMPTS
    is_write: bool = False
    is_usable: Callable[[Any], bool] | None = None  # an answer that it turns down is asked again

    @property
    def is_graphql(self) -> bool:
        return URL(self.url).name == "graphql" and self.method == "POST"

    def __str__(self) -> str:
        return code(f"{self.method} {URL(self.url).path}", 200)


@dataclass(frozen=True)
class Reply:
    data: Any
    next_url: str | None = None


class _Retry(Exception):
    """An attempt failed in a way that another may not. `wait` is what a rate limit asks for."""

    def __init__(self, error: GitHubError, wait: float | None = None, unsure: bool = False) -> None:
        self.error, self.wait = error, wait
        self.unsure = unsure  # the request may have taken effect


class Transport:
    def __init__(
        self,
        session: aiohttp.ClientSession,
        sleep: Sleep = asyncio.sleep,
        before_write: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._session, self._before_write = session, before_write
        self.sleep = sleep
        # When each quota is free again. GitHub may ban an App that keeps asking meanwhile.
        self._limited_until: LRUCache[tuple[int, bool], float] = LRUCache(10_000)
        self._shares = QuotaShares()

    async def send(self, call: ApiCall, auth: Auth) -> Reply:
        quota = auth.installation, call.is_graphql
        # A write ends work whose reads are paid for.
        if auth.installation and not call.is_write:
            self._shares.require(quota, auth.repository)
        attempt, waited = 0, 0.0
        while True:
            attempt += 1
            await self._wait_for_quota(quota)
            try:
                return await self._attempt(call, auth, attempt)
            except _Retry as caught:
                retry = caught
            wait = retry.wait or 0.5 * 2 ** (attempt - 1) * random.uniform(1, 1.5)
            waited += wait
            until = time.monotonic() + wait
            if retry.wait:
                self._limited_until[quota] = max(until, self._limited_until.get(quota, 0))
            is_last = attempt >= call.attempts or waited > MAX_WAIT
            if not is_last:
                log.info("%s; trying again in %.1f s", retry.error, wait)
                await self._sleep_until(quota, until, wait)
            if retry.unsure and call.look and (made := await call.look()):
                return Reply(made)
            if is_last:
                raise retry.error

    async def _wait_for_quota(self, quota: tuple[int, bool]) -> None:
        """Wait for a rate limit that another request has met."""
        until = self._limited_until.get(quota, 0)
        wait = until - time.monotonic()
        if wait > MAX_WAIT:
            raise RateLimited(wait)
        if wait > 0:
            await self._sleep_until(quota, until, wait)

    async def _sleep_until(self, quota: tuple[int, bool], until: float, wait: float) -> None:
        await self.sleep(wait)
        if self._limited_until.get(quota) == until:
            del self._limited_until[quota]

    async def _attempt(self, call: ApiCall, auth: Auth, attempt: int) -> Reply:
        token = await auth.token()
        if call.is_write and self._before_write:
            await self._before_write()
        try:
            response, body = await self._exchange(call, token)
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = "timed out" if isinstance(error, TimeoutError) else "lost its connection"
            raise _Retry(Unavailable(f"the request {call} {cause}"), unsure=True) from None
        self._shares.count((auth.installation, call.is_graphql), auth.repository, response.headers)
        status = response.status
        data = _decode(body)
        words = _complaint(data)
        if _is_limit(call, status, response.headers, words):
            wait = _limit_wait(response.headers, attempt)
            raise _Retry(RateLimited(wait), wait)
        is_answer = status < 300 and (data is not None or not body)
        if is_answer and (call.is_usable is None or call.is_usable(data)):
            return Reply(data, _next_page(response))
        message = f"GitHub answered {status} to {call}"
        if words:
            message += f": {code(words, 300)}"
        if SLOW_DIFF in words:
            raise DiffTooSlow(message, status)
        if status == 404 or (status == 422 and UNKNOWN_COMMIT in words):
            raise NotVisible(message, status)
        if status >= 500 or status < 300:
            raise _Retry(Unavailable(message), unsure=True)
        if status in (401, 403) and auth.rejected(token, status):
            raise _Retry(RequestRefused(message, status))
        raise RequestRefused(message, status)

    async def _exchange(self, call: ApiCall, token: str) -> tuple[aiohttp.ClientResponse, bytes]:
        headers = sansio.create_headers("reaudit", accept="application/vnd.github+json", jwt=token)
        headers["x-github-api-version"] = API_VERSION
        url = URL(call.url, encoded=True)
        for _ in range(3):
            async with self._session.request(
                call.method, url, headers=headers, json=call.body, allow_redirects=False
            ) as response:
                body = await response.read()
            # A renamed repository redirects. The token follows only within the API's host.
            moved = url.join(URL(response.headers.get("location", "")))
            if response.status not in (301, 302, 307, 308) or moved.origin() != url.origin():
                break
            url = moved
        return response, body


def _decode(body: bytes) -> Any:
    try:
        return json.loads(body)
    except ValueError:
        return None


def _complaint(data: Any) -> str:
    """GitHub's own words. `errors` may be a string, or a list of strings or of objects."""
    if not isinstance(data, dict):
        return ""
    errors = data.get("errors") or []
    parts = [data.get("message")]
    for error in errors if isinstance(errors, list) else [errors]:
        if not isinstance(error, dict):
            parts.append(error)
            continue
        parts.append(error.get("message") or error)
        if error.get("type") in ("RATE_LIMITED", "RATE_LIMIT"):
            parts.append("rate limited")
    return "; ".join(str(part) for part in parts if part)


def _is_limit(call: ApiCall, status: int, headers: Mapping[str, str], words: str) -> bool:
    """Whether this answer is a rate limit. GraphQL gives those under a 200."""
    says_so = any(phrase in words.lower() for phrase in LIMIT_WORDS)
    if status == 200:
        return call.is_graphql and bool(words) and (says_so or "retry-after" in headers)
    if status == 403:
        return says_so or "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
    return status == 429 or (status == 422 and says_so)


def _limit_wait(headers: Mapping[str, str], attempt: int) -> float:
    """The seconds that a rate limit asks for."""
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    spent = headers.get("x-ratelimit-remaining") == "0"
    if after.isdecimal():
        return max(1, int(after))
    if spent and reset.isdecimal():
        return max(0, int(reset) - time.time()) + 1
    return SECONDARY_WAIT * attempt


def _next_page(response: aiohttp.ClientResponse) -> str | None:
    link = response.links.get("next")
    if link is None:
        return None
    url = URL(link["url"])
    if url.origin() != response.url.origin():
        # The token must not go there, and a list cut short must not pass for whole.
        raise RequestRefused(
            "GitHub's next page is on another host than the API's", response.status
        )
    return str(url)
