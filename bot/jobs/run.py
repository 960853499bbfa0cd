"""One attempt at a job, as the code that does the work sees it."""

from contextvars import ContextVar
from dataclasses import dataclass

from dbos import WorkflowStatus

from bot.jobs.engine import Engine
from bot.jobs.marks import Marks
from bot.jobs.model import QueuedJob
from bot.jobs.replica import Replica


class TryLater(Exception):
    """Raised by a job to be run again, no sooner than `seconds` from now.

    One that insists is not given up when its retries are spent, only when it is days old.
    """

    def __init__(self, seconds: float = 0, *, insist: bool = False) -> None:
        self.seconds, self.insist = seconds, insist


class HandBack(Exception):
    """Raised by a job that this replica cannot do. It uses up none of the job's retries."""


@dataclass
class JobRun:
    id: str  # the same after a crash, and new for each later attempt
    job: QueuedJob
    events: tuple[QueuedJob, ...]  # every job that became this one, which is the last
    queued_at: float
    attempt: int  # from 0
    has_retries: bool  # TryLater will bring it back, even if it does not insist
    notes: dict[str, str]
    _claim: WorkflowStatus
    _engine: Engine
    _replica: Replica
    _marks: Marks

    async def confirm(self) -> None:
        """Cancel the caller if another replica has taken this job over."""
        await self._replica.confirm(self._claim)

    async def note(self, name: str, value: str) -> None:
        """Store an id that this job will need if it is cut short, or in a later attempt."""
        await self.confirm()
        self.notes[name] = value
        await self._engine.annotate(self.id, self.notes)

    async def set_lane_state(self, value: str) -> None:
        """Store a value that later jobs in this lane can read, on any replica."""
        await self._marks.set(f"lane/{self.job.lane}", value)

    async def lane_state(self) -> str:
        return await self._marks.get(f"lane/{self.job.lane}")

    async def announce_check(self, head: str, number: int) -> None:
        """Tell the jobs of other pull requests that this one is about to post on the commit."""
        await self._marks.append(f"commit/{self.job.repository_id}/{head}", f" {number}")

    async def posters(self, head: str) -> list[int]:
        """The pull request behind each check that was announced for the commit, oldest first."""
        numbers = await self._marks.get(f"commit/{self.job.repository_id}/{head}")
        return [int(number) for number in numbers.split()]


current_run: ContextVar[JobRun | None] = ContextVar("current_run", default=None)
