"""The descriptions that compete: all of a definition that the search looks at."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from rules.analysis.overlap.profile import Profile
from rules.model.definition import Definition, Document, Kind, Scope
from rules.model.fleet import Audience, audiences_of


@dataclass(frozen=True)
class Contender:
    """One file's name and description, however many hosts list them."""

    path: str
    label: str
    description: str
    kind: Kind
    scope: Scope
    root: str
    audiences: frozenset[Audience]
    profile: Profile = field(compare=False)

    @property
    def file_name(self) -> list[str]:
        """The end of its path that names it."""
        return self.path.split("/")[-2 if self.kind.traits.is_folder else -1 :]

    @cached_property
    def place(self) -> tuple[object, ...]:
        """Its place in a pool. Copies are ruled out soonest when the longer of two asks."""
        profile = self.profile
        return len(profile.known), profile.name, profile.text, self.path, self.label


def contenders(readings: Iterable[Definition]) -> tuple[Contender, ...]:
    """The contenders among one file's readings."""
    alike = defaultdict(list)
    for d in readings:
        if d.starts and is_described(d):
            alike[d.label, d.description, d.kind, d.scope, d.root].append(d)
    return tuple(_contender(group) for group in alike.values())


def _contender(group: list[Definition]) -> Contender:
    first = group[0]
    return Contender(
        path=first.path,
        label=first.label,
        description=first.description or "",
        kind=first.kind,
        scope=first.scope,
        root=first.root,
        audiences=frozenset(audience for d in group for audience in audiences_of(d)),
        profile=profile_of(first),
    )


def is_described(definition: Definition) -> bool:
    """Whether the model is shown a description that somebody wrote for it to choose by."""
    if not definition.listed or definition.has_stand_in or definition.is_borrowed:
        return False
    return bool(definition.description and definition.description.strip())


def own_name(definition: Definition) -> str:
    """The name without the `plugin:` or `folder:` that the host puts before it."""
    _, colon, name = definition.label.rpartition(":")
    return name if colon and name[:1].strip() else definition.label


def profile_of(definition: Definition) -> Profile:
    # Marketplaces repeat the plugin's name in an agent's, to keep it unique.
    prefix = definition.label.partition(":")[0] + "-" if definition.scope is Scope.PLUGIN else ""
    description = definition.description or ""
    return definition.document.fact(_profile, own_name(definition), description, prefix)


def _profile(document: Document, name: str, description: str, prefix: str) -> Profile:
    return Profile(name, description, prefix)
