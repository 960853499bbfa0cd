"""What the hosts load from one set of sources."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from rules.model.config import Config
from rules.model.definition import Definition, Fault, Kind
from rules.model.sources import Sources

T = TypeVar("T")


class Offer(NamedTuple):
    """The definitions that one host, started in one folder, puts before the model together."""

    host: str
    kind: Kind
    start: str
    definitions: tuple[Definition, ...]  # winners and ambiguous ones, user and plugin ones too


class Clash(NamedTuple):
    """Definitions that want one name."""

    host: str
    kind: Kind
    name: str
    # collision: twice in one tree. shadow: across scopes or folders. built-in: against the host's.
    type: Literal["collision", "shadow", "built-in"]
    members: tuple[Definition, ...]
    winner: Definition | None  # None when it is undefined, or when the built-in wins


class ManifestFault(NamedTuple):
    """A fault in a file that is no definition but takes definitions with it."""

    host: str
    path: str
    fault: Fault
    lost: tuple[str, ...] = ()  # paths of the definitions that it costs


@dataclass
class Loaded:
    """One loader's answer."""

    definitions: list[Definition] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    clashes: list[Clash] = field(default_factory=list)
    manifest_faults: list[ManifestFault] = field(default_factory=list)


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
    definitions: tuple[Definition, ...] = ()
    offers: tuple[Offer, ...] = ()
    clashes: tuple[Clash, ...] = ()
    manifest_faults: tuple[ManifestFault, ...] = ()
    strays: tuple[Stray, ...] = ()
    left_out: tuple[str, ...] = ()  # definition files under fixtures, vendored or ignored paths
    _derived: dict[object, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def by_path(self) -> Mapping[str, list[Definition]]:
        found = defaultdict(list)
        for definition in self.definitions:
            found[definition.path].append(definition)
        return dict(found)

    def sound(self, host: str | None = None, kind: Kind | None = None) -> Sequence[Definition]:
        """The definitions that are not skipped, of one host and kind if given."""
        if (host, kind) not in self._derived:
            chosen = (
                d for d in self.definitions if host in (None, d.host) and kind in (None, d.kind)
            )
            self._derived[host, kind] = [d for d in chosen if d.is_sound]
        found: list[Definition] = self._derived[host, kind]
        return found

    def derive(self, compute: "Callable[[Fleet], T]") -> T:
        """`compute(self)`, worked out once however many rules ask."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: T = self._derived[compute]
        return result
