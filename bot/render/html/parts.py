"""Findings and cards on the page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bot.render import scorecard
from bot.render.diff import fix_lines
from bot.render.html.markup import Html, badge, fold, join, lines, message, tag
from rules.analysis.overlap.model import BUILT_IN, Overlap
from rules.checks.registry import all_rules
from rules.model.definition import Status
from rules.model.finding import Finding, Severity
from rules.model.words import clip, code, count, series
from rules.report.model import Report
from rules.report.rows import Row
from rules.scoring.model import Band, Scorecard

OPEN_FINDINGS = 8  # with more, each rule is folded
MAX_PAIRS = 5
TONES = {
    Band.GOOD: "good",
    Band.READY: "good",
    Band.USABLE: "fair",
    Band.NEEDS_WORK: "warning",
    Band.FIX: "error",
    Band.NOT_READY: "error",
}
POINT_TONES = {True: "good", False: "error", None: "notice"}


class ReportIndex:
    """A report, arranged by path."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.numbers = {row.id: number for number, row in enumerate(report.rows)}
        self.rows = {row.path: row for row in reversed(report.rows)}
        self.findings: dict[str, list[Finding]] = defaultdict(list)
        self.involving: dict[str, list[Finding]] = defaultdict(list)
        self.pairs: dict[str, list[Overlap]] = defaultdict(list)
        for finding in report.all_findings:
            self.findings[finding.path].append(finding)
            for path in finding.related:
                self.involving[path].append(finding)
        for pair in report.all_overlaps:
            self.pairs[pair.a].append(pair)
            self.pairs[pair.b].append(pair)

    def opener(self, row: Row | None, text: str) -> Html:
        """A button that opens the row's card."""
        if row is None:
            return tag("span", text)
        number = self.numbers[row.id]
        return tag("button", text, type="button", class_="open", data_card=number)

    def _finding(self, finding: Finding, placed: bool, with_fix: bool) -> Html:
        place = f"{finding.path}:{finding.line}" if placed else f"line {finding.line}"
        row = self.rows.get(finding.path) if placed else None
        head = (badge(finding.severity, finding.severity), self.opener(row, place))
        body = [tag("p", message(finding.message))]
        if with_fix and (fix := finding.fix):
            diff = fix_lines(self.report, finding.path, fix)
            marked = (tag("ins" if line[0] == "+" else "del", line) for line in diff)
            body.append(fold(join(["Fix: ", message(fix.title)]), lines(marked)))
        return tag("li", tag("div", *head, tag("code", finding.rule), class_="place"), *body)

    def finding_list(self, findings: Sequence[Finding]) -> Html:
        serious = [f for f in findings if f.severity is not Severity.NOTICE]
        notices = findings[len(serious) :]
        parts = [self._by_rule(serious) if len(serious) > OPEN_FINDINGS else self._list(serious)]
        if notices:
            inside = self._by_rule(notices) if len(notices) > OPEN_FINDINGS else self._list(notices)
            parts.append(fold(count(len(notices), "notice"), inside))
        return join(parts)

    def _list(self, findings: Sequence[Finding], *, placed: bool = True) -> Html:
        # Findings can share a fix, which then follows the last of them.
        last = {(f.path, f.fix): f for f in findings}
        items = [self._finding(f, placed, with_fix=last[f.path, f.fix] is f) for f in findings]
        return tag("ul", *items, class_="findings") if items else Html()

    def _by_rule(self, findings: Sequence[Finding]) -> Html:
        groups = defaultdict(list)
        for finding in findings:
            groups[finding.severity, finding.rule].append(finding)
        folds = []
        for (level, rule), found in groups.items():
            what = tag("span", message(all_rules()[rule].what), class_="muted")
            title = [badge(count(len(found), level), level), " ", tag("code", rule), " ", what]
            is_open = level is Severity.ERROR and len(found) == 1
            folds.append(fold(join(title), self._list(found), is_open=is_open))
        return join(folds)

    def _neighbour(self, row: Row, pair: Overlap) -> Html:
        """The pair's other member, which opens its card, and the words that the two share."""
        path = pair.b if pair.a == row.path else pair.a
        other = self.rows.get(path)
        name = other.name if other else path.replace(BUILT_IN, "The built-in ", 1)
        parts: list[str] = [self.opener(other, clip(name, 120))]
        if shared := series([code(words, 60) for words in pair.shared], limit=3):
            parts.append(message(f" shares {shared}."))
        if other:
            parts += [" ", tag("small", path)]
        return tag("li", *parts)

    def card(self, row: Row) -> Html:
        facts = (
            join([tag("dt", label), tag("dd", message(text))])
            for label, text in scorecard.facts(self.report, row)
        )
        tone = TONES[row.card.band] if row.card else "notice"
        if row.status is Status.SKIPPED and not row.is_document:
            tone = "error"
        parts = [
            tag("h2", clip(row.name, 200), id="card-title"),
            tag("p", badge(scorecard.standing(row), tone)),
            tag("p", " ".join(clip(row.main.description or "", 600).split()), class_="muted"),
            tag("dl", *facts),
        ]
        if found := self._list(self.findings[row.path], placed=False):
            parts += [tag("h3", "Findings"), found]
        if elsewhere := self._list(self.involving[row.path]):
            parts += [tag("h3", "Findings in other files that involve it"), elsewhere]
        parts += _criteria(row.card) if row.card else ()
        if pairs := [self._neighbour(row, pair) for pair in self.pairs[row.path][:MAX_PAIRS]]:
            parts += [tag("h3", "Closest neighbours"), tag("ul", *pairs)]
        return tag("template", *parts, id=f"card-{self.numbers[row.id]}")


def _criteria(card: Scorecard) -> Iterator[Html]:
    if card.fixes:
        yield tag("h3", "Priority fixes")
        yield tag("ol", *(tag("li", message(fix)) for fix in card.fixes))
    yield tag("h3", "Criteria")
    rows = [
        tag(
            "tr",
            tag("td", badge(scorecard.mark(name, c), POINT_TONES[c.earned])),
            tag("th", message(scorecard.criterion_name(name, c)), scope="row"),
            tag("td", message(c.reason)),
        )
        for name, c in scorecard.explained(card).items()
    ]
    if rows:
        yield tag("table", *rows, class_="criteria")
    if earned := scorecard.earned(card):
        yield tag("p", "Also earned: ", message(earned), ".")
    if boundary := scorecard.boundary(card):
        yield tag("p", message(boundary), class_="muted")
