"""The audit's one entry point: a request in, a report out."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from rules.analysis.overlap.model import Overlap
from rules.analysis.overlap.search import find_overlaps
from rules.engine.audit import Audit, audit
from rules.engine.compare import Known, Placed, by_real_file
from rules.engine.proof import BREAKAGE, prove, real_file
from rules.engine.relevance import is_relevant
from rules.engine.renames import find_renames
from rules.evals.results.behaviour import behaviour
from rules.hosts.causes import real_path
from rules.hosts.load import load_fleet
from rules.model.config import Config, matcher
from rules.model.definition import Definition, Document
from rules.model.finding import Finding, Severity
from rules.model.fleet import Fleet
from rules.model.rule import Context
from rules.model.snapshot import Entry, Snapshot, Unreadable
from rules.model.sources import Sources
from rules.model.words import code
from rules.report.focus import focus_on
from rules.report.impact import (
    changed_folders,
    find_listings,
    find_shifts,
    is_edited,
    new_agent_folders,
    new_suppressions,
)
from rules.report.model import Change, Conflict, Report
from rules.report.rows import Cards, Row, make_rows
from rules.scoring.cards import score_fleet, score_some

STRICT = ("skill-invalid", "not-portable", "not-loaded")


@dataclass(frozen=True)
class Request:
    """All its snapshots share one `Blobs`."""

    sources: Sources  # the project is the head
    config: Config
    merge_base: Snapshot | None = None  # given, only the change since then is judged
    base: Snapshot | None = None  # the base branch as it is now, if it has moved on
    notes: tuple[str, ...] = ()  # what the reader could not check, for the report
    focus: str | None = None  # a name or a path to look at more closely
    revision: str = ""  # the head's commit, if it is one


class BlobsNeeded(Exception):
    """Put these entries' content into the request's `Blobs`, and ask again."""

    def __init__(self, entries: list[Entry]) -> None:
        super().__init__(entries)
        self.entries = entries


def build_report(request: Request) -> Report:
    """Raises BlobsNeeded until everything that the audit reads has been fetched."""
    blobs = request.sources.project.blobs
    blobs.missing.clear()
    report = _review(request, request.merge_base) if request.merge_base else _whole(request)
    _stop_for_blobs(request)
    return report


def _stop_for_blobs(request: Request) -> None:
    if missing := request.sources.project.blobs.missing:
        raise BlobsNeeded(list(missing.values()))


def _read_the_rest(request: Request, context: Context) -> None:
    """Ask for what scoring reads in the same round, and before any fix is proven in vain."""
    context.fleet.derive(score_fleet)
    behaviour(context)
    _stop_for_blobs(request)


def _whole(request: Request) -> Report:
    result = audit(Context(load_fleet(request.sources, request.config)))
    _read_the_rest(request, result.context)
    fleet = result.context.fleet
    report = _report(request, result, result.findings, fleet.derive(find_overlaps))
    return replace(report, notes=(*report.notes, *_empty_collections(fleet)))


def _empty_collections(fleet: Fleet) -> list[str]:
    return [
        f"The collection {code(collection.path)} matches no definition."
        for collection in fleet.config.collections
        if collection.host in (fleet.config.hosts or [collection.host])
        and not any(map(matcher((collection.path,)), fleet.by_path))
    ]


def _review(request: Request, merge_base: Snapshot) -> Report:
    def load(project: Snapshot) -> Fleet:
        return load_fleet(replace(request.sources, project=project), request.config)

    base, changes = _laid_over(request, merge_base, load)
    before, after = load(base), load(base.changed(changes))
    renames = find_renames(before, after)
    changed = frozenset(changes) | _edited_through_links(before, after)
    was, now = audit(Context(before)), audit(Context(after, before, changed, renames))
    then, today = by_real_file(was.findings, before, now.findings + now.suppressed, after, renames)
    known = Known(then.values())
    old_cards = _cards_before(before, after, changed)
    _read_the_rest(request, now.context)

    old = {f: None for f in now.findings if known.covers(today[f])}
    new = [f for f in now.findings if f not in old]
    report = _report(request, now, new, _new_overlaps(now.context, before), also=old)
    definitions = tuple(_plain(d, now.context) for d in before.definitions)
    shifts = find_shifts(_rows(before, definitions, old_cards), report.rows, changed, renames)
    new_pairs = set(report.overlaps)
    change = Change(
        changed,
        renames,
        definitions,
        tuple(old),
        _resolved(then, today, new, after),
        shifts,
        find_listings(before, after),
        tuple(o for o in after.derive(find_overlaps) if o not in new_pairs),
        new_agent_folders(before, shifts),
        new_suppressions(before, after, changed, renames),
    )
    return replace(report, change=change)


def _laid_over(
    request: Request, merge_base: Snapshot, load: Callable[[Snapshot], Fleet]
) -> tuple[Snapshot, dict[str, Entry | None]]:
    """Today's base, to catch a clash with something merged since, and the changes to it."""
    base = request.base or merge_base
    changes = merge_base.changes_to(request.sources.project)
    gone = (changes.keys() & merge_base.entries.keys()) - base.entries.keys()
    if gone and is_relevant(merge_base, gone, (), request.config):
        today = load(base)
        moves = find_renames(load(merge_base), today)
        agreed = {path for path in gone if changes[path] is None and path not in moves}
        if gone - agreed:
            # A file means nothing without its folder and its manifest, which the base has moved or
            # removed. So the layout is the one that the author saw, with what is really new added.
            since = merge_base.changes_to(base)
            kept = (since.keys() - merge_base.entries.keys()) | (since.keys() & today.by_path)
            base = merge_base.changed({p: since[p] for p in (kept - {*moves.values()}) | agreed})
    changes = {path: entry for path, entry in changes.items() if base.entries.get(path) != entry}
    # The head's copy of a file lacks what the base has since done to it, so both sides must.
    edited = changes.keys() & merge_base.entries.keys()
    return base.changed({path: merge_base.entries[path] for path in edited}), changes


def _resolved(then: Placed, today: Placed, new: list[Finding], after: Fleet) -> tuple[Finding, ...]:
    """Breaking a file only hides its other faults."""
    still = Known(today.values())
    breakage = (today[f] for f in new if f.rule in BREAKAGE and f.severity is not Severity.NOTICE)
    broken = {path for f in breakage for path in (f.path, *f.related)}
    broken |= {real_path(after, path) for fault in after.manifest_faults for path in fault.lost}
    # The strict parsers stop at a file's first fault, and a budget's finding is on any one file.
    strict = {today[f].path for f in new if f.rule in STRICT}
    sure = (f for f in then if not (f.rule in STRICT and then[f].path in strict))
    gone = (f for f in sure if f.rule != "listing-budget" and not still.has_part_of(then[f]))
    return tuple(f for f in gone if broken.isdisjoint((then[f].path, *then[f].related)))


def _cards_before(before: Fleet, after: Fleet, changed: frozenset[str]) -> Cards:
    """Only of what the change edits, or gives a rival, or rids of one."""

    def rivalled(fleet: Fleet) -> set[str]:
        return {p for o in fleet.derive(find_overlaps) if o.level == "warning" for p in (o.a, o.b)}

    moved, folders = rivalled(before) ^ rivalled(after), changed_folders(changed)
    wanted = [d for d in before.definitions if d.path in moved or is_edited(d, changed, folders)]
    return score_some(before, wanted)


def _rows(fleet: Fleet, plain: Iterable[Definition], cards: Cards) -> tuple[Row, ...]:
    lost = {path for fault in fleet.manifest_faults for path in fault.lost}
    return make_rows(plain, cards, lost, lambda path: real_file(fleet, path) or path)


def _conflicts(fleet: Fleet) -> tuple[Conflict, ...]:
    found = (
        Conflict(
            clash.type,
            clash.name,
            tuple(sorted({member.path for member in clash.members})),
            clash.winner.path if clash.winner else None,
        )
        for clash in fleet.clashes
        if clash.host in fleet.targets
    )
    return tuple(dict.fromkeys(found))


def _edited_through_links(before: Fleet, after: Fleet) -> frozenset[str]:
    def content(fleet: Fleet, path: str) -> bytes | None:
        return fleet.by_path[path][0].document.data if path in fleet.by_path else None

    paths = before.by_path.keys() | after.by_path.keys()
    linked = (p for p in paths if _is_linked(before, p) or _is_linked(after, p))
    return frozenset(p for p in linked if content(before, p) != content(after, p))


def _is_linked(fleet: Fleet, path: str) -> bool:
    try:
        return fleet.sources.project.resolve(path) not in (path, None)
    except Unreadable:
        return False


def _new_overlaps(context: Context, before: Fleet) -> list[Overlap]:
    moved = context.renames
    old = {
        frozenset((moved.get(o.a, o.a), moved.get(o.b, o.b))): o.level
        for o in before.derive(find_overlaps)
    }
    overlaps = context.fleet.derive(find_overlaps)
    return [o for o in overlaps if old.get(frozenset((o.a, o.b))) not in (o.level, "warning")]


def _plain(definition: Definition, context: Context) -> Definition:
    """Fit to be pickled: without the functions that build fixes, or an untouched file's parse."""
    document, faults = definition.document, definition.faults
    if context.before and definition.path not in context.changed:
        name = {"name": document.fields["name"]} if "name" in document.fields else {}
        document = Document(document.data, name)
    elif not faults:
        return definition
    return replace(
        definition, document=document, faults=tuple(replace(f, fixes=None) for f in faults)
    )


def _report(
    request: Request,
    result: Audit,
    findings: list[Finding],
    overlaps: Iterable[Overlap],
    also: Iterable[Finding] = (),
) -> Report:
    fleet = result.context.fleet
    definitions = tuple(_plain(d, result.context) for d in fleet.definitions)
    rows = _rows(fleet, definitions, fleet.derive(score_fleet))
    focus = focus_on(result, rows, request.focus) if request.focus else ()
    files = {}
    for path in {finding.path for finding in (*findings, *also)} | {f.path for f in focus}:
        with suppress(Unreadable):
            files[path] = fleet.sources.read(path)
    return Report(
        config=request.config,
        targets=fleet.targets,
        definitions=definitions,
        findings=tuple(prove(result, findings)),
        overlaps=tuple(overlaps),
        suppressed=tuple(result.suppressed),
        strays=fleet.strays,
        left_out=fleet.left_out,
        notes=request.notes,
        files=files,
        cards=fleet.derive(score_fleet),
        rows=rows,
        conflicts=_conflicts(fleet),
        focus=focus,
        behaviour=behaviour(result.context),
        project=request.sources.name,
        revision=request.revision,
    )
