"""An agent, a skill or a command as one host sees it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

from rules.model.access import Access, ModelChoice
from rules.model.fix import Fix

T = TypeVar("T")

SKILL_FILE = "SKILL.md"


class Kind(StrEnum):
    """Declare a new kind here and in `TRAITS`. A rule sees it only if its `kinds` name it."""

    AGENT = "agent"
    SKILL = "skill"
    COMMAND = "command"

    @property
    def traits(self) -> "Traits":
        return TRAITS[self]


class Traits(NamedTuple):
    listed_with: Kind  # whose list the model finds it in, and whose descriptions it competes with
    is_scored: bool
    is_folder: bool  # the files beside it belong to it, and its folder names it


TRAITS = {
    Kind.AGENT: Traits(listed_with=Kind.AGENT, is_scored=True, is_folder=False),
    Kind.SKILL: Traits(listed_with=Kind.SKILL, is_scored=True, is_folder=True),
    Kind.COMMAND: Traits(listed_with=Kind.SKILL, is_scored=False, is_folder=False),
}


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
    """One file as one host parses it. Fleets share it, so it is never changed."""

    data: bytes = b""
    fields: Mapping[str, Field] = field(default_factory=dict)
    body: str = ""  # the prompt: what follows the frontmatter, or the field that holds it
    body_line: int = 1  # the file line on which `body` starts
    repaired: bool = False  # readable only through the host's repair of bad YAML
    _facts: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def get(self, key: str, default: Any = None) -> Any:
        return self.fields[key].value if key in self.fields else default

    def span(self, key: str) -> tuple[int, int]:
        """A key's first and last line, or line 1 when it is absent."""
        return self.fields[key][1:] if key in self.fields else (1, 1)

    def fact(self, compute: Callable[..., T], *args: Hashable) -> T:
        """`compute(self, *args)`, kept for as long as the document is. Never change the result."""
        key = compute, args
        if key not in self._facts:
            self._facts[key] = compute(self, *args)
        result: T = self._facts[key]
        return result

    def __getstate__(self) -> dict[str, Any]:
        """Without its facts, which a report has no use for."""
        return {**vars(self), "_facts": {}}


@dataclass(frozen=True)
class Fault:
    """Why a host skips a file or loses part of it."""

    cause: str  # a stable word shared by all hosts, such as "bad-yaml"; never a line or a value
    reason: str  # a clause that fits after "The host skips this agent: "
    line: int = 1
    end_line: int = 1
    remedy: str = ""  # a sentence that gives the way out
    # Candidate edits, best first. A function, because most faults are never fixed.
    fixes: Callable[[], Iterable[Fix]] | None = field(default=None, compare=False)
    # What the host does, where that is neither to skip the file nor to lose fields. It fits after
    # the host's name, as in "offers this agent but cannot spawn it".
    outcome: str = ""

    def __getstate__(self) -> dict[str, Any]:
        """Without the function that builds its fixes, which cannot be pickled."""
        return {**vars(self), "fixes": None}


class Interpreter(Protocol):
    """What a definition asks of its host. `rules.hosts.host.Host` has the whole protocol."""

    rank: int
    is_gate: bool

    def access(self, definition: "Definition") -> Access: ...


@dataclass(frozen=True, eq=False)
class Definition:
    path: str  # as the host sees it, which may be through a link
    real: str  # the file that holds its content, once links are followed
    host: str  # its id
    interpreter: Interpreter = field(repr=False)
    kind: Kind
    scope: Scope
    status: Status
    name: str | None  # what the host calls it, such as "plugin:reviewer"
    description: str | None  # as loaded
    document: Document
    root: str = ""  # the folder that holds its host folder, or the plugin's folder
    faults: tuple[Fault, ...] = ()
    listed: bool = True  # False when it loads but the model is not told of it
    role: str = ""  # tells apart the definitions that one settings file declares
    claim: str = ""  # what it competes under besides its name, such as an id from its path
    has_stand_in: bool = False  # nobody wrote a description, so the host made one up
    is_borrowed: bool = False  # written for another host as another kind, where it works
    is_guessed: bool = False  # it lies in a catalogue that `collections` does not name
    # `rules.hosts.load` fills in the rest.
    starts: frozenset[str] = frozenset()  # started in these folders, the host offers it
    model: ModelChoice | None = None  # of an agent that loads

    @property
    def key(self) -> tuple[str, str]:
        return self.host, self.path

    @property
    def is_sound(self) -> bool:
        """The host can use the file, though it may give the name to another."""
        return self.status is not Status.SKIPPED

    @property
    def is_whole(self) -> bool:
        """The host can use the file, and loses none of its fields."""
        return self.status not in (Status.SKIPPED, Status.DEGRADED)

    @property
    def is_hosted(self) -> bool:
        """False for a specification's reading, which is a gate and runs nothing."""
        return not self.interpreter.is_gate

    @cached_property
    def access(self) -> Access:
        return self.interpreter.access(self)

    @property
    def folder(self) -> str | None:
        """The folder whose files all belong to it, if it is such a definition."""
        folder, _, file = self.path.rpartition("/")
        is_folder = self.kind.traits.is_folder and file.lower() == SKILL_FILE.lower()
        return folder if is_folder else None

    @property
    def label(self) -> str:
        """What people call it, even when the host has no name for it."""
        if self.name:
            return self.name
        if self.folder:
            return self.folder.rpartition("/")[2]
        file = self.path.rpartition("/")[2]
        return file.removesuffix(".agent.md").rsplit(".", 1)[0] or file

    @property
    def claims(self) -> set[str]:
        """Words that it shares with any definition that can affect how it loads."""
        return {word.casefold() for word in (self.name, self.claim) if word}

    def is_same_as(self, other: "Definition") -> bool:
        """Whether two loads made the same of the same content."""
        if self is other:
            return True
        if self.document.data != other.document.data:
            return False
        return all(getattr(self, name) == getattr(other, name) for name in _COMPARED)


_COMPARED = tuple(name for name in Definition.__annotations__ if name != "document")
