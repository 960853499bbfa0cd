"""Commands that one shell call runs at one remove, and that a ban must still see."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from rules.formats.shell import ShellCommand, ShellProblem, ShellScript, read_shell
from rules.formats.shell.launchers import SHELLS, written_input

# After these words, and any options, comes another command.
RUNNERS = (
    *((tool, "run") for tool in ("uv", "poetry", "pipenv", "pdm")),
    ("bundle", "exec"),
    ("git", "submodule", "foreach"),
)
MOST_INNER_SCRIPTS = 50


@lru_cache(maxsize=64)  # each ban asks about the same call
def read_call(text: str) -> ShellScript:
    """The call's commands, with those that it hands to a runner or writes to a file and runs."""
    script = read_shell(text)
    commands, problem = list(script.commands), script.problem
    for number, (runner, inner_text) in enumerate(_inner_scripts(script)):
        if number == MOST_INNER_SCRIPTS:
            return ShellScript(tuple(commands), ShellProblem(runner.start, "it is too intricate"))
        inner = read_shell(inner_text)
        commands += (replace(command, start=runner.start) for command in inner.commands)
        problem = problem or inner.problem
    return ShellScript(tuple(commands), problem)


def _inner_scripts(script: ShellScript) -> Iterator[tuple[ShellCommand, str]]:
    written: dict[str, str] = {}
    for command in script.commands:
        if (path := _file_run(command)) in written:
            yield command, written[path]
        if handed := _handed_on(command):
            yield command, handed
        for path, text in _files_written(command):
            written[path] = f"{written.get(path, '')}\n{text}"


def _file_run(command: ShellCommand) -> str:
    words = [word.text for word in command.words]
    if command.name in (*SHELLS, "source", "."):
        words = [word for word in words[1:] if not word.startswith("-")]
    return posixpath.normpath(words[0]) if words else ""


def _files_written(command: ShellCommand) -> Iterator[tuple[str, str]]:
    """The path and the text of each shell script that the command spells out into a file."""
    paths = [each.target.text for each in command.redirections if each.operator in (">", ">>")]
    text = ""
    if command.name in ("echo", "printf"):
        text = " ".join(word.text for word in command.arguments).replace("\\n", "\n")
    elif command.name in ("cat", "tee") and (given := written_input(command)):
        text = given.text
        paths += [word.text for word in command.arguments if command.name == "tee"]
    interpreter = text.partition("\n")[0] if text.startswith("#!") else "sh"
    if text and "sh" in interpreter:
        yield from ((posixpath.normpath(path), text) for path in paths)


def _handed_on(command: ShellCommand) -> str | None:
    names = (command.name, *(word.text for word in command.arguments))
    for runner in RUNNERS:
        if names[: len(runner)] == runner:
            words = list(command.words[len(runner) :])
            while words and words[0].text.startswith("-"):
                del words[0]
            return words[0].text if len(words) == 1 else " ".join(word.source for word in words)
    if names[:2] == ("git", "rebase"):
        pairs = zip(command.arguments, command.arguments[1:], strict=False)
        return "\n".join(value.text for option, value in pairs if option.text in ("-x", "--exec"))
    return None
