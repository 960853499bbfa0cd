"""The table of who loads the files that reach several hosts. Files that fare alike share a line."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.render import scorecard
from bot.render.escape import cell, prose
from bot.render.fit import CuttableBlock, Rank, block
from bot.render.tables import markdown_table
from rules.hosts.registry import runtimes
from rules.model.words import code, count, visible
from rules.report.model import Report
from rules.report.rows import Row
from rules.report.sharing import SharedFiles, find_shared

TITLE = "Who loads the shared files"
NOT_READ = "not read"
MAX_LINES = 8
MAX_PATH = 120


class SharingLine(NamedTuple):
    files: str  # a message in the sense of `rules.model.words`
    verdicts: list[str]  # one for each of the table's hosts


class SharingTable(NamedTuple):
    hosts: list[str]  # their titles
    lines: list[SharingLine]
    rest: str  # a sentence on the files that have no line, if there are any


def sharing_table(report: Report, everything: bool = False) -> SharingTable | None:
    """None if no file reaches several hosts. A pull request hears only of those it concerns."""
    found = find_shared(_rows_to_show(report, everything))
    if not found:
        return None
    shown, others = found[:MAX_LINES], found[MAX_LINES:]
    readers = {host for shared in shown for host, _ in shared.verdicts}
    hosts = [host for host in runtimes() if host.id in readers]
    lines = []
    for shared in shown:
        words = {host: scorecard.STATUSES[status] for host, status in shared.verdicts}
        lines.append(SharingLine(_files(shared), [words.get(h.id, NOT_READ) for h in hosts]))
    left = sum(len(shared.paths) for shared in others)
    rest = f"Not shown: {count(left, 'more shared file')}." if left else ""
    return SharingTable([host.title for host in hosts], lines, rest)


def _rows_to_show(report: Report, everything: bool) -> Sequence[Row]:
    if everything or not report.change:
        return report.rows
    files = {row.real for row in scorecard.subjects_of(report)}
    files |= {report.real(finding.path) for finding in report.findings}
    return [row for row in report.rows if row.real in files]


def _files(shared: SharedFiles) -> str:
    first, *others = shared.paths
    if not others:
        return code(first, MAX_PATH)
    files = count(len(shared.paths), shared.kind)
    if folder := posixpath.commonpath(shared.paths):
        return f"{files} in {code(folder + '/', MAX_PATH)}"
    return f"{files}, such as {code(first, MAX_PATH)}"


def sharing_markdown(report: Report, everything: bool = False) -> CuttableBlock:
    if (table := sharing_table(report, everything)) is None:
        return block(Rank.NOTICES, "")
    rows = [[TITLE, *table.hosts]]
    rows += [[cell(prose(line.files)), *line.verdicts] for line in table.lines]
    return block(Rank.NOTICES, f"{markdown_table(rows)}\n\n{table.rest}".rstrip())


def sharing_text(table: SharingTable) -> Iterator[str]:
    """The files come last, so that a long path does not push the verdicts off the screen."""
    rows = [[*table.hosts, ""], *([*line.verdicts, visible(line.files)] for line in table.lines)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    if table.rest:
        yield table.rest
