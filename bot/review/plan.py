"""Decide what the check says. Pure."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.github.objects import has_id
from bot.render.changes import effect_sentences
from bot.render.escape import prose
from bot.render.fit import CuttableBlock
from bot.render.markdown import render_markdown
from bot.render.summary import headline
from bot.review.read import Audited
from rules.model.finding import Finding, Severity
from rules.model.gain import GAINED
from rules.model.words import clip, code, visible
from rules.report.model import Report

MAX_SUMMARY_BYTES = 65_535
MAX_MESSAGE_CHARACTERS = 4_000
MAX_ANNOTATIONS = 1_000  # twenty requests
UNFINISHED = "The audit could not finish"
LEVELS = {Severity.ERROR: "failure", Severity.WARNING: "warning"}  # notices stay in the text
APPROVE = (
    "What this lets run needs approval, because the config says `approve-gains: true`. Somebody "
    "with write access, other than the author, can give it with `/reaudit keep gains`."
)
KEEP = (
    "Warnings fail this check, because the config says `fail-on: warning`. Somebody with write "
    "access can accept them with `/reaudit keep NAME`."
)


@dataclass(frozen=True)
class Annotation:
    """A note on some lines of a file. The fields have GitHub's names."""

    path: str
    start_line: int
    end_line: int
    annotation_level: str
    title: str
    message: str


@dataclass(frozen=True)
class Check:
    # Never neutral or skipped: a required check lets those merge.
    conclusion: Literal["success", "failure"]
    title: str
    summary: str
    annotations: tuple[Annotation, ...] = ()


def plan_check(
    audited: Audited,
    suggested: Collection[Finding] = (),
    sections: Sequence[str | CuttableBlock] = (),
    everything: bool = False,
) -> Check:
    report = audited.report
    summary = render_markdown(
        report,
        limit=MAX_SUMMARY_BYTES,
        suggested=suggested,
        sections=[*_remarks(report, everything), *sections],
        everything=everything,
    )
    annotations = tuple(_annotations(audited))[:MAX_ANNOTATIONS]
    return Check("success" if report.passed else "failure", headline(report), summary, annotations)


def _remarks(report: Report, everything: bool) -> Iterator[str]:
    warnings = [finding for finding in report.failing if finding.severity is Severity.WARNING]
    gains = [f for f in warnings if report.config.approve_gains and f.rule == GAINED]
    if gains:
        yield APPROVE
    if len(warnings) > len(gains):
        yield KEEP
    # A change to the config alone, which must not look as if nobody had read it.
    if report.change and not report.is_affected and not (everything and report.rows):
        yield from map(prose, effect_sentences(report.change))


def plan_failure(cause: str, is_pull: bool) -> Check:
    retry = "comment `/reaudit` or press **Re-run**" if is_pull else "press **Re-run**"
    summary = (
        f"The audit did not finish: {prose(clip(cause, 1000))}.\n\n"
        f"This says nothing about the change itself. To try again, {retry}."
    )
    return Check("failure", UNFINISHED, summary)


def _annotations(audited: Audited) -> Iterable[Annotation]:
    for finding in audited.report.findings:
        path = next((p for p in (finding.path, *finding.related) if p in audited.at_head), None)
        if finding.level_in_place not in LEVELS or path is None:
            continue
        message = finding.message
        start = end = 1
        if path != finding.path:
            message = f"In {code(finding.path)} on the base branch: {message}"
        elif is_as_audited(audited, path):
            last = audited.report.files[path].removesuffix(b"\n").count(b"\n") + 1
            start, end = (max(1, min(line, last)) for line in (finding.line, finding.end_line))
        yield Annotation(
            path=audited.at_head[path].path,
            start_line=start,
            end_line=end,
            annotation_level=LEVELS[finding.level_in_place],
            title=finding.rule,
            message=clip(visible(message), MAX_MESSAGE_CHARACTERS),
        )


def is_as_audited(audited: Audited, path: str) -> bool:
    """Whether the head holds the very bytes that were audited, so that line numbers apply."""
    data, entry = audited.report.audited(path), audited.at_head.get(path)
    return data is not None and entry is not None and has_id(data, entry.oid)
