"""What one host makes of one file, before other files compete for its name."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from rules.hosts.registry import host_named
from rules.hosts.tree import File, unreadable
from rules.model.definition import Definition, Document, Fault, Kind, Scope, Status
from rules.model.snapshot import Unreadable


class Verdict(NamedTuple):
    document: Document
    faults: tuple[Fault, ...] = ()
    name: str | None = None
    description: str | None = None
    listed: bool = True
    status: Status | None = None  # None: it is skipped if it has a fault, and loads otherwise
    has_stand_in: bool = False

    @property
    def is_sound(self) -> bool:
        return self._status is not Status.SKIPPED

    @property
    def _status(self) -> Status:
        return self.status or (Status.SKIPPED if self.faults else Status.LOADS)

    def define(self, file: File, host: str, kind: Kind, scope: Scope, root: str) -> Definition:
        return Definition(
            path=file.path,
            real=file.own_path,
            host=host,
            interpreter=host_named(host),
            kind=kind,
            scope=scope,
            status=self._status,
            name=self.name,
            description=self.description,
            document=self.document,
            root=root,
            faults=self.faults,
            listed=self.listed,
            has_stand_in=self.has_stand_in,
        )

    def dropped(self, *faults: Fault) -> "Verdict":
        return skipped(self.document, *faults)


def skipped(document: Document, *faults: Fault) -> Verdict:
    """Without a fault, the file was never meant to load, or another file is to blame."""
    return Verdict(document, faults, status=Status.SKIPPED)


def judge_file(
    file: File, judge: Callable[..., Verdict], *args: Hashable, max_bytes: int | None = None
) -> Verdict:
    """`judge(content, *args)`, worked out once for each content, or why it cannot be read."""
    if max_bytes is not None and file.size > max_bytes:
        reason = f"it is larger than {max_bytes:,} bytes"
        return skipped(Document(), Fault("too-large", reason, remedy="Move text to other files."))
    try:
        return file.parsed(judge, *args)
    except Unreadable as error:
        return skipped(Document(), unreadable(error))
