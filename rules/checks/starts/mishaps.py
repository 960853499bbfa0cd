"""Rules whose faults the host names."""

from collections.abc import Iterator

from rules.checks.examples import command
from rules.hosts.host import Mishap, StartFault
from rules.hosts.registry import host_of
from rules.model.definition import Definition
from rules.model.finding import Hit, Severity
from rules.model.rule import SKILLS_AND_COMMANDS, Reach, rule
from rules.model.view import View

PACKAGES = "Installed: !`npm ls`"


@rule(
    "inline-shell-fails",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=SKILLS_AND_COMMANDS,
    what="A shell command that runs as a skill or command starts aborts it, or goes astray.",
    why="Claude Code runs such a command before the model has a turn, even one in a fenced "
    "example, and asks nobody. It aborts if the command is neither read-only nor approved by "
    "`allowed-tools` or the project's settings, cannot be checked beforehand, or fails. In auto "
    "mode a refused command is handed to the model instead. OpenCode takes any `!` before a "
    "backtick for a command, and Gemini CLI runs only `!{...}`. The user's own permission rules "
    "are not known, so this is never an error. PowerShell is not read.",
    fix="Approves exactly that command.",
    bad=command(body=PACKAGES),
    good=command("allowed-tools: Bash(npm ls)", body=PACKAGES),
)
def inline_shell_fails(view: View) -> Iterator[Hit]:
    return _hits(view, Mishap.SHELL)


@rule(
    "argument-mismatch",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=SKILLS_AND_COMMANDS,
    what="An argument is misnumbered or never filled in, or overwrites other text.",
    why="In Claude Code `$0` is the first argument. It also replaces a `$1` that was meant as a "
    "price or as a script's own parameter, and leaves `{{name}}` and `${1:-x}` as they are. "
    "OpenCode counts from one and replaces every `$` with a number. Gemini CLI fills in only "
    "`{{args}}`, and quotes it for the shell. The words around a `$1` tell whether it is an "
    "argument, and a skill is read only if it takes arguments.",
    fix="Renumbers, escapes the dollar sign, or writes the real placeholder.",
    bad=command(body="Cherry-pick $1 onto $2."),
    good=command(body="Cherry-pick $0 onto $1."),
)
def argument_mismatch(view: View) -> Iterator[Hit]:
    return _hits(view, Mishap.ARGUMENTS)


@rule(
    "unreachable",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=SKILLS_AND_COMMANDS,
    what="Neither the model nor the user can start a skill or command.",
    why="Each of two switches leaves it to the other party. A plugin's command with no "
    "description, which only the user can find, is a notice, unless the change took its "
    "description away.",
    bad=command("disable-model-invocation: true", "user-invocable: false"),
    good=command("disable-model-invocation: true"),
)
def unreachable(view: View) -> Iterator[Hit]:
    for hit in _hits(view, Mishap.UNREACHABLE):
        earlier = (view.earlier(definition) for definition in view.fleet.by_path[hit.path])
        was_offered = any(d is not None and d.listed for d in earlier)
        yield hit._replace(severity=None) if was_offered else hit


def _hits(view: View, mishap: Mishap) -> Iterator[Hit]:
    for definition in view.definitions:
        yield from (each.hit for each in view.fact(_faults, definition) if each.mishap is mishap)


def _faults(view: View, definition: Definition) -> list[StartFault]:
    return list(host_of(definition).start_faults(view.fleet, definition))
