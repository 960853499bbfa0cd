"""Who may give a command, and how often. It is all read from GitHub, so replicas agree."""

from datetime import timedelta
from typing import Any, NamedTuple

from bot.commands.parse import Command, parse_command
from bot.github.client import Repository
from bot.github.pulls import Pull, can_write
from bot.github.threads import PullComment
from bot.review.memory import Memory

MINUTES = 10
MAX_COMMANDS = 15  # in that time; each writes up to three things, and GitHub allows 500 an hour
MAX_REFUSALS = 3  # on one pull request, so that a crowd cannot make the bot fill it


class Denial(NamedTuple):
    text: str  # empty when it has been said before
    marker: dict[str, Any]


async def deny(
    repo: Repository, pull: Pull, memory: Memory, comment: PullComment, command: Command
) -> Denial | None:
    """Why the command is not carried out, if it is not."""
    is_authors_right = comment.author == pull.author and not command.is_decision
    if not is_authors_right and not await can_write(repo, comment.author):
        return _refusal(memory, comment, command)
    # A command that has the App's reaction was let through before, and its job is running again.
    return None if comment.is_heard else _too_many(memory, comment)


def _refusal(memory: Memory, comment: PullComment, command: Command) -> Denial:
    refused = memory.having("refused").values()
    if command.is_decision:
        text = f"`/reaudit {command.verb}` needs write access to this repository."
    else:
        text = "Commands are for the pull request's author and for people with write access."
    is_said = comment.author in refused or len(refused) >= MAX_REFUSALS
    return Denial("" if is_said else text, {"refused": comment.author})


def _too_many(memory: Memory, comment: PullComment) -> Denial | None:
    since = comment.created - timedelta(minutes=MINUTES)
    recent = [other for other in memory.conversation if other.created > since]
    taken = {other.id for other in recent if other.is_heard and parse_command(other.body)}
    # An answer still counts when its command has been deleted.
    markers = [memory.marker(other) for other in recent]
    taken |= {
        marker["answers"]
        for marker in markers
        if "answers" in marker and "refused" not in marker and "limit" not in marker
    }
    if len(taken - {comment.id}) < MAX_COMMANDS:
        return None
    text = (
        f"A pull request gets {MAX_COMMANDS} commands in {MINUTES} minutes, so this one was not "
        "carried out. Send it again later. Pushes are still audited."
    )
    is_said = any("limit" in marker for marker in markers)
    return Denial("" if is_said else text, {"limit": True})
