"""Recover the events that GitHub could not deliver. It never sends one again by itself.

A missed event's payload is read from the App's delivery log and queued here. Asking GitHub to
redeliver would depend on the very path that failed, and could go on without end.
"""

import json
import logging
from dataclasses import asdict, dataclass

from bot.github.client import GitHub
from bot.github.deliveries import DeliveryAttempt, read_attempts, read_payload
from bot.github.errors import GitHubError, RequestRefused
from bot.jobs.queue import Queue
from bot.server.events import ROUTES, BadPayload, job_for

log = logging.getLogger(__name__)

# What one round may ask of GitHub. The next goes on where it stopped.
MAX_PAGES = 50
MAX_PAYLOADS = 500
OVERLAP = 300  # seconds; a delivery can enter the log late
TURN, PLACE = "catch-up/turn", "catch-up/place"
# Sent for every push and every check, and never acted on.
ECHOES = {"check_run": ("created", "completed"), "check_suite": ("requested", "completed")}


@dataclass(frozen=True)
class LogPosition:
    """How far the log has been read, by GitHub's clock. It is listed newest first."""

    since: float = 0  # all that is older has been read
    newest: float = 0  # where the pass under way began
    cursor: str = ""  # where it goes on


class CatchUp:
    def __init__(self, github: GitHub, queue: Queue) -> None:
        self._github, self._queue = github, queue
        self._has_started = False

    async def round(self) -> None:
        """Queue the deliveries that were missed, if it is this replica's turn to look.

        A replica always looks as it starts. After that, one of them looks in each period.
        """
        period = self._github.settings.catch_up if self._has_started else 0
        self._has_started = True
        if await self._queue.marks.claim(TURN, period):
            try:
                await self._recover()
            except GitHubError as error:
                log.warning("missed deliveries could not be looked for: %s", error)

    async def _recover(self) -> None:
        marks = self._queue.marks
        position = LogPosition(**json.loads(await marks.get(PLACE) or "{}"))
        try:
            missed, position = await self._scan(position)
        except RequestRefused:
            await marks.set(PLACE, json.dumps({"since": position.since}))  # a cursor may lapse
            raise
        for attempt in reversed(missed):  # oldest first, as commands must run
            await self._queue_again(attempt)
        await marks.set(PLACE, json.dumps(asdict(position)))

    async def _scan(self, position: LogPosition) -> tuple[list[DeliveryAttempt], LogPosition]:
        """The missed deliveries, newest first, and the position from which to go on."""
        failed: dict[str, DeliveryAttempt] = {}
        arrived: set[str] = set()
        newest, cursor = position.newest, position.cursor
        for _ in range(MAX_PAGES):
            page, cursor = await read_attempts(self._github, cursor)
            fresh = [attempt for attempt in page if attempt.at >= position.since - OVERLAP]
            newest = max([newest, *(attempt.at for attempt in fresh)])
            arrived |= {attempt.guid for attempt in fresh if attempt.has_arrived}
            wanted = {a.guid: a for a in fresh if a.guid not in arrived and self._matters(a)}
            known = await self._queue.inbox.known(list(wanted)) if wanted else set()
            failed |= {guid: attempt for guid, attempt in wanted.items() if guid not in known}
            if not fresh:
                cursor = ""
            if not cursor or len(failed) >= MAX_PAYLOADS:
                break
        missed = [attempt for guid, attempt in failed.items() if guid not in arrived]
        if cursor:
            return missed, LogPosition(position.since, newest, cursor)
        return missed, LogPosition(max(newest, position.since))

    def _matters(self, attempt: DeliveryAttempt) -> bool:
        return attempt.event in ROUTES and attempt.action not in ECHOES.get(attempt.event, ())

    async def _queue_again(self, attempt: DeliveryAttempt) -> None:
        guid, fields = attempt.guid, {"delivery": attempt.guid}
        payload = await read_payload(self._github, attempt)
        try:
            job = job_for(attempt.event, guid, payload)
        except BadPayload as error:
            log.warning("delivery %s was missed, and is unusable: %s", guid, error, extra=fields)
            job = None
        if job is None:
            await self._queue.inbox.dismiss(guid)
        else:
            await self._queue.add(job)
            log.info("delivery %s was missed, and is queued now", guid, extra=fields)
