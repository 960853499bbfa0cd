"""`/reaudit keep` for warnings in files that are no definitions, and for all gains at once. Pure.

Such a decision holds a hash of each warning that it accepts. A gain's subject names all that is
gained, a script's content too, so the decision lapses exactly when there is more to approve.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.review.identity import Member
from bot.review.memory import Decision
from rules.model.finding import Finding, Severity
from rules.model.gain import GAINED
from rules.model.paths import lies_in
from rules.report.model import Report

ALL_GAINS = "gains"
ROLE = "\0warnings"  # marks such a decision, as no definition can have this role


class Warnings(NamedTuple):
    """The warnings that a name in a command stands for."""

    name: str
    findings: Sequence[Finding]

    def kept(self, by: str, reason: str) -> Decision:
        """The decision that accepts these warnings."""
        return Decision(
            verb="keep",
            by=by,
            reason=reason,
            definition=Member.by_path(self.name),
            role=ROLE,
            content=" ".join(sorted(set(map(_fingerprint, self.findings)))),
        )


def warnings_named(report: Report, name: str) -> Warnings | None:
    """The warnings that `name` stands for, or None if there are none.

    The name is `gains`, a plugin's name or folder, or the path of a file that is no definition.
    """
    warnings = [f for f in report.findings if f.level_in_place is Severity.WARNING]
    if name.casefold() == ALL_GAINS:
        found = [finding for finding in warnings if finding.rule == GAINED]
        return Warnings(ALL_GAINS, found) if found else None
    path = name.removeprefix("./").strip("/")
    gains = report.change.gains if report.change else ()
    plugin_gains = (gain for gain in gains if gain.owner.kind == "plugin")
    paths = {gain.path for gain in plugin_gains if path in (gain.owner.name, gain.owner.root)}
    paths |= {f.path for f in warnings if f"/{f.path}".endswith(f"/{path}")}
    paths |= {f.path for f in warnings if "/" in path and lies_in(f.path, path)}
    found = [finding for finding in warnings if finding.path in paths and not finding.definition]
    return Warnings(name, found) if path and found else None


def may_accept(report: Report, finding: Finding, by: str, author: str) -> bool:
    """Whether `by` may accept the finding. An author cannot approve their own gains."""
    return not (report.config.approve_gains and finding.rule == GAINED and by == author)


def accepted_by(report: Report, decisions: Iterable[Decision], author: str) -> dict[Finding, str]:
    """The warnings that such decisions accept, each with the login of whoever accepted it."""
    found = {}
    for decision in (decision for decision in decisions if decision.role == ROLE):
        kept = set(decision.content.split())
        for finding in report.findings:
            is_kept = finding.level_in_place is Severity.WARNING and _fingerprint(finding) in kept
            if is_kept and may_accept(report, finding, decision.by, author):
                found[finding] = decision.by
    return found


def _fingerprint(finding: Finding) -> str:
    identity = json.dumps([finding.rule, finding.path, finding.subject])
    return hashlib.sha256(identity.encode()).hexdigest()
