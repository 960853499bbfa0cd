"""Say once what has one cause, however many places show it."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from rules.model.config import Config
from rules.model.finding import Finding, Severity
from rules.model.rule import DECLARED
from rules.model.words import code, plural, sentences, series

MANY_ERRORS = 3  # fewer stand by themselves
CROWD = 6  # so many equal errors are said once even in files that the change edits
MOST_NAMED = 3


def said_once(
    findings: Sequence[Finding], changed: Container[str] | None, config: Config
) -> tuple[Finding, ...]:
    """The findings, worst first, with one of each cause left at its level.

    That one names the places of the others, its echoes, which become notices and keep their
    fixes. In a whole check, where `changed` is None, every file keeps a finding of its own.
    """
    kept, alike = [], defaultdict(list)
    repeats = Counter(finding.message for finding in findings)
    for finding in findings:
        is_crowded = repeats[finding.message] >= CROWD
        if (likeness := _likeness(finding, changed, config, is_crowded)) is None:
            kept.append(finding)
        else:
            alike[finding.rule, finding.severity, finding.is_guess, likeness].append(finding)
    for number, group in enumerate(alike.values(), 1):
        fewest = MANY_ERRORS if group[0].severity is Severity.ERROR else 2
        if len(group) >= fewest:
            kept += _joined(group, number, changed or ())
        else:
            kept += group
    return tuple(sorted(kept, key=lambda finding: finding.order))


def without_accepted(findings: Sequence[Finding], accepted: Container[Finding]) -> list[Finding]:
    """The other findings, worst first. Echoes of an accepted one get their own level back."""
    silenced = {f.chorus for f in findings if f.chorus and not f.echoed and f in accepted}
    rest = (finding for finding in findings if finding not in accepted)
    restored = (_by_itself(f) if f.chorus in silenced else f for f in rest)
    return sorted(restored, key=lambda finding: finding.order)


def _by_itself(echo: Finding) -> Finding:
    return replace(echo, severity=echo.level_in_place, chorus=0, echoed=None)


def _likeness(
    finding: Finding, changed: Container[str] | None, config: Config, is_crowded: bool
) -> object:
    """What the findings of one cause share, or None if this one must stand alone."""
    rule = DECLARED[finding.rule]
    if finding.severity is Severity.NOTICE or (rule.group and not finding.cause):
        return None
    if finding.severity is Severity.ERROR:
        if changed is None or rule.guard:
            return None
        if finding.path in changed and not is_crowded:
            # A file that the change edits keeps an error for each kind of fault in it.
            return finding.path, *finding.message.split("`")[::2]
    elif config.fail_on == "warning" or (rule.guard and config.approve_gains):
        return None  # somebody has to accept each of them
    if changed is None:
        return finding.cause and (finding.cause, finding.path)
    return finding.cause or finding.message


def _joined(group: Sequence[Finding], number: int, changed: Container[str]) -> Iterator[Finding]:
    """The first stands for all. It lies in a file of the change if it can, to show in the diff."""
    first, *echoes = sorted(group, key=lambda finding: (finding.path not in changed, finding.order))
    also = first.cause.also if first.cause else "The same holds"
    places = _places(first, echoes)
    # A finding about a group of files is recognised by them, so it takes on no others.
    sources = [first] if DECLARED[first.rule].group else [first, *echoes]
    paths = dict.fromkeys(path for each in sources for path in (each.path, *each.related))
    yield replace(
        first,
        message=sentences(first.message, places and f"{also} {places}"),
        related=tuple(paths)[1:],
        chorus=number,
    )
    for echo in echoes:
        yield replace(echo, severity=Severity.NOTICE, chorus=number, echoed=first.severity)


def _places(first: Finding, echoes: Sequence[Finding]) -> str:
    lines = sorted({echo.line for echo in echoes if echo.path == first.path})
    files = dict.fromkeys(code(echo.path, 200) for echo in echoes if echo.path != first.path)
    places = []
    if lines == [first.line]:
        places.append("on this line")
    elif lines:
        places.append(f"on {plural('line', len(lines))} {series([*map(str, lines)])}")
    if files:
        places.append(f"in {series([*files], limit=MOST_NAMED)}")
    return ", and ".join(places)
