"""Gather the hosts' faults by file and cause, so that each cause is reported once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from rules.hosts.registry import host_label, runtimes
from rules.model.definition import Definition, Fault, Kind
from rules.model.fix import Fix
from rules.model.fleet import Fleet
from rules.model.limits import MAX_FILE_BYTES
from rules.model.words import series

BESIDE_LISTED = (
    "beside-listed"  # a manifest lists the files beside it, and may mean to leave it out
)
UNCHECKED = ("unreadable", "too-complex")
# Causes that only the specification has.
EXTRA_FIELDS, FOLDER_NAME = "extra-fields", "folder-name"


class Cause(NamedTuple):
    real: str  # the file, once links are followed
    subject: str
    met: list[tuple[Definition, Fault]]  # hosts that skip the file come first

    @property
    def path(self) -> str:
        paths = [definition.path for definition, _ in self.met]
        return self.real if self.real in paths else paths[0]

    @property
    def kind(self) -> Kind:
        """What its author wrote it as."""
        return min((d for d, _ in self.met), key=lambda d: d.is_borrowed).kind

    @property
    def fault(self) -> Fault:
        return self.met[0][1]

    @property
    def skippers(self) -> list[str]:
        return list(dict.fromkeys(d.host for d, _ in self.met if not d.is_sound))

    @property
    def losers(self) -> list[str]:
        """The hosts that load the file in spite of the fault."""
        return list(dict.fromkeys(d.host for d, _ in self.met if d.is_sound))

    def fixes(self) -> Iterator[Fix]:
        return chain.from_iterable(fault.fixes() for _, fault in self.met if fault.fixes)


def find_causes(definitions: Iterable[Definition], fleet: Fleet) -> list[Cause]:
    """A specification is no host, and is left out."""
    groups: dict[tuple[str, str], list[tuple[Definition, Fault]]] = defaultdict(list)
    faulty = (d for d in definitions if d.faults and d.is_hosted)
    for definition in sorted(faulty, key=lambda d: (d.is_sound, d.interpreter.rank)):
        role = f":{definition.role}" if definition.role else ""
        for fault in definition.faults:
            subject = fault.cause + role + _version(fleet, definition.real, fault)
            groups[definition.real, subject].append((definition, fault))
    return [Cause(real, subject, met) for (real, subject), met in groups.items()]


def _version(fleet: Fleet, path: str, fault: Fault) -> str:
    """Where the content could not be judged, every edit to the file is a new finding."""
    entry = fleet.sources.project.entries.get(path)
    if entry and (fault.cause in UNCHECKED or entry.size > MAX_FILE_BYTES):
        return f":{entry.oid}"
    return ""


def read_by_hosts(keys: Iterable[str]) -> list[str]:
    """Those of a skill's keys that some host acts on, whether or not it is a target."""
    known = {key for host in runtimes() for key in host.known_keys(Kind.SKILL)}
    return [key for key in keys if key in known]


def hosts_do(hosts: list[str], verb: str) -> str:
    """Such as "Codex 0.177.3 skips", or "Codex 0.177.3 and Copilot CLI 1.0.102 skip"."""
    ending = "s" if len(hosts) == 1 else ""
    return f"{series([host_label(host) for host in hosts])} {verb}{ending}"
