"""An agent or a skill as one host sees it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from rules.model.fix import Fix

HOST_IDS = ("claude-code", "codex", "copilot", "agentskills-spec")


class Kind(StrEnum):
    AGENT = "agent"
    SKILL = "skill"


class Scope(StrEnum):
    PROJECT = "project"
    USER = "user"
    MANAGED = "managed"
    PLUGIN = "plugin"
    COLLECTION = "collection"


class Status(StrEnum):
    LOADS = "loads"
    DEGRADED = "degraded"  # loads, with fields lost
    SHADOWED = "shadowed"  # sound, but another definition has its name
    AMBIGUOUS = "ambiguous"  # one of several files wins, and the host does not say which
    SKIPPED = "skipped"


class Field(NamedTuple):
    """A top-level key: its value as the host reads it, and the lines that it covers."""

    value: Any
    line: int
    end_line: int


@dataclass(frozen=True, eq=False)
class Document:
    """One file as one host parses it. Shared through caches, so never changed."""

    data: bytes = b""
    fields: Mapping[str, Field] = field(default_factory=dict)
    body: str = ""  # the prompt: what follows the frontmatter, or `developer_instructions`
    body_line: int = 1  # the file line on which `body` starts
    repaired: bool = False  # readable only through the host's repair of bad YAML

    def get(self, key: str, default: Any = None) -> Any:
        return self.fields[key].value if key in self.fields else default

    def span(self, key: str) -> tuple[int, int]:
        """A key's first and last line, or line 1 when it is absent."""
        return self.fields[key][1:] if key in self.fields else (1, 1)


@dataclass(frozen=True)
class Fault:
    """Why a host skips a file or loses part of it."""

    cause: str  # a stable word shared by all hosts, such as "bad-yaml"; never a line or a value
    reason: str  # a clause that fits after "Claude Code skips this agent: "
    line: int = 1
    end_line: int = 1
    remedy: str = ""  # a sentence that gives the way out
    # Candidate edits, best first. A function, because most faults are never fixed.
    fixes: Callable[[], Iterable[Fix]] | None = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class Definition:
    path: str  # as the host sees it, which may be through a link
    host: str
    kind: Kind
    scope: Scope
    status: Status
    name: str | None  # what the host calls it, such as "plugin:reviewer"
    description: str | None  # as loaded
    document: Document
    root: str = ""  # the folder that holds its host folder, or the plugin's folder
    faults: tuple[Fault, ...] = ()
    listed: bool = True  # False when it loads but the model is not told of it

    @property
    def key(self) -> tuple[str, str]:
        return self.host, self.path

    @property
    def is_sound(self) -> bool:
        """The host can use the file, though it may give the name to another."""
        return self.status is not Status.SKIPPED

    @property
    def label(self) -> str:
        """What people call it, even when the host has no name for it."""
        if self.name:
            return self.name
        *folders, file = self.path.split("/")
        if self.kind is Kind.SKILL and folders and file.lower() == "skill.md":
            return folders[-1]
        return file.removesuffix(".agent.md").rsplit(".", 1)[0] or file
