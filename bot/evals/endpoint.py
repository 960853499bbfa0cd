"""One question to Anthropic's Messages API or an OpenAI-compatible Chat Completions API."""

import json
import time
from dataclasses import dataclass, field
from email.message import Message
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from rules.evals.secrets import MASK, mask
from rules.evals.traces.values import Record, amount, decoded, mapping, mappings, prose, text
from rules.model.words import code

APIS = ("anthropic", "openai")
LOOPBACK = ("127.0.0.1", "localhost", "::1")
ATTEMPTS = 3
TIMEOUT = 60
LONGEST_WAIT = 60
LARGEST_REPLY = 1 << 20


class NoAnswer(Exception):
    def __init__(self, message: str, is_final: bool = False, wait: float | None = None) -> None:
        super().__init__(message)
        self.is_final = is_final  # asking about another run will not help
        self.wait = wait  # seconds after which asking again may


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would take the key to a host that the user did not name."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


@dataclass(frozen=True)
class Endpoint:
    url: str
    api: str
    model: str
    key: str = field(repr=False)

    def ask(self, instructions: str, question: str) -> str:
        """Raises NoAnswer."""
        request = self._request(instructions, question)
        for attempt in range(1, ATTEMPTS):
            try:
                return self._send(request, attempt)
            except NoAnswer as error:
                if error.wait is None or error.wait > LONGEST_WAIT:
                    raise
                time.sleep(error.wait)
        return self._send(request, ATTEMPTS)

    def _request(self, instructions: str, question: str) -> Request:
        headers = {"content-type": "application/json", "user-agent": "reaudit"}
        messages = [{"role": "user", "content": question}]
        body: Record = {"model": self.model, "messages": messages}
        if self.api == "anthropic":
            route, secret = "/messages", {"x-api-key": self.key}
            headers["anthropic-version"] = "2023-06-01"
            body |= {"system": instructions, "max_tokens": 2048}
        else:
            # No token cap: compatible servers disagree on its name.
            route, secret = "/chat/completions", {"authorization": f"Bearer {self.key}"}
            messages.insert(0, {"role": "system", "content": instructions})
        url = urlsplit(self.url)
        base = url.path.rstrip("/").removesuffix(route)
        if not base or (self.api == "anthropic" and not base.endswith("/v1")):
            base += "/v1"
        headers |= secret if self.key else {}
        return Request(url._replace(path=base + route).geturl(), json.dumps(body).encode(), headers)

    def _send(self, request: Request, attempt: int) -> str:
        proxies = ProxyHandler({} if urlsplit(self.url).hostname in LOOPBACK else None)
        try:
            try:
                response = build_opener(proxies, _NoRedirects).open(request, timeout=TIMEOUT)
            except HTTPError as error:
                response = error
            with response:
                said = response.read(LARGEST_REPLY).decode(errors="replace")
        except (OSError, HTTPException, ValueError) as error:
            reason = code(getattr(error, "reason", error))
            raise NoAnswer(f"The endpoint did not answer: {reason}. Check --judge-url.") from None
        # Providers quote a wrong key back.
        reply = mapping(decoded(said.replace(self.key, MASK) if len(self.key) > 7 else said))
        if response.status != 200 or not reply:  # such as the web page at a wrong URL
            raise _refusal(response.status, response.headers, reply, attempt)
        if self.api == "anthropic":
            return prose(reply.get("content"))
        choices = mappings(reply.get("choices"))
        return prose(mapping(choices[0].get("message")).get("content")) if choices else ""


def _refusal(status: int, headers: Message, reply: Record, attempt: int) -> NoAnswer:
    error = mapping(reply.get("error"))
    reason = text(error.get("message")) or text(reply.get("error"))
    message = f"The endpoint answered {status}"
    message += f": {code(mask(reason[:2000]), 200)}." if reason else "."
    if status in (401, 403):
        return NoAnswer(f"{message} Check REAUDIT_JUDGE_KEY.", is_final=True)
    if status == 404 or status < 400:
        return NoAnswer(f"{message} Check --judge-url and --judge-model.", is_final=True)
    if status == 402 or "insufficient_quota" in (error.get("code"), error.get("type")):
        return NoAnswer(message, is_final=True)
    if status not in (408, 429) and status < 500:
        return NoAnswer(message)
    wait = amount(headers.get("retry-after"))
    if (milliseconds := amount(headers.get("retry-after-ms"))) is not None:
        wait = milliseconds / 1000
    return NoAnswer(message, wait=float(attempt) if wait is None else wait)
