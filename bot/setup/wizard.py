"""The routes under `/setup`, which are open until the App has credentials."""

import asyncio
import hmac
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from urllib.parse import urlencode, urlsplit

from aiohttp import web

from bot import logs
from bot.errors import CannotRun
from bot.registration import Store
from bot.settings import base_url
from bot.setup import flow, pages
from bot.setup.flow import IssuedApp, SetupAnswers
from bot.setup.frame import HEADERS
from rules.model.words import code

log = logging.getLogger(__name__)

POLL = 1.0  # seconds between looks for credentials that another replica has stored
START_WAIT = 30.0
MAX_FORM_BYTES = 16_384
MAX_LINK = 4_000  # servers and proxies refuse an address that is much longer
FIELDS = ("owner", "organization", "github", "server", "public_url", "name")


class Wizard:
    def __init__(self, store: Store, api_url: str | None, public_url: str | None) -> None:
        """A URL that is passed is not asked for. Raises CannotRun."""
        self._store, self._api_url, self._public_url = store, api_url, public_url
        try:
            store.prove_writable()
            self._token = store.token()
        except OSError as error:
            raise CannotRun(f"{self._unwritable(error)}.\nCheck REAUDIT_DATA_DIR.") from None
        logs.hide(self._token)
        self._turn = asyncio.Lock()
        self._issued: dict[str, IssuedApp] = {}  # by state, until they are on the disk
        self._registered: dict[str, IssuedApp] = {}  # by state, for a reload of the last page
        self._last_typed: dict[str, str] = {}  # for the printed link, which Back leads to
        self._stored, self._started = asyncio.Event(), asyncio.Event()
        self._failure = "it is still starting; see the server's log."

    def link(self, base: str) -> str:
        return f"{base}/setup?{urlencode({'token': self._token})}"

    async def finished(self) -> None:
        """Wait until there are credentials."""
        while not self._store.is_closed():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stored.wait(), POLL)
            self._stored.clear()

    def report_start(self, failure: str = "") -> None:
        self._failure = failure
        self._started.set()

    async def settle(self) -> None:
        """Before stopping: a code that is being spent must not be spent for nothing."""
        self.report_start("the server was stopped.")
        await self._turn.acquire()

    async def ask(self, request: web.Request) -> web.Response:
        """The form, or with a `state` the page that confirms its answers."""
        query = request.query
        if refusal := self._refusal(query):
            return refusal
        if kept := self._store.resume(query.get("state", "")):
            answers = SetupAnswers(**kept)
            back = self._form_link(answers.as_typed())
            return pages.confirm(answers, flow.manifest_for(answers), query["state"], back)
        typed = _fields(query) or self._last_typed
        if "refused" in query:
            try:
                flow.read_answers(_fields(query), self._api_url, self._public_url)
            except flow.BadAnswers as bad:
                return self._form(_fields(query), bad.faults)
        return self._form(typed, faults={})

    async def answer(self, request: web.Request) -> web.Response:
        """Redirects, so that Back and Reload never ask the browser to send the form again."""
        try:
            posted = await request.clone(client_max_size=MAX_FORM_BYTES).post()
        except (ValueError, LookupError):
            raise web.HTTPBadRequest(text="The form could not be read.\n") from None
        form = {name: value for name, value in posted.items() if isinstance(value, str)}
        if refusal := self._refusal(form):
            return refusal
        self._last_typed = typed = _fields(form)
        try:
            answers = flow.read_answers(typed, self._api_url, self._public_url)
            answers = replace(answers, browser_url=_browser_base(request, answers))
            state = self._store.begin(asdict(answers))
        except flow.BadAnswers as bad:
            link = self._form_link(typed | {"refused": "yes"})
            return _see_other(link) if len(link) <= MAX_LINK else self._form(typed, bad.faults)
        except OSError as error:
            return pages.try_again(self._unwritable(error), self._form_link(typed))
        return _see_other(self._form_link({"state": state}))

    async def callback(self, request: web.Request) -> web.Response:
        state, secret_code = request.query.get("state", ""), request.query.get("code", "")
        async with self._turn:
            is_reload = state in self._registered
            obstacle = None if is_reload else await self._register(state, secret_code)
        if obstacle is not None:
            return obstacle
        with suppress(TimeoutError):
            await asyncio.wait_for(self._started.wait(), START_WAIT)
        issued = self._registered[state]
        return pages.done(issued, self._store.path, self._failure, is_reload=is_reload)

    async def _register(self, state: str, secret_code: str) -> web.Response | None:
        """None once the credentials are stored, or else the page that says what is in the way."""
        again = "?" + urlencode({"code": secret_code, "state": state})
        outcome = self._issued.get(state) or await self._redeem(state, secret_code, again)
        if isinstance(outcome, web.Response):
            return outcome
        self._issued[state] = outcome
        try:
            self._store.save(outcome.registration)
        except OSError as error:
            log.error("the credentials are only in memory: %s", self._unwritable(error))
            return pages.not_stored(outcome, self._store.path, str(error.strerror), again)
        self._registered[state] = self._issued.pop(state)
        log.info("the App is registered; its credentials are in %s", self._store.path)
        self._stored.set()
        return None

    async def _redeem(self, state: str, secret_code: str, again: str) -> IssuedApp | web.Response:
        if self._store.is_closed():
            return pages.closed()
        kept = self._store.resume(state)
        if kept is None:
            return pages.forbidden()
        answers = SetupAnswers(**kept)
        try:
            self._store.prove_writable()  # first, because GitHub issues the key only once
        except OSError as error:
            return pages.try_again(self._unwritable(error), again)
        try:
            issued = await flow.convert(answers, secret_code)
        except flow.CodeUnanswered as error:
            return pages.try_again(str(error), again)
        except flow.CodeRefused as error:
            start = "../" + self._form_link(answers.as_typed())
            return pages.code_refused(str(error), answers, start)
        logs.hide(issued.registration.webhook_secret)
        return issued

    def _refusal(self, given: Mapping[str, str]) -> web.Response | None:
        if self._store.is_closed() or self._started.is_set():
            return pages.closed()
        token = given.get("token", "").encode(errors="replace")
        return None if hmac.compare_digest(token, self._token.encode()) else pages.forbidden()

    def _form_link(self, query: Mapping[str, str]) -> str:
        """Relative, because a proxy may serve the App under a path."""
        return "setup?" + urlencode({"token": self._token, **query}, errors="replace")

    def _form(self, typed: Mapping[str, str], faults: Mapping[str, str]) -> web.Response:
        return pages.SetupForm(typed, faults).page(self._token, self._api_url, self._public_url)

    def _unwritable(self, error: OSError) -> str:
        return (
            f"The data folder {code(self._store.folder, 500)} cannot be written: {error.strerror}"
        )


def routes(wizard: Wizard | None) -> list[web.RouteDef]:
    async def closed(request: web.Request) -> web.Response:
        return pages.closed()

    return [
        web.get("/setup", wizard.ask if wizard else closed),
        web.post("/setup", wizard.answer if wizard else closed),
        web.get("/setup/callback", wizard.callback if wizard else closed, allow_head=False),
    ]


def _fields(given: Mapping[str, str]) -> dict[str, str]:
    return {name: given[name] for name in FIELDS if given.get(name)}


def _see_other(link: str) -> web.Response:
    return web.Response(status=303, headers={**HEADERS, "Location": link})


def _browser_base(request: web.Request, answers: SetupAnswers) -> str:
    """Where the browser found this server, which need not be where GitHub does."""
    origin = base_url(request.headers.get("Origin", "")) or f"{request.scheme}://{request.host}"
    is_public = urlsplit(answers.public_url).netloc == origin.partition("://")[2]
    return answers.public_url if is_public else origin
