"""What the loaders looked up by name, which tells whether a part may be loaded again alone."""

from collections.abc import Collection, Container
from dataclasses import dataclass, field

from rules.model.paths import lies_in, upwards
from rules.model.snapshot import Snapshot


@dataclass
class Consulted:
    """`Tree` and `Site` fill it in. Files that a loader merely met on a walk are not noted."""

    files: set[str] = field(default_factory=set)  # their content was there to be read
    places: set[str] = field(default_factory=set)  # only whether they exist was asked
    listings: set[str] = field(default_factory=set)  # folders whose names were read
    surveys: set[str] = field(default_factory=set)  # folders of which every file counts
    markers: set[str] = field(default_factory=set)  # names that were searched for everywhere
    has_links: bool = False

    def joined(self, other: "Consulted") -> "Consulted":
        return Consulted(
            files=self.files | other.files,
            places=self.places | other.places,
            listings=self.listings | other.listings,
            surveys=self.surveys | other.surveys,
            markers=self.markers | other.markers,
            has_links=self.has_links or other.has_links,
        )

    def is_upset(
        self, before: Snapshot, after: Snapshot, changed: Collection[str], own: Container[str]
    ) -> bool:
        """Whether the change may alter an answer. Files in `own` decide only their own verdict."""
        if self.has_links:
            return True
        if any(path in self.files and path not in own for path in changed):
            return True
        if any(lies_in(path, folder) for folder in self.surveys for path in changed):
            return True
        for path in came_or_went(before, after, changed):
            folder, _, name = path.rpartition("/")
            is_asked = path in self.files or path in self.places
            if is_asked or folder in self.listings or name in self.markers:
                return True
        return False


def came_or_went(before: Snapshot, after: Snapshot, changed: Collection[str]) -> set[str]:
    """The files and folders that only one of the two has."""
    files = {path for path in changed if (path in before.entries) != (path in after.entries)}
    above = {folder for path in files for folder in upwards(path)}
    return files | {f for f in above if (f in before.folders) != (f in after.folders)}
