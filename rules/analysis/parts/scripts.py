"""The repository's files that a hook, a server or a load-time command runs."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rules.formats.patterns import late
from rules.model.parts import Launch

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "source", "."})
INTERPRETER = late(r"python[\d.]*|node|ruby|perl|php|pwsh|tsx|ts-node")
RUNNERS = frozenset({"uv", "npx", "bun", "bunx", "deno", "pnpm", "yarn", "poetry", "pipx"})
SCRIPT_NAME = late(r"[^-].*\.(?:sh|bash|zsh|ps1|py|[cm]?[jt]s|rb|pl|php|cmd)")
INLINE_CODE = frozenset({"-c", "-m", "-e", "-p", "--eval", "--print", "-Command"})
VALUED = frozenset({"-r", "--require", "--import", "--loader", "-W", "-X", "-o", "--with"})
ELSEWHERE = late(r"(?:--(?:directory|dir|cwd|prefix|filter|workspace)|-[CF]|workspace)(?:=.*)?")
# These start a package, whose arguments are its own business unless it is one that runs scripts.
PACKAGE_RUNNERS = frozenset({"npx", "bunx", "pnpm", "yarn"})
SCRIPT_PACKAGE = late(r"(?:tsx|ts-node|node|bun|deno|zx|jiti|vite-node|bash|sh)(?:@.*)?")
# After one of these a script may be there that is not in the repository.
BUILD = late(r"\b(?:(?:npm|pnpm|yarn|bun|cargo|go) (?:run )?build|make|tsc)\b[^;&|]*(?:&&|;)")
TESTS = frozenset({"[", "[[", "test", "command", "which", "type"})
ANCHORED = late(r"(?:\$(\w+)|\$\{(\w+)(?::?[-?][^}]*)?\}|(\$\(git rev-parse --show-toplevel\)))/?")
MODULE = late(r"\.(?:py|[cm]?[jt]s|rb)")
REMARK = late(r"\s*(?:#|//|/?\*|echo |print)")
IMPORT = late(r"^\s*(?:\} *)?(?:import|from|export) |\b(?:require\w*|import) ?[(\"']")
START = late(
    r"""^\s*(?:\.[ /]|"?\$)
      | (?<![\w.])(?:source|exec\w*|spawn\w*|subprocess|bash|sh|node|python3?|tsx|bun)\b""",
    re.VERBOSE,
)
NOT_LITERAL = frozenset("$`*?{}~%\\\n\0")


class ScriptUse(NamedTuple):
    text: str  # the word, without its quotes
    rest: str  # what follows the variable, or the whole of a relative path
    runner: str  # the program that is given the file; empty if the file is the program
    variable: str = ""  # empty for a relative path
    span: tuple[int, int] = (0, 0)  # in the shell script
    may_split: bool = False
    is_unexpanded: bool = False  # the variable stands in single quotes
    is_optional: bool = False  # the script first tests something, perhaps that the file is there
    is_placed: bool = True  # False where it changes folder first, so a relative path is unclear

    @property
    def is_relative(self) -> bool:
        return not self.variable and self.rest == self.text


def script_uses(launch: Launch) -> Sequence[ScriptUse]:
    if launch.words:
        if (found := _script_among(launch.words)) is None:
            return []
        position, runner = found
        use = _use(launch.words[position], runner)
        is_placed = not any(map(ELSEWHERE.fullmatch, launch.words))
        return [use._replace(is_placed=is_placed)] if use else []
    return _in_shell(launch.script) if "/" in launch.script or "." in launch.script else ()


def path_of(use: ScriptUse, launch: Launch) -> str | None:
    """The script's path from the repository's root, if that is known.

    The file may not exist, and the path may lead outside.
    """
    folder: str | None = ""
    if use.variable:
        folder = launch.folders.get(use.variable)
    elif use.is_relative:
        folder = launch.start if use.is_placed else None
    elif launch.start is None:
        folder = None  # the top of its user's repository
    if folder is None or folder.startswith("/") or not NOT_LITERAL.isdisjoint(folder):
        return None
    return posixpath.normpath(posixpath.join(folder, use.rest))


def scripts_of(launch: Launch | None) -> list[str]:
    """The paths of all that it is known to run."""
    if launch is None:
        return []
    return [path for use in script_uses(launch) if (path := path_of(use, launch))]


def pulls_in(launch: Launch, script: str, path: str) -> bool:
    """Whether a launch, or the text of its script, seems to import or start the file at `path`."""
    name = posixpath.basename(path)
    stem, ending = posixpath.splitext(name)
    if ending and not SCRIPT_NAME.fullmatch(name):
        return False
    whole, bare = (re.compile(rf"(?<![\w-]){re.escape(w)}(?![\w-])") for w in (name, stem))
    if whole.search(launch.text):
        return True  # a wrapper is given its name
    is_module = bool(MODULE.fullmatch(ending))
    lines = (line for line in script.split("\n") if stem in line and not REMARK.match(line))
    return any(
        (is_module and IMPORT.search(line) and bare.search(line))
        or (START.search(line) and whole.search(line))
        for line in lines
    )


@lru_cache(maxsize=4096)
def _in_shell(script: str) -> tuple[ScriptUse, ...]:
    from rules.formats.shell import read_shell  # late: it loads a parser

    commands = read_shell(script).commands
    is_optional = any(command.name in TESTS for command in commands) or "[" in script
    is_placed = not any(command.name in ("cd", "pushd") for command in commands)
    is_placed = is_placed and not re.search(r"\benv (?:-C|--chdir)", script)

    def uses() -> Iterator[ScriptUse]:
        for command in commands:
            texts = [word.text for word in command.words]
            if (found := _script_among(texts)) is None:
                continue
            position, runner = found
            if use := _use(texts[position], runner):
                word = command.words[position]
                yield use._replace(
                    span=(word.start, word.end),
                    may_split=bool(use.variable) and word.may_split,
                    is_unexpanded=bool(use.variable) and not word.expansions,
                    is_optional=is_optional or bool(BUILD.search(script, 0, word.start)),
                    is_placed=is_placed and not any(map(ELSEWHERE.fullmatch, texts)),
                )

    found = list(uses())
    for position, (use, following) in enumerate(pairwise(found)):
        if "||" in script[use.span[1] : following.span[0]]:  # the next one stands in for it
            found[position] = use._replace(is_optional=True)
    return tuple(found)


def _script_among(words: Sequence[str]) -> tuple[int, str] | None:
    """The position of the file that a command runs, and the program that reads it."""
    if not words:
        return None
    program = words[0].rpartition("/")[2]
    if program in RUNNERS:
        found = (n for n, word in enumerate(words) if n and SCRIPT_NAME.fullmatch(word))
        return next(((n, program) for n in found if _is_run_by(program, words, n)), None)
    if program not in SHELLS and not INTERPRETER.fullmatch(program):
        return (0, "") if "/" in words[0] else None
    for position, word in enumerate(words[1:], 1):
        if word in INLINE_CODE or (program in SHELLS and re.fullmatch(r"-[a-z]*[cs][a-z]*", word)):
            return None
        if not word.startswith("-") and words[position - 1] not in VALUED:
            return (position, program) if "/" in word or SCRIPT_NAME.fullmatch(word) else None
    return None


def _is_run_by(runner: str, words: Sequence[str], position: int) -> bool:
    """Whether a runner's argument is a script, and no package, address or output."""
    word = words[position]
    if "/" not in word or word[0] == "@":
        return False
    if runner not in PACKAGE_RUNNERS or word.startswith(("$", "./")):
        return True
    return any(map(SCRIPT_PACKAGE.fullmatch, words[1:position]))


def _use(text: str, runner: str) -> ScriptUse | None:
    anchor = ANCHORED.match(text)
    rest = text[anchor.end() :] if anchor else text
    if not rest or rest[0] == "/" or ":" in rest or not NOT_LITERAL.isdisjoint(rest):
        return None
    if anchor and not anchor[0].endswith("/"):
        return None
    variable = anchor and (anchor[1] or anchor[2])
    return ScriptUse(text, rest, runner, variable or "")
