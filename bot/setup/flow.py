"""GitHub's manifest flow: what is asked, what is sent, and what comes back for the code."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp

from bot.github.transport import API_VERSION
from bot.manifest import load_manifest
from bot.registration import Registration
from bot.settings import GITHUB_API, base_url, web_url
from bot.setup.addresses import api_url_of, is_out_of_reach, typed_url
from rules.model.words import code as quoted

LOGIN = re.compile(r"[A-Za-z0-9][\w-]{0,38}", re.ASCII)
CODE = re.compile(r"[\w-]{1,200}", re.ASCII)
MAX_NAME = 34
TIMEOUT = 30


@dataclass(frozen=True)
class SetupAnswers:
    name: str
    organization: str  # empty for the user's own account
    api_url: str
    public_url: str
    browser_url: str = ""  # where the browser found this server, if GitHub finds it elsewhere

    def as_typed(self) -> dict[str, str]:
        """The form's fields that give these answers."""
        typed = {"name": self.name, "public_url": self.public_url}
        if self.organization:
            typed |= {"owner": "organization", "organization": self.organization}
        if self.api_url != GITHUB_API:
            typed |= {"github": "enterprise", "server": web_url(self.api_url)}
        return typed

    @property
    def webhook_url(self) -> str:
        return f"{self.public_url}/webhook"

    @property
    def apps_page(self) -> str:
        owner = f"/organizations/{self.organization}" if self.organization else ""
        return f"{web_url(self.api_url)}{owner}/settings/apps"


class BadAnswers(Exception):
    def __init__(self, faults: dict[str, str]) -> None:
        self.faults = faults  # by field


class CodeRefused(Exception):
    """The code will never work. The text is GitHub's reason."""


class CodeUnanswered(Exception):
    """The code may still work. The text says what happened."""


@dataclass(frozen=True)
class IssuedApp:
    registration: Registration
    name: str
    install_url: str
    settings_url: str
    has_own_secret: bool  # GitHub issued none, so it has yet to be told this one


def read_answers(
    form: Mapping[str, str], api_url: str | None, public_url: str | None
) -> SetupAnswers:
    """The checked answers. A URL that is passed is a setting, and wins. Raises BadAnswers."""
    faults = {}
    organization = form.get("organization", "").strip().removeprefix("@")
    if form.get("owner") != "organization":
        if organization:
            faults["organization"] = "Choose “An organisation” above, or leave this empty."
    elif not LOGIN.fullmatch(organization):
        faults["organization"] = "Give the organisation's name as it appears in its URL."
    server = form.get("server", "").strip()
    if not api_url and form.get("github") == "enterprise":
        if url := typed_url(server):
            api_url = api_url_of(url)
        else:
            faults["server"] = "Give the server's address, such as `https://github.example.com`."
    elif not api_url and server:
        faults["server"] = "Choose “GitHub Enterprise” above, or leave this empty."
    api_url = api_url or GITHUB_API
    public_url = typed_url(public_url or form.get("public_url", "")) or ""
    # People paste the webhook's address, or this page's.
    public_url = re.sub("(?<!/)/(webhook|setup)$", "", public_url)
    if fault := _public_url_fault(public_url, None if "server" in faults else api_url):
        faults["public_url"] = fault
    name = " ".join(form.get("name", "").split())
    if len(name) > MAX_NAME or not name.isprintable():
        faults["name"] = f"GitHub allows {MAX_NAME} printable characters."
    if faults:
        raise BadAnswers(faults)
    # A name is unique across GitHub, so the bare one is likely to be taken.
    name = name or f"{load_manifest()['name']}-{organization or secrets.token_hex(3)}"[:MAX_NAME]
    return SetupAnswers(
        name=name, organization=organization, api_url=api_url, public_url=public_url
    )


def _public_url_fault(url: str, api_url: str | None) -> str | None:
    if not url:
        return "Give an address such as `https://reaudit.example.com`."
    if api_url and is_out_of_reach(url, api_url):
        return f"GitHub cannot reach {quoted(url)}. Use a public address, or a tunnel's."
    if api_url and api_url_of(url) == api_url:
        return "That is GitHub's address. Give the address of this server."
    return None


def manifest_for(answers: SetupAnswers) -> dict[str, Any]:
    return load_manifest() | {
        "name": answers.name,
        "url": answers.public_url,
        "hook_attributes": {"url": answers.webhook_url, "active": True},
        "redirect_url": f"{answers.browser_url or answers.public_url}/setup/callback",
    }


async def convert(answers: SetupAnswers, code: str) -> IssuedApp:
    """What GitHub issues for the code, which works once. Raises CodeRefused and CodeUnanswered."""
    if not CODE.fullmatch(code):
        raise CodeRefused("GitHub sent no usable code")
    status, data = await _post(f"{answers.api_url}/app-manifests/{code}/conversions")
    if not (data.get("id") and isinstance(data.get("pem"), str)):
        reason = f"GitHub answered {status}"
        reason += f": {quoted(data['message'], 300)}" if data.get("message") else ""
        raise CodeRefused(reason) if status in (404, 410, 422) else CodeUnanswered(reason)
    secret = data.get("webhook_secret")
    registration = Registration(
        app_id=str(data["id"]),
        private_key=data["pem"],
        webhook_secret=secret or secrets.token_hex(32),
        api_url=answers.api_url,
        public_url=answers.public_url,
    )
    # The name may have been changed at GitHub, so the links follow the reply.
    page = base_url(str(data.get("html_url")))
    slug = str(data.get("slug"))
    return IssuedApp(
        registration,
        name=str(data.get("name") or answers.name),
        install_url=f"{page}/installations/new" if page else answers.apps_page,
        settings_url=answers.apps_page + (f"/{slug}" if CODE.fullmatch(slug) else ""),
        has_own_secret=not secret,
    )


async def _post(url: str) -> tuple[int, dict[str, Any]]:
    headers = {
        "accept": "application/vnd.github+json",
        "user-agent": "reaudit",
        "x-github-api-version": API_VERSION,
    }
    timeout = aiohttp.ClientTimeout(total=TIMEOUT)
    try:
        async with aiohttp.request(
            "POST", url, headers=headers, timeout=timeout, allow_redirects=False
        ) as response:
            try:
                data = await response.json(content_type=None)
            except ValueError:
                data = None
    except aiohttp.ClientConnectorError as error:
        raise CodeUnanswered(f"This server cannot reach GitHub: {quoted(error, 300)}") from None
    except (aiohttp.ClientError, TimeoutError):
        raise CodeUnanswered("GitHub did not answer") from None
    return response.status, data if isinstance(data, dict) else {}
