"""The page's table of who loads the files that reach several hosts."""

from bot.render.html.markup import Html, badge, message, section, tag
from bot.render.scorecard import STATUSES
from bot.render.sharing import NOT_READ, TITLE, SharingLine, sharing_table
from rules.model.definition import Status
from rules.report.model import Report

TONES = {STATUSES[Status.LOADS]: "good", STATUSES[Status.SHADOWED]: "warning", NOT_READ: "notice"}


def sharing_section(report: Report) -> Html:
    if (table := sharing_table(report, everything=True)) is None:
        return Html()
    heads = (tag("th", title, scope="col") for title in ("Files", *table.hosts))
    body = tag("tbody", *map(_row, table.lines))
    grid = tag("table", tag("thead", tag("tr", *heads)), body, id="sharing", aria_label=TITLE)
    rest = tag("p", table.rest) if table.rest else ""
    return section(TITLE, tag("div", grid, class_="scroll", tabindex=0), rest)


def _row(line: SharingLine) -> Html:
    cells = (tag("td", badge(word, TONES.get(word, "error"))) for word in line.verdicts)
    return tag("tr", tag("th", message(line.files), scope="row"), *cells)
