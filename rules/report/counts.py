"""The figures of a report, and the config that would bring its strays in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from rules.hosts.registry import host_named
from rules.model.config import Collection
from rules.model.definition import Kind, Status
from rules.model.fleet import Stray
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


def collections_for(strays: Iterable[Stray]) -> list[Collection]:
    """A few patterns that match these files and little else."""
    groups = defaultdict(list)
    for stray in strays:
        endings = host_named(stray.host).layout.endings
        *folders, name = stray.path.split("/")
        suffix = next(filter(name.endswith, endings), "." + name.rpartition(".")[2])
        # `plugins/a/agents` and `plugins/b/agents` go together, but not with `plugins/a/docs`.
        shape = tuple(f if i == 0 or f == "agents" else "" for i, f in enumerate(folders))
        groups[stray.host, suffix, shape].append(folders)
    found = []
    for (host, suffix, _), members in sorted(groups.items()):
        parts = [_literal(n[0]) if len(set(n)) == 1 else "*" for n in zip(*members, strict=True)]
        found.append(Collection(f"{'/'.join(parts)}/*{suffix}", host))
    return found


def _literal(name: str) -> str:
    return re.sub(r"[\\*?\[\]]|^[!#]", r"\\\g<0>", name)
