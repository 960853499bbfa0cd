"""The plain records that the sandbox keeps, and that tests read."""

from dataclasses import dataclass, field
from typing import Any

from bot.sandbox import markdown

Json = dict[str, Any]
LEVELS = {"none": 0, "read": 1, "write": 2, "admin": 3}

# The permission that an App needs in order to subscribe to each event.
EVENT_PERMISSIONS = {
    "check_run": "checks",
    "check_suite": "checks",
    "issue_comment": "issues",
    "issues": "issues",
    "merge_group": "merge_queues",
    "pull_request": "pull_requests",
    "pull_request_review": "pull_requests",
    "pull_request_review_comment": "pull_requests",
    "pull_request_review_thread": "pull_requests",
    "push": "contents",
    "repository": "metadata",
}


def grants(permissions: dict[str, str], name: str, level: str = "read") -> bool:
    return LEVELS[permissions.get(name, "none")] >= LEVELS[level]


class Refusal(Exception):
    """An error reply, in GitHub's shape."""

    def __init__(
        self,
        status: int,
        message: str,
        errors: list[Any] | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message, *(errors or []))
        self.status = status
        self.headers = headers or {}
        self.body: Json = {"message": message, "documentation_url": "https://docs.github.com/rest"}
        self.body["status"] = str(status)
        if errors:
            self.body["errors"] = errors


def not_found() -> Refusal:
    return Refusal(404, "Not Found")


def invalid(resource: str, name: str, message: str | None = None) -> Refusal:
    error = {"resource": resource, "code": "invalid", "field": name}
    if message:
        error |= {"code": "custom", "message": message}
    return Refusal(422, "Validation Failed", [error])


@dataclass(eq=False)
class Installation:
    id: int
    account: str
    permissions: dict[str, str]
    suspended: bool = False


@dataclass(eq=False)
class Token:
    installation: Installation
    repository_ids: set[int] | None  # None: all of the installation's
    permissions: dict[str, str]
    expires_at: float
    lag: int  # how many more requests are refused because the token is new


@dataclass(eq=False)
class Comment:
    id: int
    author: str
    body: str
    created_at: float
    updated_at: float
    editor: str | None = None
    reaction_ids: dict[tuple[str, str], int] = field(default_factory=dict, repr=False)

    @property
    def reactions(self) -> list[tuple[str, str]]:
        """(login, content), oldest first."""
        return list(self.reaction_ids)


@dataclass
class Anchor:
    """Where a thread was put, and where pushes have moved it."""

    path: str
    side: str
    commit_id: str
    original_commit_id: str
    original_line: int | None = None  # None: on the file as a whole
    original_start_line: int | None = None
    line: int | None = None
    start_line: int | None = None
    position: int = 1
    diff_hunk: str = ""
    covers_deletion: bool = False
    outdated: bool = False


@dataclass(eq=False, kw_only=True)
class ReviewComment(Comment):
    anchor: Anchor  # shared by the whole thread
    review: "Review" = field(repr=False)
    in_reply_to: "ReviewComment | None" = field(default=None, repr=False)
    resolved_by: str | None = None

    @property
    def path(self) -> str:
        return self.anchor.path

    @property
    def line(self) -> int | None:
        return self.anchor.line

    @property
    def start_line(self) -> int | None:
        return self.anchor.start_line

    @property
    def outdated(self) -> bool:
        return self.anchor.outdated

    @property
    def suggestion(self) -> str | None:
        return markdown.suggestion(self.body)


@dataclass(eq=False, kw_only=True)
class Review(Comment):
    state: str
    commit_id: str
    implicit: bool = False  # GitHub wraps a lone comment or reply in an empty review
    comments: list[ReviewComment] = field(default_factory=list)


@dataclass(eq=False)
class CheckRun:
    id: int
    suite_id: int
    name: str
    head_sha: str
    started_at: str
    status: str = "queued"
    conclusion: str | None = None
    completed_at: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list[Json] = field(default_factory=list)
    actions: list[Json] = field(default_factory=list)


@dataclass(eq=False)
class Exchange:
    """An API request and its answer. `status` is 0 if no answer was sent."""

    method: str
    route: str  # as GitHub's OpenAPI description spells it; the path if there is no such route
    path: str
    query: dict[str, str]
    user_agent: str = ""
    body: Any = None
    status: int = 0
    reply: Any = field(default=None, repr=False)
    installation_id: int | None = None
    injected: bool = False  # a fault shaped the answer
    refusal: str | None = None  # why, if the request was the client's mistake


@dataclass(eq=False)
class Delivery:
    """One attempt to deliver a webhook. `status` is None until it ends, and 0 if unanswered."""

    id: int
    guid: str
    event: str
    payload: Json = field(repr=False)
    delivered_at: float
    redelivery: bool = False
    status: int | None = None
    duration: float = 0.0

    @property
    def action(self) -> str | None:
        return self.payload.get("action")
