"""The routes under `/setup`, which are open until the App has credentials."""

import asyncio
import hmac
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from urllib.parse import urlencode, urlsplit

from aiohttp import web

from bot import logs
from bot.errors import CannotRun
from bot.registration import Store
from bot.settings import base_url
from bot.setup import flow, pages
from bot.setup.flow import Answers, Issued
from rules.model.words import code

log = logging.getLogger(__name__)

POLL = 1.0  # seconds between looks for credentials that another replica has stored
START_WAIT = 30.0
MAX_FORM_BYTES = 16_384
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
        self._issued: dict[str, Issued] = {}  # by state, until they are on the disk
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
        if refusal := self._refusal(request.query):
            return refusal
        return self._form(request.query, {})

    async def answer(self, request: web.Request) -> web.Response:
        try:
            posted = await request.clone(client_max_size=MAX_FORM_BYTES).post()
        except (ValueError, LookupError):
            raise web.HTTPBadRequest(text="The form could not be read.\n") from None
        form = {name: value for name, value in posted.items() if isinstance(value, str)}
        if refusal := self._refusal(form):
            return refusal
        back = "setup?" + urlencode({k: form[k] for k in ("token", *FIELDS) if form.get(k)})
        try:
            answers = flow.read_answers(form, self._api_url, self._public_url)
            state = self._store.begin(asdict(answers))
        except flow.BadAnswers as bad:
            return self._form(form, bad.faults)
        except OSError as error:
            return pages.try_again(self._unwritable(error), back)
        manifest = flow.manifest_for(answers, f"{_browser_base(request, answers)}/setup/callback")
        return pages.confirm(answers, manifest, state, back)

    async def callback(self, request: web.Request) -> web.Response:
        state, secret_code = request.query.get("state", ""), request.query.get("code", "")
        again = "?" + urlencode({"code": secret_code, "state": state})
        async with self._turn:
            outcome = self._issued.get(state) or await self._redeem(state, secret_code, again)
            if isinstance(outcome, web.Response):
                return outcome
            self._issued[state] = outcome
            try:
                self._store.save(outcome.registration)
            except OSError as error:
                log.error("the credentials are only in memory: %s", self._unwritable(error))
                return pages.not_stored(outcome, self._store.path, str(error.strerror), again)
            del self._issued[state]
        log.info("the App is registered; its credentials are in %s", self._store.path)
        self._stored.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._started.wait(), START_WAIT)
        return pages.done(outcome, self._store.path, self._failure)

    async def _redeem(self, state: str, secret_code: str, again: str) -> Issued | web.Response:
        if self._store.is_closed():
            return pages.closed()
        kept = self._store.resume(state)
        if kept is None:
            return pages.forbidden()
        answers = Answers(**kept)
        try:
            self._store.prove_writable()  # first, because GitHub issues the key only once
        except OSError as error:
            return pages.try_again(self._unwritable(error), again)
        try:
            issued = await flow.convert(answers, secret_code)
        except flow.NoAnswer as error:
            return pages.try_again(str(error), again)
        except flow.CodeRefused as error:
            return pages.code_refused(str(error), answers, self.link(".."))
        logs.hide(issued.registration.webhook_secret)
        return issued

    def _refusal(self, given: Mapping[str, str]) -> web.Response | None:
        if self._store.is_closed() or self._started.is_set():
            return pages.closed()
        token = given.get("token", "").encode(errors="replace")
        return None if hmac.compare_digest(token, self._token.encode()) else pages.forbidden()

    def _form(self, typed: Mapping[str, str], faults: Mapping[str, str]) -> web.Response:
        return pages.Form(typed, faults).page(self._token, self._api_url, self._public_url)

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


def _browser_base(request: web.Request, answers: Answers) -> str:
    """Where the browser found this server, which need not be where GitHub does."""
    origin = base_url(request.headers.get("Origin", "")) or f"{request.scheme}://{request.host}"
    is_public = urlsplit(answers.public_url).netloc == origin.partition("://")[2]
    return answers.public_url if is_public else origin
