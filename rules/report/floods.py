"""Say once what a rule finds all over a large change, such as one that moves a folder."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from rules.model.config import Config
from rules.model.finding import Finding, Severity
from rules.model.rule import DECLARED
from rules.model.words import code, count

FLOOD, SHOWN = 6, 3  # from so many findings of one rule, only so many stand by themselves


def without_floods(
    findings: Iterable[Finding], changed: Container[str], config: Config
) -> tuple[Finding, ...]:
    """Worst first. The rest of a flood become notices, and one finding stands for them all.

    That one has their level and names their files, so the verdict is the same.
    """
    kept, alike = [], defaultdict(list)
    for finding in findings:
        if (likeness := _likeness(finding, changed, config)) is None:
            kept.append(finding)
        else:
            alike[finding.rule, finding.severity, finding.is_guess, likeness].append(finding)
    for group in alike.values():
        if len(group) < FLOOD:
            kept += group
            continue
        rest = group[SHOWN:]
        kept += (*group[:SHOWN], _summary(rest))
        kept += (replace(finding, severity=Severity.NOTICE) for finding in rest)
    return tuple(sorted(kept, key=lambda finding: finding.order))


def _likeness(finding: Finding, changed: Container[str], config: Config) -> str | None:
    """What others of its rule must share to be summed up with it. None if it must stand alone."""
    if DECLARED[finding.rule].guard:
        return None  # an author could hide one gain in a crowd of others
    if finding.severity is Severity.ERROR and finding.fix is None:
        # Each file that the change edits keeps an error of its own.
        return finding.path if finding.path in changed else ""
    if finding.severity is not Severity.WARNING or config.fail_on == "warning":
        return None
    return ""


def _summary(rest: Sequence[Finding]) -> Finding:
    first = rest[0]
    paths = list(dict.fromkeys(path for f in rest for path in (f.path, *f.related)))
    files = count(len({finding.path for finding in rest}), "file")
    more = count(len(rest), f"more {first.severity}")
    message = f"This change brings {more} of {code(first.rule)}, in {files}. The notices list them."
    return replace(
        first,
        message=message,
        subject="more",
        related=tuple(paths[1:]),
        fix=None,
        suggestible=False,
        chorus=0,
    )
