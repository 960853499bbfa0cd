"""A further check of `hook-broken`: a guard that refuses with the wrong exit status."""

from collections.abc import Iterator
from contextlib import suppress

from rules.analysis.parts.idle_guards import idle_refusal
from rules.analysis.parts.inventory import configured_parts
from rules.analysis.parts.scripts import scripts_of
from rules.checks.parts import broken
from rules.hosts.registry import host_label
from rules.model.finding import Hit, Severity
from rules.model.parts import Part
from rules.model.rule import Reach, part_of
from rules.model.snapshot import Unreadable
from rules.model.view import View


@part_of(broken.HOOK_BROKEN, reach=Reach.TREE)
def check(view: View) -> Iterator[Hit]:
    places: dict[tuple[str, int], tuple[str, int]] = {}
    for part in view.fact(configured_parts).found:
        stops_on = part.guard and part.guard.stops_on
        if stops_on and 1 not in stops_on:
            places |= dict.fromkeys(_refusals(view, part), (part.host, stops_on[0]))
    for (path, line), (host, status) in places.items():
        message = (
            f"This guard refuses a call with status 1, which {host_label(host)} takes for a "
            f"failure of the hook. {broken.LETS_THROUGH}. End with {status}."
        )
        yield Hit(path, line, line, message, "status", severity=Severity.WARNING)


def _refusals(view: View, guard: Part) -> Iterator[tuple[str, int]]:
    command = guard.launch.script if guard.launch else ""
    if idle_refusal(command.encode(errors="replace")):
        yield guard.path, guard.line
    # A command that has an `exit` of its own may turn the script's status into another.
    for path in scripts_of(guard.launch) if "exit" not in command else ():
        with suppress(Unreadable):
            if line := view.fleet.sources.project.parsed(path, idle_refusal):
                yield path, line
