"""Build HTML in which users' text stays text: a plain string is always escaped."""

import base64
import hashlib
from collections.abc import Iterable
from html import escape

from bot.render.escape import SPAN
from rules.model.words import visible

VOID = frozenset({"input", "meta"})


class Html(str):
    """Finished markup."""


def join(children: Iterable[str]) -> Html:
    return Html("".join(c if isinstance(c, Html) else escape(visible(c)) for c in children))


def tag(element: str, /, *children: str, **attributes: object) -> Html:
    """An element. `class_` is `class`, `aria_label` is `aria-label`, and None is left out."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(visible(str(value)))}"'
        for name, value in attributes.items()
        if value is not None
    )
    end = "" if element in VOID else f"{join(children)}</{element}>"
    return Html(f"<{element}{written}>{end}")


def message(text: str) -> Html:
    """A message in the sense of `rules.model.words`."""
    parts = enumerate(SPAN.split(text))
    return join(tag("code", part) if index % 2 else part for index, part in parts)


def lines(texts: Iterable[str]) -> Html:
    return tag("pre", Html("\n".join(join([text]) for text in texts)), tabindex=0)


def section(title: str, *children: str) -> Html:
    """A titled section, or nothing if it would be empty."""
    return tag("section", tag("h2", title), *children) if any(children) else Html()


def fold(title: str, *children: str, is_open: bool = False) -> Html:
    return tag("details", tag("summary", title), *children, open="" if is_open else None)


def badge(text: str, tone: str) -> Html:
    return tag("span", text, class_=f"badge {tone}")


def whole_page(title: str, *children: str, style: Html, script: Html | None = None) -> str:
    """A document whose policy allows its own style and script, and nothing from elsewhere."""
    allowed = f"style-src {_hash(style)}"
    if script:
        allowed += f"; script-src {_hash(script)}"
    policy = f"default-src 'none'; {allowed}; base-uri 'none'; form-action 'none'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", style),
    )
    body = tag("body", *children, tag("script", script) if script else "")
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
