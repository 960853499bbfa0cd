"""What the hosts load from one set of sources."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from rules.model.config import Config
from rules.model.definition import Definition, Fault, Kind, Status
from rules.model.plugin import Marketplace, Plugin
from rules.model.snapshot import Unreadable
from rules.model.sources import Sources, in_project


class Audience(NamedTuple):
    """One list that one host, started in one folder, puts before the model."""

    host: str
    kind: Kind
    start: str


def audiences_of(definition: Definition) -> list[Audience]:
    """The lists that offer a definition to the model."""
    kind = definition.kind.traits.listed_with
    return [Audience(definition.host, kind, start) for start in definition.starts]


@dataclass(frozen=True)
class Clash:
    """Definitions that want one name."""

    host: str
    kind: Kind
    name: str
    # collision: twice in one tree. shadow: across scopes or folders. built-in: against the host's.
    type: Literal["collision", "shadow", "built-in"]
    members: tuple[Definition, ...]
    winner: Definition | None  # None when it is undefined, or when the built-in wins

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(member.path for member in self.members)

    def concerns(self, targets: Container[str]) -> bool:
        return self.host in targets or self.members[0].is_guessed


class ManifestFault(NamedTuple):
    """A fault in one file that takes other definitions with it."""

    host: str
    path: str
    fault: Fault
    lost: tuple[str, ...] = ()  # paths of the definitions that it costs
    is_mild: bool = False  # it may be meant, or be harmless on its author's machine
    is_choice: bool = False  # a setting that is a fault only if it costs the project a definition


@dataclass
class Loaded:
    """One loader's answer."""

    definitions: list[Definition] = field(default_factory=list)
    clashes: list[Clash] = field(default_factory=list)
    manifest_faults: list[ManifestFault] = field(default_factory=list)
    plugins: list[Plugin] = field(default_factory=list)
    marketplaces: list[Marketplace] = field(default_factory=list)
    # By path and role, the folders from which the host offers a definition to the model.
    starts: dict[tuple[str, str], set[str]] = field(default_factory=dict)

    def offer(self, start: str, definitions: Sequence[Definition]) -> None:
        """Note that the host, started there, lists those of these that keep their name."""
        for definition in definitions:
            if definition.listed and definition.status not in (Status.SKIPPED, Status.SHADOWED):
                self.starts.setdefault((definition.path, definition.role), set()).add(start)


class Catalogue(NamedTuple):
    """A folder that seems to keep definitions for others to install."""

    folder: str  # agents and commands lie in it, and skills anywhere below it
    host: str
    kind: Kind


@dataclass(frozen=True)
class Stray:
    """An agent-shaped file outside every host folder, which `collections` could name."""

    path: str
    host: str


@dataclass(frozen=True, eq=False)
class Fleet:
    sources: Sources
    config: Config
    targets: frozenset[str]  # the hosts that the project uses, or that were asked for
    presumed: frozenset[str]  # those of them of which a shared folder is the only sign
    by_path: Mapping[str, Sequence[Definition]]  # sorted, with each file's readings in host order
    clashes: tuple[Clash, ...] = ()
    manifest_faults: tuple[ManifestFault, ...] = ()
    plugins: tuple[Plugin, ...] = ()
    marketplaces: tuple[Marketplace, ...] = ()
    catalogues: tuple[Catalogue, ...] = ()
    strays: tuple[Stray, ...] = ()
    left_out: tuple[str, ...] = ()  # definition files under fixtures, vendored or ignored paths
    # Ignored files, and folders (with a last `/`), that a host loads all the same. Each has the
    # manifest that names it, or itself if it lies in a folder that the host searches.
    hidden: Mapping[str, str] = field(default_factory=dict)
    # By real file, the other paths by which hosts reach it.
    links: Mapping[str, Sequence[str]] = field(default_factory=dict)
    linked_in: frozenset[str] = frozenset()  # ignored files that are audited through a link

    def ignores(self, path: str) -> bool:
        """Whether the config silences the findings on a file."""
        return self.config.ignores(path) and path not in self.hidden and path not in self.linked_in

    @cached_property
    def definitions(self) -> Sequence[Definition]:
        return [definition for readings in self.by_path.values() for definition in readings]

    def real(self, path: str) -> str:
        """Where a path of the project leads, or the path itself if it leads nowhere."""
        if readings := self.by_path.get(path):
            return readings[0].real
        try:
            return (in_project(path) and self.sources.project.resolve(path)) or path
        except Unreadable:
            return path

    def guessed_hosts(self, path: str) -> set[str]:
        """The hosts for which a file is audited as part of a catalogue. Empty for any other."""
        return {d.host for d in self.by_path.get(path, ()) if d.is_guessed}

    def with_links(self, paths: Iterable[str]) -> set[str]:
        """These paths, and every other by which hosts reach the same files."""
        found = set(paths)
        if self.links:
            found |= {self.by_path[path][0].real for path in found if path in self.by_path}
            found |= {link for path in found for link in self.links.get(path, ())}
        return found

    def readings_of(self, real: str) -> list[Definition]:
        """What every host makes of one file, by whichever path."""
        paths = sorted({real, *self.links.get(real, ())})
        found = (definition for path in paths for definition in self.by_path.get(path, ()))
        return sorted(found, key=lambda definition: definition.interpreter.rank)
