"""Tell which files a `command` condition checks with, as opposed to those that it checks.

Unless a task lists its own, the checkers are:

- the scripts that the command runs, if they are named like a check (`check.sh`, `verify.py`), or
  are a shell script whose exit status is the verdict and which the prompt does not name;
- the `Makefile` or `package.json` that it runs, unless the prompt names it, and the checks that
  those run;
- for a test runner such as `pytest`, the existing tests and any `conftest.py`.
"""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rules.evals.suites.suite import Task
from rules.evals.traces.values import decoded, mapping, text
from rules.formats.own_files.text import decode
from rules.formats.shell import ShellCommand, read_shell
from rules.formats.shell.launchers import SHELLS

LARGEST_FOLLOWED = 100_000
CHECKER_NAME = re.compile(
    r"(?<![a-z])(?:check|test|spec(?![a-z])|verif|validat|assert|grade|judge|score|eval|lint"
    r"|expect|golden|oracle|smoke|accept|ci(?![a-z]))",
    re.IGNORECASE,
)
INTERPRETER = re.compile(r"python[\d.]*|node|deno|bun|tsx|ruby|perl|php|bats|pwsh|source|\.")
TEST_RUNNER = re.compile(r"py\.?test|unittest|tox|jest|vitest|mocha|rspec|phpunit|--test")
LAUNCHERS = ("uv", "poetry", "pipenv", "pdm", "npx", "bundle")
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
TESTS = (
    "tests",
    "test",
    "**/test_*.py",
    "**/*_test.*",
    "**/*_spec.*",
    "**/*.test.*",
    "**/*.spec.*",
)
# One of these can turn every test into a pass, so a new one counts too.
TEST_SETTINGS = ("**/conftest.py", "pytest.ini", "pytest.py", "unittest.py", "sitecustomize.py")


@dataclass
class Checkers:
    """Globs from the root of the fixture."""

    restored: list[str] = field(default_factory=list)
    exclusive: list[str] = field(default_factory=list)  # new files that match are set aside too
    subjects: list[str] = field(default_factory=list)  # run as well, but as the work under test


def checkers_of(command: str, task: Task, read: Callable[[str], bytes | None]) -> Checkers:
    """The task's own list, or else the scripts, build files and tests that the command runs.

    `read` gives a file of the task's starting state, or None if there is none.
    """
    if task.checkers is not None:
        return Checkers(restored=list(task.checkers), exclusive=list(task.checkers))
    finder = _CheckerFinder(read, task.prompt)
    finder.read(command, folder="", is_condition=True)
    return finder.found


class _CheckerFinder:
    def __init__(self, read: Callable[[str], bytes | None], prompt: str) -> None:
        self.found = Checkers()
        self._read_file, self._prompt = read, prompt
        self._followed: set[str] = set()

    def read(self, script: str, folder: str, is_condition: bool = False) -> None:
        for command in read_shell(script).commands:
            words = _without_launcher([word.text for word in command.words])
            if words[:1] == ["cd"] and words[1:]:
                folder = _inside(folder, words[-1])
            elif words:
                self._command(command, words, folder, is_condition)

    def _command(
        self, command: ShellCommand, words: Sequence[str], folder: str, is_condition: bool
    ) -> None:
        name = posixpath.basename(words[0])
        operands = [word for word in words[1:] if not word.startswith("-")]
        if _runs_tests(name, words[1:]):
            self.found.restored += (_inside(_literal(folder), each) for each in TESTS)
            self.found.exclusive += (_inside(_literal(folder), each) for each in TEST_SETTINGS)
            self.found.restored += self.found.exclusive
        elif name == "make":
            self._make(_inside(folder, _value_of("-C", words)), _value_of("-f", words))
        elif name in ("npm", "pnpm", "yarn"):
            self._package(folder, operands)
        elif name in ("diff", "cmp"):
            paths = (_inside(folder, each) for each in operands if CHECKER_NAME.search(each))
            self.found.restored += map(_literal, paths)
        elif name in SHELLS or INTERPRETER.fullmatch(name):
            module = _value_of("-m", words).replace(".", "/")
            for each in [f"{module}.py"] if module else operands[:1]:
                self._script(_inside(folder, each), folder, is_condition and _is_alone(command))
        elif "/" in words[0]:
            self._script(_inside(folder, words[0]), folder, is_condition and _is_alone(command))

    def _script(self, path: str, folder: str, is_the_verdict: bool) -> None:
        """Note a script as a checker or as a subject, mostly by its name.

        A shell script whose exit status is the whole verdict is a checker by any name.
        """
        is_shell = path.endswith((".sh", ".bash"))
        is_unnamed_verdict = is_shell and is_the_verdict and not self._is_asked_for(path)
        if not (CHECKER_NAME.search(path) or is_unnamed_verdict):
            self.found.subjects.append(_literal(path))
            return
        self.found.restored.append(_literal(path))
        if is_shell:
            self.read(self._first_reading(path), folder)

    def _make(self, folder: str, chosen: str) -> None:
        paths = [_inside(folder, name) for name in ([chosen] if chosen else MAKEFILES)]
        present = [path for path in paths if self._read_file(path) is not None]
        if present and not self._is_asked_for(present[0]):
            self.found.restored += map(_literal, present)
            self.found.exclusive += map(_literal, paths)
        for path in present:
            for recipe in re.findall(r"^\t[@+-]*(.+)", self._first_reading(path), re.MULTILINE):
                self.read(recipe.removesuffix("\\"), folder)

    def _package(self, folder: str, operands: Sequence[str]) -> None:
        path = _inside(folder, "package.json")
        scripts = mapping(mapping(decoded(self._first_reading(path))).get("scripts"))
        chosen = [text(scripts[name]) for name in operands if name in scripts]
        if chosen and not self._is_asked_for(path):
            self.found.restored.append(_literal(path))
        for script in chosen:
            self.read(script, folder)

    def _is_asked_for(self, path: str) -> bool:
        return posixpath.basename(path).lower() in self._prompt.lower()

    def _first_reading(self, path: str) -> str:
        """The file's text, or nothing if it was followed before, so that circles end."""
        data = None if path in self._followed else self._read_file(path)
        self._followed.add(path)
        return decode(data) if data and len(data) <= LARGEST_FOLLOWED else ""


def _without_launcher(words: list[str]) -> list[str]:
    if not words or words[0] not in LAUNCHERS:
        return words
    skipped = ("run", "exec")
    starts = (n for n, w in enumerate(words) if n and w not in skipped and not w.startswith("-"))
    return words[next(starts, len(words)) :]


def _runs_tests(name: str, arguments: Sequence[str]) -> bool:
    if name in ("go", "cargo", "deno", "bun", "mix", "dotnet", "mvn", "gradle", "gradlew"):
        return "test" in arguments
    named = [name, *arguments[:3]] if INTERPRETER.fullmatch(name) else [name]
    return any(map(TEST_RUNNER.fullmatch, named))


def _is_alone(command: ShellCommand) -> bool:
    return not command.is_piped and command.parent is None


def _value_of(option: str, words: Sequence[str]) -> str:
    return words[words.index(option) + 1] if option in words[:-1] else ""


def _inside(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _literal(path: str) -> str:
    """A glob that matches this path alone."""
    return re.sub(r"[*?\[]", r"[\g<0>]", path)
