"""Run every rule over its slice of one fleet, and apply the config to what they find."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from rules.analysis.suppressions import suppressions
from rules.checks.registry import rules_for
from rules.engine.reach import EVERYTHING, Paths, Slice
from rules.model.definition import Kind
from rules.model.finding import Finding, Hit, Severity
from rules.model.fix import Fix
from rules.model.fleet import Fleet
from rules.model.rule import Rule
from rules.model.sources import in_project
from rules.model.view import View


@dataclass
class Audit:
    view: View  # of everything
    slice: Slice  # what was judged
    findings: list[Finding] = field(default_factory=list)
    suppressed: list[Finding] = field(default_factory=list)
    candidates: dict[Finding, Callable[[], Iterable[Fix]]] = field(default_factory=dict)


def audit(view: View, slice: Slice = EVERYTHING) -> Audit:
    result, fleet = Audit(view, slice), view.fleet
    seen = set()
    for rule, hit in _hits(view, slice):
        finding = _finding(rule, hit, fleet)
        # Several hosts can read one file and meet the same cause.
        if finding in seen or fleet.ignores(hit.path):
            continue
        seen.add(finding)
        if _is_suppressed(rule, hit, view):
            result.suppressed.append(finding)
            continue
        result.findings.append(finding)
        if hit.fixes:
            result.candidates[finding] = hit.fixes
    result.findings = _once(result.findings, fleet)
    result.suppressed = _once(result.suppressed, fleet)
    return result


def narrowed(view: View, paths: Paths, kinds: frozenset[Kind] = frozenset(Kind)) -> View:
    """Both sides of a change, cut to one slice."""
    before = view.before and replace(view.before, paths=paths, kinds=kinds)
    return replace(view, paths=paths, kinds=kinds, before=before)


def _hits(view: View, slice: Slice) -> Iterator[tuple[Rule, Hit]]:
    shared = cache(narrowed)  # rules of one reach and kinds work with one view
    for rule in rules_for(view):
        if view.fleet.config.rules.get(rule.id) != "off":
            for part in rule.parts:
                hits = part.check(shared(view, slice.of(part.reach), part.kinds))
                yield from ((rule, hit) for hit in hits)


def _once(findings: list[Finding], fleet: Fleet) -> list[Finding]:
    """In order, and under its own path where hosts also reach a file through links."""
    same: dict[object, list[Finding]] = defaultdict(list)
    for f in findings:
        real = tuple(map(fleet.real, (f.path, *f.related)))
        same[f.rule, f.severity, f.line, f.subject, real].append(f)
    kept = []
    for group in same.values():
        real_file = fleet.real(group[0].path)
        path = real_file if any(f.path == real_file for f in group) else group[0].path
        kept += [f for f in group if f.path == path]
    return sorted(kept, key=lambda finding: finding.order)


def _finding(rule: Rule, hit: Hit, fleet: Fleet) -> Finding:
    definitions = fleet.by_path.get(hit.path)
    line, end_line = hit.line, max(hit.line, hit.end_line)
    if not definitions and end_line > 1:
        # The parsers of other files also count a bare CR as a line, which git does not.
        last = fleet.sources.last_line(hit.path) or end_line
        line, end_line = min(line, last), min(end_line, last)
    return Finding(
        rule=rule.id,
        severity=_severity(rule, hit, fleet),
        path=hit.path,
        line=line,
        end_line=end_line,
        message=hit.message,
        subject=hit.subject,
        definition=definitions[0].label if definitions else "",
        related=hit.related,
        is_guess=bool(fleet.guessed_hosts(hit.path) - fleet.targets),
        cause=hit.cause,
    )


def _severity(rule: Rule, hit: Hit, fleet: Fleet) -> Severity:
    # A project cannot mend somebody's home folder, so that never blocks it.
    if not in_project(hit.path):
        return Severity.NOTICE
    severity = _configured(rule, hit, fleet)
    if severity is Severity.ERROR and fleet.guessed_hosts(hit.path):
        return Severity.WARNING
    return severity


def _configured(rule: Rule, hit: Hit, fleet: Fleet) -> Severity:
    own = hit.severity or rule.severity
    if rule.id not in fleet.config.rules:
        return own
    level = Severity(fleet.config.rules[rule.id])
    # A hit that its rule plays down stays down when the config raises the rule.
    return own if own.rank > max(rule.severity.rank, level.rank) else level


def _is_suppressed(rule: Rule, hit: Hit, view: View) -> bool:
    """An error cannot be, whether its rule makes it one or the config does."""
    if Severity.ERROR in (hit.severity or rule.severity, _configured(rule, hit, view.fleet)):
        return False
    if rule.guard and view.before:
        return rule.id in suppressions(view.before.fleet, view.old_path(hit.path))
    paths = (hit.path, *hit.related) if rule.group and len(hit.related) == 1 else (hit.path,)
    return any(rule.id in suppressions(view.fleet, path) for path in paths)
