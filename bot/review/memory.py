"""What the bot has said on a pull request, read back from its own comments: its only state.

Anyone can paste a marker, and anyone with write access can edit the bot's comments. So a marker
counts only in a comment that the App wrote and that nobody else has edited since.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from bot.github.client import Repository
from bot.github.pulls import Pull
from bot.github.threads import Conversation, PullComment, Thread, read_conversation
from bot.review.identity import Mark, Member
from bot.review.markers import read_marker


@dataclass(frozen=True)
class Posted:
    """A thread that the bot opened about findings."""

    thread: Thread
    head: str  # the commit that it was posted on
    marks: tuple[Mark, ...]
    fixed: frozenset[int]  # the marks that the comment calls fixed, by position


@dataclass(frozen=True)
class Decision:
    """What somebody said with `/reaudit keep` or `/reaudit stale`."""

    verb: Literal["keep", "stale"]
    by: str
    reason: str
    definition: Member
    role: str  # tells apart the agents that one Codex config declares
    content: str  # a hash of what was kept; when that changes, `keep` lapses
    warnings: tuple[Mark, ...] = ()  # those that `keep` accepted

    @classmethod
    def load(cls, stored: dict[str, Any]) -> "Decision":
        return cls(
            verb=stored["verb"],
            by=stored["by"],
            reason=stored["reason"],
            definition=Member.load(stored["definition"]),
            role=stored["role"],
            content=stored["content"],
            warnings=tuple(map(Mark.load, stored["warnings"])),
        )


@dataclass(frozen=True)
class Memory:
    conversation: Conversation = field(default_factory=Conversation)
    markers: Mapping[PullComment, dict[str, Any]] = field(default_factory=dict)  # oldest first

    def marker(self, comment: PullComment) -> dict[str, Any]:
        return self.markers.get(comment, {})

    def having(self, key: str) -> dict[PullComment, Any]:
        """The comments whose markers have this key, each with its value."""
        return {comment: data[key] for comment, data in self.markers.items() if key in data}

    @property
    def posted(self) -> list[Posted]:
        return [
            Posted(
                thread=thread,
                head=data["head"],
                marks=tuple(map(Mark.load, data["findings"])),
                fixed=frozenset(data.get("fixed", ())),
            )
            for thread in self.conversation.threads
            if "findings" in (data := self.marker(thread.root))
        ]

    @property
    def decisions(self) -> list[Decision]:
        """The decisions, in the order of their commands. The replies may be in another."""
        by_command = {
            marker["answers"]: marker["decision"]
            for marker in self.markers.values()
            if "decision" in marker
        }
        return [Decision.load(by_command[command]) for command in sorted(by_command)]

    def has_answered(self, command: PullComment) -> bool:
        return command.id in self.having("answers").values()

    def subject_of(self, thread: Thread) -> Member | None:
        """The definition that one of the bot's threads is about."""
        data = self.marker(thread.root)
        if "findings" in data:
            return Mark.load(data["findings"][0]).members[0]
        return Member.load(data["definition"]) if "advice" in data else None


async def recall(repo: Repository, pull: Pull) -> Memory:
    """The pull request's comments, and the markers in those that the App wrote."""
    conversation = await read_conversation(repo, pull)
    by_bots = (c for c in conversation if c.is_authentic and c.author.endswith("[bot]"))
    marked = {comment: data for comment in by_bots if (data := read_marker(comment.body))}
    login = await repo.github.login() if marked else ""
    return Memory(conversation, {c: data for c, data in marked.items() if c.author == login})
