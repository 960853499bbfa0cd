"""Prove fixes: apply each in memory, audit again, and keep it only if it did just its job.

One review can judge many edits, so each round tries one edit in every file.
"""

from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from itertools import islice

from rules.analysis.screening.secrets import secrets_of
from rules.engine.audit import Audit
from rules.engine.trial import Bench, Trial, TrialOutcome, editable_file, written_keys
from rules.hosts.registry import host_title
from rules.model.finding import Finding
from rules.model.fix import Fix, apply_fixes, decode, fix_between, split_lines
from rules.model.words import series

MAX_CANDIDATES = 4
MAX_STEPS = 5  # edits in a row, when each fault hid the next
MAX_PER_FILE = 8  # each costs a round; `--fix` comes back for the rest

Proven = dict[Finding, Finding]
# The search for one file's fixes. It yields a trial and is sent the outcome.
Search = Generator[Trial, TrialOutcome, Proven]


def prove(bench: Bench, findings: list[Finding]) -> list[Finding]:
    """The findings, with a fix where one holds. Findings whose fixes overlap share one."""
    fleet, result = bench.fleet, bench.audit
    by_file = defaultdict(list)
    for finding in findings:
        if finding in result.candidates and (file := editable_file(fleet, finding.path)):
            by_file[file].append(finding)
    searches = {
        file: _search(result, fleet.sources.read(file), found[:MAX_PER_FILE])
        for file, found in by_file.items()
    }
    proven: Proven = {}
    refused: dict[Finding, Finding] = {}
    outcomes: dict[str, TrialOutcome] = {}
    while searches:
        trials = {}
        for file, search in list(searches.items()):
            try:
                trials[file] = search.send(outcomes[file]) if file in outcomes else next(search)
            except StopIteration as done:
                proven.update(done.value)
                del searches[file]
        outcomes = bench.run(trials) if trials else {}
        for file, outcome in outcomes.items():
            for goal in trials[file].goals if outcome.payers else ():
                refused.setdefault(goal, _with_payers(goal, outcome.payers))
    return [proven.get(finding) or refused.get(finding, finding) for finding in findings]


def _with_payers(finding: Finding, payers: Sequence[str]) -> Finding:
    """The finding, with a caution for whoever would make its edit by hand."""
    hosts = series([*map(host_title, payers)])
    caution = f"That would change the file for {hosts} too, so each host may need its own copy."
    return replace(finding, message=f"{finding.message} {caution}")


def prove_edit(bench: Bench, path: str, fixes: Iterable[Fix]) -> Fix | None:
    """The first of these edits that is harmless as a suggestion. It answers no finding."""
    fleet = bench.fleet
    if (file := editable_file(fleet, path)) is None:
        return None
    data = fleet.sources.read(file)
    secrets, lines = secrets_of(path, data), split_lines(decode(data))
    for fix in islice(fixes, MAX_CANDIDATES):
        if secrets.are_in("".join(lines[fix.line - 1 : fix.end_line]) + fix.replacement):
            continue  # whoever offers it shows its lines
        if suggested := _as_suggested(data, fix):
            trial = Trial(apply_fixes(data, [suggested]), (), fix.touches)
            if bench.run({file: trial})[file].proven:
                return fix
    return None


def _search(result: Audit, data: bytes, findings: Sequence[Finding]) -> Search:
    groups = yield from _shared(result, data, findings)
    mended = {goal for _, goals in groups for goal in goals}
    for finding in (finding for finding in findings if finding not in mended):
        for candidate in islice(result.candidates[finding](), MAX_CANDIDATES):
            if fix := (yield from _follow(data, candidate, (finding,))):
                yield from _join(data, groups, fix, finding)
                if not any(finding in goals for _, goals in groups):
                    yield from _take_over(data, groups, fix, finding)
                break
    proven: Proven = {}
    for fix, goals in groups:
        suggestible = yield from _is_suggestible(data, fix, goals)
        proven |= {goal: replace(goal, fix=fix, suggestible=suggestible) for goal in goals}
    return proven


def _shared(
    result: Audit, data: bytes, findings: Sequence[Finding]
) -> Generator[Trial, TrialOutcome, list[tuple[Fix, tuple[Finding, ...]]]]:
    """The edit that most of the findings offer first, if several do. One trial serves them all."""
    offering = defaultdict(list)
    for finding in findings if len(findings) > 1 else ():
        if candidate := next(iter(result.candidates[finding]()), None):
            offering[candidate].append(finding)
    candidate = max(offering, key=lambda each: len(offering[each]), default=None)
    if candidate is None or len(goals := tuple(offering[candidate])) < 2:
        return []
    fix = yield from _follow(data, candidate, goals)
    return [(fix, goals)] if fix else []


def _follow(
    data: bytes, first: Fix, goals: tuple[Finding, ...]
) -> Generator[Trial, TrialOutcome, Fix | None]:
    """Apply `first`, then the fixes of whatever is left, until the goals are met."""
    steps, edited = [first], data
    while len(steps) <= MAX_STEPS:
        edited = apply_fixes(edited, [steps[-1]])
        touches = frozenset().union(*(step.touches for step in steps))
        outcome = yield Trial(edited, goals, touches)
        if outcome.proven:
            titles = list(dict.fromkeys(step.title for step in steps))
            title = "; ".join([titles[0], *(t[:1].lower() + t[1:] for t in titles[1:])])
            return fix_between(title, data, edited, touches)
        fixes = outcome.audit.candidates.get(outcome.left[0]) if outcome.harmless else None
        if not (fixes and (step := next(iter(fixes()), None))):
            break
        steps.append(step)
    return None


def _join(
    data: bytes, groups: list[tuple[Fix, tuple[Finding, ...]]], fix: Fix, finding: Finding
) -> Generator[Trial, TrialOutcome, None]:
    """Add a fix to those of its file, if they hold together: people accept them in one batch."""
    rivals = [group for group in groups if group[0].overlaps(fix)]
    goals = (*(goal for _, found in rivals for goal in found), finding)
    if rivals:
        merged = yield from _follow(data, rivals[0][0], goals)
        if merged is None:
            return
        fix = merged
    others = [group for group in groups if group not in rivals]
    if any(other.overlaps(fix) for other, _ in others):
        return
    joined = [*others, (fix, goals)]
    if others:
        fixes = [each for each, _ in joined]
        touches = frozenset().union(*(each.touches for each in fixes))
        every = tuple(goal for _, found in joined for goal in found)
        together = apply_fixes(data, fixes)
        if _repeated_keys(together) > _repeated_keys(data):
            return  # two renames to one key, of which a lenient host would keep the last
        if not (yield Trial(together, every, touches)).proven:
            return
    groups[:] = joined


def _take_over(
    data: bytes, groups: list[tuple[Fix, tuple[Finding, ...]]], fix: Fix, finding: Finding
) -> Generator[Trial, TrialOutcome, None]:
    """Put a fix that cannot join the others of its file in their place, if it does their job."""
    goals = (*(goal for _, found in groups for goal in found), finding)
    if (yield Trial(apply_fixes(data, [fix]), goals, fix.touches)).proven:
        groups[:] = [(fix, goals)]


def _repeated_keys(data: bytes) -> int:
    keys = written_keys(data)
    return len(keys) - len(set(keys))


def _as_suggested(data: bytes, fix: Fix) -> Fix | None:
    """A suggestion is UTF-8 text with line feeds, and cannot be relied on to drop a BOM."""
    text = data.decode(errors="replace")
    old = "".join(split_lines(decode(data))[fix.line - 1 : fix.end_line])
    new = fix.replacement.replace("\r\n", "\n")
    if text.encode() != data or "\0" in text or "\r" in new or "\ufeff" in old + new:
        return None
    if new and new.removesuffix("\n") == old.replace("\r\n", "\n").removesuffix("\n"):
        return None
    return replace(fix, replacement=new)


def _is_suggestible(
    data: bytes, fix: Fix, goals: tuple[Finding, ...]
) -> Generator[Trial, TrialOutcome, bool]:
    suggested = _as_suggested(data, fix)
    if suggested is None or suggested == fix:
        return suggested is not None
    # It would leave the file with mixed line endings, which some hosts read differently.
    return (yield Trial(apply_fixes(data, [suggested]), goals, fix.touches)).proven
