"""Sentences that every format shares. They are messages in the sense of `rules.model.words`."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rules.analysis.overlap.model import BUILT_IN, Overlap
from rules.hosts.registry import host_label, specification
from rules.model.finding import Finding, Severity
from rules.model.sources import in_project
from rules.model.words import code, count, series
from rules.report.counts import Counts
from rules.report.model import Report
from rules.scoring.model import Band


def tally(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.level_in_place for finding in findings)
    return ", ".join(count(counts[level], level) for level in Severity if counts[level])


def headline(report: Report) -> str:
    """The verdict, short enough for a check's title. It holds no text of the user's."""
    if not report.is_affected:
        return "No agent or skill is affected"
    if problems := [f for f in report.findings if f.severity is not Severity.NOTICE]:
        return tally(problems)
    if report.change:
        return "No new problems"
    files = [path for path in report.totals.paths if in_project(path)]
    if files:
        return f"No problems in {count(len(files), 'file')}"
    return "No agent or skill was audited" if report.strays else "No agents or skills found"


def dated(report: Report) -> str:
    """When the report was made, as a sentence. Empty if that is not known."""
    return f"Audited on {report.today.isoformat()}." if report.today else ""


def is_convention(finding: Finding) -> bool:
    return finding.rule.startswith("convention-")


def by_rule(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.rule for finding in findings)
    if len(counts) == 1:
        return series([code(rule) for rule in counts])
    return series([f"{code(rule)} ({n:,})" for rule, n in counts.most_common()])


def fleet_sentences(counts: Counts) -> Iterator[str]:
    """How the whole fleet stands. A count of nothing is left out."""
    for kind, bands in counts.bands.items():
        if scored := [_band(number, band) for band, number in bands.items() if number]:
            yield f"{kind.title()}s: {', '.join(scored)}."
    faults = [
        (counts.skipped, "skipped file"),
        (counts.shadowed, "shadowed definition"),
        (counts.collisions, "name collision"),
        (counts.overlapping_pairs, "overlapping pair"),
        (counts.unrecognised_fields, "unrecognised field"),
    ]
    if found := [count(number, noun) for number, noun in faults if number]:
        yield f"The fleet has {series(found)}."


def count_sentences(report: Report, counts: Counts) -> Iterator[str]:
    if counts.files or not report.change:  # a change to the config alone reads no definition
        yield _reading(counts)
    if report.is_whole:
        yield from fleet_sentences(counts)
    if report.change and (old := [f for f in report.change.old if f.severity != Severity.NOTICE]):
        where = "there" if report.is_whole else "in these files"
        yield f"Already {where}, and not counted: {tally(old)}."
    if rules := by_rule(report.suppressed):
        yield f"Comments suppress {count(counts.suppressed, 'finding')}: {rules}."
    if counts.left_out:
        yield f"Left out as fixtures, vendored or ignored: {count(counts.left_out, 'file')}."


def _band(number: int, band: Band) -> str:
    words = {Band.FIX: "to fix", Band.NEEDS_WORK: "needs work" if number == 1 else "need work"}
    return f"{number:,} {words.get(band, band)}"


def _reading(counts: Counts) -> str:
    read = f"Read {count(counts.files, 'file')}"
    # The specification is a gate for every skill, so it is named only where no host is.
    gate = specification()
    hosts = {host_label(host): n for host, n in counts.hosts.items() if host != gate.id}
    if not hosts:
        return f"{read} against the {gate.title} ({gate.label})." if counts.hosts else f"{read}."
    if set(hosts.values()) == {counts.files}:
        return f"{read} for {series([*hosts])}."
    shares = [f"{number:,} for {host}" for host, number in hosts.items()]
    if counts.unhosted:
        shares.append(f"{counts.unhosted:,} for the {gate.title} alone")
    return f"{read}: {series(shares)}."


def related_pairs(report: Report, everything: bool = False) -> list[Overlap]:
    overlaps = report.all_overlaps if everything else report.overlaps
    return [overlap for overlap in overlaps if overlap.level == "related"]


def pair_sentence(overlap: Overlap) -> str:
    other = overlap.b.removeprefix(BUILT_IN)
    b = code(other, 200) if other == overlap.b else f"the built-in {code(other)}"
    shared = series([code(words, 60) for words in overlap.shared], limit=3)
    return f"{code(overlap.a, 200)} and {b}" + (f" share {shared}." if shared else ".")
