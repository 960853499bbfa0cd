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
from bot.review.identity import Today, content_of, digest, file_of, one_per_file, paths_of
from bot.review.memory import Decision, Memory
from bot.review.suggestions import find_fixed
from rules.analysis.references import names_of
from rules.checks.registry import all_rules
from rules.model.finding import Finding, Severity
from rules.model.sources import in_project
from rules.model.words import count
from rules.report.rows import Row, RowId

UNANSWERED, STALE, CONFIRMED, EDITED = STATES = "unanswered", "flagged stale", "confirmed", "edited"
BROKEN_CALLS = {"dangling-agent": "agent", "unresolved-skill": "skill"}  # the subject is its name


class RecordLine(NamedTuple):
    name: str
    state: str
    by: str
    note: str  # Markdown


class Record:
    def __init__(self, today: Today, memory: Memory, author: str) -> None:
        self._today, self._memory, self._author = today, memory, author
        change = today.report.change
        shifts = [s for s in change.shifts if s.action != "affected"] if change else []
        # These are all by file, links followed.
        self._changed = {file_of(shift.row) for shift in shifts}
        removed = [shift.row for shift in shifts if shift.action == "removed"]
        self._present = one_per_file(today.report.rows)
        self._rows = one_per_file(removed) | self._present
        self._removed = {digest(row.path): row.real for row in removed}
        self._called: dict[tuple[str, str], str] = {  # by the names that they had
            (was.kind, name): shift.row.real
            for shift in shifts
            if (was := shift.before)
            for definition in was.definitions
            for name in (definition.label, *names_of(definition))
        }
        # The latest decision on a definition replaces the earlier ones.
        self._decided = {id: d for d in memory.decisions if (id := self._about(d)) in self._rows}
        self._approved = accepted_by(today.report, memory.decisions, author)
        self.accepted = frozenset(self._approved) | frozenset(
            finding
            for id, decision in self._decided.items()
            if self._is_kept(id)
            for finding in today.covered(decision.warnings)
            if finding.severity is Severity.WARNING
            and may_accept(today.report, finding, decision.by, author)
        )

    def _about(self, decision: Decision) -> RowId:
        path = self._removed.get(decision.definition.path)
        path = path or self._real(self._today.find(decision.definition) or "")
        # Version 1 of the markers gave a role to any agent whose file was called `config.toml`.
        return RowId(path) if RowId(path) in self._rows else RowId(path, decision.role)

    def _real(self, path: str) -> str:
        return self._today.rows[path].real if path in self._today.rows else path

    def _is_kept(self, id: RowId) -> bool:
        decision = self._decided.get(id)
        if decision is None or decision.verb != "keep" or id not in self._present:
            return False
        return decision.content == content_of(self._rows[id])

    @cached_property
    def entries(self) -> list[RecordLine]:
        """For every definition that the change touches or that somebody decided about."""
        found = defaultdict(list)
        for finding in self._today.report.findings:
            if finding.severity is not Severity.NOTICE:
                # A call that a removal or a rename breaks lies elsewhere, and leaves it open too.
                called = self._called.get((BROKEN_CALLS.get(finding.rule, ""), finding.subject))
                for path in {*map(self._real, paths_of(finding)), called}:
                    found[path].append(finding)
        ids = sorted(id for id in {*self._changed, *self._decided} if in_project(id.path))
        rows = [self._rows[id] for id in ids]
        names = Counter(row.name for row in rows)
        entries = (
            self._entry(row, row.name if names[row.name] == 1 else row.path, found[row.real])
            for row in rows
        )
        others = {f.path: by for f, by in self._approved.items() if not f.definition}
        kept = (RecordLine(path, CONFIRMED, by, "") for path, by in sorted(others.items()))
        return sorted((*entries, *kept), key=lambda entry: STATES.index(entry.state))

    def _entry(self, row: Row, name: str, findings: Sequence[Finding]) -> RecordLine:
        id = file_of(row)
        decision = self._decided.get(id)
        left = [finding for finding in findings if finding not in self.accepted]
        notes = [f"{tally(left)} open"] if left else []
        if accepted := len(findings) - len(left):
            notes.append(f"{count(accepted, 'warning')} accepted")
        if decision and (decision.verb == "stale" or self._is_kept(id)):
            notes += ["deleted"] if id not in self._present else []
            notes += [code_span(decision.reason)] if decision.reason else []
            state = STALE if decision.verb == "stale" else CONFIRMED
            return RecordLine(name, state, decision.by, "; ".join(notes))
        if decision:
            notes.append(f"changed since {code_span(decision.by)} kept it")
        if not left and (by := next(filter(None, map(self._approved.get, findings)), None)):
            return RecordLine(name, CONFIRMED, by, "; ".join(notes))
        if left:
            return RecordLine(name, UNANSWERED, "", "; ".join([*notes, *self._resolvers(left)]))
        return RecordLine(name, EDITED, self._author, "; ".join(notes))

    def _resolvers(self, findings: Sequence[Finding]) -> Iterator[str]:
        names = {
            comment.thread.resolver
            for comment in self._memory.posted
            if comment.thread.resolver
            and any(f in findings for mark in comment.marks for f in self._today.remains(mark))
        }
        return (f"thread resolved by {code_span(name)}" for name in sorted(names))

    def _summary(self, comparison: BranchComparison) -> str:
        """The closing line. It leaves out what did not happen."""
        change = self._today.report.change
        resolved = [f for f in change.resolved if f.severity != "notice"] if change else []
        collisions = sum(all_rules()[finding.rule].group for finding in resolved) + sum(
            len(comment.marks[index].members) > 1
            for comment in self._memory.posted
            for index in find_fixed(self._today, comparison, comment)
        )
        states = [entry.state for entry in self.entries]
        files = len({id.path for id in self._changed})
        parts = [
            files and f"{count(files, 'file')} edited",
            *(states.count(s) and f"{states.count(s)} {s}" for s in (CONFIRMED, STALE, UNANSWERED)),
            collisions and f"{count(collisions, 'collision')} resolved",
        ]
        return ", ".join(part for part in parts if part)

    def section(self, comparison: BranchComparison) -> CuttableBlock:
        """For the check: the closing line, which opens to show the entries."""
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
