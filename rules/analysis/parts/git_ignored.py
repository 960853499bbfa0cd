"""What the project's `.gitignore` files keep out of the repository."""

from contextlib import suppress

from rules.model.config import matcher
from rules.model.paths import join, upwards
from rules.model.snapshot import Snapshot, Unreadable

MAX_BYTES = 100_000


def ignoring_file(project: Snapshot, path: str) -> str | None:
    """The nearest `.gitignore` that matches a path. One that cannot be read matches nothing."""
    for folder in upwards(path)[1:]:
        file = join(folder, ".gitignore")
        if file in project.entries and project.entries[file].size <= MAX_BYTES:
            with suppress(Unreadable, ValueError):
                if matcher(project.parsed(file, _patterns))(path[len(folder) :].lstrip("/")):
                    return file
    return None


def _patterns(data: bytes) -> tuple[str, ...]:
    return tuple(data.decode("utf-8-sig", errors="replace").splitlines())
