"""Scorecards as Markdown."""

from collections.abc import Collection, Iterator

from bot.render import scorecard
from bot.render.escape import cell, code_span, prose
from bot.render.findings import fix_block, problems
from bot.render.fit import CuttableBlock, Rank, block, fit, folded
from bot.render.summary import dated, pair_sentence
from rules.model.fix import Fix
from rules.report.focus import Focus
from rules.report.model import Report
from rules.report.rows import Row

MAX_PAIRS = 10


def render_card(report: Report, row: Row) -> str:
    return "\n\n".join([_title(row), *_details(report, row, with_fixes=True)])


def _title(row: Row) -> str:
    return f"#### {code_span(row.name)}: {scorecard.standing(row)}"


def _details(report: Report, row: Row, with_fixes: bool) -> Iterator[str]:
    yield "\n".join(f"- **{label}:** {prose(text)}" for label, text in scorecard.facts(report, row))
    if (card := row.card) is None:
        return
    rows = [
        f"| {prose(scorecard.criterion_name(name, c))} | {scorecard.mark(name, c)} "
        f"| {cell(prose(c.reason))} |"
        for name, c in scorecard.explained(card).items()
    ]
    if rows:
        yield "\n".join(["| Criterion | Point | Why |", "|---|---|---|", *rows])
    if earned := scorecard.earned(card):
        yield f"Also earned: {prose(earned)}."
    if card.fixes and with_fixes:
        fixes = (f"{number}. {prose(fix)}" for number, fix in enumerate(card.fixes, 1))
        yield "**Priority fixes**\n\n" + "\n".join(fixes)
    if boundary := scorecard.boundary(card):
        yield prose(boundary)


def render_focus(
    report: Report, name: str, *, limit: int | None = None, suggested: Collection[Fix] = ()
) -> str:
    """All about what `Request.focus` matched. Edits that are not `suggested` show as diffs."""
    if not report.focus:
        return prose(scorecard.not_found(report, name)) + "\n"
    parts = [part for focus in report.focus for part in _focus(report, focus, suggested)]
    return fit([*parts, block(Rank.COUNTS, prose(dated(report)))], limit)


def _focus(report: Report, focus: Focus, suggested: Collection[Fix]) -> Iterator[CuttableBlock]:
    row = next(row for row in report.rows if row.id == focus.id)
    yield block(Rank.VERDICT, _title(row))
    for advice in focus.advice:
        text = f"**{prose(advice.question)}** {prose(advice.text)}"
        if advice.fix and advice.fix in suggested:
            text += " See the suggestion."
        elif advice.fix:
            text += "\n\n" + fix_block(report, focus.path, advice.fix)
        yield block(Rank.SECTIONS, text)
    yield block(Rank.SECTIONS, prose(scorecard.referred_to(focus)))
    findings = scorecard.findings_about(report, row)
    yield problems(report, findings, [f for f in findings if f.fix in suggested])
    head, tail = folded("Scorecard" if row.card else "Details")
    details = "\n\n".join(_details(report, row, with_fixes=not focus.advice))
    yield block(Rank.CARDS, head + details + tail)
    pairs = [o for o in report.all_overlaps if o.level == "related" and row.path in (o.a, o.b)]
    lines = [f"- {prose(pair_sentence(pair))}" for pair in pairs[:MAX_PAIRS]]
    yield CuttableBlock(
        Rank.LISTS, lambda: lines, len(lines), "pair", *folded("Related"), joiner="\n"
    )
