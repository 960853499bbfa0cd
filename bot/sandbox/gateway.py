"""The path of every API request: log, inject faults, authenticate, meter, validate, answer."""

import asyncio
import contextlib
import hashlib
import inspect
import json
from collections.abc import Callable
from typing import Any

from aiohttp import web

from bot.sandbox import auth
from bot.sandbox.faults import InjectedFault, Kind
from bot.sandbox.graph import execute
from bot.sandbox.hub import Hub
from bot.sandbox.limits import PRIMARY, SECONDARY, Meter
from bot.sandbox.model import Exchange, Json, Refusal
from bot.sandbox.rest import apps, checks, comments, contents, pulls, reviews
from bot.sandbox.rest.routing import APP, NOBODY, RestCall, Route, RouteTable

# `contents` is last because its commits/{ref} would swallow the routes below that path.
ROUTES = RouteTable(r for m in (apps, checks, pulls, reviews, comments, contents) for r in m.routes)
API_VERSION = "2022-11-28"
# Faults that take something out of a good GraphQL reply.
SPOILERS: dict[Kind, Callable[[Json], Json]] = {
    "graphql-partial": execute.spoil,
    "graphql-no-author": execute.spoil_authors,
}
ERROR_PAGE = "<!DOCTYPE html><html><title>Unicorn!</title><p>No server is available.</p></html>"


class Gateway:
    """Answers one request."""

    def __init__(self, hub: Hub, http: web.Request) -> None:
        self.hub, self.http = hub, http
        url = hub.web_url + http.raw_path.partition("?")[0]
        self.graphql = url == hub.graphql_url and http.method == "POST"
        inside = url.startswith(hub.api_url + "/")
        root = hub.api_url if inside else hub.web_url
        path = "/graphql" if self.graphql else url.removeprefix(root)
        self.match = ROUTES.find(http.method, path) if inside else None
        route = self.match[0].path if self.match else path
        agent = http.headers.get("User-Agent", "")
        self.request = Exchange(http.method, route, path, dict(http.query), agent)
        self.resource = "graphql" if self.graphql else "core"
        self.authorization = http.headers.get("Authorization", "")
        token = hub.tokens.get(self.authorization.partition(" ")[2])
        self.meter: Meter | None = hub.meters[token.installation.id] if token else None
        self.request.installation_id = token.installation.id if token else None
        self.raw = b""

    async def respond(self) -> web.Response:
        self.raw = await self.http.read()
        with contextlib.suppress(ValueError):
            body = json.loads(self.raw)
            json.dumps(body, ensure_ascii=False).encode()  # A lone surrogate is not valid JSON.
            self.request.body = body
        self.hub.requests.append(self.request)
        if self.meter:
            self.meter.active += 1
        try:
            await asyncio.sleep(0)  # Let requests that arrived together be seen together.
            return await self._with_faults(self.hub.faults.draw(self.request))
        finally:
            if self.meter:
                self.meter.active -= 1

    async def _with_faults(self, faults: list[InjectedFault]) -> web.Response:
        failure = next((fault for fault in faults if not callable(fault.kind)), None)
        await _run_hooks(faults, after=False)
        if failure and not failure.after and failure.kind not in SPOILERS:
            return await self._fail(failure)
        response = self._answer()
        await _run_hooks(faults, after=True)
        return await self._fail(failure) if failure else response

    def _answer(self) -> web.Response:
        try:
            self._check_envelope()
            if self.graphql:
                token = auth.require_token(self.hub, self.authorization)
                return self._json(200, execute.run(self.hub, token, self.request))
            if self.match is None:
                self.request.refusal = "no such route"
                raise Refusal(404, "Not Found")
            return self._rest(*self.match)
        except Refusal as refusal:
            if _is_mistake(refusal):
                self.request.refusal = " ".join(map(str, refusal.args))
            return self._refuse(refusal)

    def _check_envelope(self) -> None:
        headers = self.http.headers
        if not headers.get("User-Agent"):
            raise Refusal(403, "Please make sure your request has a User-Agent header")
        if headers.get("X-GitHub-Api-Version", API_VERSION) != API_VERSION:
            raise Refusal(400, "The version in X-GitHub-Api-Version is not supported")
        if self.raw and self.request.body is None:
            raise Refusal(400, "Problems parsing JSON")
        if any(kind in headers.get("Accept", "") for kind in (".diff", ".patch", ".raw", ".sha")):
            raise Refusal(406, "The sandbox answers in JSON only")

    def _rest(self, route: Route, params: dict[str, str]) -> web.Response:
        call = RestCall(self.hub, self.request, params, route.status)
        if route.needs == APP:
            auth.require_app(self.hub, self.authorization)
        elif route.needs != NOBODY:
            token = auth.require_token(self.hub, self.authorization)
            assert self.meter
            self.meter.charge("core", write=route.method != "GET", creates=route.method == "POST")
            call.repo = auth.visible_repo(self.hub, token, params["owner"], params["repo"])
            auth.require_permission(token, call.repo, route.needs)
        route.validate(self.request)
        reply = route.handler(call)
        return self._json(call.status, reply, call.headers)

    def _refuse(self, refusal: Refusal) -> web.Response:
        if refusal.status in (502, 503, 504):
            self.request.status, self.request.reply = refusal.status, None
            return web.Response(status=refusal.status, text=ERROR_PAGE, content_type="text/html")
        if self.graphql and refusal.args[0] == PRIMARY:
            errors = [{"type": "RATE_LIMITED", "message": PRIMARY}]
            return self._json(200, {"errors": errors}, refusal.headers)
        if refusal.status == 200:  # GraphQL's secondary limit, which has no `type`
            return self._json(200, {"errors": [{"message": refusal.args[0]}]}, refusal.headers)
        return self._json(refusal.status, refusal.body, refusal.headers)

    def _json(self, status: int, reply: Any, extra: dict[str, str] | None = None) -> web.Response:
        body, headers = json.dumps(reply).encode(), {"X-GitHub-Request-Id": "5A4D:B0C5"}
        if status == 200 and self.request.method == "GET":
            # An ETag holds for one token only.
            digest = hashlib.sha1(self.authorization.encode() + body).hexdigest()
            headers["ETag"] = f'W/"{digest}"'
            if self.http.headers.get("If-None-Match") == headers["ETag"]:
                status = 304
                reply, body = None, b""
                if self.meter:
                    self.meter.used["core"] -= 1
        if self.meter:
            headers |= self.meter.headers(self.resource)
        self.request.status, self.request.reply = status, reply
        headers |= {"Content-Type": "application/json; charset=utf-8"} | (extra or {})
        return web.Response(status=status, body=body, headers=headers)

    async def _fail(self, fault: InjectedFault) -> web.Response:
        self.request.injected = True
        if fault.kind == "graphql-error":
            return self._json(200, execute.spoil(None))
        if fault.kind in SPOILERS:
            return self._json(200, SPOILERS[fault.kind](self.request.reply))
        if fault.kind not in ("drop", "hang"):
            return self._refuse(fault.refusal(self.hub.clock.now()))
        self.request.status, self.request.reply = 0, None
        until = self.hub.clock.now()
        if fault.kind == "hang":
            until += self.hub.limits.hang_seconds
        while self.http.transport and self.hub.clock.now() < until:  # noqa: ASYNC110
            await asyncio.sleep(0.01)  # The clock may jump, so it is polled.
        if self.http.transport:
            self.http.transport.abort()
        return web.Response()


async def _run_hooks(faults: list[InjectedFault], *, after: bool) -> None:
    for fault in faults:
        if callable(fault.kind) and fault.after == after:
            result = fault.kind()
            if inspect.isawaitable(result):
                await result


def _is_mistake(refusal: Refusal) -> bool:
    """Whether the client is to blame. Missing things, limits and lag meet a correct one too."""
    expected = refusal.status in (404, 409) or refusal.args[0] in (PRIMARY, SECONDARY)
    return not (expected or isinstance(refusal, auth.Lapsed))
