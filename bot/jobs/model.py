"""What the queue stores. A job says where to look, and reads the state afresh when it runs.

Jobs hold ids and never a token or anybody's text. They are stored as plain dicts and outlive an
upgrade: give each new field a default, and raise VERSION only when old jobs need converting.
"""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

VERSION = 1
ASIDE = "opinion-"  # starts the lanes of jobs that must never take a place from an audit


@dataclass(frozen=True, kw_only=True)
class QueuedJob:
    delivery: str  # GitHub's id for the event, which a redelivery keeps
    installation: int
    repository_id: int
    repository: str  # owner/name

    @property
    def lane(self) -> str:
        """Jobs in one lane run one at a time, in order."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class PullJob(QueuedJob):
    number: int

    @property
    def lane(self) -> str:
        return f"{self.repository_id}/{self.number}"


@dataclass(frozen=True, kw_only=True)
class AuditPull(PullJob):
    """The only job that coalesces: several that wait for one pull request become one."""

    head: str = ""  # as the event gave it; where a failure goes if the pull request is unreadable
    before: str = ""  # the head that a push replaced


@dataclass(frozen=True, kw_only=True)
class AuditAll(PullJob):
    """The "Audit all" button. It does not coalesce, or a push would swallow it."""

    head: str


@dataclass(frozen=True, kw_only=True)
class RunCommand(PullJob):
    comment: int
    place: Literal["issues", "pulls"]  # the conversation or a review thread, as the API's paths go


@dataclass(frozen=True, kw_only=True)
class AskModel(PullJob):
    """A second opinion on a head that has been audited."""

    head: str
    comment: int = 0  # the command that led to it, if one did


@dataclass(frozen=True, kw_only=True)
class CommitJob(QueuedJob):
    head: str

    @property
    def lane(self) -> str:
        return f"{self.repository_id}/{self.head}"


@dataclass(frozen=True, kw_only=True)
class AuditGroup(CommitJob):
    """A merge queue's commit."""

    base: str


@dataclass(frozen=True, kw_only=True)
class Recheck(CommitJob):
    """Find what a commit was checked for, and queue that again."""


# These names are stored.
KINDS: dict[str, type[QueuedJob]] = {
    "audit-pull": AuditPull,
    "audit-all": AuditAll,
    "ask-model": AskModel,
    "audit-group": AuditGroup,
    "command": RunCommand,
    "recheck": Recheck,
}


def dump(job: QueuedJob) -> dict[str, Any]:
    kind = next(name for name, cls in KINDS.items() if type(job) is cls)
    return {"version": VERSION, "kind": kind, **asdict(job)}


def load(stored: dict[str, Any]) -> QueuedJob | None:
    """The stored job, or None if only a newer release can run it."""
    cls = KINDS.get(stored["kind"])
    if cls is None or stored["version"] > VERSION:
        return None
    return cls(**{f.name: stored[f.name] for f in fields(cls) if f.name in stored})
