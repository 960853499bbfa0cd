"""Files of hooks or servers that lie where Claude Code never looks."""

from collections.abc import Iterator
from contextlib import suppress

from rules.hosts.claude import CLAUDE, servers
from rules.hosts.claude.hook_parts import dialect
from rules.hosts.part_source import read_json
from rules.hosts.tree import Tree
from rules.model.definition import Fault
from rules.model.parts import UNREAD, PartFault, PartKind
from rules.model.snapshot import Unreadable
from rules.model.words import code


def stray_file(tree: Tree, kind: PartKind, path: str, proper: str) -> Iterator[PartFault]:
    """The fault of the file at `path`, if it holds entries that belong in `proper`."""
    with suppress(Unreadable):
        if (file := tree.file(path)) and file.parsed(_has_entries, kind):
            reason, outcome = "it does not look for one here", f"loads no {kind} of this file"
            remedy = f"Move its entries to {code(proper)}."
            fault = Fault(UNREAD, reason, remedy=remedy, outcome=outcome)
            yield PartFault(kind, CLAUDE, file.own_path, fault, is_certain=False)


def _has_entries(data: bytes, kind: PartKind) -> bool:
    """Hooks of other events than this host's are for another."""
    top = read_json(data, allows_bom=True)[0]
    if kind is PartKind.SERVER:
        return any(top.get(servers.KEY).items())
    events = (*top.get("hooks").items(), *top.items())
    return any(event in dialect().events and groups.value for event, groups in events)
