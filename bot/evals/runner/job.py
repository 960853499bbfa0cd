"""One prompt, run once."""

import re
from dataclasses import dataclass

from bot.evals.runner.copying import Folder
from rules.evals.results.comparison import Variant
from rules.evals.suites.suite import CallPattern, Routing, Task


@dataclass(frozen=True)
class Job:
    case: Task | Routing
    label: str  # the task's id, or `routing-N`
    repeat: int
    fixture: Folder | None
    forbidden: tuple[CallPattern, ...]
    max_steps: int
    variant: Variant = Variant.HEAD

    @property
    def task(self) -> Task | None:
        return self.case if isinstance(self.case, Task) else None

    @property
    def folder_name(self) -> str:
        name = re.sub(r"[^\w-]+", "-", self.label)[:60] + f".{self.repeat}"
        return name if self.variant is Variant.HEAD else f"{name}.{self.variant}"
