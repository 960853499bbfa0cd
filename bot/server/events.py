"""Turn a webhook into a job, or into nothing. Payloads are read here and nowhere else."""

import re
from collections.abc import Callable
from typing import Any

from bot.commands.parse import parse_command
from bot.github.objects import SHA
from bot.jobs.model import AuditAll, AuditGroup, AuditPull, QueuedJob, Recheck, RunCommand
from bot.review.checks import AUDIT_ALL
from bot.review.subject import Subject

FULL_NAME = re.compile(r"\w[\w.-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
PULL_ACTIONS = ("opened", "reopened", "synchronize", "ready_for_review", "closed")


class BadPayload(Exception):
    """The message names the field, and never repeats its value."""


class Event:
    def __init__(self, delivery: str, payload: dict[str, Any]) -> None:
        self._delivery, self._payload = delivery, payload
        self.action = payload.get("action")

    def get(self, path: str) -> Any:
        value: Any = self._payload
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def number(self, path: str) -> int:
        value = self.get(path)
        if type(value) is not int or not 0 < value < 2**63:
            raise BadPayload(f"{path} is missing or is not a positive number")
        return value

    def text(self, path: str, shape: re.Pattern[str] | None = None) -> str:
        value = self.get(path)
        if not isinstance(value, str) or (shape and not shape.fullmatch(value)):
            raise BadPayload(f"{path} is missing or malformed")
        return value

    def origin(self) -> dict[str, Any]:
        """The fields that every job has."""
        return {
            "delivery": self._delivery,
            "installation": self.number("installation.id"),
            "repository_id": self.number("repository.id"),
            "repository": self.text("repository.full_name", FULL_NAME),
        }


def job_for(name: str, delivery: str, payload: dict[str, Any]) -> QueuedJob | None:
    """The job that the event calls for, if any. Raises BadPayload."""
    route = ROUTES.get(name)
    if route is None:
        return None
    event = Event(delivery, payload)
    event.text("action")
    return route(event)


def _pull_request(event: Event) -> QueuedJob | None:
    # A new base changes the diff, but comes with no `synchronize`.
    retargeted = event.action == "edited" and event.get("changes.base")
    if event.action not in PULL_ACTIONS and not retargeted:
        return None
    return AuditPull(
        **event.origin(),
        number=event.number("pull_request.number"),
        head=event.text("pull_request.head.sha", SHA),
        before=event.text("before", SHA) if event.get("before") else "",
    )


def _check_run(event: Event) -> QueuedJob | None:
    if event.action not in ("rerequested", "requested_action"):
        return None
    head = event.text("check_run.head_sha", SHA)
    subject = Subject.parse(head, str(event.get("check_run.external_id")))
    is_all = event.get("requested_action.identifier") == AUDIT_ALL["identifier"]
    if is_all and subject and subject.number:
        return AuditAll(**event.origin(), number=subject.number, head=head)
    return subject.job(event.origin()) if subject else Recheck(**event.origin(), head=head)


def _check_suite(event: Event) -> QueuedJob | None:
    # `requested` comes with every push, and would double the pull request's audit.
    if event.action != "rerequested":
        return None
    return Recheck(**event.origin(), head=event.text("check_suite.head_sha", SHA))


def _merge_group(event: Event) -> QueuedJob | None:
    if event.action != "checks_requested":
        return None
    return AuditGroup(
        **event.origin(),
        head=event.text("merge_group.head_sha", SHA),
        base=event.text("merge_group.base_sha", SHA),
    )


def _is_command(event: Event) -> bool:
    if event.action != "created" or event.get("sender.type") == "Bot":
        return False
    return parse_command(event.text("comment.body")) is not None


def _issue_comment(event: Event) -> QueuedJob | None:
    if event.get("issue.pull_request") is None or not _is_command(event):
        return None
    number, comment = event.number("issue.number"), event.number("comment.id")
    return RunCommand(**event.origin(), number=number, comment=comment, place="issues")


def _review_comment(event: Event) -> QueuedJob | None:
    if not _is_command(event):
        return None
    number, comment = event.number("pull_request.number"), event.number("comment.id")
    return RunCommand(**event.origin(), number=number, comment=comment, place="pulls")


ROUTES: dict[str, Callable[[Event], QueuedJob | None]] = {
    "pull_request": _pull_request,
    "check_run": _check_run,
    "check_suite": _check_suite,
    "merge_group": _merge_group,
    "issue_comment": _issue_comment,
    "pull_request_review_comment": _review_comment,
}
