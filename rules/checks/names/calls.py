"""What `dangling-agent` and `unresolved-skill` share."""

from collections.abc import Iterator, Mapping
from functools import partial

from rules.analysis.references import (
    agent_hosts,
    by_file,
    callers,
    mentions,
    renaming,
)
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.view import View
from rules.model.words import code


def removed_hits(view: View, kind: Kind, removed: Mapping[str, str | None]) -> Iterator[Hit]:
    """Calls to what the change removed. Prose counts here, as the name is known to be real."""
    files = callers(view) if removed else {}
    for old, new in removed.items():
        for (path, _), lines in by_file(mentions(files, kind, old)).items():
            if kind is Kind.AGENT and _hosts_of(view, path) & view.fact(agent_hosts).get(
                old, set()
            ):
                continue
            message = f"This calls the {kind} {code(old)}, which this change "
            message += f"renames to {code(new)}." if new else "removes. Keep it, or drop the call."
            fixes = partial(renaming, files[path], lines, old, new) if new else None
            yield Hit(path, lines[0], lines[0], message, old, severity=Severity.ERROR, fixes=fixes)


def _hosts_of(view: View, path: str) -> set[str]:
    return {d.host for d in view.fleet.by_path[path]}
