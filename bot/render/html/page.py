"""`--format html`: the page, which needs no network and may use none."""

from collections.abc import Iterator
from importlib.resources import files

from bot.render import gains, summary
from bot.render.behaviour import behaviour_text
from bot.render.changes import effect_sentences, shift_sentences
from bot.render.html.charts import competition, spread
from bot.render.html.markup import Html, badge, fold, join, lines, message, section, tag, whole_page
from bot.render.html.parts import ReportIndex
from bot.render.html.sharing import sharing_section
from bot.render.html.table import table
from bot.render.outsiders import collection_advice
from rules.model.gain import Gain
from rules.model.words import clip, count
from rules.report.counts import count_fleet
from rules.report.model import Report


def render_html(report: Report) -> str:
    style, script = (_asset(name) for name in ("page.css", "page.js"))
    index = ReportIndex(report)
    close = tag("button", "Close", type="button", id="close")
    return whole_page(
        f"{report.project}: {summary.headline(report)}",
        tag("main", _header(report), *_sections(index)),
        tag("dialog", tag("div", close, tag("div", id="card")), aria_labelledby="card-title"),
        *map(index.card, report.rows),
        style=style,
        script=script,
    )


def _asset(name: str) -> Html:
    return Html(files("bot.render.html").joinpath(name).read_text(encoding="utf-8"))


def _header(report: Report) -> Html:
    verdict = badge("passed", "good") if report.passed else badge("failed", "error")
    counts = " ".join(summary.count_sentences(report, count_fleet(report)))
    title = ["reaudit report for ", tag("b", report.project)]
    if report.today:
        day = report.today.isoformat()
        title += [", ", tag("time", day, datetime=day)]
    parts = [
        tag("p", *title, class_="muted"),
        tag("h1", summary.headline(report), " ", verdict),
        *(tag("p", message(text)) for text in (*report.notes, counts)),
    ]
    if report.rows:  # the keyboard's first stop
        search = tag("button", "Search the definitions", type="button", class_="open", id="skip")
        parts.append(tag("p", search, " ", tag("span", "(or press /)", class_="muted keys")))
    return tag("header", *parts)


def _sections(index: ReportIndex) -> Iterator[Html]:
    report = index.report
    change = report.change
    conventions = [finding for finding in report.findings if summary.is_convention(finding)]
    others = [finding for finding in report.findings if not summary.is_convention(finding)]
    yield section("Findings", index.finding_list(others))
    yield section(gains.TITLE, _gains(report))
    yield section("Repository conventions", index.finding_list(conventions))
    if said := [*shift_sentences(change), *effect_sentences(change)] if change else []:
        yield section("The change", tag("ul", *(tag("li", message(text)) for text in said)))
    if report.behaviour:
        yield section("Behaviour", lines(behaviour_text(report.behaviour)))
    yield section("From other tools", _included(report))
    yield sharing_section(report)
    yield section("Scores", spread(report))
    yield section("Overlapping and shadowed", competition(index))
    yield section("Definitions", table(index))
    if advice := collection_advice(report):
        title = "Catalogues" if report.catalogues else "Not audited"
        yield section(title, tag("p", message(advice.sentences)), lines(advice.config.split("\n")))


def _gains(report: Report) -> Html:
    def item(gain: Gain) -> Html:
        change, who, _, place = gains.cells(gain)
        label = "safeguard lost" if gain.is_loss else "no prompt" if gain.is_unasked else "asks"
        mark = badge(label, "notice" if gain.is_mild else "warning")
        head = tag("div", mark, tag("span", message(who)), message(place), class_="place")
        return tag("li", head, tag("p", message(f"{change}.")))

    items = [*map(item, gains.gains_of(report))]
    return tag("ul", *items, class_="findings") if items else Html()


def _included(report: Report) -> Html:
    def items(tool: str) -> Iterator[Html]:
        for item in (item for item in report.included if item.tool == tool):
            place = (tag("span", f"{item.path}:{item.line}"), tag("code", item.rule))
            head = tag("div", badge(item.severity, item.severity), *place, class_="place")
            yield tag("li", head, tag("p", clip(item.message, 1000)))

    found = {tool: list(items(tool)) for tool in sorted({item.tool for item in report.included})}
    return join(
        fold(f"{count(len(listed), 'finding')} from {tool}", tag("ul", *listed, class_="findings"))
        for tool, listed in found.items()
    )
