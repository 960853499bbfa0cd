"""The tools that an agent has, against those that its task needs."""

from typing import NamedTuple

from rules.model.access import Tools
from rules.scoring.task import Task


class Excess(NamedTuple):
    tools: tuple[str, ...]
    why: str  # a clause


def excess(tools: Tools, task: Task) -> list[Excess]:
    """Write and shell tools that the task clearly does without."""
    found = []
    if tools.write and task.no_writing:
        found.append(Excess(tools.write, task.no_writing))
    if tools.shell and task.no_shell:
        found.append(Excess(tools.shell, task.no_shell))
    return found


def delegates_idly(tools: Tools, task: Task) -> bool:
    return tools.can_delegate and not task.delegates
