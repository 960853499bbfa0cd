"""What goes wrong when a skill or a command starts, or keeps it from being started."""

from collections.abc import Iterator

from rules.hosts.claude import CLAUDE
from rules.hosts.claude.arguments import argument_faults
from rules.hosts.claude.inline_shell import inline_shell
from rules.hosts.claude.shell_faults import shell_faults
from rules.hosts.claude.skills import is_manual, is_switched_off
from rules.hosts.host import Mishap, StartFault
from rules.model.definition import Definition, Kind, Scope, Status
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet


def start_faults(fleet: Fleet, definition: Definition) -> Iterator[StartFault]:
    if hit := _unreachable(definition):
        yield StartFault(Mishap.UNREACHABLE, hit)
    if not definition.is_sound:
        return
    # With its fields lost it has no `allowed-tools`, which is the one cause.
    if not definition.faults and (commands := definition.document.fact(inline_shell)):
        yield from (StartFault(Mishap.SHELL, h) for h in shell_faults(fleet, definition, commands))
    others = (d for d in fleet.readings_of(definition.real) if d.host != CLAUDE)
    is_shared = any(d.is_hosted and not d.is_borrowed for d in others)
    yield from (StartFault(Mishap.ARGUMENTS, hit) for hit in argument_faults(definition, is_shared))


def _unreachable(definition: Definition) -> Hit | None:
    document = definition.document
    if is_switched_off(document):
        message = (
            f"Nobody can start this {definition.kind} in Claude Code: `disable-model-invocation` "
            "keeps it from the model, and `user-invocable` from the user. Remove one of the two, "
            "or delete the file."
        )
        return Hit(definition.path, *document.span("user-invocable"), message, "switches")
    is_plugins_command = definition.kind is Kind.COMMAND and definition.scope is Scope.PLUGIN
    if is_plugins_command and definition.status is Status.LOADS and definition.has_stand_in:
        message = (
            "Claude Code does not tell the model of a plugin's command that has no `description`, "
            "and its menu shows the first line instead. Add one."
        )
        hit = Hit(definition.path, 1, 1, message, "description", severity=Severity.NOTICE)
        return None if is_manual(document) else hit
    return None
