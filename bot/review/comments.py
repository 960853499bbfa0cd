"""Write comments, each exactly once, whatever fails on the way."""

import logging
from collections.abc import Sequence
from typing import Any

from bot.github.client import Repository
from bot.github.errors import RequestRefused
from bot.github.pulls import BranchComparison, Pull, read_patches
from bot.github.threads import PullComment
from bot.review.markers import with_marker
from bot.review.memory import Memory, recall
from bot.review.suggestions import Draft

log = logging.getLogger(__name__)


async def patches_of(repo: Repository, pull: Pull, comparison: BranchComparison) -> dict[str, str]:
    """Each changed file's patch, by path.

    Call it before `recall`, which tells whether the head has moved in the meantime.
    """
    if comparison.is_whole:
        return dict(comparison.patches)
    return await read_patches(repo, pull.number)


async def post_review(
    repo: Repository, pull: Pull, memory: Memory, text: str, drafts: Sequence[Draft]
) -> bool:
    """Post the drafts as one review, and return whether GitHub took it.

    GitHub refuses the whole review for one bad comment, and does not say which.
    """
    earlier = {comment.id for comment in memory.markers}

    async def landed() -> bool:
        return any(comment.id not in earlier for comment in (await recall(repo, pull)).markers)

    body = {
        "event": "COMMENT",  # without it the review is a draft, which blocks all later ones
        "commit_id": pull.head,
        "body": text,
        "comments": [_comment_json(draft) for draft in drafts],
    }
    try:
        await repo.write("POST", "/pulls/{number}/reviews", body, look=landed, number=pull.number)
    except RequestRefused as error:
        log.warning("no review on %s#%d: %s", repo.full_name, pull.number, error)
        return False
    return True


def _comment_json(draft: Draft) -> dict[str, Any]:
    place = {"path": draft.path, "line": draft.fix.end_line, "side": "RIGHT"}
    if draft.fix.line < draft.fix.end_line:
        place |= {"start_line": draft.fix.line, "start_side": "RIGHT"}
    return {**place, "body": draft.body}


async def edit(repo: Repository, comment: PullComment, body: str) -> bool:
    """Make a review comment say `body`. False if GitHub refuses, as for a deleted one."""
    if body == comment.body.replace("\r\n", "\n"):
        return True
    try:
        await repo.write("PATCH", "/pulls/comments/{id}", {"body": body}, look=None, id=comment.id)
    except RequestRefused as error:
        log.warning("comment %d on %s is not edited: %s", comment.id, repo.full_name, error)
        return False
    return True


async def answer(
    repo: Repository, pull: Pull, memory: Memory, command: PullComment, text: str, **marker: Any
) -> None:
    """Reply where the command was given. `marker` holds what else the reply must remember."""

    async def landed() -> bool:
        return (await recall(repo, pull)).has_answered(command)

    body = {"body": with_marker({"answers": command.id, **marker}, text)}
    if thread := memory.conversation.thread_of(command):
        path, root = "/pulls/{number}/comments/{root}/replies", thread.root.id
        await repo.write("POST", path, body, look=landed, number=pull.number, root=root)
    else:
        await repo.write("POST", "/issues/{number}/comments", body, look=landed, number=pull.number)
