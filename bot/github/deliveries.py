"""GitHub's log of the App's webhook deliveries, which reaches back three days."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from yarl import URL

from bot.github.client import PAGE_SIZE, GitHub
from bot.github.errors import RequestRefused


@dataclass(frozen=True)
class DeliveryAttempt:
    id: int
    guid: str  # the event's, which every attempt shares
    event: str
    action: str | None
    at: float
    has_arrived: bool


async def read_attempts(github: GitHub, cursor: str) -> tuple[list[DeliveryAttempt], str]:
    """A page, newest first, and the next page's cursor if there is one."""
    # GitHub's own filter for failures leaves out the deliveries that got no answer at all.
    path = "/app/hook/deliveries{?per_page,cursor}"
    reply = await github.reply("GET", path, per_page=PAGE_SIZE, cursor=cursor or None)
    return list(map(_attempt, reply.data)), URL(reply.next_url or "").query.get("cursor", "")


def _attempt(row: dict[str, Any]) -> DeliveryAttempt:
    return DeliveryAttempt(
        id=row["id"],
        guid=row["guid"],
        event=row["event"],
        action=row["action"],
        at=datetime.fromisoformat(row["delivered_at"]).timestamp(),
        has_arrived=200 <= (row["status_code"] or 0) < 300,
    )


async def read_payload(github: GitHub, attempt: DeliveryAttempt) -> dict[str, Any]:
    """The event that the attempt carried, or an empty one if GitHub no longer has it."""
    try:
        data = await github.request("GET", "/app/hook/deliveries/{id}", id=attempt.id)
    except RequestRefused as error:
        if error.status in (401, 403):
            raise
        return {}
    return dict(data["request"]["payload"] or {})
