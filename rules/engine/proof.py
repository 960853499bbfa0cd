"""Prove fixes: apply each in memory, audit again, and keep it only if it did just its job.

An audit costs the same for one edit as for many, so each round tries one edit in every file.
"""

import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from rules.engine.audit import Audit, audit
from rules.engine.compare import Known
from rules.hosts import claude
from rules.hosts.load import load_fleet
from rules.hosts.spec import SPEC
from rules.model.definition import Definition, Status
from rules.model.finding import Finding, Severity
from rules.model.fix import Fix, apply_fixes, decode, fix_between, split_lines
from rules.model.fleet import Fleet
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project

MAX_CANDIDATES = 4
MAX_STEPS = 5  # edits in a row, when each fault hid the next
MAX_PER_FILE = 8  # each costs a round; `--fix` comes back for the rest
BREAKAGE = ("not-loaded", "fields-lost", "manifest-broken")
FRONTMATTER = re.compile(rb"\A\W{0,20}?---[ \t\r]*\n(.*?)\n---", re.DOTALL)
HEALTH = {Status.SKIPPED: 0, Status.DEGRADED: 1, Status.SHADOWED: 2, Status.AMBIGUOUS: 2}


class Trial(NamedTuple):
    data: bytes  # the file after the edit
    goals: tuple[Finding, ...]  # what must go
    touches: frozenset[str]


class Outcome(NamedTuple):
    harmless: bool
    left: tuple[Finding, ...]  # goals that are still there, and breakage that has come to light
    audit: Audit

    @property
    def proven(self) -> bool:
        return self.harmless and not self.left


Proven = dict[Finding, Finding]
# The search for one file's fixes. It yields a trial and is sent the outcome.
Search = Generator[Trial, Outcome, Proven]


def prove(result: Audit, findings: list[Finding]) -> list[Finding]:
    """The findings, with a fix where one holds. Findings whose fixes overlap share one."""
    fleet = result.context.fleet
    by_file = defaultdict(list)
    for finding in findings:
        if finding in result.candidates and (file := real_file(fleet, finding.path)):
            by_file[file].append(finding)
    searches = {
        file: _search(result, fleet.sources.read(file), found[:MAX_PER_FILE])
        for file, found in by_file.items()
    }
    proven: Proven = {}
    outcomes: dict[str, Outcome] = {}
    while searches:
        trials = {}
        for file, search in list(searches.items()):
            try:
                trials[file] = search.send(outcomes[file]) if file in outcomes else next(search)
            except StopIteration as done:
                proven.update(done.value)
                del searches[file]
        outcomes = _try(result, trials) if trials else {}
    return [proven.get(finding, finding) for finding in findings]


def prove_edit(result: Audit, path: str, fixes: Iterable[Fix]) -> Fix | None:
    """The first of these edits that is harmless as a suggestion. It answers no finding."""
    fleet = result.context.fleet
    if (file := real_file(fleet, path)) is None:
        return None
    data = fleet.sources.read(file)
    for fix in islice(fixes, MAX_CANDIDATES):
        if suggested := _as_suggested(data, fix):
            trial = Trial(apply_fixes(data, [suggested]), (), fix.touches)
            if _try(result, {file: trial})[file].proven:
                return fix
    return None


def real_file(fleet: Fleet, path: str) -> str | None:
    """The project file that holds the content seen at `path`."""
    try:
        if in_project(path) and fleet.sources.read(path):
            return fleet.sources.project.entry(path).path
    except Unreadable:
        pass
    return None


def _search(result: Audit, data: bytes, findings: Sequence[Finding]) -> Search:
    groups: list[tuple[Fix, tuple[Finding, ...]]] = []
    for finding in findings:
        for candidate in islice(result.candidates[finding](), MAX_CANDIDATES):
            if fix := (yield from _follow(data, candidate, (finding,))):
                yield from _join(data, groups, fix, finding)
                break
    proven: Proven = {}
    for fix, goals in groups:
        suggestible = yield from _is_suggestible(data, fix, goals)
        proven |= {goal: replace(goal, fix=fix, suggestible=suggestible) for goal in goals}
    return proven


def _follow(
    data: bytes, first: Fix, goals: tuple[Finding, ...]
) -> Generator[Trial, Outcome, Fix | None]:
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
) -> Generator[Trial, Outcome, None]:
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


def _written_keys(data: bytes) -> list[str]:
    block = FRONTMATTER.search(data)
    return re.findall(r"^([\w-]+):", decode(block[1]), re.MULTILINE) if block else []


def _repeated_keys(data: bytes) -> int:
    keys = _written_keys(data)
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
) -> Generator[Trial, Outcome, bool]:
    suggested = _as_suggested(data, fix)
    if suggested is None or suggested == fix:
        return suggested is not None
    # It would leave the file with mixed line endings, which some hosts read differently.
    return (yield Trial(apply_fixes(data, [suggested]), goals, fix.touches)).proven


def _try(result: Audit, trials: dict[str, Trial]) -> dict[str, Outcome]:
    was = result.context.fleet
    project = was.sources.project.edited({file: trial.data for file, trial in trials.items()})
    fleet = load_fleet(replace(was.sources, project=project), was.config)
    again = audit(replace(result.context, fleet=fleet))
    now = {d.key: d for d in fleet.definitions}
    mended = _mended(was, fleet)
    known = Known(result.findings)
    left: dict[str | None, list[Finding]] = defaultdict(list)
    harmed: set[str | None] = set()
    goals = {file: Known(trial.goals) for file, trial in trials.items()}

    # Each entry lists the edited files that one piece of damage involves.
    damage = [
        {real_file(was, d.path)} & trials.keys()
        for d in was.definitions
        if _is_worse(d, now.get(d.key), trials.get(real_file(was, d.path) or ""))
    ]
    for finding in again.findings:
        paths = (finding.path, *finding.related)
        file = real_file(fleet, finding.path)
        if file in goals and goals[file].rank(finding) is not None:
            left[file].append(finding)
        elif finding.severity is Severity.NOTICE or known.covers(finding):
            continue
        elif finding.rule in BREAKAGE and file in trials:
            left[file].append(finding)
        elif mended.isdisjoint(paths):
            damage.append({real_file(fleet, path) for path in paths} & trials.keys())
    for files in damage:
        if len(files) != 1 and len(trials) > 1:
            return _try_halves(result, trials)
        harmed |= files or trials.keys()
    return {file: Outcome(file not in harmed, tuple(left[file]), again) for file in trials}


def _try_halves(result: Audit, trials: dict[str, Trial]) -> dict[str, Outcome]:
    """No one edit is to blame for some damage, so try them apart."""
    items = list(trials.items())
    half = len(items) // 2
    return _try(result, dict(items[:half])) | _try(result, dict(items[half:]))


def _health(definition: Definition | None) -> int:
    return HEALTH.get(definition.status, 3) if definition else 0


def _mended(was: Fleet, now: Fleet) -> set[str]:
    """Paths that the hosts make more of than before. Their faults were hidden, not caused."""
    old = {d.key: d for d in was.definitions}
    return {d.path for d in now.definitions if _health(d) > _health(old.get(d.key))}


def _is_worse(old: Definition, new: Definition | None, trial: Trial | None) -> bool:
    # The specification is no host: where breaking it matters, there is a finding to show it.
    if old.host == SPEC:
        return False
    if trial and new and _health(old) < _health(new) and _swallowed_keys(old, new) - trial.touches:
        return True
    if not old.is_sound:
        return False
    if new is None or _health(new) < min(_health(old), HEALTH[Status.SHADOWED]):
        return True
    return trial is not None and any(_changed_fields(old, new, trial.touches))


def _swallowed_keys(old: Definition, new: Definition) -> set[str]:
    """Keys that were written in broken frontmatter, and that its repair has not brought back."""
    if new.status is Status.DEGRADED:
        return set()
    written = set(_written_keys(old.document.data))
    # Only a host's own keys: an example's `user:` line belongs in the description.
    known = claude.facts()["fields"][old.kind]
    return written.intersection(known) - new.document.fields.keys()


def _changed_fields(old: Definition, new: Definition, touches: frozenset[str]) -> Iterable[str]:
    # A degraded file's values were already wrong, so only their presence counts.
    exact = old.status is not Status.DEGRADED
    for key, field in old.document.fields.items():
        after = new.document.fields.get(key)
        if key not in touches and (after is None or (exact and _differ(field.value, after.value))):
            yield key


def _differ(old: object, new: object) -> bool:
    return old != new and repr(old) != repr(new)  # NaN is unequal to itself
