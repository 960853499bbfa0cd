"""The table of every file that was read. page.js sorts and filters it."""

from collections import Counter
from collections.abc import Iterable

from bot.render import scorecard
from bot.render.html.markup import Html, badge, join, tag
from bot.render.html.parts import TONES, ReportIndex
from bot.render.summary import tally
from rules.model.definition import Status
from rules.model.finding import Severity
from rules.model.words import clip
from rules.report.rows import WORST_FIRST, Row

COLUMNS = ("Name", "Kind", "Host", "Model", "Score", "Standing", "Findings")
WORST_TONE_FIRST = ("error", "warning", "fair", "good", "notice")
WEIGHTS = {Severity.ERROR: 1_000_000, Severity.WARNING: 1_000, Severity.NOTICE: 1}


def table(index: ReportIndex) -> Html:
    rows = index.report.rows
    if not rows:
        return Html()
    # Worst first, so that the first screen of a large fleet is the one to act on.
    ordered = sorted(rows, key=lambda row: _urgency(index, row))
    heads = (tag("th", tag("button", name, type="button"), scope="col") for name in COLUMNS)
    controls = [
        tag(
            "label", "Search", tag("input", type="search", id="search", placeholder="Name or path")
        ),
        _filter("Kind", (row.kind for row in rows)),
        _filter("Host", (host for row in rows for host in scorecard.hosts_word(row).split(", "))),
        _filter("Standing", (word for row in rows for word, _ in _standing(row))),
        tag("output", id="shown", aria_live="polite"),
    ]
    places = {row.id: place for place, row in enumerate(sorted(rows, key=_severity))}
    body = tag("tbody", *(_row(index, row, places[row.id]) for row in ordered))
    grid = tag("table", tag("thead", tag("tr", *heads)), body, id="fleet", aria_label="Definitions")
    return join(
        [
            tag("div", *controls, class_="controls"),
            tag("div", grid, class_="scroll"),
            tag("button", "Show all", type="button", id="more", hidden=""),
        ]
    )


def _filter(column: str, values: Iterable[str]) -> Html:
    counts = Counter(values)
    if len(counts) < 2:
        return Html()
    options = (tag("option", f"{value} ({n:,})", value=value) for value, n in counts.most_common())
    choice = tag("select", tag("option", "All", value=""), *options, name=column.lower())
    return tag("label", column, choice)


def _urgency(index: ReportIndex, row: Row) -> tuple[bool, bool, int, float]:
    is_skipped = bool(row.hosted) and row.status is Status.SKIPPED
    return row.is_document, not is_skipped, -_weight(index, row), scorecard.share(row)


def _weight(index: ReportIndex, row: Row) -> int:
    return sum(WEIGHTS[finding.severity] for finding in index.findings[row.path])


def _standing(row: Row) -> list[tuple[str, str]]:
    words = [(str(row.card.band), TONES[row.card.band])] if row.card else []
    if row.status is not Status.LOADS:
        tone = "warning" if row.status is Status.SHADOWED else "error"
        words.append((scorecard.status_word(row), "notice" if row.is_document else tone))
    return words or [(scorecard.status_word(row), "notice")]


def _severity(row: Row) -> tuple[int, int, float]:
    """What the Standing column sorts by: its worst badge, then its status, then its score."""
    tone = min(WORST_TONE_FIRST.index(tone) for _, tone in _standing(row))
    return tone, WORST_FIRST.index(row.status), scorecard.share(row)


def _row(index: ReportIndex, row: Row, place_by_standing: int) -> Html:
    card, standing, hosts = row.card, _standing(row), scorecard.hosts_word(row)
    name = clip(row.name, 120)
    return tag(
        "tr",
        tag("th", index.opener(row, name), tag("small", row.path), scope="row", data_key=name),
        tag("td", row.kind),
        tag("td", hosts),
        tag("td", clip((card and card.model and card.model.declared) or "", 40)),
        tag(
            "td", scorecard.points(card) if card else "", data_number=f"{scorecard.share(row):.3f}"
        ),
        tag("td", *(badge(word, tone) for word, tone in standing), data_number=place_by_standing),
        tag("td", tally(index.findings[row.path]), data_number=-_weight(index, row)),
        data_kind=row.kind,
        data_host=hosts,
        data_standing=", ".join(word for word, _ in standing),
    )
