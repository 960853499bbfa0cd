"""Hooks, MCP servers, grants and safeguards, in no host's words.

They are no files of their own: each belongs to a definition, a plugin or a project's settings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from rules.model.definition import Definition, Fault

# The tools that every host has in some form. Any other keeps its host's name.
SHELL, WRITE, READ, FETCH, ANY_TOOL = "shell", "write", "read", "fetch", "*"

MANUAL_ONLY = "manual-only"  # the name of the safeguard that keeps the model from starting it
UNREAD = "unread"  # the cause of a fault that holds only while no host reads the file


class PartKind(StrEnum):
    HOOK = "hook"
    SERVER = "server"
    SHELL = "shell"  # a command that runs as a definition is loaded
    GRANT = "grant"  # an allow rule, or a pre-approved tool
    SAFEGUARD = "safeguard"  # such as a deny rule or a sandbox: it matters when it goes
    SETTING = "setting"  # a value that loosens something: it matters when it comes


class Owner(NamedTuple):
    """Who has a part."""

    kind: str  # a kind of definition, "plugin" or "project"
    name: str  # empty for a project
    root: str  # the folder of the plugin or the project, or the definition's root

    @classmethod
    def of(cls, definition: Definition) -> "Owner":
        return cls(definition.kind, definition.label, definition.root)

    @classmethod
    def plugin(cls, name: str, root: str) -> "Owner":
        return cls("plugin", name, root)

    @classmethod
    def project(cls, root: str) -> "Owner":
        return cls("project", "", root)


class Permission(NamedTuple):
    """The calls that an allow or a deny rule matches."""

    # SHELL, WRITE, READ, FETCH or the host's name, with `*` for any text. `shell/NAME` is one of
    # several tools of a class.
    tool: str
    # Of the command, path or address. `*` stands for any text, and `git *` also matches `git`.
    pattern: str = "*"

    def covers(self, other: "Permission") -> bool:
        """Whether it matches every call that the other does."""
        is_tool = _fits(other.tool, self.tool) or other.tool.startswith(f"{self.tool}/")
        is_bare = self.pattern == f"{other.pattern} *"
        return is_tool and (is_bare or _fits(other.pattern, self.pattern))


def _fits(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


class Launch(NamedTuple):
    """What a hook or a server starts or calls. One of the first three is set."""

    script: str = ""  # for a POSIX shell
    words: tuple[str, ...] = ()  # a program and its arguments, started without a shell
    other: str = ""  # an address, a prompt, or a script for another shell
    is_prompt: bool = False  # `other` is put to a model
    environment: tuple[str, ...] = ()  # `NAME=value` for what it is given besides
    # By variable, the repository's folder that it stands for. The first is the one to recommend.
    folders: Mapping[str, str] = {}
    # The repository's folder in which it starts. None for a plugin's, which starts in its user's.
    start: str | None = None
    start_moves: bool = False  # it starts wherever the model's last `cd` has led
    is_observed: bool = True  # False where it was never seen how the host starts it
    is_filled_in: bool = False  # the host replaces those variables itself, in any quotes
    needs_mode: bool = True  # a script must be executable to be started directly
    unset: tuple[str, ...] = ()  # variables that the host sets elsewhere, and not here

    @property
    def text(self) -> str:
        """The command on one line, as the subjects of released findings have it."""
        return " ".join((self.script or " ".join(self.words) or self.other).split())


class Guard(NamedTuple):
    """How a hook that can stop a tool call behaves when its program fails."""

    # The exit codes that stop the call. None if every failure does.
    stops_on: tuple[int, ...] | None = (2,)


@dataclass(frozen=True)
class Part:
    kind: PartKind
    host: str
    owner: Owner
    path: str
    line: int
    # A hook's event, a server's name, a rule as written, or a setting as `key: value`.
    name: str
    # A noun phrase that fits after "adds" or "removes", such as "the deny rule `Bash(rm:*)`".
    # Hooks, servers and load-time shell have one made from what they run, if this is empty.
    phrase: str = ""
    is_unasked: bool = False  # it acts, or lets the model act, without a prompt
    is_mild: bool = False  # its coming or going is listed, and is worth no warning
    launch: Launch | None = None
    matcher: str = ""  # which tools or occasions a hook is for; empty is all
    guard: Guard | None = None
    permission: Permission | None = None  # of a grant, or of a safeguard that is a rule
    # A grant that beats the limits which cover it, and gives nothing where none does.
    is_exception: bool = False
    # Of settings or safeguards with one `scale`, a higher level is more of the same: a looser
    # setting, or a stricter safeguard. So moving to a lower setting is no gain.
    scale: str = ""
    level: int = 0

    @property
    def id(self) -> str:
        """For an agent's hooks and servers, this is the subject that released markers hold."""
        return (
            f"{self.kind} {' '.join(self.name.split())} {self.launch.text if self.launch else ''}"
        )


class PartFault(NamedTuple):
    """Why a host drops a hook or a server, or never starts it."""

    kind: PartKind  # HOOK or SERVER; SETTING where a whole settings file is lost
    host: str
    path: str
    fault: Fault  # its `outcome` fits after the host's name, as in "never runs this hook"
    is_guard: bool = False  # the calls that it was to stop go ahead
    is_certain: bool = True  # seen on the host, and wrong for every user


@dataclass
class Parts:
    """A host's answer. `found` holds only what takes effect."""

    found: list[Part] = field(default_factory=list)
    faults: list[PartFault] = field(default_factory=list)
    # What settings put in every command's environment, as the project's folder and the name.
    variables: set[tuple[str, str]] = field(default_factory=set)

    def add(self, other: "Parts") -> None:
        self.found += other.found
        self.faults += other.faults
        self.variables |= other.variables
