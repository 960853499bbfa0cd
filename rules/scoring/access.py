"""The tools that an agent has, against those that its task needs."""

from collections.abc import Iterable
from typing import NamedTuple

from rules.model.access import Tools
from rules.model.words import code, series
from rules.scoring.criteria import earned, lost, not_assessed
from rules.scoring.model import Criterion
from rules.scoring.task import AgentTask

LIST_THEM = "List the tools that it needs."


class Excess(NamedTuple):
    tools: tuple[str, ...]
    why: str  # a clause


def judge_tools(tools: Tools, task: AgentTask) -> dict[str, Criterion]:
    if not tools.names:
        unusable = not_assessed("It has no tool.")
        return {
            "tools-explicit": lost("It starts with no tools.", hint=LIST_THEM),
            "least-privilege": unusable,
            "delegation-limited": unusable,
        }
    return {
        "tools-explicit": _explicit(tools),
        "least-privilege": _least_privilege(tools, task),
        "delegation-limited": _delegation(tools, task),
    }


def excess(tools: Tools, task: AgentTask) -> list[Excess]:
    """Write and shell tools that the task clearly does without."""
    found = []
    if tools.write and task.no_writing:
        found.append(Excess(tools.write, task.no_writing))
    if tools.shell and task.no_shell:
        found.append(Excess(tools.shell, task.no_shell))
    return found


def delegates_idly(tools: Tools, task: AgentTask) -> bool:
    return tools.can_delegate and not task.delegates


def _explicit(tools: Tools) -> Criterion:
    if tools.is_explicit:
        return earned("It lists its tools.")
    return lost("With no list of tools it inherits them all.", hint=LIST_THEM)


def _least_privilege(tools: Tools, task: AgentTask) -> Criterion:
    if spare := excess(tools, task):
        held = "; and ".join(f"{_named(each.tools)}, though {each.why}" for each in spare)
        names = _named(name for each in spare for name in each.tools)
        step = f"Take {names} away" if tools.is_explicit else f"List its tools, without {names}"
        why = " and ".join(each.why for each in spare)
        return lost(f"It has {held}.", remedy=f"{step}: {why}.")
    if not tools.is_explicit:
        return lost("Without a list it gets tools that nobody chose for it.", hint=LIST_THEM)
    needs = {}
    if tools.write:
        needs[tools.write] = task.writing
    if tools.shell:
        needs[tools.shell] = task.running
    if unshown := [name for names, need in needs.items() if not need for name in names]:
        return not_assessed(f"The text does not show whether it needs {_named(unshown)}.")
    if needs:
        return earned(" ".join(f"It needs {_named(n)}: {need}." for n, need in needs.items()))
    if tools.privileges:
        return not_assessed(
            f"The text does not show whether it needs {tools.privileges[0].phrase}."
        )
    return earned("It has no write or shell tool.")


def _delegation(tools: Tools, task: AgentTask) -> Criterion:
    name = code(tools.delegation)
    if not tools.can_delegate:
        return earned(f"It does not have {name}.")
    if task.delegates:
        return earned(f"It has {name}, and delegates.")
    reason = f"It has {name}, though the prompt delegates nothing."
    if not tools.is_explicit:
        return lost(reason, hint=LIST_THEM)
    return lost(reason, remedy=f"Take {name} away: the prompt delegates nothing.")


def _named(tools: Iterable[str]) -> str:
    return series([code(name) for name in tools])
