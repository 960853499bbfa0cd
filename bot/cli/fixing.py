"""`--fix` and `--diff`: settle the fixes in memory, then write each file once."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from bot.atomic import write_atomically
from bot.errors import CannotRun
from bot.readers.local import LocalProject
from rules.model.fix import Fix, apply_fixes
from rules.report.model import Report
from rules.review import Request

# A fix can bring to light a fault that has a fix of its own.
MAX_PASSES = 10


@dataclass(frozen=True)
class Edit:
    path: str  # the real file, never a link
    before: bytes
    after: bytes


def settle(project: LocalProject, request: Request) -> tuple[list[Edit], Report]:
    """The edits after which nothing is left to fix, and the report on the result."""
    edits: dict[str, Edit] = {}
    report = project.report(request)
    for _ in range(MAX_PASSES):
        snapshot = request.sources.project
        fixes: dict[str, set[Fix]] = defaultdict(set)
        for path, fix in _fixes(report):
            # Under --base a finding can be in the base branch's newer copy of a file.
            if project.read(snapshot, path) == report.audited(path):
                fixes[snapshot.entry(path).path].add(fix)
        if not fixes:
            break
        for path, found in fixes.items():
            data = snapshot.read(path)
            original = edits[path].before if path in edits else data
            edits[path] = Edit(path, original, apply_fixes(data, found))
        edited = snapshot.changed(snapshot.edits({path: edits[path].after for path in fixes}))
        request = replace(request, sources=replace(request.sources, project=edited))
        report = project.report(request)
    return [edits[path] for path in sorted(edits)], report


def _fixes(report: Report) -> list[tuple[str, Fix]]:
    """Each with its path, and with those that the report does not show for a secret in them."""
    shown = [(finding.path, finding.fix) for finding in report.findings if finding.fix]
    return shown + [(path, fix) for path, file in report.withheld.items() for fix in file.fixes]


def write(root: Path, edit: Edit) -> None:
    """Save an edit. Raises CannotRun if the file is a link, or has changed since the audit."""
    place = root / edit.path
    if not place.exists():
        raise CannotRun(f"{edit.path} is not here to fix. Add it if this is a sparse checkout.")
    try:
        if place.resolve() != place or place.read_bytes() != edit.before:
            raise CannotRun(f"{edit.path} changed while it was audited. Run the command again.")
        write_atomically(place, edit.after)
    except OSError as error:
        raise CannotRun(f"cannot write {edit.path}: {error.strerror}") from None
