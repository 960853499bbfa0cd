"""The audit's one entry point: a request in, a report out."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from rules.analysis.overlap.model import Overlap
from rules.analysis.overlap.search import overlaps_at
from rules.engine.audit import audit, narrowed
from rules.engine.compare import compare, is_about
from rules.engine.index import Difference, FleetIndex, KeptIndexes
from rules.engine.overlay import laid_over
from rules.engine.proof import prove
from rules.engine.reach import EVERYTHING, NOTHING, find_slice, own_files
from rules.engine.renames import find_renames
from rules.engine.trial import Bench
from rules.evals.results.behaviour import behaviour
from rules.model.config import Config, matcher
from rules.model.finding import Finding
from rules.model.fleet import Fleet
from rules.model.limits import check_definitions
from rules.model.rule import Reach
from rules.model.snapshot import Entry, Snapshot
from rules.model.sources import Sources
from rules.model.view import View
from rules.model.words import code
from rules.report import impact
from rules.report.echoes import said_once
from rules.report.floods import without_floods
from rules.report.focus import focus_on
from rules.report.gains import alters_parts, listed_gains
from rules.report.model import Change, Report, conflicts_of, contents_of, links_of, totals_of
from rules.report.redaction import redacted
from rules.report.rows import Cards, make_rows
from rules.report.shifts import find_shifts
from rules.scoring.cards import score


@dataclass(frozen=True)
class Request:
    """All its snapshots share one `Blobs`."""

    sources: Sources  # the project is the head
    config: Config
    merge_base: Snapshot | None = None  # given, only the change since then is judged
    base: Snapshot | None = None  # the base branch as it is now, if it has moved on
    notes: tuple[str, ...] = ()  # what the reader could not check, for the report
    focus: str | None = None  # a name or a path to look at more closely; even "" implies `whole`
    revision: str = ""  # the head's commit, if it is one
    whole: bool = False  # a change's report also holds the files that the change leaves alone
    also: frozenset[str] = frozenset()  # such files to hold even if it is not whole
    scored: bool = True  # False where no card will be shown
    indexes: KeptIndexes = field(default_factory=KeptIndexes)  # from earlier reviews


class BlobsNeeded(Exception):
    """Put these entries' content into the request's `Blobs`, and ask again."""

    def __init__(self, entries: list[Entry]) -> None:
        super().__init__(entries)
        self.entries = entries


def build_report(request: Request) -> Report:
    """Raises BlobsNeeded until everything that the audit reads has been fetched."""
    with _reading(request):
        return _review(request, request.merge_base) if request.merge_base else _survey(request)


@contextmanager
def bench_of(request: Request) -> Iterator[Bench]:
    """The head's fleet, to read and to try edits on. Raises BlobsNeeded, as `build_report` does."""
    with _reading(request):
        if request.merge_base:
            difference = _difference(request, request.merge_base)
            index, (_, view) = difference.after, _sides(difference)
        else:
            index = request.indexes.of(request.sources, request.config)
            view = index.view()
        _stop_for_blobs(request)
        yield Bench(index, audit(view, NOTHING))


@contextmanager
def _reading(request: Request) -> Iterator[None]:
    """Raises BlobsNeeded at its end if anything that was read inside is missing."""
    missing = request.sources.project.blobs.missing
    missing.clear()
    try:
        yield
        _stop_for_blobs(request)
    finally:
        if missing:
            request.indexes.forget_facts()


def _stop_for_blobs(request: Request) -> None:
    if missing := request.sources.project.blobs.missing:
        raise BlobsNeeded(list(missing.values()))


def _survey(request: Request) -> Report:
    """The report on a whole fleet."""
    index = request.indexes.of(request.sources, request.config)
    check_definitions(len(index.fleet.by_path))
    view = index.view()
    result = audit(view)
    cards = score(view, findings=result.findings) if request.scored else {}
    report = _report(request, Bench(index, result), result.findings, cards, shown=None)
    report = replace(
        report,
        findings=said_once(report.findings, None, request.config),
        overlaps=overlaps_at(view, None),
        suppressed=tuple(result.suppressed),
        files=contents_of(index.fleet, (*report.findings, *report.focus)),
        notes=(*report.notes, *_empty_collections(index.fleet)),
    )
    return redacted(report, index.fleet)


def _review(request: Request, merge_base: Snapshot) -> Report:
    """The report on a change."""
    difference = _difference(request, merge_base)
    check_definitions(len(difference.after.fleet.by_path), len(difference.before.fleet.by_path))
    is_whole = request.whole or request.focus is not None
    reached = find_slice(difference, request.also)
    judged = EVERYTHING if is_whole else reached
    before, after = _sides(difference)
    changed, renames = after.changed, after.renames
    own = own_files(difference, request.also)
    overlaps = impact.compare_overlaps(after, before, judged.of(Reach.PAIR))
    if request.scored and not overlaps.rivalled <= own:
        # These get a card too, and a card starts with its file's findings.
        judged = judged.joined(find_slice(difference, overlaps.rivalled))
    audit_before, audit_after = audit(before, judged), audit(after, judged)
    findings = compare(audit_before, audit_after)

    concerned = after.fleet.with_links(before.fleet.with_links(own | overlaps.rivalled))
    cards_before: Cards = {}
    cards: Cards = {}
    if request.scored:
        cards_before = score(before, impact.edited(before.fleet, own, changed) | overlaps.rivalled)
        cards = score(after, None if is_whole else concerned, audit_after.findings)
    shifts = find_shifts(
        make_rows(before.fleet, concerned, cards_before),
        make_rows(after.fleet, concerned, cards),
        changed,
        renames,
    )

    def wanted(found: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(finding for finding in found if is_whole or is_about(finding, own))

    change = Change(
        paths=changed,
        renames=renames,
        own=own,
        alters_definitions=impact.alters_definitions(difference, changed),
        old=wanted(findings.existing),
        resolved=findings.resolved,
        shifts=shifts,
        gains=listed_gains(narrowed(after, judged.of(Reach.FILE))),
        alters_parts=alters_parts(after),
        listings=impact.find_listings(before, after),
        old_overlaps=tuple(o for o in overlaps.existing if is_whole or _is_among(o, own)),
        new_folders=impact.new_watched_folders(before.fleet, shifts),
        suppressions=impact.new_suppressions(after, before),
    )
    named = {path for f in findings.introduced for path in (f.path, *f.related)}
    shown = None if is_whole else after.fleet.with_links(concerned | named)
    bench = Bench(difference.after, audit_after, reached)
    report = _report(request, bench, findings.introduced, cards, shown)
    distinct = said_once(report.findings, changed, request.config)
    report = replace(
        report,
        findings=without_floods(distinct, changed, request.config),
        change=change,
        overlaps=overlaps.introduced,
        suppressed=wanted(audit_after.suppressed),
        files=contents_of(after.fleet, (*report.findings, *change.old, *report.focus)),
    )
    return redacted(report, after.fleet, before.fleet)


def _difference(request: Request, merge_base: Snapshot) -> Difference:
    def index_of(project: Snapshot) -> FleetIndex:
        return request.indexes.of(replace(request.sources, project=project), request.config)

    head, base = request.sources.project, request.base or merge_base
    base, changes = laid_over(base, merge_base, head, request.config, index_of)
    return index_of(base).changed(changes)


def _sides(difference: Difference) -> tuple[View, View]:
    """The views before and after a change."""
    changed, renames = impact.changed_paths(difference), find_renames(difference)
    before = replace(difference.before.view(), differing=changed)
    after = replace(difference.after.view(), differing=changed)
    return before, replace(after, before=before, changed=changed, renames=renames)


def _is_among(overlap: Overlap, paths: Collection[str]) -> bool:
    return overlap.a in paths or overlap.b in paths


def _report(
    request: Request,
    bench: Bench,
    findings: Iterable[Finding],
    cards: Cards,
    shown: set[str] | None,
) -> Report:
    """What both kinds of report have. `shown` holds the paths that get a row; None is all."""
    fleet = bench.fleet
    suites = behaviour(bench.audit.view)
    _stop_for_blobs(request)  # before any fix is proven in vain
    rows = make_rows(fleet, shown, cards)
    proven = tuple(prove(bench, list(findings)))
    return Report(
        config=request.config,
        targets=fleet.targets,
        findings=proven,
        links=links_of(fleet, proven),
        is_whole=shown is None,
        totals=totals_of(bench.audit.view),
        rows=rows,
        cards=cards,
        conflicts=conflicts_of(fleet, shown),
        catalogues=fleet.catalogues,
        strays=fleet.strays,
        left_out=fleet.left_out,
        notes=request.notes,
        focus=focus_on(bench, rows, request.focus) if request.focus else (),
        behaviour=suites,
        project=request.sources.name,
        revision=request.revision,
        today=request.sources.today,
    )


def _empty_collections(fleet: Fleet) -> list[str]:
    return [
        f"The collection {code(collection.path)} matches no definition."
        for collection in fleet.config.collections
        if collection.host in (fleet.config.hosts or [collection.host])
        and not any(map(matcher((collection.path,)), fleet.by_path))
    ]
