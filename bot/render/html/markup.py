"""Build HTML in which users' text stays text: a plain string is always escaped."""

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
