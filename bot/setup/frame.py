"""What the server's pages share. They have no script and load nothing."""

import base64
import hashlib
from pathlib import Path

from aiohttp import web

from bot.render.html.markup import Html, message, tag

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


def page(title: str, *content: str, kicker: str, status: int = 200) -> web.Response:
    """`kicker` is the small line above the title."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · {kicker}"),
        tag("style", Html(STYLE)),
    )
    main = tag("main", tag("p", kicker, class_="step"), tag("h1", title), *content)
    text = "<!DOCTYPE html>" + tag("html", head, tag("body", main), lang="en")
    return web.Response(status=status, text=text, content_type="text/html", headers=HEADERS)


def paragraph(text: str) -> Html:
    return tag("p", message(text))
