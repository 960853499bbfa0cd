"""The figures of a report."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from rules.model.definition import Kind, Status
from rules.report.model import Report
from rules.scoring.model import Band

AGENT_BANDS = (Band.GOOD, Band.NEEDS_WORK, Band.FIX)
SKILL_BANDS = (Band.READY, Band.USABLE, Band.NEEDS_WORK, Band.NOT_READY)
BANDS = {Kind.AGENT: AGENT_BANDS, Kind.SKILL: SKILL_BANDS}


@dataclass(frozen=True)
class Counts:
    """The first three are of the whole fleet, and the rest of the rows that the report holds."""

    files: int
    hosts: Mapping[str, int]  # files that each read
    unhosted: int  # skills that no target host reads
    kinds: Mapping[Kind, int]
    bands: Mapping[Kind, Mapping[Band, int]]
    skipped: int
    shadowed: int
    collisions: int
    overlapping_pairs: int
    unrecognised_fields: int
    suppressed: int
    left_out: int


def count_fleet(report: Report) -> Counts:
    rows = [row for row in report.rows if not row.is_document]
    kinds = Counter(row.kind for row in rows)
    bands = Counter((row.kind, row.card.band) for row in rows if row.card)
    statuses = Counter(row.status for row in rows if row.hosted)
    ignored = (f for f in report.all_findings if f.rule == "ignored-field")
    return Counts(
        files=len(report.totals.paths),
        hosts=report.totals.hosts,
        unhosted=report.totals.unhosted,
        kinds={kind: kinds[kind] for kind in Kind},
        bands={kind: {band: bands[kind, band] for band in BANDS[kind]} for kind in BANDS},
        skipped=statuses[Status.SKIPPED],
        shadowed=statuses[Status.SHADOWED],
        collisions=len({c.paths for c in report.conflicts if c.type == "collision"}),
        overlapping_pairs=sum(o.level == "warning" for o in report.all_overlaps),
        unrecognised_fields=len({(f.path, key) for f in ignored for key in f.subject.split("\n")}),
        suppressed=len(report.suppressed),
        left_out=len(report.left_out),
    )
