"""Ask a model one question, over Anthropic's Messages API or OpenAI's Chat Completions API.

`ModelClient.ask` blocks. From a coroutine, call it through `asyncio.to_thread`.
"""

import json
import time
from dataclasses import dataclass, field, replace
from email.message import Message
from enum import StrEnum
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from rules.evals.traces.values import (
    Record,
    amount,
    decoded,
    mapping,
    mappings,
    prose,
    text,
    total,
    whole,
)
from rules.formats.secrets import MASK, mask
from rules.model.words import code

APIS = ("anthropic", "openai")
LOOPBACK = ("127.0.0.1", "localhost", "::1")
LARGEST_REPLY = 1 << 20
SHORTEST_KEY = 8


class ModelFailure(StrEnum):
    TIMED_OUT = "timed-out"
    UNREACHABLE = "unreachable"
    RATE_LIMITED = "rate-limited"  # 429
    UNAVAILABLE = "unavailable"  # 408 and 5xx
    OUT_OF_CREDIT = "out-of-credit"
    WRONG_KEY = "wrong-key"
    WRONG_ADDRESS = "wrong-address"  # or an unknown model
    REFUSED = "refused"  # this question alone, as when it is too long


class NoAnswer(Exception):
    """The message is one sentence without the key. The caller knows which setting to point at."""

    def __init__(self, message: str, failure: ModelFailure, wait: float | None = None) -> None:
        super().__init__(message)
        self.failure = failure
        self.wait = wait  # seconds after which asking again may help
        self.rate_limits = 0  # how many of the attempts were answered with 429

    @property
    def is_final(self) -> bool:
        """Whether other questions would fail too, until somebody changes something."""
        lasting = (ModelFailure.OUT_OF_CREDIT, ModelFailure.WRONG_KEY, ModelFailure.WRONG_ADDRESS)
        return self.failure in lasting


@dataclass(frozen=True)
class ModelReply:
    text: str
    input_tokens: int | None = None  # cached ones included; None if the server does not say
    output_tokens: int | None = None
    is_cut_short: bool = False  # by a cap on tokens
    rate_limits: int = 0  # how many 429s were waited out

    def json_object(self) -> Record:
        """The object in the text, or an empty one. Models wrap it, and some think aloud first."""
        answer = self.text.rpartition("</think>")[2]
        return mapping(decoded(answer[answer.find("{") : answer.rfind("}") + 1]))


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would take the key to a host that the user did not name."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


@dataclass(frozen=True)
class ModelClient:
    url: str  # the API's base
    api: str  # one of APIS
    model: str
    key: str = field(repr=False)  # empty for a server that needs none
    timeout: float = 60  # seconds, for each attempt
    attempts: int = 3  # only a 408, a 429 or a 5xx is tried again
    longest_wait: float = 60  # a longer `Retry-After` is reported, not waited out
    max_tokens: int = 2048  # for Anthropic alone: compatible servers disagree on its name

    def problem(self, url_name: str, key_name: str) -> str | None:
        """Why it must not be used, in words that name the user's two settings."""
        if not (self.key.isascii() and self.key.isprintable()):
            return f"{key_name} holds characters that no key has."
        try:
            url = urlsplit(self.url)
            is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or url.username is not None:
            return f"{url_name} must be an http or https URL, with any key in {key_name}."
        if self.key and url.scheme == "http" and url.hostname not in LOOPBACK:
            return f"{url_name} must use https, or {key_name} would travel in the clear."
        return None

    def ask(self, instructions: str, question: str) -> ModelReply:
        """The model's reply. Raises NoAnswer."""
        request = self._request(instructions, question)
        attempt, rate_limits = 1, 0
        while True:
            try:
                return replace(self._send(request, attempt), rate_limits=rate_limits)
            except NoAnswer as error:
                if error.failure is ModelFailure.RATE_LIMITED:
                    rate_limits += 1
                if attempt >= self.attempts or error.wait is None or error.wait > self.longest_wait:
                    error.rate_limits = rate_limits
                    raise
                time.sleep(error.wait)
            attempt += 1

    def _request(self, instructions: str, question: str) -> Request:
        headers = {"content-type": "application/json", "user-agent": "reaudit"}
        messages = [{"role": "user", "content": question}]
        body: Record = {"model": self.model, "messages": messages}
        if self.api == "anthropic":
            route, secret = "/messages", {"x-api-key": self.key}
            headers["anthropic-version"] = "2023-06-01"
            body |= {"system": instructions, "max_tokens": self.max_tokens}
        else:
            route, secret = "/chat/completions", {"authorization": f"Bearer {self.key}"}
            messages.insert(0, {"role": "system", "content": instructions})
        url = urlsplit(self.url)
        base = url.path.rstrip("/").removesuffix(route)
        if not base or (self.api == "anthropic" and not base.endswith("/v1")):
            base += "/v1"
        if self.key:
            headers |= secret
        return Request(url._replace(path=base + route).geturl(), json.dumps(body).encode(), headers)

    def _send(self, request: Request, attempt: int) -> ModelReply:
        proxies = ProxyHandler({} if urlsplit(self.url).hostname in LOOPBACK else None)
        deadline = time.monotonic() + self.timeout
        try:
            try:
                response = build_opener(proxies, _NoRedirects).open(request, timeout=self.timeout)
            except HTTPError as error:
                response = error
            with response:
                said = _read_until(deadline, response).decode(errors="replace")
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            if isinstance(reason, TimeoutError):
                message = f"The endpoint did not answer within {self.timeout:g} s."
                raise NoAnswer(message, ModelFailure.TIMED_OUT) from None
            message = f"The endpoint did not answer: {code(reason)}."
            raise NoAnswer(message, ModelFailure.UNREACHABLE) from None
        if len(self.key) >= SHORTEST_KEY:
            said = said.replace(self.key, MASK)  # providers quote a wrong key back
        body = mapping(decoded(said))
        if response.status != 200 or not body:  # such as the web page at a wrong URL
            raise _refusal(response.status, response.headers, body, attempt)
        return _anthropic_reply(body) if self.api == "anthropic" else _openai_reply(body)


def _read_until(deadline: float, response: HTTPResponse) -> bytes:
    """The body. A socket's own time-out never ends a reply that trickles in."""
    body = b""
    while len(body) < LARGEST_REPLY and (part := response.read1(LARGEST_REPLY - len(body))):
        if time.monotonic() > deadline:
            raise TimeoutError
        body += part
    return body


def _anthropic_reply(body: Record) -> ModelReply:
    usage = mapping(body.get("usage"))
    inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return ModelReply(
        text=prose(body.get("content")),
        input_tokens=whole(total(*map(usage.get, inputs))),
        output_tokens=whole(amount(usage.get("output_tokens"))),
        is_cut_short=body.get("stop_reason") == "max_tokens",
    )


def _openai_reply(body: Record) -> ModelReply:
    usage = mapping(body.get("usage"))
    choice = next(iter(mappings(body.get("choices"))), {})
    return ModelReply(
        text=prose(mapping(choice.get("message")).get("content")),
        input_tokens=whole(amount(usage.get("prompt_tokens"))),
        output_tokens=whole(amount(usage.get("completion_tokens"))),
        is_cut_short=choice.get("finish_reason") == "length",
    )


def _refusal(status: int, headers: Message, body: Record, attempt: int) -> NoAnswer:
    error = mapping(body.get("error"))
    reason = text(error.get("message")) or text(body.get("error"))
    message = f"The endpoint answered {status}"
    message += f": {code(mask(reason[:2000]), 200)}." if reason else "."
    if status in (401, 403):
        return NoAnswer(message, ModelFailure.WRONG_KEY)
    if status == 404 or status < 400:
        return NoAnswer(message, ModelFailure.WRONG_ADDRESS)
    if status == 402 or "insufficient_quota" in (error.get("code"), error.get("type")):
        return NoAnswer(message, ModelFailure.OUT_OF_CREDIT)
    if status not in (408, 429) and status < 500:
        return NoAnswer(message, ModelFailure.REFUSED)
    wait = amount(headers.get("retry-after"))
    if (milliseconds := amount(headers.get("retry-after-ms"))) is not None:
        wait = milliseconds / 1000
    failure = ModelFailure.RATE_LIMITED if status == 429 else ModelFailure.UNAVAILABLE
    return NoAnswer(message, failure, wait=float(attempt) if wait is None else wait)
