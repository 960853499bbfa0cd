"""The report as GitHub Markdown: the check's summary, and `--format markdown`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from bot.render import scorecard, summary
from bot.render.cards import render_card
from bot.render.changes import effect_sentences, shift_sentences
from bot.render.escape import cell, code_span, fence, prose
from bot.render.findings import folded_findings, problems
from bot.render.fit import CuttableBlock, Rank, block, fit, folded
from bot.render.gains import gains_markdown
from bot.render.outsiders import collection_advice
from bot.render.sharing import sharing_markdown
from rules.model.finding import Finding, Severity
from rules.model.words import clip, count, sentences
from rules.report.counts import count_fleet
from rules.report.model import Included, Report
from rules.report.rows import Row

MAX_PAIRS = 50  # a large fleet has thousands, and the weakest say little


def render_markdown(
    report: Report,
    *,
    limit: int | None = None,
    suggested: Collection[Finding] = (),
    sections: Sequence[str | CuttableBlock] = (),
    everything: bool = False,
) -> str:
    """At most `limit` UTF-8 bytes. Fixes of findings that are not `suggested` show as diffs.

    `sections` is finished Markdown to follow the findings. With `everything`, a review also
    shows old findings and the cards of untouched definitions, under the same verdict.
    """
    extra = [block(Rank.SECTIONS, s) if isinstance(s, str) else s for s in sections]
    notes = [block(Rank.COUNTS, prose(clip(note, 1000))) for note in report.notes]
    if not report.is_affected and not (everything and report.rows):
        verdict = block(Rank.VERDICT, f"{summary.headline(report)}.")
        return fit([verdict, *notes, *extra, _outsiders(report, everything)], limit)
    parts = [
        block(Rank.VERDICT, f"## {summary.headline(report)}"),
        *notes,
        *_problems(report, suggested),
        _changes(report),
        *_notices(report),
        *_behaviour(report),
        *extra,
        *_included(report.included),
        sharing_markdown(report, everything),
        _counts(report),
        _outsiders(report, everything),
        *(_old(report) if everything else ()),
        _cards(report, everything),
        _related(report, everything),
        _files(report),
    ]
    return fit(parts, limit)


def _counts(report: Report) -> CuttableBlock:
    counts = summary.count_sentences(report, count_fleet(report))
    return block(Rank.COUNTS, prose(sentences(*counts, summary.dated(report))))


def _changes(report: Report) -> CuttableBlock:
    if report.change is None:
        return block(Rank.SECTIONS, "")
    shifts, effects = shift_sentences(report.change), list(effect_sentences(report.change))
    has_problems = any(finding.severity is not Severity.NOTICE for finding in report.findings)
    head = "### What changes\n\n" if has_problems else ""
    if len(shifts) <= 1:
        text = prose(" ".join(shifts + effects))
        return block(Rank.SECTIONS, text and head + text)
    lines = [f"- {prose(sentence)}" for sentence in shifts + effects]
    return CuttableBlock(Rank.SECTIONS, lambda: lines, len(lines), "change", head, joiner="\n")


def _problems(report: Report, suggested: Collection[Finding]) -> Iterator[CuttableBlock]:
    own, conventions = _apart(f for f in report.findings if f.severity is not Severity.NOTICE)
    yield problems(report, own, suggested)
    yield gains_markdown(report)
    yield problems(report, conventions, suggested, "### Repository conventions\n\n")


def _notices(report: Report) -> Iterator[CuttableBlock]:
    notices = (f for f in report.findings if f.severity is Severity.NOTICE)
    own, conventions = _apart(f for f in notices if f not in report.echoing)
    yield folded_findings(count(len(own), "notice"), own, Rank.NOTICES, "notice")
    title = f"{count(len(conventions), 'notice')} on repository conventions"
    yield folded_findings(title, conventions, Rank.NOTICES, "notice")


def _apart(findings: Iterable[Finding]) -> tuple[list[Finding], list[Finding]]:
    """The findings on definitions, and those on the repository's conventions."""
    own, conventions = list[Finding](), list[Finding]()
    for finding in findings:
        (conventions if summary.is_convention(finding) else own).append(finding)
    return own, conventions


def _behaviour(report: Report) -> Iterator[CuttableBlock]:
    if report.behaviour:
        from bot.render.behaviour import behaviour_markdown  # late: few projects have a suite

        blocks = behaviour_markdown(report.behaviour)
        yield CuttableBlock(Rank.SECTIONS, lambda: blocks, len(blocks), "behaviour block")


def _old(report: Report) -> Iterator[CuttableBlock]:
    if report.change:
        old = report.change.old
        title = f"Already there: {summary.tally(old)}"
        yield folded_findings(title, old, Rank.NOTICES, "old finding")


def _included(included: Sequence[Included]) -> Iterator[CuttableBlock]:
    def line(item: Included) -> str:
        place = code_span(f"{item.path}:{item.line}", 320)
        rule = f" ({code_span(item.rule)})" if item.rule else ""
        return f"- {item.severity.title()}: {place} {prose(clip(item.message, 1000))}{rule}"

    def part(tool: str, total: int) -> CuttableBlock:
        head = f"### From {code_span(tool, 60)}\n\nAs that tool reports them, unchecked.\n\n"
        lines = [line(item) for item in included if item.tool == tool]
        return CuttableBlock(
            Rank.NOTICES, lambda: lines, total, "included finding", head, joiner="\n"
        )

    return (part(tool, n) for tool, n in Counter(item.tool for item in included).items())


def _outsiders(report: Report, everything: bool) -> CuttableBlock:
    if not (advice := collection_advice(report, everything)):
        return block(Rank.SECTIONS, "")
    return block(Rank.SECTIONS, f"{prose(advice.sentences)}\n\n{fence(advice.config, 'yaml')}")


def _cards(report: Report, everything: bool) -> CuttableBlock:
    subjects = scorecard.subjects_of(report, everything)
    rows = scorecard.triage(report, subjects, everything)
    title = count(len(rows), "scorecard")
    if len(subjects) > scorecard.TRIAGE_ABOVE:
        title += ": those with a finding, and the lowest scores"

    def cards() -> Iterator[str]:
        return (render_card(report, row) for row in rows)

    return CuttableBlock(Rank.CARDS, cards, len(rows), "scorecard", *folded(title))


def _related(report: Report, everything: bool) -> CuttableBlock:
    pairs = summary.related_pairs(report, everything)
    title = count(len(pairs), "related pair")
    if len(pairs) > MAX_PAIRS:
        title, pairs = f"The closest {MAX_PAIRS} of {title}", pairs[:MAX_PAIRS]
    lines = [f"- {prose(summary.pair_sentence(pair))}" for pair in pairs]
    return CuttableBlock(
        Rank.LISTS, lambda: lines, len(lines), "related pair", *folded(title), joiner="\n"
    )


def _files(report: Report) -> CuttableBlock:
    """The whole fleet, where the report holds it."""

    def line(row: Row) -> str:
        path = cell(code_span(row.path, 300))
        return f"| {path} | {scorecard.hosts_word(row)} | {scorecard.standing(row)} |"

    head = "| File | Host | Score |\n|---|---|---|\n"
    frame = folded("The whole fleet", head)
    rows = report.rows if report.is_whole else ()
    return CuttableBlock(
        Rank.LISTS, lambda: map(line, rows), len(rows), "file", *frame, joiner="\n"
    )
