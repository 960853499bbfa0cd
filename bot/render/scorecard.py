"""What a card says, for every format, as messages in the sense of `rules.model.words`."""

from collections.abc import Iterator, Sequence

from rules.hosts.registry import host_title
from rules.model.definition import Status
from rules.model.finding import Finding, Severity
from rules.model.words import code, nearest, sentences, series
from rules.report.focus import Focus
from rules.report.model import Report
from rules.report.rows import Row
from rules.scoring.model import ESTIMATES, OBSERVED, Criterion, Readiness, Scorecard, TierEstimate

TRIAGE_ABOVE = 20
SAMPLE = 3
STATUSES = {
    Status.LOADS: "loads",
    Status.DEGRADED: "loses fields",
    Status.SHADOWED: "shadowed",
    Status.AMBIGUOUS: "name collision",
    Status.SKIPPED: "skipped",
}
MARKS = {True: "earned", False: "lost", None: "not assessed"}
# The criteria of an agent whose evidence is worth a line even when they are earned.
QUOTING = frozenset({"model-fits", "least-privilege", "boundaries", "return-contract"})


def status_word(row: Row) -> str:
    if row.is_document:
        return "not a definition"
    if not row.hosted:
        return "invalid" if row.status is Status.SKIPPED else "valid"
    return STATUSES[row.status]


def hosts_word(row: Row) -> str:
    return ", ".join(host_title(d.host) for d in row.hosted) or "No host"


def points(card: Scorecard) -> str:
    """Such as "10/12 assessed (max 15) +1", or "14/15" where all was assessed."""
    text = f"{card.points}/{card.assessed}"
    if card.assessed < card.max:
        text += f" assessed (max {card.max})"
    return f"{text} +{card.bonus}" if card.bonus else text


def standing(row: Row) -> str:
    """Such as "14/15 +1, good", or why there is no score."""
    words = [points(row.card), row.card.band] if row.card else []
    if not row.card or row.status is not Status.LOADS:
        words.append(status_word(row))
    return ", ".join(words)


def share(row: Row) -> float:
    return row.card.share if row.card else -1.0


def mark(name: str, criterion: Criterion) -> str:
    if criterion.earned is None and name in OBSERVED:
        return "not observed"
    return MARKS[criterion.earned]


def criterion_name(name: str, criterion: Criterion) -> str:
    is_estimate = name in ESTIMATES and criterion.earned is not None
    return f"{code(name)} (estimate)" if is_estimate else code(name)


def subjects_of(report: Report, everything: bool = False) -> list[Row]:
    """The definitions that the report is about: under review, those that the change touches."""
    if report.change and not everything:
        rows = [shift.row for shift in report.change.shifts if shift.action != "removed"]
    else:
        rows = [row for row in report.rows if not row.is_document]
    # A file that is linked into several folders gets one card, best that of a host.
    chosen = {
        (r.real, r.id.role): r for r in sorted(rows, key=lambda r: (len(r.hosted), bool(r.card)))
    }
    return [row for row in rows if chosen[row.real, row.id.role] is row]


def triage(report: Report, rows: Sequence[Row], everything: bool = False) -> list[Row]:
    """The rows that get a full card: in a crowd, those with a finding and the weakest few."""
    scored = [row for row in rows if row.card]
    if len(rows) <= TRIAGE_ABOVE:
        return scored
    findings = report.all_findings if everything else report.findings
    flagged = {f.path for f in findings if f.severity is not Severity.NOTICE}
    sample = weakest([row for row in scored if row.path not in flagged], SAMPLE)
    return [row for row in scored if row.path in flagged] + sample


def weakest(rows: Sequence[Row], number: int) -> list[Row]:
    return sorted((row for row in rows if row.card), key=share)[:number]


def facts(report: Report, row: Row) -> Iterator[tuple[str, str]]:
    """The labelled lines above a card's criteria."""
    hosts = f"{row.kind} for {hosts_word(row)}" if row.hosted else str(row.kind)
    yield "File", f"{code(row.path, 300)}, a {row.main.scope} {hosts}"
    for broken in row.lost_to:
        cause = f"Because of {code(broken.path, 300)}: {broken.fault.reason}"
        yield f"Lost in {host_title(broken.host)}", sentences(cause)
    if (card := row.card) is None:
        return
    if card.held_by:
        yield (
            "Band",
            f"Lower than its points alone give, because of the {card.held_by} in its fixes.",
        )
    if model := card.model:
        name = code(model.effective) if model.effective else ""
        effort = f"effort {code(model.effort)}" if model.effort else ""
        setting = ", ".join(filter(None, (name, effort)))
        yield "Model", sentences(setting, model.source, model.price or "")
    if card.tier and card.tier.is_shown:
        yield "Work (estimate)", _work(card.tier, card.model.price if card.model else None)
    if card.tools:
        yield "Tools", card.tools
    for other in row.hosted[1:]:
        if (second := report.cards.get(other.key)) and points(second) != points(card):
            yield f"In {host_title(other.host)}", f"{points(second)}, {second.band}"
    if card.readiness:
        yield from _gates(report, card.readiness)


def _work(tier: TierEstimate, stated_price: str | None) -> str:
    suits = f", which suits {tier.suits}" if tier.suits else ""
    price = tier.price if tier.price != stated_price else None
    return sentences(f"{tier.tier.title()}{suits}", tier.reason, price or "")


def _gates(report: Report, readiness: Readiness) -> Iterator[tuple[str, str]]:
    target = [f"revision {code(report.revision[:12])}" if report.revision else "the files as read"]
    if readiness.runtimes:
        target.append(series(readiness.runtimes))
    if readiness.folders:
        target.append(f"loading from {series([*map(code, readiness.folders)])}")
    yield "Audit target", "; ".join(target)
    valid = readiness.valid
    yield "Valid", f"{'Yes' if valid.passed else 'No'}. {valid.reason}"
    for runtime, gate in readiness.discovered.items():
        yield f"Discovered by {runtime}", f"{'Yes' if gate.passed else 'No'}. {gate.reason}"


def boundary(card: Scorecard) -> str:
    """What the evidence for a skill covers, and where it stops."""
    if card.readiness is None:
        return ""
    parts = (("Checked", card.readiness.checked), ("Not checked", card.readiness.not_checked))
    return " ".join(f"{label}: {'; '.join(items)}." for label, items in parts if items)


def explained(card: Scorecard) -> dict[str, Criterion]:
    """The criteria that are shown with their reason. The others are earned, and only named."""
    return {
        name: criterion
        for name, criterion in card.criteria.items()
        if card.readiness or not criterion.earned or name in QUOTING
    }


def earned(card: Scorecard) -> str:
    names = [code(name) for name in card.criteria if name not in explained(card)]
    return ", ".join(names)


def findings_about(report: Report, row: Row) -> list[Finding]:
    """Under every path that leads to the file."""
    paths = {other.path for other in report.rows if other.real == row.real}
    return [f for f in report.all_findings if not paths.isdisjoint((f.path, *f.related))]


def referred_to(focus: Focus) -> str:
    places = [code(f"{r.path}:{r.line}", 200) for r in focus.references]
    if not places:
        return "Nothing in the project refers to it."
    return f"Referred to in {series(places, limit=20)}."


def not_found(report: Report, name: str) -> str:
    close = nearest(name, {row.name for row in report.rows if not row.is_document}, cutoff=0.6)
    hint = f" Did you mean {code(close)}?" if close else ""
    return f"No agent or skill is called {code(name)}.{hint}"
