"""What `dangling-agent` and `unresolved-skill` share."""

from collections.abc import Iterator, Mapping
from functools import partial

from rules.analysis.references import agent_hosts, by_file, callers, mentions, renaming
from rules.hosts.claude import CLAUDE
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import Context
from rules.model.words import code


def removed_hits(context: Context, kind: Kind, removed: Mapping[str, str | None]) -> Iterator[Hit]:
    """Calls to what the change removed. Prose counts here, as the name is known to be real."""
    fleet = context.fleet
    for old, new in removed.items():
        for (path, _), lines in by_file(mentions(fleet.derive(callers), kind, old)).items():
            hosts = {d.host for d in fleet.by_path.get(path, ())} or {CLAUDE}
            if kind is Kind.AGENT and not hosts.isdisjoint(fleet.derive(agent_hosts).get(old, ())):
                continue
            message = f"This calls the {kind} {code(old)}, which this change "
            message += f"renames to {code(new)}." if new else "removes. Keep it, or drop the call."
            data = fleet.derive(callers)[path]
            fixes = partial(renaming, data, lines, old, new) if new else None
            yield Hit(path, lines[0], lines[0], message, old, (), Severity.ERROR, fixes)
