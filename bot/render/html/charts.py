"""The spread of scores, and the map of definitions that compete."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.render.html.markup import Html, fold, join, message, tag
from bot.render.html.parts import TONES, ReportIndex
from rules.analysis.overlap.model import BUILT_IN
from rules.analysis.references import bare
from rules.hosts.registry import host_title
from rules.model.definition import Kind
from rules.model.words import code, count
from rules.report.model import Report
from rules.scoring.model import Band, Scorecard

BAR, BAR_HEIGHT = 28, 84
FLOOR = BAR_HEIGHT + 22  # with room for a count above the tallest bar
LINE, ARCS = 26, 72  # a name's height, as in page.css, and the width of the arcs beside it
MAX_MEMBERS = 10  # weak pairs would otherwise chain a whole fleet together
OPEN_GROUPS, MAX_GROUPS = 6, 120
LINKS = {"name": "same name", "overlap": "overlapping", "related": "related"}


def spread(report: Report) -> Html:
    """A chart for the skills, and one for each host's agents, whose criteria differ."""
    by_noun: dict[str, list[Scorecard]] = {}
    for row in report.rows:
        if row.card:
            noun = f"{host_title(row.main.host)} agent" if row.kind is Kind.AGENT else "skill"
            by_noun.setdefault(noun, []).append(row.card)
    largest_first = sorted(by_noun, key=lambda noun: -len(by_noun[noun]))
    figures = [_histogram(noun, by_noun[noun]) for noun in largest_first]
    return tag("div", *figures, class_="charts") if figures else Html()


def _histogram(noun: str, cards: Sequence[Scorecard]) -> Html:
    """A bar for each tenth of the assessed points."""
    bars: dict[int, Counter[Band]] = {tenth: Counter() for tenth in range(11)}
    for card in cards:
        bars[card.points * 10 // card.assessed][card.band] += 1
    tallest, marks = max(bands.total() for bands in bars.values()), list[Html]()
    for tenth, bands in bars.items():
        middle = tenth * BAR + BAR // 2
        marks.append(tag("text", str(tenth * 10), x=middle, y=FLOOR + 16, class_="axis"))
        marks += _bar(middle, bands, tallest)
    width, height = len(bars) * BAR, FLOOR + 22
    marks.append(tag("line", x1=0, x2=width, y1=FLOOR, y2=FLOOR))
    label = ", ".join(
        f"{bands.total()} from {tenth * 10}% of the points"
        for tenth, bands in bars.items()
        if bands
    )
    chart = tag(
        "svg",
        *marks,
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=label,
        width=width,
        height=height,
    )
    caption = f"{count(len(cards), noun)}, by % of the assessed points"
    return tag("figure", tag("figcaption", caption), chart)


def _bar(middle: int, bands: Counter[Band], tallest: int) -> Iterator[Html]:
    """One block for each band, as a finding can hold a card's band below its points."""
    top = FLOOR
    for band in (band for band in TONES if bands[band]):
        height = max(2, round(BAR_HEIGHT * bands[band] / tallest))
        top -= height
        yield tag("rect", x=middle - 11, y=top, width=22, height=height, class_=TONES[band])
    if bands:
        yield tag("text", str(bands.total()), x=middle, y=top - 5)


class Rivalry(NamedTuple):
    a: str
    b: str
    kind: str  # a key of LINKS
    words: str  # a message


def _links(report: Report) -> Iterator[Rivalry]:
    """The pairs that compete for a name or for requests, strongest first."""
    for conflict in report.conflicts:
        paths = list(conflict.paths)
        if conflict.type == "built-in":
            paths.append(BUILT_IN + conflict.name)
        first = conflict.winner or paths[-1]
        outcome = f"{code(first.replace(BUILT_IN, 'built-in '), 200)} wins"
        decided = conflict.winner or conflict.type == "built-in"
        words = f"Same name: {outcome if decided else 'the winner is undefined'}."
        yield from (Rivalry(first, path, "name", words) for path in paths if path != first)
    for pair in sorted(report.all_overlaps, key=lambda o: (o.level != "warning", -o.score)):
        words = f"Shared: {code(pair.shared[0], 80)}" if pair.shared else ""
        yield Rivalry(pair.a, pair.b, "overlap" if pair.level == "warning" else "related", words)


def groups(report: Report) -> list[list[Rivalry]]:
    """Links that hang together, worst group first. Only a strong link may overfill a group."""
    links, members = list(_links(report)), dict[str, set[str]]()
    for link in links:
        a, b = (members.setdefault(path, {path}) for path in (link.a, link.b))
        if a is not b and (link.kind != "related" or len(a) + len(b) <= MAX_MEMBERS):
            small, large = sorted((a, b), key=len)
            large |= small
            members.update(dict.fromkeys(small, large))
    found: dict[int, list[Rivalry]] = {}
    for link in links:
        if members[link.a] is members[link.b]:
            found.setdefault(id(members[link.a]), []).append(link)
    return list(found.values())


def competition(index: ReportIndex) -> Html:
    found = groups(index.report)
    if not found:
        return Html()
    used = {link.kind for links in found for link in links}
    keys = (
        tag(
            "li",
            tag(
                "svg",
                tag("path", d="M0 6H28", class_=kind),
                width=28,
                height=12,
                aria_hidden="true",
            ),
            text,
        )
        for kind, text in LINKS.items()
        if kind in used
    )
    figures = [_group(index, links) for links in found[:MAX_GROUPS]]
    parts = [tag("ul", *keys, class_="legend"), tag("div", *figures[:OPEN_GROUPS], class_="map")]
    if rest := figures[OPEN_GROUPS:]:
        title = count(len(rest), "more group")
        if len(found) > MAX_GROUPS:
            title += f" ({len(found) - MAX_GROUPS:,} weaker ones are not drawn)"
        parts.append(fold(title, tag("div", *rest, class_="map")))
    return join(parts)


def _names(index: ReportIndex, paths: list[str]) -> dict[str, str]:
    """For each path, the shortest label that tells it apart: bare name, full name or path."""
    rows = index.rows
    full = {p: rows[p].name if p in rows else p.replace(BUILT_IN, "built-in ") for p in paths}
    taken = Counter(form for name in full.values() for form in {bare(name), name})
    return {
        path: next((form for form in (bare(name), name) if form and taken[form] == 1), path)
        for path, name in full.items()
    }


def _group(index: ReportIndex, links: list[Rivalry]) -> Html:
    paths = list(dict.fromkeys(path for link in links for path in (link.a, link.b)))
    y = {path: number * LINE + LINE // 2 for number, path in enumerate(paths)}
    rows = index.rows
    names = _names(index, paths)
    edge, marks = ARCS - 6, []
    for link in reversed(links):
        start, end = sorted((y[link.a], y[link.b]))
        reach = min(edge - 2, 10 + (end - start) // 4)
        curve = f"M{edge} {start}A{reach} {(end - start) // 2} 0 0 0 {edge} {end}"
        marks.append(tag("path", d=curve, class_=link.kind))
    marks += (tag("circle", cx=edge, cy=at, r=3.5) for at in y.values())
    label = "; ".join(f"{names[k.a]} and {names[k.b]}: {LINKS[k.kind]}" for k in links[:20])
    arcs = tag("svg", *marks, width=ARCS, height=len(paths) * LINE, role="img", aria_label=label)
    listed = (tag("li", index.opener(rows.get(p), names[p]), title=p) for p in paths)
    drawing = tag("div", arcs, tag("ul", *listed))
    return tag("figure", drawing, tag("figcaption", message(links[0].words)))
