"""Whether a load-time shell command passes the permission check. Nobody is asked if it does not."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from rules.formats.packaged import packaged_toml
from rules.formats.shell import ExpansionKind, Nesting, ShellCommand, ShellScript, Word
from rules.hosts.claude.permissions import PermissionRule
from rules.model.words import code

SINKS = ("/dev/null", "/dev/stderr", "/dev/stdout")
FIND_ACTIONS = ("-exec", "-execdir", "-delete", "-ok")


class CommandRefusal(NamedTuple):
    reason: str  # a clause
    unapproved: str = ""  # the command, if a rule for it is all that is missing
    placeholder: str = ""  # the one that was meant, if a variable stands in its place


def refusals(
    text: str, script: ShellScript, rules: Sequence[PermissionRule], filled: Collection[str]
) -> list[CommandRefusal]:
    """Empty if it passes. `filled` holds the placeholders that the host replaces beforehand."""
    if any(r.matches_command(text) and r.specifier in ("", text) for r in rules):
        return []
    commands = [command for command in script.commands if _is_judged(command)]
    assigned = {each.name for command in script.commands for each in command.assignments}
    for command in commands:
        for word in command.words:
            if unknown := _unknown_value(word, filled, assigned):
                return [_unchecked(unknown, filled)]
        if reason := next(_beyond_rules(text, command), None):
            return [CommandRefusal(reason)]
    if _runs_git_elsewhere(commands):
        return [CommandRefusal("`git` after `cd` needs approval, whatever the rules say")]
    lacking = dict.fromkeys(_as_compared(c) for c in commands if not _is_approved(c, rules))
    return [CommandRefusal(f"no rule approves {code(each, 60)}", each) for each in lacking]


def _unchecked(expansion: str, filled: Collection[str]) -> CommandRefusal:
    reason = f"the value of {code(expansion, 60)} cannot be checked beforehand"
    name = expansion.strip("${}")
    meant = next((each for each in (f"${{{name}}}", f"${name}") if each in filled), "")
    return CommandRefusal(reason, placeholder=meant)


def _known() -> dict[str, Any]:
    return packaged_toml(__package__, "read_only.toml")


def _is_judged(command: ShellCommand) -> bool:
    """What `sh -c` or `sudo` starts is covered by the rule for those."""
    if command.parent is None or command.nesting is Nesting.SUBSTITUTED:
        return True
    return command.parent.name in _known()["wrappers"] and _is_judged(command.parent)


def _as_compared(command: ShellCommand) -> str:
    """Its words as written, but for quotes around the program."""
    return " ".join([command.words[0].text, *(word.source for word in command.arguments)])


def _is_approved(command: ShellCommand, rules: Sequence[PermissionRule]) -> bool:
    if not command.words:
        return True
    known, text = _known(), _as_compared(command)
    settings = [f"{each.name}={each.value.source}" for each in command.assignments]
    is_lookup = text.startswith("command -")
    return (
        (command.words[0].text in (*known["programs"], *known["wrappers"]) and not is_lookup)
        or text in known["whole"]
        or any(f"{text} ".startswith(f"{prefix} ") for prefix in known["prefixes"])
        or any(rule.matches_command(text) for rule in rules)
        or any(rule.matches_command(" ".join([*settings, text])) for rule in rules)
    )


def _beyond_rules(text: str, command: ShellCommand) -> Iterator[str]:
    """Why not even a rule for its program would let it through."""
    if command.nesting is None and _opens_group(text[: command.start].rstrip()):
        yield "commands in parentheses or braces cannot be checked beforehand"
    for redirection in command.redirections:
        if redirection.operator in (">", ">>", "&>") and redirection.target.text not in SINKS:
            yield f"writing to {code(redirection.target.text, 60)} needs approval"
    for argument in (word.text for word in command.arguments):
        if command.name == "find" and argument in FIND_ACTIONS:
            yield f"`find` with {code(argument)} needs approval"
        is_outside = argument.startswith(("~", "$HOME", "/")) and argument not in SINKS
        if command.name in _known()["readers"] and is_outside:
            yield f"{code(argument, 60)} lies outside the project"


def _opens_group(before: str) -> bool:
    return before.endswith(("(", "{")) and not before.endswith(("$(", "<("))


def _unknown_value(word: Word, filled: Collection[str], assigned: set[str]) -> str | None:
    """The first expansion that the check cannot see through. Amid quoted text it takes more."""
    for expansion in word.expansions:
        is_amid_text = expansion.is_quoted and word.text != expansion.source
        if expansion.kind is ExpansionKind.PARAMETER:
            name = expansion.name
            # A name in lower case is taken for the script's own, such as a loop's.
            is_set = name in assigned or name in _known()["variables"] or not name.isupper()
            is_plain = is_amid_text and is_set and expansion.source == f"${name}"
            is_known = is_plain or expansion.source in ("$HOME", *filled)
        elif expansion.kind is ExpansionKind.COMMAND:
            is_known = is_amid_text
        else:
            is_known = expansion.kind is ExpansionKind.ARITHMETIC
        if not is_known:
            return expansion.source
    return None


def _runs_git_elsewhere(commands: Sequence[ShellCommand]) -> bool:
    folders = (word.value for each in commands if each.name == "cd" for word in each.arguments)
    is_elsewhere = any(folder not in (None, ".") for folder in folders)
    return is_elsewhere and any(command.name == "git" for command in commands)
