"""Run every rule over one fleet, and apply the config to what they find."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from rules.hosts.cache import by_content
from rules.hosts.causes import real_path
from rules.model.finding import Finding, Hit, Severity
from rules.model.fix import Fix
from rules.model.fleet import Fleet
from rules.model.rule import Context, Rule, all_rules
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project

SUPPRESSION = re.compile(
    rb"(?:^|[ \t])#[ \t]*reaudit:[ \t]*ignore\[([^\]\n]{1,500})\]", re.M | re.I
)
FRONTMATTER = re.compile(rb"\A(?:\xef\xbb\xbf)?---(?:.*+\n)+?---")


@dataclass
class Audit:
    context: Context
    findings: list[Finding] = field(default_factory=list)
    suppressed: list[Finding] = field(default_factory=list)
    candidates: dict[Finding, Callable[[], Iterable[Fix]]] = field(default_factory=dict)


def audit(context: Context) -> Audit:
    result = Audit(context)
    config = context.fleet.config
    seen = set()
    for rule in all_rules().values():
        if config.rules.get(rule.id) == "off":
            continue
        for hit in rule.check(context):
            finding = _finding(rule, hit, context.fleet)
            # Several hosts can read one file and meet the same cause.
            if finding in seen or config.ignores(hit.path):
                continue
            seen.add(finding)
            if _is_suppressed(rule, hit, context):
                result.suppressed.append(finding)
                continue
            result.findings.append(finding)
            if hit.fixes:
                result.candidates[finding] = hit.fixes
    result.findings = sorted(_once(result.findings, context.fleet), key=lambda f: f.order)
    result.suppressed = _once(result.suppressed, context.fleet)
    return result


def _once(findings: list[Finding], fleet: Fleet) -> list[Finding]:
    """Hosts may reach one file by several paths. Its own path speaks for the links."""
    same: dict[object, list[Finding]] = defaultdict(list)
    for f in findings:
        real = tuple(real_path(fleet, path) for path in (f.path, *f.related))
        same[f.rule, f.severity, f.line, f.subject, real].append(f)
    kept = []
    for group in same.values():
        real_file = real_path(fleet, group[0].path)
        path = real_file if any(f.path == real_file for f in group) else group[0].path
        kept += [f for f in group if f.path == path]
    return kept


def _finding(rule: Rule, hit: Hit, fleet: Fleet) -> Finding:
    definitions = fleet.by_path.get(hit.path)
    line, end_line = hit.line, max(hit.line, hit.end_line)
    if not definitions and end_line > 1:
        # The parsers of other files also count a bare CR as a line, which git does not.
        last = _last_line(fleet, hit.path) or end_line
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
    )


def _last_line(fleet: Fleet, path: str) -> int | None:
    try:
        return fleet.sources.read(path).count(b"\n", 0, -1) + 1
    except Unreadable:
        return None


def _severity(rule: Rule, hit: Hit, fleet: Fleet) -> Severity:
    # A project cannot mend somebody's home folder, so that never blocks it.
    if not in_project(hit.path):
        return Severity.NOTICE
    own = hit.severity or rule.severity
    if rule.id not in fleet.config.rules:
        return own
    level = Severity(fleet.config.rules[rule.id])
    # A hit that its rule plays down stays down when the config raises the rule.
    return own if own.rank > max(rule.severity.rank, level.rank) else level


def suppressions(fleet: Fleet, path: str) -> frozenset[str]:
    """The rule ids that `# reaudit: ignore[...]` comments name in a file's settings."""
    try:
        data = fleet.sources.read(path)
    except Unreadable:
        return frozenset()
    return _suppressed_in(data, path.endswith((".toml", ".yml", ".yaml")))


@by_content
def _suppressed_in(data: bytes, is_all_settings: bool) -> frozenset[str]:
    if not is_all_settings:
        # A prompt may well talk about suppressions.
        data = match[0] if (match := FRONTMATTER.match(data)) else b""
    if b"reaudit:" not in data.lower():
        return frozenset()
    lists = b",".join(SUPPRESSION.findall(data)).decode(errors="replace")
    return frozenset(lists.lower().replace(",", " ").split())


def _is_suppressed(rule: Rule, hit: Hit, context: Context) -> bool:
    if (hit.severity or rule.severity) is Severity.ERROR:
        return False
    if rule.guard and context.before:
        old = next((old for old, new in context.renames.items() if new == hit.path), hit.path)
        return rule.id in suppressions(context.before, old)
    paths = (hit.path, *hit.related) if rule.group and len(hit.related) == 1 else (hit.path,)
    return any(rule.id in suppressions(context.fleet, path) for path in paths)
