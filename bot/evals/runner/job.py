"""One prompt, run once."""

import re
from dataclasses import dataclass

from bot.evals.runner.copying import Folder
from rules.evals.suites.suite import Forbidden, Routing, Task


@dataclass(frozen=True)
class Job:
    case: Task | Routing
    label: str  # the task's id, or `routing-N`
    repeat: int
    fixture: Folder | None
    forbidden: tuple[Forbidden, ...]
    max_steps: int

    @property
    def task(self) -> Task | None:
        return self.case if isinstance(self.case, Task) else None

    @property
    def folder_name(self) -> str:
        return re.sub(r"[^\w-]+", "-", self.label)[:60] + f".{self.repeat}"
