"""What Claude Code makes of one file, before other files compete for its name."""

from collections.abc import Callable
from typing import NamedTuple

from rules.hosts.claude import CLAUDE
from rules.hosts.tree import File, unreadable
from rules.model.definition import Definition, Document, Fault, Kind, Scope, Status
from rules.model.snapshot import Unreadable


class Verdict(NamedTuple):
    status: Status
    document: Document
    name: str | None = None
    description: str | None = None
    faults: tuple[Fault, ...] = ()
    listed: bool = True

    def define(self, path: str, kind: Kind, scope: Scope, root: str) -> Definition:
        status, document, name, description, faults, listed = self
        return Definition(
            path, CLAUDE, kind, scope, status, name, description, document, root, faults, listed
        )

    def dropped(self, *faults: Fault) -> "Verdict":
        return skipped(self.document, *faults)


def skipped(document: Document, *faults: Fault) -> Verdict:
    return Verdict(Status.SKIPPED, document, faults=faults)


def judge_file(file: File, most: int, judge: Callable[..., Verdict], *args: object) -> Verdict:
    """`judge(content, *args)`, for a file that can be read and has at most `most` bytes."""
    if file.size > most:
        reason = f"it is larger than {most:,} bytes"
        return skipped(Document(), Fault("too-large", reason, remedy="Move text to other files."))
    try:
        data = file.read()
    except Unreadable as error:
        return skipped(Document(), unreadable(error))
    return judge(data, *args)
