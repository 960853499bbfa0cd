"""The report for a terminal, with the source lines that each finding is about."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bot.render import gains, scorecard, summary
from bot.render.changes import effect_sentences, shift_sentences
from bot.render.diff import fix_lines, printable
from bot.render.findings import by_file, by_message
from bot.render.outsiders import collection_advice
from bot.render.sharing import TITLE, sharing_table, sharing_text
from rules.model.finding import Finding, Severity
from rules.model.fix import Fix, decode, split_lines
from rules.model.words import clip, count, visible
from rules.report.counts import count_fleet
from rules.report.model import Report
from rules.report.rows import Row

EXCERPT_LINES = 3
MAX_FULL = 20  # with more errors and warnings, only the first of each rule show their lines
PER_RULE = 3
MAX_NOTICES = 5
MAX_ROWS = 5  # of a fleet too large to list
SCREENFUL = 24
BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"
COLOURS = {Severity.ERROR: RED, Severity.WARNING: YELLOW, Severity.NOTICE: CYAN}
Paragraph = Iterable[str]


@dataclass(frozen=True)
class Terminal:
    colour: bool = False
    width: int = 100

    def paint(self, text: str, *styles: str) -> str:
        return f"\x1b[{';'.join(styles)}m{text}\x1b[0m" if self.colour and styles else text

    def wrap(self, message: str, indent: str = "", hang: int = 0) -> str:
        return textwrap.fill(
            visible(message),
            self.width,
            initial_indent=indent,
            subsequent_indent=indent + " " * hang,
            break_long_words=False,
            break_on_hyphens=False,
        )


def render_text(report: Report, terminal: Terminal, everything: bool = False) -> str:
    """The whole report. Without `everything`, what repeats is counted, but every error is named."""
    screen = ReportScreen(report, terminal, everything)
    verdict = terminal.paint(summary.headline(report), BOLD, GREEN if report.passed else RED)
    body = _join(screen.blocks())
    blocks = [[verdict], [body]]
    if body.count("\n") > SCREENFUL:  # a long report has scrolled its first line away
        blocks.append([verdict])
    return _join(blocks) + "\n"


def render_focus_text(report: Report, terminal: Terminal) -> str:
    screen, blocks = ReportScreen(report, terminal, everything=True), list[Paragraph]()
    for focus in report.focus:
        row = next(row for row in report.rows if row.id == focus.id)
        blocks += [screen.card(row), *map(screen.finding, scorecard.findings_about(report, row))]
        for advice in focus.advice:
            title = terminal.paint(terminal.wrap(advice.question), BOLD)
            edit = screen.fix(row.path, advice.fix) if advice.fix else ()
            blocks.append([title, terminal.wrap(advice.text, "  "), *edit])
        blocks.append([terminal.wrap(scorecard.referred_to(focus))])
    return _join(blocks) + "\n"


def _join(blocks: Iterable[Paragraph]) -> str:
    return "\n\n".join(filter(None, map("\n".join, blocks)))


@dataclass(frozen=True)
class ReportScreen:
    report: Report
    terminal: Terminal
    everything: bool
    shown: set[tuple[str, Fix]] = field(default_factory=set)  # findings can share a fix

    def blocks(self) -> Iterator[Paragraph]:
        report, wrap = self.report, self.terminal.wrap
        yield map(wrap, report.notes)
        if not report.is_affected and not self.everything:
            yield self._outsiders()
            return
        yield from self._findings([f for f in report.findings if not summary.is_convention(f)])
        if gained := [*gains.gain_sentences(report, self.everything)]:
            title = self.terminal.paint(gains.TITLE, BOLD)
            yield [title, *(wrap(f"- {sentence}", hang=2) for sentence in gained)]
        if conventions := [f for f in report.findings if summary.is_convention(f)]:
            yield [self.terminal.paint("Repository conventions", BOLD)]
            yield from self._findings(conventions)
        if change := report.change:
            sentences = (*shift_sentences(change), *effect_sentences(change))
            heading = [self.terminal.paint("What changes", BOLD)] if gained and sentences else []
            yield [*heading, *(wrap(f"- {sentence}", hang=2) for sentence in sentences)]
        if self.everything and change and change.old:
            yield [self.terminal.paint("Already there", BOLD)]
            yield from self._findings(change.old)
        if report.behaviour:
            from bot.render.behaviour import behaviour_text  # late: few projects have a suite

            yield behaviour_text(report.behaviour)
        yield self._included()
        if table := sharing_table(report, self.everything):
            yield [self.terminal.paint(TITLE, BOLD), *sharing_text(table)]
        yield from self._scores()
        yield self._outsiders()
        yield self._closing()

    def _findings(self, findings: Sequence[Finding]) -> Iterator[Paragraph]:
        echoing = () if self.everything else self.report.echoing
        notices = [f for f in findings if f.severity is Severity.NOTICE and f not in echoing]
        serious = [f for f in findings if f.severity is not Severity.NOTICE]
        twins: dict[Finding, list[Finding]] = {}  # of the first, in other files
        if not self.everything:
            twins = {first: others for first, *others in by_message(serious)}
            serious = list(twins)
        seen: Counter[tuple[str, Severity]] = Counter()
        full, rest = list[Finding](), list[Finding]()
        for finding in serious:
            seen[finding.rule, finding.severity] += 1
            is_first = seen[finding.rule, finding.severity] <= PER_RULE
            if self.everything or len(serious) <= MAX_FULL or is_first:
                full.append(finding)
            else:
                rest.append(finding)
        for found in by_file(full).values():
            for first in found:
                yield [*self.finding(first), *self._twins(twins.get(first, []))]
                yield self._echoes(first)
        rest += [twin for finding in rest for twin in twins.get(finding, [])]
        failing = set(self.report.failing)
        named = [f for f in rest if f.severity is Severity.ERROR or f in failing]
        yield map(self._title, named)
        if self.everything or len(notices) <= MAX_NOTICES:
            yield from map(self.finding, notices)
            notices = []
        hidden = [f for f in rest if f.severity is Severity.WARNING and f not in failing]
        yield (
            self.terminal.wrap(f"{count(len(found), noun)}: {summary.by_rule(found)}.", hang=2)
            for noun, found in (("more warning", hidden), ("notice", notices))
            if found
        )

    def _echoes(self, first: Finding) -> Paragraph:
        """What the notices that a finding stands for have to add to it."""
        echoes = () if self.everything else self.report.echoes.get(first, ())
        telling = [echo for echo in echoes if echo.message not in first.message]
        for echo in telling[:MAX_ROWS]:
            yield self.terminal.wrap(f"{echo.path}:{echo.line}: {echo.message}", "  ", hang=2)
        if len(telling) > MAX_ROWS:
            yield f"  and {count(len(telling) - MAX_ROWS, 'more place')}."

    def _twins(self, findings: Sequence[Finding]) -> Paragraph:
        """The other places of which a message holds. Each that fails the check is named."""
        if not findings:
            return
        yield "  The same holds in:"
        must_name = findings[0].severity is Severity.ERROR or findings[0] in self.report.failing
        named = findings if must_name else findings[:MAX_ROWS]
        yield from map(self._title, named)
        if len(findings) > len(named):
            yield f"  and {count(len(findings) - len(named), 'more place')}."

    def _title(self, finding: Finding) -> str:
        label = f"{finding.severity}[{finding.rule}]"
        painted = self.terminal.paint(label, BOLD, COLOURS[finding.severity])
        real = self.report.real(finding.path)
        way = f" (linked as {visible(finding.path)})" if real != finding.path else ""
        return f"{painted} {visible(real)}:{finding.line}{way}"

    def finding(self, finding: Finding) -> Paragraph:
        terminal = self.terminal
        yield self._title(finding)
        yield terminal.wrap(finding.message, "  ")
        if finding.severity is not Severity.NOTICE:
            source = split_lines(decode(self.report.files.get(finding.path, b"")))
            last = min(finding.end_line, finding.line + EXCERPT_LINES - 1, len(source))
            for number in range(finding.line, last + 1):
                gutter = terminal.paint(f"{number:>5} |", DIM)
                yield f"{gutter} {printable(source[number - 1], terminal.width - 8)}"
        if finding.fix:
            yield from self.fix(finding.path, finding.fix)

    def fix(self, path: str, fix: Fix) -> Paragraph:
        terminal = self.terminal
        if (path, fix) in self.shown:
            yield "  fix: as above"
            return
        self.shown.add((path, fix))
        yield terminal.wrap(f"fix: {fix.title}", "  ")
        for line in fix_lines(self.report, path, fix, limit=12, width=terminal.width - 6):
            yield "      " + terminal.paint(line, {"-": RED, "+": GREEN}.get(line[0], DIM))

    def _included(self) -> Paragraph:
        for item in self.report.included:
            label = visible(f"{item.severity}[{item.rule}] {item.path}:{item.line}")
            yield f"{self.terminal.paint(f'from {visible(item.tool)}:', BOLD)} {label}"
            yield self.terminal.wrap(clip(item.message, 1000), "  ")

    def _scores(self) -> Iterator[Paragraph]:
        rows = scorecard.subjects_of(self.report, self.everything)
        if self.everything:
            yield from map(self.card, rows)
            pairs = summary.related_pairs(self.report, everything=True)
            yield (
                self.terminal.wrap(f"related: {summary.pair_sentence(p)}", hang=2) for p in pairs
            )
            return
        title = []
        if len(rows) > scorecard.TRIAGE_ABOVE:
            rows = scorecard.weakest(rows, MAX_ROWS)
            if rows:
                title.append(self.terminal.paint("Lowest scores", BOLD))
        elif self.report.change:
            return  # the list of changes has given those that moved
        width = max((len(scorecard.standing(row)) for row in rows), default=0)
        yield title + [f"{scorecard.standing(r):<{width}}  {visible(r.path)}" for r in rows]

    def card(self, row: Row) -> Paragraph:
        paint, wrap = self.terminal.paint, self.terminal.wrap
        yield paint(f"{visible(clip(row.name, 120))}: {scorecard.standing(row)}", BOLD)
        for label, text in scorecard.facts(self.report, row):
            yield wrap(f"{label}: {text}", "  ", hang=2)
        if card := row.card:
            for name, criterion in scorecard.explained(card).items():
                mark = scorecard.mark(name, criterion)
                title = scorecard.criterion_name(name, criterion)
                line = wrap(f"{mark} {title}: {criterion.reason}", "  ", hang=2)
                yield paint(line, YELLOW) if criterion.earned is False else line
            for number, fix in enumerate(card.fixes, 1):
                yield wrap(f"{number}. {fix}", "  ", hang=3)
            if boundary := scorecard.boundary(card):
                yield paint(wrap(boundary, "  "), DIM)

    def _outsiders(self) -> Paragraph:
        if advice := collection_advice(self.report, self.everything):
            yield self.terminal.wrap(advice.sentences)
            yield textwrap.indent(advice.config, "  ")

    def _closing(self) -> Paragraph:
        report = self.report
        yield self.terminal.wrap(" ".join(summary.count_sentences(report, count_fleet(report))))
        hints = []
        if fixable := sum(finding.fix is not None for finding in report.findings):
            hints.append(f"--fix mends {count(fixable, 'finding')}.")
        if report.rows and not self.everything:
            hints.append("--card NAME explains a score; --all shows everything.")
        if hints:
            yield self.terminal.paint(self.terminal.wrap(" ".join(hints)), DIM)
