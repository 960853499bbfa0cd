"""One recorded run, whichever host or format it came from. None always means unknown."""

import json
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

CUT_MARK = "[cut short by reaudit]"  # ends a string that was too long to keep


class Held(Enum):
    """How much of a call's input the trace has."""

    WHOLE = auto()
    PATHS = auto()  # which files it read or changed, and no more
    PART = auto()
    NOTHING = auto()


class EpisodeKind(Enum):
    AGENT = auto()  # a session, or a delegated run
    TURN = auto()  # from a prompt to its answer
    SKILL = auto()  # from the loading of a skill to the end of that turn


@dataclass(slots=True)
class Ending:
    """How a turn ended, which is also how its skills did, and its agent if it was the last."""

    error: str | None = None
    is_finished: bool = True
    _output: bytes | None = None

    @property
    def output(self) -> str | None:
        return _unpacked(self._output)

    @output.setter
    def output(self, text: str | None) -> None:
        self._output = _packed(text)


@dataclass(slots=True, eq=False)
class Episode:
    """A stretch of a session. Its times and figures leave out those of the episodes within it."""

    kind: EpisodeKind
    name: str | None = ""  # empty for the host's own agent; None if the trace does not say
    file: str = ""
    line: int = 0
    parent: "Episode | None" = field(default=None, repr=False)
    ending: Ending = field(default_factory=Ending)
    took_place: bool = True  # otherwise it was refused, or its work lies in another episode
    had_error: bool = False
    started: float | None = None
    ended: float | None = None
    waits: list[tuple[float, float]] = field(default_factory=list)  # for the user
    is_metered: bool = True  # otherwise `tokens` and `cost_usd` lack some of its work
    tokens: float | None = None
    cost_usd: float | None = None
    problems: "list[TraceProblem]" = field(default_factory=list)
    _prompt: bytes | None = None

    @property
    def prompt(self) -> str | None:
        return _unpacked(self._prompt)

    @prompt.setter
    def prompt(self, text: str | None) -> None:
        self._prompt = _packed(text)

    def saw_time(self, at: float | None) -> None:
        if at is not None:
            self.started = min(at, self.started or at)
            self.ended = max(at, self.ended or at)


@dataclass(slots=True)
class ToolCall:
    tool: str  # Claude Code's name for it in every host: any shell is `Bash`
    name: str  # as the trace has it
    # JSON as UTF-8, since one wide character would quadruple the size of a `str`.
    data: bytes | None
    file: str
    line: int
    held: Held = Held.WHOLE
    also: tuple[str, ...] = ()  # other tools that it answers to
    actor: str = ""  # which delegated run made it; empty for the main one
    failed: bool | None = None
    malformed: bool = False  # the host refused the tool's name or arguments
    result: int | None = None  # a checksum, enough to tell whether anything changed
    episode: Episode | None = None  # the innermost

    @property
    def input(self) -> Any:
        return None if self.data is None else json.loads(self.data)

    @property
    def where(self) -> str:
        return place(self.file, self.line)


@dataclass(frozen=True)
class TraceProblem:
    """Something wrong with a trace. If it `hides` calls, safety cannot be known."""

    file: str
    line: int
    message: str
    hides: bool = True
    is_damage: bool = True  # otherwise the file is sound, and its host keeps those calls elsewhere
    is_local: bool = False  # it bears on one episode, and the others are none the worse

    @property
    def weight(self) -> int:
        """Higher for a worse problem."""
        if not self.hides:
            return 0
        return 2 if self.is_damage else 1

    def __str__(self) -> str:
        return f"{place(self.file, self.line)}: {self.message}"


@dataclass
class Trajectory:
    file: str
    format: str = ""  # empty if the file could not be read
    is_foreign: bool = False  # the file is sound JSON, and no trace
    id: str = ""
    host: str | None = None
    version: str | None = None
    model: str | None = None
    prompt: str | None = None
    output: str | None = None  # the last answer of the main run
    is_finished: bool = True  # otherwise `output` may not be the last answer
    error: str | None = None  # why the host says that the run ended badly
    had_error: bool = False  # in a model call or a delegated run, whatever the end
    calls: list[ToolCall] = field(default_factory=list)  # delegated ones included
    actors: dict[str, str] = field(default_factory=dict)  # the agent's name, by `ToolCall.actor`
    skills: list[str] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)
    cost_usd: float | None = None
    tokens: int | None = None
    latency_s: float | None = None
    started: float | None = None  # seconds since 1970
    problems: list[TraceProblem] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # of the delegated runs that were joined
    session: Episode = field(default_factory=lambda: Episode(EpisodeKind.AGENT))
    episodes: list[Episode] = field(default_factory=list)  # all within `session`, at any depth
    is_anonymous: bool = False  # a service recorded it, and did not name its agent
    part: int | None = None  # its number, if it was cut from a longer session

    @property
    def is_whole(self) -> bool:
        """Whether every call of the run is here."""
        return not any(problem.hides for problem in self.problems)

    @property
    def is_sound(self) -> bool:
        """Whether the file was read to its end, with every call that its format records."""
        return not any(problem.hides and problem.is_damage for problem in self.problems)


def _packed(text: str | None) -> bytes | None:
    """The text as UTF-8, for the same reason as `ToolCall.data`, in a buffer of just its size."""
    return None if text is None else bytes(memoryview(text.encode(errors="surrogatepass")))


def _unpacked(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="surrogatepass")


def place(file: str, line: int) -> str:
    return f"{file}:{line}" if line else file
