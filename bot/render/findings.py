"""Findings as Markdown."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from bot.render.diff import fix_lines
from bot.render.escape import code_span, fence, prose
from bot.render.fit import Part, Rank, folded
from rules.model.finding import Finding, Severity
from rules.model.fix import Fix
from rules.model.words import clip
from rules.report.model import Report

MAX_MESSAGE_CHARACTERS = 2_000


def by_file(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    """Findings come worst first, and so do their files."""
    files = defaultdict(list)
    for finding in findings:
        files[finding.path].append(finding)
    return files


def finding_line(finding: Finding) -> str:
    place = code_span(f"{clip(finding.path, 300)}:{finding.line}", 320)
    level = "" if finding.severity is Severity.NOTICE else f"**{finding.severity.title()}** "
    return f"- {level}{place} {_message(finding)}"


def _message(finding: Finding) -> str:
    return f"{prose(clip(finding.message, MAX_MESSAGE_CHARACTERS))} ({code_span(finding.rule)})"


def fix_block(report: Report, path: str, fix: Fix) -> str:
    return f"{prose(fix.title)}:\n\n" + fence("\n".join(fix_lines(report, path, fix)), "diff")


def folded_findings(title: str, findings: Sequence[Finding], rank: Rank, noun: str) -> Part:
    frame = folded(title)
    return Part(rank, lambda: map(finding_line, findings), len(findings), noun, *frame, joiner="\n")


def problems(
    report: Report, findings: Sequence[Finding], suggested: Collection[Finding], head: str = ""
) -> Part:
    """By file, with their fixes. Where that cannot fit, one line each."""

    def items() -> Iterator[str]:
        for path, found in by_file(findings).items():
            title = f"#### {code_span(path, 300)}\n\n"
            for finding in found:
                text = f"**{finding.severity.title()}**, line {finding.line}: {_message(finding)}"
                # Findings can share a fix, which then follows the last of them.
                sharers = [f for f in found if f.fix == finding.fix]
                if finding.fix and finding is sharers[-1] and finding not in suggested:
                    text += "\n\n" + fix_block(report, path, finding.fix)
                yield title + text
                title = ""

    total, lines = len(findings), lambda: map(finding_line, findings)
    brief = Part(Rank.FINDINGS, lines, total, "finding", head, joiner="\n")
    return Part(Rank.FINDINGS, items, total, "finding", head, brief=brief)
