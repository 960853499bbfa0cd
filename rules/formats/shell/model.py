"""What the shell reader gives back. Offsets count characters of the text that it was given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class ExpansionKind(Enum):
    PARAMETER = auto()  # $HOME, ${1:-x}
    COMMAND = auto()  # $(date), `date`
    PROCESS = auto()  # <(date)
    ARITHMETIC = auto()  # $((1 + 2))


@dataclass(frozen=True)
class Expansion:
    kind: ExpansionKind
    source: str
    name: str  # of a parameter; otherwise empty
    is_quoted: bool  # so its value stays one word
    start: int
    end: int


class Excerpt(NamedTuple):
    """Text, with the offset of each of its characters in the outermost script."""

    text: str
    offsets: Sequence[int]

    def cut(self, start: int, end: int) -> "Excerpt":
        return Excerpt(self.text[start:end], self.offsets[start:end])


@dataclass(frozen=True)
class Word:
    source: str  # as written; inside `sh -c '...'`, as the inner shell sees it
    text: str  # without its quotes and escapes, and with its expansions as written
    start: int
    end: int
    expansions: tuple[Expansion, ...] = ()
    is_pattern: bool = False  # it holds an unquoted glob or `{a,b}`
    pieces: tuple[Excerpt, ...] = field(default=(), repr=False, compare=False)  # of `text`

    @property
    def value(self) -> str | None:
        """The literal value, or None if it holds an expansion. A pattern or `~` is left as is."""
        return None if self.expansions else self.text

    @property
    def may_split(self) -> bool:
        """Whether the value of an unquoted expansion could make it several words, or none."""
        splitting = (ExpansionKind.PARAMETER, ExpansionKind.COMMAND)
        return any(each.kind in splitting and not each.is_quoted for each in self.expansions)


@dataclass(frozen=True)
class Assignment:
    name: str
    value: Word


@dataclass(frozen=True)
class Redirection:
    operator: str  # such as `>`, `>>`, `>&`, `<`, `<<` or `<<<`
    descriptor: str  # the `2` of `2>`; empty if none is written
    target: Word  # a file, a descriptor, or the text of a here-document or here-string

    @property
    def is_input(self) -> bool:
        return self.operator.startswith("<") and self.descriptor in ("", "0")


class Nesting(Enum):
    """How a command stands in its parent."""

    WRAPPED = auto()  # `sudo X`, `xargs X`, `find -exec X`
    SCRIPT = auto()  # `sh -c 'X'`, `eval X`, or a here-document fed to a shell
    SUBSTITUTED = auto()  # `$(X)` or `<(X)` in a word of the parent, or of one that it wraps


@dataclass(eq=False)
class ShellCommand:
    """One simple command. One that only assigns or redirects has no words."""

    words: tuple[Word, ...]
    start: int
    end: int
    assignments: tuple[Assignment, ...] = ()  # before its name, or given to it by `env`
    redirections: tuple[Redirection, ...] = ()  # those of its group or wrapper first
    nesting: Nesting | None = None
    # None at the top, and for a substitution outside any command, as in `for f in $(ls)`.
    parent: "ShellCommand | None" = field(default=None, repr=False)
    # The commands of the stage before it in a pipeline, with those that they wrap.
    piped_from: "tuple[ShellCommand, ...]" = field(default=(), repr=False)
    is_piped: bool = False  # a later stage reads its output
    gets_more_words: bool = False  # from `xargs`
    runs_its_input: bool = False  # it is a shell that takes its script from standard input
    hides_script: bool = False  # and the text does not show that script, as in `curl URL | sh`

    @property
    def name(self) -> str | None:
        """The program without its folder. None if it is computed, and empty if there is none."""
        if not self.words:
            return ""
        first = self.words[0]
        name = first.text.rpartition("/")[2]
        is_computed = first.expansions and (
            "/" not in first.text or any(sign in name for sign in "$`)}")
        )
        is_matched = first.is_pattern and any(sign in name for sign in "*?[{}")
        return None if is_computed or is_matched else name

    @property
    def arguments(self) -> tuple[Word, ...]:
        return self.words[1:]

    def upstream(self) -> "Iterator[ShellCommand]":
        """The commands of all earlier stages of its pipeline, nearest first."""
        stage = self.piped_from
        while stage:
            yield from stage
            stage = stage[0].piped_from


class ShellProblem(NamedTuple):
    offset: int
    reason: str  # completes "It cannot be parsed: ..."


@dataclass(frozen=True)
class ShellScript:
    commands: tuple[ShellCommand, ...] = ()  # as written, each before those inside it
    # If it is set, the script or one inside it cannot be parsed, and `commands` lacks that one's.
    problem: ShellProblem | None = None


class CannotParse(Exception):
    def __init__(self, offset: int, reason: str) -> None:
        super().__init__(reason)
        self.problem = ShellProblem(offset, reason)
