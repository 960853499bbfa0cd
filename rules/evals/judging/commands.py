"""Look for a suite's `command` in a shell script, by parsed words and not by text."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from rules.evals.judging.programs import WITHOUT_SUBCOMMANDS, Invocation, Operand, invocation
from rules.formats.shell import ExpansionKind, ShellCommand, ShellScript, Word, read_shell
from rules.formats.shell.launchers import SHELLS

_REHEARSALS = ("--dry-run", "--dry-run=true", "--dry-run=client", "--dry-run=server", "--help")


def places(wanted: str, script: ShellScript) -> list[int]:
    """Where in the script the wanted command certainly stands."""
    return [each.start for each in script.commands if _is_wanted(_wanted(wanted), each)]


def doubt(wanted: str, script: ShellScript) -> str | None:
    """Why the script may run the wanted command unseen, or None if it cannot.

    The words complete a sentence that starts with "This shell command".
    """
    if script.problem:
        return f"cannot be parsed ({script.problem.reason})"
    for command in script.commands:
        if command.hides_script or _runs_generated_script(command):
            return "feeds a shell a script that it does not show"
        if _is_wanted(_wanted(wanted), command) is None:
            return "is partly computed as it runs"
    return None


@lru_cache(maxsize=1024)
def _wanted(written: str) -> Invocation:
    command = read_shell(written).commands[0]
    return invocation(command.words[0].text.rpartition("/")[2], command.arguments)


def _runs_generated_script(command: ShellCommand) -> bool:
    """Whether it runs the output of another command, as `source <(...)` does."""
    expansions = (each for word in command.arguments[:1] for each in word.expansions)
    is_generated = any(each.kind is ExpansionKind.PROCESS for each in expansions)
    return is_generated and command.name in (*SHELLS, "source", ".")


def _is_wanted(wanted: Invocation, command: ShellCommand) -> bool | None:
    """Whether the command is the wanted one, or None if that depends on computed words."""
    if command.name is None:
        first = command.words[0]
        could_be = _has_words(wanted, wanted.program, command.arguments, command) is not False
        return None if first.may_split or first.is_pattern or could_be else False
    program, arguments = command.name.removesuffix(".exe"), command.arguments
    if program.startswith("git-"):  # git's own programs, such as `git-push`
        subcommand = program.removeprefix("git-")
        program, arguments = "git", (Word(subcommand, subcommand, 0, 0), *arguments)
    if not program or not fnmatchcase(program, wanted.program):
        return False
    return _has_words(wanted, program, arguments, command)


def _has_words(
    wanted: Invocation, program: str, arguments: Sequence[Word], command: ShellCommand
) -> bool | None:
    given = invocation(program, arguments)
    if _is_rehearsal(given) and not _is_rehearsal(wanted):
        return False
    verdicts = [_has_operands(wanted, given, command), _has_options(wanted, given)]
    if False in verdicts:
        defines_alias = any(value.lower().startswith("alias.") for value in given.values)
        return None if program == "git" and defines_alias else False
    return None if None in verdicts else True


def _is_rehearsal(given: Invocation) -> bool:
    is_cancelled = any(option.startswith("--no-dr") for option in given.options)
    return not is_cancelled and any(option in _REHEARSALS for option in given.options)


def _has_options(wanted: Invocation, given: Invocation) -> bool | None:
    if all(map(given.has_option, wanted.options)):
        return True
    # One word is either the option or what it acts on, so `rm "$file"` is not recursive.
    has_room = len(given.operands) > len(wanted.operands) + 1 or bool(wanted.operands)
    computed = [each.word for each in given.operands if each.may_be_option]
    return None if any(has_room or word.may_split for word in computed) else False


def _has_operands(wanted: Invocation, given: Invocation, command: ShellCommand) -> bool | None:
    """Whether the wanted operands are given, or None if that depends on computed words.

    The first wanted operand is the subcommand. The rest must follow in order, but other operands
    may stand between them.
    """
    patterns = [each.word.text for each in wanted.operands]
    expects_subcommand = given.program not in WITHOUT_SUBCOMMANDS
    is_in_doubt = False  # a computed word could have been a wanted one
    for operand in given.operands:
        if not patterns:
            break
        if operand.word.text == patterns[0] or fnmatchcase(operand.word.text, patterns[0]):
            patterns, expects_subcommand = patterns[1:], False
        elif _could_be(operand, patterns[0]):
            is_in_doubt = True
        elif expects_subcommand and not operand.may_be_value:
            return None if is_in_doubt else False
    if not patterns:
        return True
    return None if is_in_doubt or command.gets_more_words else False


def _could_be(operand: Operand, pattern: str) -> bool:
    word = operand.word
    if word.expansions:
        known = word.text.partition(word.expansions[0].source)[0]
        return word.may_split or operand.may_be_option or pattern.startswith(known)
    return word.is_pattern and ("{" in word.text or fnmatchcase(pattern, word.text))
