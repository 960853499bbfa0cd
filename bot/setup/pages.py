"""The set-up pages. They have no script and load nothing."""

import base64
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from aiohttp import web

from bot.render.html.markup import Html, join, message, tag
from bot.setup.flow import MAX_NAME, Answers, Issued, web_url
from rules.model.words import code, series

STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
STYLE_HASH = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
HEADERS = {
    # No form-action: it would also block GitHub's redirect to a company's sign-in page.
    "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{STYLE_HASH}'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "strict-origin",  # the address holds the token
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


def _page(status: int, title: str, *content: str, step: int = 0) -> web.Response:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · reaudit"),
        tag("style", Html(STYLE)),
    )
    place = tag("p", "reaudit set-up" + (f" · step {step} of 3" if step else ""), class_="step")
    body = tag("body", tag("main", place, tag("h1", title), *content))
    text = "<!DOCTYPE html>" + tag("html", head, body, lang="en")
    return web.Response(status=status, text=text, content_type="text/html", headers=HEADERS)


def _p(text: str) -> Html:
    return tag("p", message(text))


def _button(text: str, href: str) -> Html:
    return tag("a", text, href=href, class_="button")


def _hidden(name: str, value: str) -> Html:
    return tag("input", type="hidden", name=name, value=value)


class Form:
    """The questions, with what was typed and what is wrong with it."""

    def __init__(self, typed: Mapping[str, str], faults: Mapping[str, str]) -> None:
        self._typed, self._faults = typed, faults

    def page(self, token: str, api_url: str | None, public_url: str | None) -> web.Response:
        owner = self._either(
            ("owner", "Who will own the App?"),
            {"user": "My own account", "organization": "An organisation"},
            self._field("organization", "Organisation name", placeholder="acme"),
        )
        github = self._either(
            ("github", "Which GitHub?"),
            {"github.com": "github.com", "enterprise": "GitHub Enterprise (Server, or ghe.com)"},
            self._field("server", "Server address", placeholder="https://github.example.com"),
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
            _p("The App can be installed on the repositories of the account that owns it."),
            tag("form", *parts, method="post", action="setup"),
            step=1,
        )

    def _either(self, question: tuple[str, str], choices: dict[str, str], detail: Html) -> Html:
        """Two choices. The second needs the detail."""
        (name, legend), (usual, other) = question, choices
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


def confirm(answers: Answers, manifest: dict[str, Any], state: str, back: str) -> web.Response:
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
        _p(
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


def done(issued: Issued, path: Path, failure: str) -> web.Response:
    """`failure` says why the App has not started, if it has not."""
    secret = join(
        [
            tag("h2", "First, give GitHub the webhook secret"),
            _p("GitHub issued none, so this one was made. Webhooks fail until GitHub has it."),
            _p(f"`{issued.registration.webhook_secret}`"),
            tag(
                "p", "Paste it into ", tag("a", "the App's settings", href=issued.settings_url), "."
            ),
        ]
    )
    return _page(
        500 if failure else 200,
        f"{issued.name} is registered",
        _p(f"The credentials are in {code(path, 500)}, readable by its owner only. Back it up."),
        _p(f"The App has not started: {failure}" if failure else "The App is running."),
        secret if issued.has_own_secret else "",
        _p("Install the App, then check it with `reaudit doctor`. Set-up is now closed."),
        _button("Install on repositories", issued.install_url),
        step=3,
    )


def not_stored(issued: Issued, path: Path, reason: str, again: str) -> web.Response:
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
        _p(f"GitHub has issued them, but {code(path, 500)} cannot be written: {reason}."),
        _p(
            "The server holds them until it stops. Mend the folder and try again, "
            "or download them and put the file there yourself, with mode 600."
        ),
        tag("p", _button("Try again", again), download),
    )


def try_again(reason: str, again: str) -> web.Response:
    advice = "Nothing is stored yet. GitHub keeps a registration open for an hour."
    return _page(
        503, "Set-up could not go on", _p(f"{reason}."), _p(advice), _button("Try again", again)
    )


def code_refused(reason: str, answers: Answers, start: str) -> web.Response:
    return _page(
        400,
        "GitHub did not accept the code",
        _p(f"{reason}. A code works once, and for an hour."),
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
    return _page(403, "This link is not valid", _p(advice))


def closed() -> web.Response:
    advice = "This server has its credentials. `reaudit doctor` checks them."
    return _page(404, "Set-up is closed", _p(advice))
