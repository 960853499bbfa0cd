"""What runs say: a summary, messages to read, and the differences between two."""

import json
from collections import Counter

from tests.bench.history.runs import key, read_results, report_path

LOUD = ("error", "warning")
SEVERITIES = (*LOUD, "notice")


def title(result):
    return f"{result['repository']}@{result['commit'][:10]}"


def is_reported(fix, severities=LOUD):
    """Whether a finding lies on a labelled file, or names one as related."""
    return any(
        {finding["path"], *finding["related"]} & set(fix["files"])
        for finding in fix.get("findings", [])
        if finding["severity"] in severities
    )


def summary(results):
    """Lines of figures. They name no commit, so a held-out list stays unread."""
    reviewed = [result for result in results if "error" not in result]
    yield f"Commits: {len(results)}, of which {len(results) - len(reviewed)} could not be reviewed"
    if not reviewed:
        return
    failed = sum(not result["passed"] for result in reviewed)
    findings = [finding for result in reviewed for finding in result["findings"]]
    levels = Counter(finding["severity"] for finding in findings)
    each = (levels["error"] + levels["warning"]) / len(reviewed)
    yield f"Failed checks: {failed} ({failed / len(reviewed):.1%})"
    yield "Findings: " + ", ".join(f"{levels[level]} {level}s" for level in SEVERITIES)
    yield f"Errors and warnings a commit: {each:.2f}"
    yield f"CPU of the reviews: {sum(result['cpu_seconds'] for result in reviewed):.0f} s"
    if fixes := [result for result in results if "files" in result]:
        loud = sum(is_reported(fix) for fix in fixes)
        with_notices = sum(is_reported(fix, SEVERITIES) for fix in fixes)
        yield f"Fixes reported: {loud}/{len(fixes)} ({with_notices} with notices)"
    yield from rule_table(reviewed)


def rule_table(reviewed):
    findings, commits = Counter(), Counter()
    for result in reviewed:
        rules = [(finding["severity"], finding["rule"]) for finding in result["findings"]]
        findings.update(rules)
        commits.update(set(rules))
    if findings:
        yield f"\n{'Findings':>8} {'Commits':>8}  Rule"
    for (severity, rule), count in findings.most_common():
        yield f"{count:8} {commits[severity, rule]:8}  {rule} ({severity})"


def messages(results, *, rules, severities):
    """A line for each finding of these rules and severities. An empty choice means all."""
    for result in results:
        for finding in result.get("findings", []):
            if rules and finding["rule"] not in rules:
                continue
            if severities and finding["severity"] not in severities:
                continue
            place = f"{title(result)} {finding['path']}:{finding['line']}"
            yield f"{place} {finding['severity']} {finding['rule']}: {finding['message']}"


def misses(results):
    """A line for each commit that was not reviewed, and for each fix that was not reported."""
    for result in results:
        if "error" in result:
            yield f"{title(result)} could not be reviewed: {result['error']}"
        elif "files" in result and not is_reported(result):
            label = f"{result.get('kind', 'fix')} in {result['files'][0]}"
            yield f"{title(result)} {label}: {result.get('why', '')} [{result['headline']}]"


def differences(first, second):
    """A line for each commit whose whole JSON differs, or that either run did not review."""
    runs = [{key(result): result for result in read_results(folder)} for folder in (first, second)]
    for name, result in {**runs[0], **runs[1]}.items():
        if any(name not in run or "error" in run[name] for run in runs):
            yield f"{title(result)} was not reviewed in both runs"
            continue
        old, new = (json.loads(report_path(f, result).read_bytes()) for f in (first, second))
        if places := list(differing_places(old, new)):
            shown = ", ".join(places[:5])
            yield f"{title(result)} differs in {len(places)}: {shown}"


def differing_places(old, new, place=""):
    """The paths, as `jq` writes them, at which two JSON values differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            if name in old and name in new:
                yield from differing_places(old[name], new[name], f"{place}.{name}")
            else:
                yield f"{place}.{name}"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from differing_places(before, after, f"{place}[{index}]")
    elif old != new:
        yield place
