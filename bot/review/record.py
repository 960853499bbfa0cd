"""What people have decided about each definition, and the check's record of it. Pure."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from bot.github.pulls import BranchComparison
from bot.render.escape import cell, code_span
from bot.render.fit import CuttableBlock, Rank, folded
from bot.render.summary import tally
from bot.review.approvals import accepted_by, may_accept
from bot.review.identity import CurrentAudit, content_of, digest, file_of, one_per_file, paths_of
from bot.review.memory import Decision, Memory
from bot.review.suggestions import find_fixed
from rules.analysis.references import names_of
from rules.checks.registry import all_rules
from rules.model.finding import Finding, Severity
from rules.model.sources import in_project
from rules.model.words import count
from rules.report.rows import Row, RowId

UNANSWERED = "unanswered"
STALE = "flagged stale"
CONFIRMED = "confirmed"
EDITED = "edited"
STATES = (UNANSWERED, STALE, CONFIRMED, EDITED)  # in the order in which they are listed
BROKEN_CALLS = {"dangling-agent": "agent", "unresolved-skill": "skill"}  # the subject is its name


class RecordLine(NamedTuple):
    name: str
    state: str
    by: str
    note: str  # Markdown


class Record:
    def __init__(self, current: CurrentAudit, memory: Memory, author: str) -> None:
        self._current = current
        self._memory = memory
        self._author = author
        change = current.report.change
        shifts = [s for s in change.shifts if s.action != "affected"] if change else []
        # These are all by file, links followed.
        self._changed = {file_of(shift.row) for shift in shifts}
        removed = [shift.row for shift in shifts if shift.action == "removed"]
        self._present = one_per_file(current.report.rows)
        self._rows = one_per_file(removed) | self._present
        self._removed = {digest(row.path): row.real for row in removed}
        self._paths_by_old_name: dict[tuple[str, str], str] = {
            (before.kind, name): shift.row.real
            for shift in shifts
            if (before := shift.before)
            for definition in before.definitions
            for name in (definition.label, *names_of(definition))
        }
        # The latest decision on a definition replaces the earlier ones.
        latest = {self._decided_row(decision): decision for decision in memory.decisions}
        self._decided = {id: decision for id, decision in latest.items() if id in self._rows}
        self._approved = accepted_by(current.report, memory.decisions, author)
        self.accepted = frozenset(self._approved) | frozenset(
            finding
            for id, decision in self._decided.items()
            if self._is_kept(id)
            for finding in current.covered(decision.warnings)
            if finding.level_in_place is Severity.WARNING
            and may_accept(current.report, finding, decision.by, author)
        )

    def _decided_row(self, decision: Decision) -> RowId:
        path = self._removed.get(decision.definition.path)
        path = path or self._real(self._current.find(decision.definition) or "")
        # Version 1 of the markers gave a role to any agent whose file was called `config.toml`.
        return RowId(path) if RowId(path) in self._rows else RowId(path, decision.role)

    def _real(self, path: str) -> str:
        return self._current.rows[path].real if path in self._current.rows else path

    def _is_kept(self, id: RowId) -> bool:
        """Whether somebody has kept the definition, and it has not changed since."""
        decision = self._decided.get(id)
        if decision is None or decision.verb != "keep" or id not in self._present:
            return False
        return decision.content == content_of(self._rows[id])

    @cached_property
    def entries(self) -> list[RecordLine]:
        """A line for every definition that the change touches or that somebody decided about."""
        findings = self._findings_by_file()
        ids = sorted(id for id in {*self._changed, *self._decided} if in_project(id.path))
        rows = [self._rows[id] for id in ids]
        names = Counter(row.name for row in rows)
        lines = [
            self._entry(row, row.name if names[row.name] == 1 else row.path, findings[row.real])
            for row in rows
        ]
        other_files = {f.path: by for f, by in self._approved.items() if not f.definition}
        lines += [RecordLine(path, CONFIRMED, by, "") for path, by in sorted(other_files.items())]
        return sorted(lines, key=lambda line: STATES.index(line.state))

    def _findings_by_file(self) -> defaultdict[str, list[Finding]]:
        """The errors and warnings that each file has to answer for."""
        found = defaultdict(list)
        for finding in self._current.report.findings:
            if finding.level_in_place is Severity.NOTICE:
                continue
            paths = set(map(self._real, paths_of(finding)))
            # A removed or renamed definition also answers for the calls that it breaks elsewhere.
            callee = BROKEN_CALLS.get(finding.rule, ""), finding.subject
            if callee in self._paths_by_old_name:
                paths.add(self._paths_by_old_name[callee])
            for path in paths:
                found[path].append(finding)
        return found

    def _entry(self, row: Row, name: str, findings: Sequence[Finding]) -> RecordLine:
        id = file_of(row)
        decision = self._decided.get(id)
        still_open = [finding for finding in findings if finding not in self.accepted]
        notes = [f"{tally(still_open)} open"] if still_open else []
        if accepted := len(findings) - len(still_open):
            notes.append(f"{count(accepted, 'warning')} accepted")
        if decision and (decision.verb == "stale" or self._is_kept(id)):
            if id not in self._present:
                notes.append("deleted")
            if decision.reason:
                notes.append(code_span(decision.reason))
            state = STALE if decision.verb == "stale" else CONFIRMED
            return RecordLine(name, state, decision.by, "; ".join(notes))
        if decision:
            notes.append(f"changed since {code_span(decision.by)} kept it")
        if still_open:
            return RecordLine(
                name, UNANSWERED, "", "; ".join([*notes, *self._resolver_notes(still_open)])
            )
        if approver := next(filter(None, map(self._approved.get, findings)), None):
            return RecordLine(name, CONFIRMED, approver, "; ".join(notes))
        return RecordLine(name, EDITED, self._author, "; ".join(notes))

    def _resolver_notes(self, findings: Sequence[Finding]) -> Iterator[str]:
        names = {
            comment.thread.resolver
            for comment in self._memory.posted
            if comment.thread.resolver
            and any(f in findings for mark in comment.marks for f in self._current.remains(mark))
        }
        return (f"thread resolved by {code_span(name)}" for name in sorted(names))

    def _summary(self, comparison: BranchComparison) -> str:
        """The closing line. It leaves out what did not happen."""
        parts = []
        if files := len({id.path for id in self._changed}):
            parts.append(f"{count(files, 'file')} edited")
        states = Counter(entry.state for entry in self.entries)
        for state in (CONFIRMED, STALE, UNANSWERED):
            if states[state]:
                parts.append(f"{states[state]} {state}")
        if collisions := self._collisions_resolved(comparison):
            parts.append(f"{count(collisions, 'collision')} resolved")
        return ", ".join(parts)

    def _collisions_resolved(self, comparison: BranchComparison) -> int:
        """How many findings about a group are gone, from the base or from earlier comments."""
        change = self._current.report.change
        resolved = [f for f in change.resolved if f.severity != "notice"] if change else []
        from_base = sum(all_rules()[finding.rule].group for finding in resolved)
        from_comments = sum(
            len(comment.marks[index].members) > 1
            for comment in self._memory.posted
            for index in find_fixed(self._current, comparison, comment)
        )
        return from_base + from_comments

    def section(self, comparison: BranchComparison) -> CuttableBlock:
        """The record as the check shows it: the closing line, which unfolds to the entries."""
        entries = self.entries
        columns = ["Definition", "State", "By"]
        if any(entry.note for entry in entries):
            columns.append("Note")

        def line(cells: Sequence[str]) -> str:
            return f"| {' | '.join(map(cell, cells[: len(columns)]))} |"

        def lines() -> Iterator[str]:
            return (
                line((code_span(e.name), e.state, e.by and code_span(e.by), e.note))
                for e in entries
            )

        head = f"{line(columns)}\n{'|---' * len(columns)}|\n"
        frame = folded(f"Record: {self._summary(comparison)}", head)
        return CuttableBlock(Rank.SECTIONS, lines, len(entries), "record", *frame, joiner="\n")
