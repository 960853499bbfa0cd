"""The findings as SARIF 2.1.0, for code scanning."""

import hashlib
import json
from collections import Counter
from dataclasses import replace
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from rules.analysis.overlap.model import BUILT_IN
from rules.checks.registry import all_rules
from rules.model.finding import Finding, Severity
from rules.model.fix import Fix, encode
from rules.model.rule import Rule
from rules.model.sources import in_project
from rules.report.model import Report

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTICE: "note"}
MAX_RELATED = 100  # code scanning shows no more
Object = dict[str, Any]


def render_sarif(report: Report, prefix: str = "") -> str:
    """The SARIF log. `prefix` leads from the repository's root to the audited folder.

    Code scanning knows only the repository's files, so findings in the user's are left out. So are
    suppressed ones, which GitHub would show as open alerts.
    """
    findings = [finding for finding in report.findings if in_project(finding.path)]
    ids = sorted({finding.rule for finding in findings})
    seen: Counter[str] = Counter()
    results = []
    for finding in findings:
        mark = _fingerprint(finding, seen)
        # Code scanning reads only the first. Other readers have known findings by the second.
        fingerprints = {"primaryLocationLineHash": mark, "reaudit/v1": mark}
        extra = {"ruleIndex": ids.index(finding.rule), "partialFingerprints": fingerprints}
        results.append(_result(_as_in_git(finding, report), prefix) | extra)
    driver = {
        "name": "reaudit",
        "version": version("reaudit"),
        "rules": [_rule(all_rules()[id]) for id in ids],
    }
    notes = [{"level": "warning", "message": _message(note)} for note in report.notes]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": results,
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _fingerprint(finding: Finding, seen: Counter[str]) -> str:
    """An id that outlives edits to the file. `seen` counts the findings that would share one."""
    identity = "\0".join((finding.rule, finding.path, finding.subject))
    seen[identity] += 1
    return f"{hashlib.sha256(encode(identity)).hexdigest()[:32]}:{seen[identity]}"


def _as_in_git(finding: Finding, report: Report) -> Finding:
    """The finding with links followed, because GitHub shows nothing at a link's path."""
    related = tuple(map(report.real, finding.related[:MAX_RELATED]))
    return replace(finding, path=report.real(finding.path), related=related)


def _rule(rule: Rule) -> Object:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.what},
        "fullDescription": {"text": rule.why},
        "help": {"text": f"{rule.why} Run `reaudit explain {rule.id}` for an example."},
        "defaultConfiguration": {"level": LEVELS[rule.severity]},
    }


def _message(text: str) -> Object:
    # In SARIF, `[text](target)` is a link even in plain text.
    return {"text": text.replace("](", "] (")}


def _file(path: str, prefix: str) -> Object:
    return {"uri": quote(encode(prefix + path)), "uriBaseId": "%SRCROOT%"}


def _result(finding: Finding, prefix: str) -> Object:
    file = _file(finding.path, prefix)
    region = {"startLine": finding.line, "endLine": finding.end_line}
    result: Object = {
        "ruleId": finding.rule,
        "level": LEVELS[finding.level_in_place],
        "message": _message(finding.message),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
    }
    if related := [path for path in dict.fromkeys(finding.related) if in_project(path)]:
        result["relatedLocations"] = [
            {"id": id, "physicalLocation": {"artifactLocation": _file(path, prefix)}}
            for id, path in enumerate(related, 1)
            if not path.startswith(BUILT_IN)
        ]
    # A SARIF edit is text, as a suggestion is.
    if finding.fix and finding.suggestible:
        result["fixes"] = [_fix(finding.fix, file)]
    return result


def _fix(fix: Fix, file: Object) -> Object:
    # To the start of the next line, so that the last line's ending goes too.
    lines = {"startLine": fix.line, "startColumn": 1, "endLine": fix.end_line + 1, "endColumn": 1}
    edit = {"deletedRegion": lines, "insertedContent": {"text": fix.replacement}}
    return {
        "description": _message(fix.title),
        "artifactChanges": [{"artifactLocation": file, "replacements": [edit]}],
    }
