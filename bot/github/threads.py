"""A pull request's comments and review threads.

They are read through GraphQL, as only that tells who edited a comment or resolved a thread.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bot.github.client import Repository
from bot.github.errors import Unavailable
from bot.github.pulls import Pull

ACTOR = "{ __typename login }"
COMMENT = (
    f"nodes {{ fullDatabaseId body createdAt lastEditedAt author {ACTOR} editor {ACTOR} "
    "reactionGroups { content viewerHasReacted } }"
)
LISTS = {
    "comments": COMMENT,
    "reviewThreads": (
        "nodes { path line startLine isOutdated isResolved resolvedBy { login } "
        f"root: comments(first: 1) {{ {COMMENT} }} latest: comments(last: 100) {{ {COMMENT} }} }}"
    ),
}
# Without these, nothing is said twice and no decision is lost.
DISPENSABLE = frozenset({"reactionGroups", "resolvedBy"})


@dataclass(frozen=True)
class PullComment:
    id: int
    body: str
    author: str  # as REST writes it, so a bot's ends in `[bot]`
    created: datetime
    is_authentic: bool  # it is unedited, or its author made the last edit
    is_heard: bool  # the App has reacted with eyes


@dataclass(frozen=True)
class Thread:
    path: str
    lines: tuple[int, int] | None  # at the head; None once they have been edited
    is_resolved: bool
    resolver: str
    comments: tuple[PullComment, ...]  # the first, and the latest hundred

    @property
    def root(self) -> PullComment:
        return self.comments[0]

    @property
    def open_lines(self) -> tuple[int, int] | None:
        """Where its suggestion applies, if GitHub still lets anyone accept it."""
        return None if self.is_resolved else self.lines


@dataclass(frozen=True)
class Conversation:
    comments: tuple[PullComment, ...] = ()  # those outside threads
    threads: tuple[Thread, ...] = ()
    is_overtaken: bool = False  # pushed to, retargeted, closed or made a draft in the meantime

    def __iter__(self) -> Iterator[PullComment]:
        """Every comment, oldest first."""
        replies = (comment for thread in self.threads for comment in thread.comments)
        return iter(sorted((*self.comments, *replies), key=lambda c: (c.created, c.id)))

    def thread_of(self, comment: PullComment) -> Thread | None:
        return next((thread for thread in self.threads if comment in thread.comments), None)


async def read_conversation(repo: Repository, pull: Pull) -> Conversation:
    """All comments and threads, in one request for each hundred of either."""
    nodes: dict[str, list[Any]] = {name: [] for name in LISTS}
    cursors: dict[str, str | None] = dict.fromkeys(LISTS)
    try:
        while cursors:
            answer = await repo.query(_fields(pull.number, cursors), may_fail=DISPENSABLE)
            data = answer["pullRequest"]
            for name in list(cursors):
                nodes[name] += data[name]["nodes"]
                cursors[name] = data[name]["pageInfo"]["endCursor"]
                if not data[name]["pageInfo"]["hasNextPage"]:
                    del cursors[name]
        now = data["headRefOid"], data["baseRefName"], data["state"] == "OPEN", data["isDraft"]
        return Conversation(
            tuple(map(_comment, nodes["comments"])),
            tuple(_thread(node) for node in nodes["reviewThreads"] if node["root"]["nodes"]),
            is_overtaken=now != (pull.head, pull.base_ref, pull.is_open, pull.is_draft),
        )
    except (KeyError, TypeError):
        # A null stands where GitHub failed. With a comment missing, the bot would repeat itself.
        raise Unavailable("GitHub gave only part of the pull request's comments") from None


def _fields(number: int, cursors: dict[str, str | None]) -> str:
    lists = " ".join(
        f"{name}(first: 100, after: {json.dumps(cursor)}) "
        f"{{ pageInfo {{ hasNextPage endCursor }} {LISTS[name]} }}"
        for name, cursor in cursors.items()
    )
    return f"pullRequest(number: {number}) {{ headRefOid baseRefName state isDraft {lists} }}"


def _login(actor: Any) -> str:
    if actor is None:
        return ""  # a deleted account
    return str(actor["login"]) + ("[bot]" if actor.get("__typename") == "Bot" else "")


def _comment(node: Any) -> PullComment:
    author = _login(node["author"])
    is_edited_by_another = node["lastEditedAt"] and _login(node["editor"]) != author
    reactions = {g["content"] for g in node["reactionGroups"] or () if g["viewerHasReacted"]}
    return PullComment(
        id=int(node["fullDatabaseId"]),
        body=node["body"],
        author=author,
        created=datetime.fromisoformat(node["createdAt"]),
        is_authentic=bool(author) and not is_edited_by_another,
        is_heard="EYES" in reactions,
    )


def _thread(node: Any) -> Thread:
    found = map(_comment, (*node["root"]["nodes"], *node["latest"]["nodes"]))
    line = None if node["isOutdated"] else node["line"]
    return Thread(
        path=node["path"],
        lines=(node["startLine"] or line, line) if line else None,
        is_resolved=node["isResolved"],
        resolver=_login(node["resolvedBy"]),
        comments=tuple({comment.id: comment for comment in found}.values()),
    )
