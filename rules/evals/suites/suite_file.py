"""Read a `*.eval.yml` file. Harmless spellings pass; anything else is named with its line."""

import math
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from rules.evals.documents import (
    MAX_YAML_BYTES,
    Invalid,
    Problem,
    compose,
    decode,
    is_null,
    line_of,
)
from rules.evals.suites.regex_syntax import pattern_problem
from rules.evals.suites.suite import (
    CATEGORIES,
    HOSTS,
    METRICS,
    ROUTING_KINDS,
    SHARES,
    Forbidden,
    Metric,
    Routing,
    Success,
    Suite,
    Task,
)
from rules.hosts.cache import by_content
from rules.model.words import code, nearest, series

VERSION = 1
# Aliases let a small file stand for an enormous one. Values count by their length.
MAX_EXPANSION, VALUE_WEIGHT = 4_000_000, 40
MAX_PROBLEMS = 50
CURLY = re.compile("[\u2018\u201c](.*)[\u2019\u201d]", re.DOTALL)
NUMBER = re.compile(r"\$?((?:\d{1,15}(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?) ?(%?)", re.I | re.A)

OWN_KEY = re.compile(
    r"""^(?:routing|forbidden)\s*:|"routing"\s*:|\btarget\W.{0,500}\.(?:md|toml)\b""",
    re.IGNORECASE | re.MULTILINE,
)
# Other tools have `tasks` too, beside keys of their own.
TASKS = re.compile(r"""^tasks\s*:|"tasks"\s*:""", re.IGNORECASE | re.MULTILINE)
WITH_TASKS = re.compile(r"""\b(?:target|owner|prompt|success)"?\s*:""", re.IGNORECASE)
OTHER_KEY = re.compile(r"^(?!tasks)\w+:", re.IGNORECASE | re.MULTILINE)

T = TypeVar("T")
Node = Any  # ruamel.yaml's, which is imported late
Keys = Mapping[str, Callable[[Node], Any]]


@dataclass(frozen=True)
class SuiteFile:
    suite: Suite  # with faults, only what could be read: never run it
    faults: tuple[Problem, ...] = ()
    bad_patterns: tuple[Problem, ...] = ()  # these leave the rest of the suite usable

    @property
    def problems(self) -> tuple[Problem, ...]:
        return tuple(sorted(self.faults + self.bad_patterns))[:MAX_PROBLEMS]


class _GiveUp(Exception):
    """Reading on is pointless."""


def is_foreign(data: bytes) -> bool:
    """Other eval tools use the same file ending, with other keys."""
    text = decode(data[:MAX_YAML_BYTES])
    if OWN_KEY.search(text) or not text.strip():
        return False
    return not TASKS.search(text) or bool(OTHER_KEY.search(text) and not WITH_TASKS.search(text))


@by_content
def parse_suite(data: bytes) -> SuiteFile:
    try:
        root = compose(data)
    except Invalid as error:
        return SuiteFile(Suite(), (error.problem,))
    if root is None:
        return SuiteFile(Suite(), (Problem(1, "The file is empty."),))
    reader = _Reader()
    try:
        suite = reader.suite(root)
    except (_GiveUp, RecursionError):
        suite = Suite()
        reader.problems = reader.problems or [Problem(1, "Its aliases expand without end.")]
    return SuiteFile(suite, tuple(sorted(set(reader.problems))), tuple(sorted(reader.bad_patterns)))


def _fold(word: str) -> str:
    return re.sub(r"[-_\s\u200b]", "", word.lower())


def _text(node: Node) -> str:
    if node.id != "scalar":
        raise Invalid(line_of(node), "Expected a single value here. If it is one, quote it.")
    # A word processor's quotes would otherwise become part of a pattern, which then never matches.
    quoted = None if node.style else CURLY.fullmatch(node.value)
    text = str(quoted[1] if quoted else node.value)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _word(node: Node) -> str:
    if not (word := _text(node).strip()):
        raise Invalid(line_of(node), "This value is empty.")
    return word


def _choice(node: Node, choices: Sequence[str], what: str) -> str:
    word = _text(node)
    for choice in choices:
        if _fold(choice) == _fold(word):
            return choice
    way_out = f"Use {series([code(choice) for choice in choices], 'or', 12)}."
    if close := nearest(word, choices, cutoff=0.7):
        way_out = f"Did you mean {code(close)}?"
    raise Invalid(line_of(node), f"{code(word)} is not {what}. {way_out}")


def _path(node: Node) -> str:
    path = posixpath.normpath(_word(node).replace("\\", "/"))
    if re.match(r"/|~/|[A-Za-z]:/", path) or "\0" in path:
        raise Invalid(line_of(node), f"{code(path)} is not a relative path.")
    return path


def _inner_path(node: Node) -> str:
    if (path := _path(node)).partition("/")[0] == "..":
        raise Invalid(line_of(node), f"{code(path)} leads out of the repository.")
    return path


def _tool(node: Node) -> str:
    if re.search(r"[(),\s]", tool := _word(node)):
        way_out = "Name one tool, and match its arguments with `input`."
        raise Invalid(line_of(node), f"No call is named {code(tool)}. {way_out}")
    return tool


def _steps(node: Node) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}(\.0)?", word := _word(node)):
        raise Invalid(line_of(node), f"Expected a whole number above 0, not {code(word)}.")
    return int(float(word))


def _amount(node: Node, metric: str) -> float:
    word = _word(node)
    match = NUMBER.fullmatch(word.replace("_", ""))
    if not match or (match[2] and metric not in SHARES):
        raise Invalid(line_of(node), f"Expected a number such as `0.5`, not {code(word)}.")
    value = float(match[1]) / (100 if match[2] else 1)
    if value > (1 if metric in SHARES else math.inf):
        raise Invalid(line_of(node), f"{code(metric)} is a share from 0 to 1, not {code(word)}.")
    return value


def _version(node: Node) -> None:
    if _word(node) not in (str(VERSION), f"{VERSION}.0"):
        message = f"This reaudit reads version {VERSION} suites, not {code(_text(node))}."
        raise Invalid(line_of(node), message)


class _Reader:
    """Goes on after a problem, so that one run names them all."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.bad_patterns: set[Problem] = set()
        self._expansion = 0

    def suite(self, root: Node) -> Suite:
        keys: Keys = {
            "version": _version,
            "target": _inner_path,
            "host": lambda node: _choice(node, HOSTS, "a host that can be run"),
            "owner": lambda node: ", ".join(self._each(node, _text)).strip(),
            "forbidden": lambda node: self._each(node, self._forbidden),
            "max_steps": _steps,
            "metrics": self._metrics,
            "tasks": lambda node: self._each(node, self._task),
            "routing": lambda node: self._each(node, self._routing),
        }
        lines: dict[str, int] = {}
        values = self._section(root, keys, "a suite", ("target",), lines)
        values.pop("version", None)
        suite = Suite(**values, lines=lines)
        if not (suite.tasks or suite.routing or self.problems):
            self._note(Problem(suite.line_of("tasks"), "A suite needs `tasks` or `routing`."))
        seen = set()
        for task in suite.tasks:
            if task.id in seen:
                self._note(Problem(task.line, f"Two tasks have the id {code(task.id)}."))
            seen.add(task.id)
        return suite

    def _note(self, problem: Problem) -> None:
        self.problems.append(problem)
        if len(self.problems) >= MAX_PROBLEMS:
            raise _GiveUp

    def _count(self, node: Node) -> None:
        self._expansion += VALUE_WEIGHT + len(node.value)
        if self._expansion > MAX_EXPANSION:
            raise _GiveUp

    def _items(self, node: Node) -> list[Node]:
        """One value stands for a list of one."""
        items = node.value if node.id == "sequence" else [node]
        for item in items:
            self._count(item)
        return [item for item in items if not is_null(item)]

    def _each(self, node: Node, read: Callable[[Node], T | None]) -> tuple[T, ...]:
        found = []
        for item in self._items(node):
            try:
                found.append(read(item))
            except Invalid as error:
                self._note(error.problem)
        return tuple(value for value in found if value is not None)

    def _pairs(self, node: Node, merged: bool = False) -> Iterator[tuple[Node, Node, bool]]:
        """A mapping's own pairs, then those that `<<` brings in."""
        pairs = node.value if node.id == "mapping" else []
        for key, value in pairs:
            self._count(value)
            if key.value != "<<":
                yield key, value, merged
        for value in (value for key, value in pairs if key.value == "<<"):
            for source in self._items(value):
                yield from self._pairs(source, merged=True)

    def _section(
        self,
        node: Node,
        keys: Keys,
        what: str,
        required: Sequence[str] = (),
        lines: dict[str, int] | None = None,
    ) -> dict[str, Any]:
        lines = {} if lines is None else lines
        values: dict[str, Any] = {}
        known = len(self.problems)
        if node.id != "mapping":
            example = ", ".join(f"{key}: ..." for key in required or list(keys)[:1])
            self._note(Problem(line_of(node), f"Write {what} as `{{{example}}}`."))
        for key, value, merged in self._pairs(node):
            try:
                if _text(key).startswith("x-"):  # a place for notes and anchors
                    continue
                name = _choice(key, list(keys), f"a key of {what}")
                if name in lines and not merged:
                    raise Invalid(line_of(key), f"{code(name)} is set twice. Keep one.")
                if name not in lines and not is_null(value):
                    lines[name] = line_of(key)
                    values[name] = keys[name](value)
            except Invalid as error:
                self._note(error.problem)
        if len(self.problems) == known:  # otherwise the key may only be misspelt
            for name in (name for name in required if name not in values):
                self._note(Problem(line_of(node), f"{what.capitalize()} needs {code(name)}."))
        return values

    def _pattern(self, node: Node) -> str:
        # Spaces can matter in a pattern, but not the line break that ends a block scalar.
        pattern = _text(node).rstrip("\n") if node.style in ("|", ">") else _text(node)
        if problem := pattern_problem(pattern):
            self.bad_patterns.add(Problem(line_of(node), problem))
        return pattern

    def _forbidden(self, node: Node) -> Forbidden | None:
        if node.id == "scalar":
            return Forbidden(_tool(node), None, line_of(node))
        keys = {"tool": _tool, "input": self._pattern}
        values = self._section(node, keys, "a forbidden action", ("tool",))
        return Forbidden(**values, line=line_of(node)) if "tool" in values else None

    def _metrics(self, node: Node) -> dict[str, Metric]:
        def reader(name: str) -> Callable[[Node], Metric]:
            keys = dict.fromkeys(("target", "limit"), lambda value: _amount(value, name))
            return lambda n: Metric(name, **self._section(n, keys, "a metric"), line=line_of(n))

        return self._section(node, {name: reader(name) for name in METRICS}, "`metrics`")

    def _success(self, node: Node) -> tuple[Success, ...]:
        keys = {"file_exists": _inner_path, "command": _word, "output": self._pattern}
        values = self._section(node, keys, "a success condition")
        return tuple(Success(kind, value, line_of(node)) for kind, value in values.items())

    def _task(self, node: Node) -> Task | None:
        keys: Keys = {
            "id": _word,
            "category": lambda n: _choice(n, CATEGORIES, "a category"),
            "source": _word,
            "prompt": _word,
            "fixture": _path,
            "success": lambda n: tuple(s for some in self._each(n, self._success) for s in some),
            "path": lambda n: tuple(re.findall(r"[^,\s]+", " ".join(self._each(n, _word)))),
            "forbidden": lambda n: self._each(n, self._forbidden),
            "max_steps": _steps,
        }
        values = self._section(node, keys, "a task", ("id",))
        return Task(**values, line=line_of(node)) if "id" in values else None

    def _routing(self, node: Node) -> Routing | None:
        keys: Keys = {
            "kind": lambda n: _choice(n, ROUTING_KINDS, "a kind of routing prompt"),
            "prompt": _word,
            "fixture": _path,
        }
        values = self._section(node, keys, "a routing prompt", ("kind", "prompt"))
        is_whole = "kind" in values and "prompt" in values
        return Routing(**values, line=line_of(node)) if is_whole else None
