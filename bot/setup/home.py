"""The page at `/`. It is the App's home page, so GitHub sends the curious here."""

from functools import cache

from aiohttp import web
from markdown_it import MarkdownIt

from bot.commands.replies import HELP
from bot.manifest import load_manifest
from bot.render.html.markup import Html, join, message, section, tag
from bot.render.reference import rule_page
from bot.setup.frame import page, paragraph
from rules.checks.registry import all_rules
from rules.model.rule import Rule

CHECK = (
    "Its verdict is the `reaudit` check of each pull request. The check's page has the report, "
    "and the Files changed tab has the annotations and the suggested fixes."
)
LOCALLY = "To get the same verdict before you push, run `reaudit check --base main`."
NOT_SET_UP = "This server is not set up yet. Open the link that `reaudit serve` printed."


def home(is_set_up: bool) -> web.Response:
    """It names no repository or account, because anybody can open it."""
    notice = "" if is_set_up else tag("p", message(NOT_SET_UP), class_="warning")
    return page("reaudit", notice, _guide(), kicker="GitHub App")


@cache
def _guide() -> Html:
    return join(
        [
            paragraph(load_manifest()["description"]),
            paragraph(CHECK),
            paragraph(LOCALLY),
            section("Commands, as comments on a pull request", _markdown(HELP)),
            section("Rules", *map(_rule, all_rules().values())),
        ]
    )


def _rule(rule: Rule) -> Html:
    _heading, _, text = rule_page(rule).partition("\n")
    summary = tag("summary", tag("code", rule.id), " ", message(rule.what))
    return tag("details", summary, tag("div", _markdown(text), id=rule.id))


def _markdown(text: str) -> Html:
    return Html(MarkdownIt("js-default").render(text))
