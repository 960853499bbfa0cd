"""Everything that one audit looks at: the project, and the scopes laid over it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from rules.model.snapshot import Snapshot, Unreadable

# How paths outside the project are written.
USER_PREFIX = "~/"
MANAGED_PREFIX = "/etc/claude-code/"


@dataclass(frozen=True)
class Sources:
    project: Snapshot
    user: Snapshot | None = None  # laid out like a home folder
    managed: Snapshot | None = None  # holds .claude/agents and .claude/skills
    origins: Mapping[str, str] = field(default_factory=dict)  # a prefixed path's repository
    cwd: str | None = None  # where the host starts ("" is the root); None for every package
    name: str = "project"  # the project folder's own name, which can name a plugin or a skill
    today: date | None = None  # for evidence that lapses

    def read(self, path: str) -> bytes:
        """The content of a path as reports write it. Raises Unreadable."""
        for prefix, snapshot in ((USER_PREFIX, self.user), (MANAGED_PREFIX, self.managed)):
            if path.startswith(prefix):
                if snapshot is None:
                    raise Unreadable("its scope was not read")
                return snapshot.read(path.removeprefix(prefix))
        return self.project.read(path)


def in_project(path: str) -> bool:
    return not path.startswith((USER_PREFIX, MANAGED_PREFIX))
