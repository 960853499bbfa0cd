"""Try edits in memory: review the slice that they reach, and tell what each of them did."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rules.engine.audit import Audit, audit
from rules.engine.bystanders import hosts_that_pay
from rules.engine.compare import Known
from rules.engine.index import Difference, FleetIndex
from rules.engine.reach import EVERYTHING, NOTHING, Slice, find_slice
from rules.hosts.registry import runtimes
from rules.model.definition import Definition, Status
from rules.model.finding import Finding, Severity
from rules.model.fix import decode
from rules.model.fleet import Fleet
from rules.model.rule import DECLARED
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project

FRONTMATTER = re.compile(rb"\A\W{0,20}?---[ \t\r]*\n(.*?)\n---", re.DOTALL)
HEALTH = {
    Status.SKIPPED: 0,
    Status.DEGRADED: 1,
    Status.SHADOWED: 2,
    Status.AMBIGUOUS: 2,
    Status.LOADS: 3,
}


class Trial(NamedTuple):
    data: bytes  # the file after the edit
    goals: tuple[Finding, ...]  # what must go
    touches: frozenset[str]


class TrialOutcome(NamedTuple):
    harmless: bool
    left: tuple[Finding, ...]  # goals that are still there, and breakage that has come to light
    audit: Audit
    payers: Sequence[str] = ()  # other hosts that read the file, and that the edit would cost

    @property
    def proven(self) -> bool:
        return self.harmless and not self.left


class Bench(NamedTuple):
    """An audited fleet, on which to try edits."""

    fleet_index: FleetIndex
    audit: Audit
    change: Slice = NOTHING  # what the change under review reaches, which every trial judges too

    @property
    def fleet(self) -> Fleet:
        return self.fleet_index.fleet

    def run(self, trials: Mapping[str, Trial]) -> dict[str, TrialOutcome]:
        """By file. One review tries them all, unless some damage has no one edit to blame."""
        edits = self.fleet.sources.project.edits({f: trial.data for f, trial in trials.items()})
        difference = self.fleet_index.changed(edits)
        reached = find_slice(difference).joined(self.change)
        edited = difference.after.view()
        again = audit(replace(self.audit.view, fleet=edited.fleet, facts=edited.facts), reached)
        left, caused = self._sort_out(again, trials)
        mended = _mended(difference)
        # Each entry holds the edited files that one piece of damage involves.
        damage = [
            trials.keys() & map(edited.fleet.real, (finding.path, *finding.related))
            for finding in caused
            if mended.isdisjoint((finding.path, *finding.related))
        ]
        damage += [trials.keys() & {d.real} for d in _made_worse(difference, trials)]
        if len(trials) > 1 and any(len(files) != 1 for files in damage):
            items = list(trials.items())
            half = len(items) // 2
            return self.run(dict(items[:half])) | self.run(dict(items[half:]))
        harmed = {file for files in damage for file in files or trials}
        outcomes = {}
        for file, trial in trials.items():
            payers = hosts_that_pay(self.fleet, edited.fleet, file, trial.touches)
            is_harmless = file not in harmed and not payers
            outcomes[file] = TrialOutcome(is_harmless, tuple(left[file]), again, payers)
        return outcomes

    def _sort_out(
        self, again: Audit, trials: Mapping[str, Trial]
    ) -> tuple[Mapping[str, list[Finding]], list[Finding]]:
        """By file, what is left to mend; and the errors and warnings that the edits caused."""
        fleet = again.view.fleet
        goals = {file: Known(trial.goals) for file, trial in trials.items()}

        def is_goal(finding: Finding) -> bool:
            wanted = goals.get(fleet.real(finding.path))
            return wanted is not None and wanted.rank(finding) is not None

        def is_meant(finding: Finding) -> bool:
            trial = trials.get(fleet.real(finding.path)) if DECLARED[finding.rule].guard else None
            return trial is not None and any(DECLARED[g.rule].revives for g in trial.goals)

        serious = [f for f in again.findings if f.severity != Severity.NOTICE and not is_meant(f)]
        fresh = set(self._new_among([f for f in serious if not is_goal(f)], again.slice))
        left, caused = defaultdict(list), []
        for finding in again.findings:
            file = fleet.real(finding.path)
            is_uncovered = finding in fresh and DECLARED[finding.rule].breaks and file in trials
            if is_goal(finding) or is_uncovered:
                left[file].append(finding)
            elif finding in fresh:
                caused.append(finding)
        return left, caused

    def _new_among(self, findings: list[Finding], reached: Slice) -> list[Finding]:
        """Those that the fleet did not have without the edits."""
        known = Known(self.audit.findings)
        fresh = [finding for finding in findings if not known.covers(finding)]
        if not fresh or self.audit.slice == EVERYTHING:
            return fresh
        # They may lie where the audit had no need to look.
        known = Known(audit(self.audit.view, reached).findings)
        return [finding for finding in fresh if not known.covers(finding)]


def editable_file(fleet: Fleet, path: str) -> str | None:
    """The project's file that holds the content seen at `path`, unless it has none."""
    try:
        return fleet.real(path) if in_project(path) and fleet.sources.read(path) else None
    except Unreadable:
        return None


def written_keys(data: bytes) -> list[str]:
    """The keys that start a line of the frontmatter, whether or not it parses."""
    block = FRONTMATTER.search(data)
    return re.findall(r"^([\w-]+):", decode(block[1]), re.MULTILINE) if block else []


def _pairs(difference: Difference) -> Iterable[tuple[Definition | None, Definition | None]]:
    """Each reading that differs, as it was and as it is."""
    before, after = difference.before.fleet.by_path, difference.after.fleet.by_path
    for path in difference.touched:
        old = {(d.host, d.role): d for d in before.get(path, ())}
        new = {(d.host, d.role): d for d in after.get(path, ())}
        yield from ((old.get(key), new.get(key)) for key in old.keys() | new.keys())


def _health(definition: Definition | None) -> int:
    return HEALTH[definition.status] if definition else 0


def _mended(difference: Difference) -> set[str]:
    """Paths that the hosts make more of than before. Their faults were hidden, not caused."""
    return {new.path for old, new in _pairs(difference) if new and _health(new) > _health(old)}


def _made_worse(difference: Difference, trials: Mapping[str, Trial]) -> list[Definition]:
    # A specification is no host: where breaking it matters, there is a finding to show it.
    hosted = ((old, new) for old, new in _pairs(difference) if old and old.is_hosted)
    return [old for old, new in hosted if _is_worse(old, new, trials.get(old.real))]


def _is_worse(old: Definition, new: Definition | None, trial: Trial | None) -> bool:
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
    # Only a host's own keys: an example's `user:` line belongs in the description.
    known = {key for host in runtimes() for key in host.known_keys(old.kind)}
    return known.intersection(written_keys(old.document.data)) - new.document.fields.keys()


def _changed_fields(old: Definition, new: Definition, touches: frozenset[str]) -> Iterable[str]:
    # A degraded file's values were already wrong, so only their presence counts.
    exact = old.status is not Status.DEGRADED
    for key, field in old.document.fields.items():
        after = new.document.fields.get(key)
        if key not in touches and (after is None or (exact and _differ(field.value, after.value))):
            yield key


def _differ(old: object, new: object) -> bool:
    return old != new and repr(old) != repr(new)  # NaN is unequal to itself
