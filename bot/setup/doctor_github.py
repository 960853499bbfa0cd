"""Hold the App as GitHub has it against `app.yml` and the settings. Nothing is changed."""

import uuid
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any

import aiohttp

from bot.github.auth import AppAuth
from bot.github.errors import GitHubError, RequestRefused
from bot.github.signature import sign
from bot.github.transport import ApiCall, Reply, Transport
from bot.manifest import load_manifest
from bot.settings import Settings, web_url
from bot.setup.addresses import is_out_of_reach, is_unencrypted, is_well_formed, typed_url
from bot.setup.diagnosis import Diagnosis
from rules.model.words import code, count, series

LEVELS = {"read": 1, "write": 2, "admin": 3}
# GitHub sends these to every App that may write checks.
AUTOMATIC_EVENTS = {"check_run", "check_suite"}
TIMEOUT = 10


async def examine_github(settings: Settings) -> AsyncIterator[Diagnosis]:
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=TIMEOUT)) as session:
        examination = Examination(settings, session)
        yield await examination.key()
        if not examination.app:
            return
        for topic, step in (
            ("permissions", examination.permissions),
            ("events", examination.events),
            ("webhook", examination.webhook),
            ("server", examination.server),
            ("deliveries", examination.deliveries),
            ("installations", examination.installations),
        ):
            try:
                async for diagnosis in step():
                    yield diagnosis
            except GitHubError as error:
                yield Diagnosis("unknown", topic, str(error))


def _lacking(held: Mapping[str, str], wanted: Mapping[str, str]) -> list[str]:
    return [
        code(f"{name}: {level}")
        for name, level in wanted.items()
        if LEVELS.get(held.get(name, ""), 0) < LEVELS.get(level, 1)
    ]


class Examination:
    def __init__(self, settings: Settings, session: aiohttp.ClientSession) -> None:
        self._settings, self._session = settings, session
        self._transport, self._auth = Transport(session), AppAuth(settings.credentials)
        self._manifest = load_manifest()
        self.app: dict[str, Any] = {}

    async def _get(self, path: str) -> Any:
        return (await self._page(self._settings.api_url + path)).data

    async def _page(self, url: str) -> Reply:
        return await self._transport.send(ApiCall("GET", url, attempts=2), self._auth)

    @property
    def _settings_page(self) -> str:
        owner = self.app.get("owner") or {}
        path = f"/organizations/{owner['login']}" if owner.get("type") == "Organization" else ""
        return f"{web_url(self._settings.api_url)}{path}/settings/apps/{self.app['slug']}"

    async def key(self) -> Diagnosis:
        api_url = self._settings.api_url
        remedy = f"Check that {api_url} is GitHub's API (REAUDIT_GITHUB_API_URL), and in reach."
        try:
            app = await self._get("/app")
        except GitHubError as error:
            if not (isinstance(error, RequestRefused) and error.status in (401, 404)):
                return Diagnosis("unknown", "key", str(error), remedy)
            remedy = f"Check that the App's id and key belong together, and to {api_url}."
            if "'exp'" in str(error) or "'iat'" in str(error):
                remedy = "Set this machine's clock right."
            return Diagnosis("mend", "key", str(error), remedy)
        if not (isinstance(app, dict) and app.get("slug")):
            return Diagnosis("unknown", "key", "the answer does not describe an App", remedy)
        self.app = app
        return Diagnosis("ok", "key", f"GitHub knows it as {code(app['slug'])}, App {app['id']}")

    async def permissions(self) -> AsyncIterator[Diagnosis]:
        held, wanted = self.app["permissions"], self._manifest["default_permissions"]
        page = f"{self._settings_page}/permissions"
        missing, extra = _lacking(held, wanted), _lacking(wanted, held)
        if missing:
            remedy = f"Grant that at {page}, then accept it on each installation."
            yield Diagnosis("mend", "permissions", f"the App lacks {series(missing)}", remedy)
        if extra:
            text = f"reaudit has no use for {series(extra)}"
            yield Diagnosis("note", "permissions", text, f"Take that away at {page}")
        if not missing and not extra:
            yield Diagnosis("ok", "permissions", "all that is needed, and no more")

    def _unheard(self, events: list[str]) -> list[str]:
        wanted = self._manifest["default_events"]
        return [code(event) for event in wanted if event not in {*events, *AUTOMATIC_EVENTS}]

    async def events(self) -> AsyncIterator[Diagnosis]:
        if missing := self._unheard(self.app["events"]):
            remedy = f"Subscribe at {self._settings_page}/permissions"
            yield Diagnosis("mend", "events", f"the App is not sent {series(missing)}", remedy)
        else:
            yield Diagnosis("ok", "events", "all that are needed")

    async def webhook(self) -> AsyncIterator[Diagnosis]:
        try:
            config = await self._get("/app/hook/config")
        except RequestRefused as error:
            if error.status != 404:
                raise
            config = {}
        faults = list(self._webhook_faults(config))
        for text, change in faults:
            yield Diagnosis("mend", "webhook", text, f"{change} at {self._settings_page}")
        if str(config.get("insecure_ssl")) == "1":
            remedy = f"Enable SSL verification at {self._settings_page}"
            yield Diagnosis("note", "webhook", "GitHub does not check the certificate", remedy)
        if not faults and is_unencrypted(config["url"]):
            remedy = f"Give an https address in REAUDIT_PUBLIC_URL and at {self._settings_page}"
            yield Diagnosis("note", "webhook", "GitHub delivers without encryption", remedy)
        if not faults:
            yield Diagnosis("ok", "webhook", f"GitHub delivers to {code(config['url'], 300)}")

    def _webhook_faults(self, config: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
        url, public_url = config.get("url"), self._settings.public_url
        wanted = f"{public_url or 'https://YOUR-SERVER'}/webhook"
        if not url:
            yield "the App has no webhook", f"Make it active, with the URL {wanted},"
            return
        is_wrong = url != wanted if public_url else not url.endswith("/webhook")
        if is_wrong:
            text = f"GitHub delivers to {code(url, 300)}, not to {code(wanted, 300)}"
            yield text, "Mend REAUDIT_PUBLIC_URL, or the webhook URL"
        elif not typed_url(url):
            yield f"{code(url, 300)} is mistyped", "Mend REAUDIT_PUBLIC_URL and the webhook URL"
        elif is_out_of_reach(url, self._settings.api_url):
            yield f"GitHub cannot reach {code(url, 300)}", "Give a public address"
        if not config.get("secret"):
            yield "GitHub signs nothing, so every delivery is refused", "Enter the webhook secret"
        if config.get("content_type", "json") != "json":
            yield "deliveries are not sent as JSON", "Set the content type to JSON"

    async def server(self) -> AsyncIterator[Diagnosis]:
        """A signed ping, to the address in the settings only. It makes no job."""
        if not self._settings.public_url:
            text = "not tried, because its address is unknown"
            yield Diagnosis("note", "server", text, "Set REAUDIT_PUBLIC_URL.")
            return
        if not is_well_formed(self._settings.public_url):
            text = f"its address, {code(self._settings.public_url, 300)}, is mistyped"
            yield Diagnosis("mend", "server", text, "Set REAUDIT_PUBLIC_URL.")
            return
        url = f"{self._settings.public_url}/webhook"
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": "ping",
            "X-GitHub-Delivery": f"doctor-{uuid.uuid4()}",
            "X-Hub-Signature-256": sign(b"{}", self._settings.credentials.webhook_secret),
        }
        remedy = "Check that `reaudit serve` runs, and that the proxy or tunnel leads to it."
        try:
            ping = self._session.post(url, data=b"{}", headers=headers, allow_redirects=False)
            async with ping as response:
                status = response.status
        except (aiohttp.ClientError, TimeoutError):
            # Only a note: many networks cannot reach their own public address.
            yield Diagnosis("note", "server", f"{url} does not answer from here", remedy)
            return
        if status == 200:
            yield Diagnosis("ok", "server", "it accepts a signed ping")
        elif status == 401:
            remedy = "Restart it with these settings, and let no proxy ask GitHub to sign in."
            yield Diagnosis("mend", "server", "it refuses this webhook secret", remedy)
        else:
            yield Diagnosis("mend", "server", f"{url} answers {status}", remedy)

    async def deliveries(self) -> AsyncIterator[Diagnosis]:
        # GitHub's first ping comes before set-up has the secret, and fails as a matter of course.
        rows = await self._get("/app/hook/deliveries?per_page=30")
        rows = [row for row in rows if row["event"] != "ping" or row["status_code"] == 200]
        if not rows:
            yield Diagnosis("ok", "deliveries", "none in the last days")
        elif 200 <= (status := rows[0]["status_code"] or 0) < 300:
            yield Diagnosis("ok", "deliveries", f"the latest arrived, at {rows[0]['delivered_at']}")
        else:
            text = f"the latest failed, at {rows[0]['delivered_at']}: {code(rows[0]['status'])}"
            cause = (
                "Give GitHub and reaudit the same secret"
                if status == 401
                else "Check that the webhook URL leads to a running server"
            )
            remedy = f"{cause}, then redeliver it at {self._settings_page}/advanced"
            yield Diagnosis("mend", "deliveries", text, remedy)

    async def installations(self) -> AsyncIterator[Diagnosis]:
        url: str | None = f"{self._settings.api_url}/app/installations?per_page=100"
        found: list[Any] = []
        while url:
            reply = await self._page(url)
            found, url = found + reply.data, reply.next_url
        faults = [fault for item in found if (fault := self._installation_fault(item))]
        for fault in faults:
            yield fault
        if not found:
            remedy = f"Install it at {self.app['html_url']}/installations/new"
            yield Diagnosis("mend", "installations", "the App is installed nowhere", remedy)
        elif sound := len(found) - len(faults):
            yield Diagnosis("ok", "installations", f"up to date on {count(sound, 'account')}")

    def _installation_fault(self, item: dict[str, Any]) -> Diagnosis | None:
        account = item.get("account") or {}
        name = code(account.get("login") or account.get("slug") or item["id"])
        if item.get("suspended_at"):
            remedy = f"To resume reviews there, lift that at {item['html_url']}"
            return Diagnosis("note", "installations", f"{name} is suspended", remedy)
        # What the App does not ask for yet cannot be accepted.
        unasked = _lacking(self.app["permissions"], self._manifest["default_permissions"])
        unasked += self._unheard(self.app["events"])
        missing = _lacking(item["permissions"], self._manifest["default_permissions"])
        if pending := [p for p in missing + self._unheard(item["events"]) if p not in unasked]:
            text = f"{name} has not accepted {series(pending)}"
            return Diagnosis("mend", "installations", text, f"Its owner can, at {item['html_url']}")
        return None
