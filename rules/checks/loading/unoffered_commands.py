"""A further check of `not-loaded`: a plugin's command that its host will not turn into a skill."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from rules.checks.loading import not_loaded
from rules.checks.loading.hits import fault_hit
from rules.hosts.registry import host_named
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, part_of
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import sentences


@part_of(not_loaded.ID, reach=Reach.TREE)
def check(view: View) -> Iterator[Hit]:
    """Only where the change costs a command that was offered, and that no other host loads."""
    fleet = view.fleet
    for path in sorted(path for path in view.changed if path.endswith(".md")):
        root, folder = posixpath.split(posixpath.dirname(path))
        if view.before is None or folder != "commands" or fleet.config.ignores(path):
            continue
        if any(d.is_hosted and not d.is_guessed for d in fleet.readings_of(path)):
            continue
        for host in map(host_named, sorted({p.host for p in fleet.plugins if p.root == root})):
            with suppress(Unreadable):
                fault = host.command_fault(fleet.sources.read(path))
                if fault and not host.command_fault(view.before.fleet.sources.read(path)):
                    outcome = f"After this change, {host.label} {fault.outcome}: {fault.reason}"
                    yield fault_hit(path, fault, sentences(outcome, fault.remedy), Severity.WARNING)
