"""Everything that one audit looks at: the project, and the scopes laid over it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TypeVar

from rules.model.snapshot import Snapshot, Unreadable

T = TypeVar("T")

# How paths outside the project are written.
USER_PREFIX = "~/"
MANAGED_PREFIX = "/etc/claude-code/"


@dataclass(frozen=True)
class Sources:
    project: Snapshot
    user: Snapshot | None = None  # laid out like a home folder
    managed: Snapshot | None = None  # an organisation's, laid out the same way
    origins: Mapping[str, str] = field(default_factory=dict)  # a prefixed path's repository
    cwd: str | None = None  # where the host starts ("" is the root); None for every package
    name: str = "project"  # the project folder's own name, which can name a plugin or a skill
    today: date | None = None  # for evidence that lapses

    def read(self, path: str) -> bytes:
        """The content of a path as reports write it. Raises Unreadable."""
        snapshot, inner = self.locate(path)
        return snapshot.read(inner)

    def last_line(self, path: str) -> int | None:
        """The number of a file's last line, as git counts. None if it cannot be read."""
        try:
            return self.read(path).count(b"\n", 0, -1) + 1
        except Unreadable:
            return None

    def parsed(self, path: str, parse: Callable[..., T], *args: Hashable) -> T:
        """`parse(content, *args)`, worked out once for each content. Raises Unreadable."""
        snapshot, inner = self.locate(path)
        return snapshot.parsed(inner, parse, *args)

    def locate(self, path: str) -> tuple[Snapshot, str]:
        """The scope that holds a path, and the path inside it. Raises Unreadable."""
        for prefix, snapshot in ((USER_PREFIX, self.user), (MANAGED_PREFIX, self.managed)):
            if path.startswith(prefix):
                if snapshot is None:
                    raise Unreadable("its scope was not read")
                return snapshot, path.removeprefix(prefix)
        return self.project, path


def in_project(path: str) -> bool:
    return not path.startswith((USER_PREFIX, MANAGED_PREFIX))
