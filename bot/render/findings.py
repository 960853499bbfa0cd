"""Findings as Markdown."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from bot.render.diff import fix_lines
from bot.render.escape import code_span, fence, prose
from bot.render.fit import CuttableBlock, Rank, folded
from rules.model.finding import Finding, Severity
from rules.model.fix import Fix
from rules.model.words import clip, count, series
from rules.report.echoes import MOST_NAMED
from rules.report.model import Report

MAX_MESSAGE_CHARACTERS = 2_000
MANY_FILES, MAX_PLACES = 3, 20


def by_file(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    """Findings come worst first, and so do their files."""
    files = defaultdict(list)
    for finding in findings:
        files[finding.path].append(finding)
    return files


def by_message(findings: Sequence[Finding]) -> list[list[Finding]]:
    """The findings in order, grouped where they say the same of many files."""
    same = defaultdict(list)
    for finding in findings:
        same[finding.rule, finding.severity, finding.message].append(finding)
    crowds = {key for key, found in same.items() if len(by_file(found)) >= MANY_FILES}
    groups = []
    for finding in findings:
        key = finding.rule, finding.severity, finding.message
        if key not in crowds:
            groups.append([finding])
        elif finding is same[key][0]:
            groups.append(same[key])
    return groups


def _group_line(group: Sequence[Finding]) -> str:
    first = group[0]
    level = "" if first.severity is Severity.NOTICE else f"**{first.severity.title()}** "
    if len(group) == 1:
        return f"- {level}{_place(first)} {_message(first)}"
    return f"- {level}{_message(first)} In {_places(group)}."


def _place(finding: Finding) -> str:
    return code_span(f"{clip(finding.path, 300)}:{finding.line}", 320)


def _places(group: Sequence[Finding]) -> str:
    return series([*map(_place, group)], limit=MAX_PLACES)


def _message(finding: Finding) -> str:
    return f"{_words(finding)} ({code_span(finding.rule)})"


def _words(finding: Finding) -> str:
    return prose(clip(finding.message, MAX_MESSAGE_CHARACTERS))


def fix_block(report: Report, path: str, fix: Fix) -> str:
    return f"{prose(fix.title)}:\n\n" + fence("\n".join(fix_lines(report, path, fix)), "diff")


def folded_findings(
    title: str, findings: Sequence[Finding], rank: Rank, noun: str
) -> CuttableBlock:
    return _lines(by_message(findings), rank, noun, *folded(title))


def _lines(
    groups: list[list[Finding]], rank: Rank, noun: str, head: str, tail: str = ""
) -> CuttableBlock:
    lines, sizes = partial(map, _group_line, groups), [*map(len, groups)]
    return CuttableBlock(rank, lines, len(groups), noun, head, tail, joiner="\n", sizes=sizes)


def problems(
    report: Report, findings: Sequence[Finding], suggested: Collection[Finding], head: str = ""
) -> CuttableBlock:
    """The findings by file, with their fixes. Where that cannot fit, they get one line each."""
    groups = by_message(findings)
    files = by_file([group[0] for group in groups if len(group) == 1])

    def items() -> Iterator[str]:
        for first, *others in groups:
            if others:
                yield _of_many_files(report, [first, *others], suggested)
            elif first is files[first.path][0]:
                yield from _of_one_file(report, files[first.path], suggested)

    brief = _lines(groups, Rank.FINDINGS, "finding", head)
    return CuttableBlock(
        Rank.FINDINGS, items, len(groups), "finding", head, brief=brief, sizes=brief.sizes
    )


def _of_one_file(
    report: Report, found: Sequence[Finding], suggested: Collection[Finding]
) -> Iterator[str]:
    path, real = found[0].path, report.real(found[0].path)
    way = f", linked as {code_span(path, 300)}" if real != path else ""
    title = f"#### {code_span(real, 300)}{way}\n\n"
    for finding in found:
        text = f"**{finding.severity.title()}**, line {finding.line}: {_message(finding)}"
        # Findings can share a fix, which then follows the last of them.
        sharers = [f for f in found if f.fix == finding.fix]
        if finding.fix and finding is sharers[-1] and finding not in suggested:
            text += "\n\n" + fix_block(report, finding.path, finding.fix)
        if echoes := _echoes(finding, report.echoes.get(finding, ()), suggested):
            text += "\n\n" + echoes
        yield title + text
        title = ""


def _echoes(first: Finding, echoes: Sequence[Finding], suggested: Collection[Finding]) -> str:
    """The other places that a finding stands for, each with what it has to add."""
    paragraphs = []
    if any(echo.message not in first.message for echo in echoes):
        lines = [f"- {_place(e)} {_words(e)}" for e in echoes[:MAX_PLACES]]
        if len(echoes) > MAX_PLACES:
            lines.append(f"- And {len(echoes) - MAX_PLACES:,} more, which `--format json` lists.")
        paragraphs.append("\n".join(lines))
    elif len(echoes) > MOST_NAMED:
        paragraphs.append(f"Those are {_places(echoes)}.")
    apart = (echo for echo in echoes if (echo.path, echo.fix) != (first.path, first.fix))
    if fixable := sum(bool(echo.fix) and echo not in suggested for echo in apart):
        paragraphs.append(f"`reaudit check --fix` mends {count(fixable, 'other place')} too.")
    return "\n\n".join(paragraphs)


def _of_many_files(report: Report, group: Sequence[Finding], suggested: Collection[Finding]) -> str:
    """One entry for a finding that many files share, with one fix as a sample of the rest."""
    first = group[0]
    paragraphs = [
        f"#### {count(len(by_file(group)), 'file')}",
        f"**{first.severity.title()}**: {_message(first)}",
        f"In {_places(group)}.",
    ]
    fixable = [(f.path, f.fix) for f in group if f.fix and f not in suggested]
    if fixable:
        path, fix = fixable[0]
        mends = f"`reaudit check --fix` mends {len(fixable):,} of them"
        paragraphs += f"{mends}, as in {code_span(path, 300)}.", fix_block(report, path, fix)
    return "\n\n".join(paragraphs)
