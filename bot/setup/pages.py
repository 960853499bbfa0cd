"""The set-up pages."""

import base64
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from aiohttp import web

from bot.render.html.markup import Html, join, message, tag
from bot.settings import web_url
from bot.setup.addresses import is_unencrypted
from bot.setup.flow import MAX_NAME, IssuedApp, SetupAnswers
from bot.setup.frame import page, paragraph
from rules.model.words import code, series


def _page(status: int, title: str, *content: str, step: int = 0) -> web.Response:
    kicker = f"reaudit set-up · step {step} of 3" if step else "reaudit set-up"
    return page(title, *content, kicker=kicker, status=status)


def _button(text: str, href: str) -> Html:
    return tag("a", text, href=href, class_="button")


def _hidden(name: str, value: str) -> Html:
    return tag("input", type="hidden", name=name, value=value)


class SetupForm:
    """The questions, with what was typed and what is wrong with it."""

    def __init__(self, typed: Mapping[str, str], faults: Mapping[str, str]) -> None:
        self._typed, self._faults = typed, faults

    def page(self, token: str, api_url: str | None, public_url: str | None) -> web.Response:
        owner = self._either(
            name="owner",
            legend="Who will own the App?",
            choices={"user": "My own account", "organization": "An organisation"},
            detail=self._field("organization", "Organisation name", placeholder="acme"),
        )
        github = self._either(
            name="github",
            legend="Which GitHub?",
            choices={
                "github.com": "github.com",
                "enterprise": "GitHub Enterprise (Server, or ghe.com)",
            },
            detail=self._field(
                "server", "Server address", placeholder="https://github.example.com"
            ),
        )
        if api_url:
            github = self._fixed("server", "GitHub", web_url(api_url), "REAUDIT_GITHUB_API_URL")
        hint = "Where GitHub reaches this server. On a laptop, a tunnel's address."
        address = self._field(
            "public_url", "Public URL", hint, placeholder="https://reaudit.example.com", required=""
        )
        if public_url:
            address = self._fixed("public_url", "Public URL", public_url, "REAUDIT_PUBLIC_URL")
        hint = "Shown as the author of its comments. If empty, one is chosen for you."
        name = self._field("name", "App name (optional)", hint, maxlength=MAX_NAME)
        parts = _hidden("token", token), owner, github, address, name, tag("button", "Continue")
        return _page(
            400 if self._faults else 200,
            "Register the GitHub App",
            paragraph("The App can be installed on the repositories of the account that owns it."),
            tag("form", *parts, method="post", action="setup"),
            step=1,
        )

    def _either(self, name: str, legend: str, choices: dict[str, str], detail: Html) -> Html:
        """A question with two choices, and a field for the detail that the second one needs."""
        usual, other = choices
        chosen = other if self._typed.get(name) == other else usual
        labels = []
        for value, text in choices.items():
            checked = "" if value == chosen else None
            radio = tag("input", type="radio", name=name, value=value, checked=checked)
            kind = "choice usual" if value == usual else "choice"
            labels.append(tag("label", radio, text, class_=kind))
        return tag("fieldset", tag("legend", legend), *labels, detail)

    def _fixed(self, name: str, label: str, value: str, setting: str) -> Html:
        return self._field(name, label, f"Set by `{setting}`.", value=value, readonly="")

    def _field(self, name: str, label: str, hint: str = "", **more: object) -> Html:
        notes = {"hint": hint, "fault": self._faults.get(name, "")}
        notes = {kind: text for kind, text in notes.items() if text}
        attributes = {
            "value": self._typed.get(name),
            "aria_describedby": " ".join(f"{name}-{kind}" for kind in notes) or None,
            "aria_invalid": "true" if name in self._faults else None,
            "autofocus": "" if name == next(iter(self._faults), None) else None,
        } | more
        return tag(
            "div",
            tag("label", label, for_=name),
            *(tag("p", message(t), id=f"{name}-{kind}", class_=kind) for kind, t in notes.items()),
            tag("input", type="text", id=name, name=name, spellcheck="false", **attributes),
            class_="field",
        )


def confirm(answers: SetupAnswers, manifest: dict[str, Any], state: str, back: str) -> web.Response:
    def may(level: str) -> str:
        permissions = manifest["default_permissions"].items()
        return series([name.replace("_", " ") for name, held in permissions if held == level])

    facts = {
        "Name": answers.name,
        "Owner": answers.organization or "your own account",
        "GitHub": web_url(answers.api_url),
        "Webhook": answers.webhook_url,
        "Writes": may("write"),
        "Reads": may("read"),
    }
    return _page(
        200,
        "Create it on GitHub",
        tag("dl", *(join([tag("dt", key), tag("dd", value)]) for key, value in facts.items())),
        *(tag("p", message(text), class_="warning", role="alert") for text in _warnings(answers)),
        paragraph(
            "GitHub asks you to confirm, and then sends you back here. "
            "If it says that the name is taken, change the name on its page."
        ),
        tag(
            "form",
            _hidden("manifest", json.dumps(manifest)),
            tag("button", "Continue to GitHub"),
            tag("a", "Change the answers", href=back),
            method="post",
            action=f"{answers.apps_page}/new?{urlencode({'state': state})}",
        ),
        step=2,
    )


def _warnings(answers: SetupAnswers) -> Iterator[str]:
    if is_unencrypted(answers.public_url):
        yield (
            f"GitHub will send events to {code(answers.public_url)} without encryption, and they "
            "hold the text of pull requests and comments. Use `https` if you can."
        )
    if is_unencrypted(answers.api_url):
        yield (
            f"The App's key and your code will come from {code(web_url(answers.api_url))} without "
            "encryption. Use `https` if you can."
        )


def done(issued: IssuedApp, path: Path, failure: str, *, is_reload: bool) -> web.Response:
    """The last page. `failure` says why the App has not started, if it has not."""
    stored = f"The credentials are in {code(path, 500)}, readable by its owner only. Back it up."
    return _page(
        500 if failure else 200,
        f"{issued.name} is registered",
        paragraph(stored),
        paragraph(f"The App has not started: {failure}" if failure else "The App is running."),
        _secret_to_paste(issued, is_reload) if issued.has_own_secret else "",
        paragraph(
            "Set-up is now closed. Install the App, "
            "then try it on an open pull request with `reaudit doctor OWNER/REPO#N`."
        ),
        _button("Install on repositories", issued.install_url),
        step=3,
    )


def _secret_to_paste(issued: IssuedApp, is_reload: bool) -> Html:
    """How to give GitHub the secret, which is shown once: this address stays in the history."""
    secret = f"`{issued.registration.webhook_secret}`"
    if is_reload:
        secret = "It is `webhook_secret` in the credentials file."
    settings = tag("a", "the App's settings", href=issued.settings_url)
    return join(
        [
            tag("h2", "First, give GitHub the webhook secret"),
            paragraph("GitHub issued none, so one was made. Webhooks fail until GitHub has it."),
            paragraph(secret),
            tag("p", "Paste it into ", settings, "."),
        ]
    )


def not_stored(issued: IssuedApp, path: Path, reason: str, again: str) -> web.Response:
    file = base64.b64encode(issued.registration.encode()).decode()
    download = tag(
        "a",
        "Download the credentials",
        href=f"data:application/json;base64,{file}",
        download=path.name,
    )
    return _page(
        500,
        "The credentials are not stored yet",
        paragraph(f"GitHub has issued them, but {code(path, 500)} cannot be written: {reason}."),
        paragraph(
            "The server holds them until it stops. Mend the folder and try again, "
            "or download them and put the file there yourself, with mode 600."
        ),
        tag("p", _button("Try again", again), download),
    )


def try_again(reason: str, again: str) -> web.Response:
    advice = "Nothing is stored yet. GitHub keeps a registration open for an hour."
    return _page(
        503,
        "Set-up could not go on",
        paragraph(f"{reason}."),
        paragraph(advice),
        _button("Try again", again),
    )


def code_refused(reason: str, answers: SetupAnswers, start: str) -> web.Response:
    return _page(
        400,
        "GitHub did not accept the code",
        paragraph(f"{reason}. A code works once, and for an hour."),
        tag(
            "p",
            "If the App is among ",
            tag("a", "your Apps on GitHub", href=answers.apps_page),
            ", delete it to free its name. Then start again.",
        ),
        _button("Start again", start),
    )


def forbidden() -> web.Response:
    advice = "Open the whole link that `reaudit serve` printed as it started, and go on from there."
    return _page(403, "This link is not valid", paragraph(advice))


def closed() -> web.Response:
    advice = (
        "This server has its credentials. `reaudit doctor` checks them, "
        "and gives the link to install the App if it is installed nowhere."
    )
    return _page(404, "Set-up is closed", paragraph(advice))
