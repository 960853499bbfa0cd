"""What a check run is about, kept in its `external_id`.

GitHub's check events name no pull request for a fork and no base for a merge group.
"""

import re
import secrets
from dataclasses import dataclass
from typing import Any

from bot.github.objects import SHA
from bot.jobs.model import AuditGroup, AuditPull, QueuedJob

EXTERNAL_ID = re.compile(rf"v1:(?:pull:([1-9][0-9]{{0,9}})|group:({SHA.pattern})):\w+")


@dataclass(frozen=True)
class Subject:
    head: str
    number: int = 0  # of a pull request
    base: str = ""  # of a merge group

    @property
    def page(self) -> str:
        """Where its repository shows the change, with the annotations and suggestions."""
        return f"pull/{self.number}/files" if self.number else f"compare/{self.base}...{self.head}"

    def new_external_id(self) -> str:
        """A unique id, by which a run is found when the answer to its creation was lost."""
        about = f"pull:{self.number}" if self.number else f"group:{self.base}"
        return f"v1:{about}:{secrets.token_hex(8)}"

    @classmethod
    def parse(cls, head: str, external_id: str) -> "Subject | None":
        match = EXTERNAL_ID.fullmatch(external_id)
        if match is None:
            return None
        return cls(head, number=int(match[1] or 0), base=match[2] or "")

    def job(self, origin: dict[str, Any]) -> QueuedJob:
        """The job that checks this again."""
        if self.number:
            return AuditPull(**origin, number=self.number, head=self.head)
        return AuditGroup(**origin, head=self.head, base=self.base)
