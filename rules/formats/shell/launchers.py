"""Programs that run other commands: wrappers such as `sudo`, and shells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rules.formats.shell.model import Excerpt, ShellCommand, Word
from rules.formats.shell.words import as_script, tail

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish"})
STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")


@dataclass(frozen=True)
class Wrapper:
    valued: str = ""  # its options that take a value
    operands: int = 0  # before the command, such as the duration of `timeout`
    inert: str = ""  # with one of these options it runs nothing
    script: str = ""  # its options whose value is a script
    joins: bool = False  # it hands its words to a shell as one script
    runs_operands: bool = True


_AS_USER = "-u --user -g --group"
WRAPPERS = {
    "builtin": Wrapper(),
    "busybox": Wrapper(),
    "caffeinate": Wrapper(valued="-t -w"),
    "chronic": Wrapper(),
    "chroot": Wrapper(operands=1),
    "command": Wrapper(inert="-v -V"),
    "coproc": Wrapper(),
    "doas": Wrapper(valued="-u -C"),
    "env": Wrapper(valued="-u --unset -C --chdir -P -a --argv0", script="-S --split-string"),
    "eval": Wrapper(joins=True),
    "exec": Wrapper(valued="-a"),
    "flock": Wrapper(valued="-w --timeout -E", operands=1, script="-c --command"),
    "gtimeout": Wrapper(valued="-k --kill-after -s --signal", operands=1),
    "ionice": Wrapper(valued="-c --class -n --classdata", inert="-p"),
    "nice": Wrapper(valued="-n --adjustment"),
    "nohup": Wrapper(),
    "script": Wrapper(script="-c --command", runs_operands=False),
    "setsid": Wrapper(),
    "stdbuf": Wrapper(valued="-i --input -o --output -e --error"),
    "su": Wrapper(valued="-s --shell", operands=2, script="-c --command", runs_operands=False),
    "sudo": Wrapper(
        valued=f"{_AS_USER} -C -D --chdir -h --host -p --prompt -R -r --role -T -t --type -U",
        inert="-l --list -e --edit",
    ),
    "time": Wrapper(valued="-f --format -o --output"),
    "timeout": Wrapper(valued="-k --kill-after -s --signal", operands=1),
    "unbuffer": Wrapper(),
    "watch": Wrapper(valued="-n --interval", joins=True),
    "xargs": Wrapper(
        valued="-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s"
    ),
}
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_SHELL_VALUED = re.compile(r"[-+][A-Za-z]*[oO]|--(?:rcfile|init-file)")


@dataclass(frozen=True)
class Launched:
    """What a command goes on to run: other words, a script, or its standard input."""

    words: Sequence[Word] = ()
    script: Excerpt | None = None
    is_input: bool = False


def launched(command: ShellCommand) -> Iterator[Launched]:
    name, arguments = command.name, command.arguments
    if name in SHELLS:
        yield from _by_shell(arguments)
    elif name in WRAPPERS:
        yield from _by_wrapper(WRAPPERS[name], arguments)
    elif name == "find":
        yield from _by_find(arguments)
    elif name == "trap" and len(arguments) > 1 and not arguments[0].text.startswith("-"):
        yield Launched(script=as_script(arguments[:1]))
    elif name in ("source", ".") and arguments and arguments[0].text in STANDARD_INPUT:
        yield Launched(is_input=True)


def _by_shell(arguments: Sequence[Word]) -> Iterator[Launched]:
    letters, at = "", 0
    while at < len(arguments) and arguments[at].text.startswith(("-", "+")):
        option = arguments[at].text
        at += 2 if _SHELL_VALUED.fullmatch(option) else 1
        if option in ("--version", "--help"):
            return
        if option in ("-", "--"):
            break
        if re.fullmatch(r"-[A-Za-z]+", option):
            letters += option
    operands = arguments[at:]
    if "n" in letters:  # it only checks the syntax
        return
    if "c" in letters:
        yield Launched(script=as_script(operands[:1]))
    elif "s" in letters or not operands or operands[0].text in STANDARD_INPUT:
        yield Launched(is_input=True)


def _by_wrapper(wrapper: Wrapper, arguments: Sequence[Word]) -> Iterator[Launched]:
    at, operands = 0, wrapper.operands
    while at < len(arguments):
        word = arguments[at]
        if not word.text.startswith("-"):
            if not operands:
                break
            at += 1
            operands -= 1
            continue
        at += 1
        option, attached = _deciding_option(wrapper, word)
        if option in (*wrapper.inert.split(), "--help", "--version"):
            return
        if option in wrapper.script.split():
            given = [attached, *arguments[at:]] if attached else arguments[at:]
            # Only `env -S` takes the words that follow as more of the command.
            yield Launched(script=as_script(given if "-S" in wrapper.script else given[:1]))
            return
        if option in wrapper.valued.split() and not attached:
            at += 1
    if wrapper.joins:
        yield Launched(script=as_script(arguments[at:]))
    elif wrapper.runs_operands and arguments[at:]:
        yield Launched(words=arguments[at:])


def _deciding_option(wrapper: Wrapper, word: Word) -> tuple[str, Word | None]:
    """The option in this word that the wrapper's table names, and a value attached to it."""
    if word.text.startswith("--"):
        option, equals, _ = word.text.partition("=")
        return option, tail(word, len(option) + 1) if equals else None
    known = f"{wrapper.valued} {wrapper.inert} {wrapper.script}".split()
    for length, letter in enumerate(word.text[1:], 2):
        if f"-{letter}" in known:
            return f"-{letter}", tail(word, length) if word.text[length:] else None
    return word.text, None


def _by_find(arguments: Sequence[Word]) -> Iterator[Launched]:
    words: list[Word] | None = None
    for word in arguments:
        if words is None:
            if word.text in _FIND_ACTIONS:
                words = []
        elif word.text == ";" or (word.text == "+" and words and words[-1].text == "{}"):
            yield Launched(words=words)
            words = None
        else:
            words.append(word)
    if words:
        yield Launched(words=words)


def written_input(command: ShellCommand) -> Excerpt | None:
    """The command's standard input, if the script spells it out."""
    inputs = [each for each in command.redirections if each.is_input]
    if inputs:
        return as_script([inputs[-1].target]) if inputs[-1].operator.startswith("<<") else None
    if len(command.piped_from) != 1:
        return None
    (writer,) = command.piped_from
    if writer.name == "cat" and not writer.arguments:
        return written_input(writer)
    if writer.name == "echo":
        printed = [word for word in writer.arguments if not re.fullmatch("-[neE]+", word.text)]
        return _with_line_breaks(as_script(printed))
    if writer.name == "printf" and len(writer.arguments) == 1:
        return _with_line_breaks(as_script(writer.arguments))
    return None


def _with_line_breaks(printed: Excerpt) -> Excerpt:
    return Excerpt(printed.text.replace("\\n", " \n"), printed.offsets)
