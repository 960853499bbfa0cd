"""The hooks that Claude Code runs, and what one faulty entry costs in each kind of file."""

import re
from functools import cache

from rules.formats.placed import Placed
from rules.formats.yaml import type_name
from rules.hosts.claude import facts
from rules.hosts.claude.hooks import guard_problem, hook_problem
from rules.hosts.hook_tables import HookDialect, HookTable, unwrapped_events
from rules.hosts.launches import HOOKS_SHAPE
from rules.hosts.matchers import MatcherSyntax
from rules.hosts.part_source import PartSource
from rules.model.definition import Fault
from rules.model.parts import Launch, PartFault, PartKind, Parts
from rules.model.words import code

PROJECT_DIR, PLUGIN_ROOT, SKILL_DIR = "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_SKILL_DIR"

ONE_RULE = re.compile(r"[\w*.:-]+(?:\(.*\))?", re.DOTALL)
SEVERAL_RULES = re.compile(r"(?:^\w+|\)) ?(?:\|\|?|,) ?[A-Z]\w+(?:[(|,]|\Z)")


@cache
def dialect() -> HookDialect:
    hooks, tools = facts()["hooks"], facts()["tools"]
    kinds = ("resolve", "conditional", "withheld", "aliases", "retired")
    return HookDialect(
        events=(*hooks["guards"], *hooks["others"], *hooks["more"]),
        guards=hooks["guards"],
        problem=hook_problem,
        tool_events=(*hooks["guards"], "PostToolUse", "PostToolUseFailure"),
        tools=[name for kind in kinds for name in tools[kind]],
        syntax=MatcherSyntax(names=r"[\w|, -]+"),
        occasions={"SessionStart": ("startup", "resume", "clear", "compact", "fork")},
        has_no_other_events=True,
        dead_condition=_dead_condition,
    )


def _dead_condition(event: str, condition: str) -> tuple[str, str] | None:
    if event in facts()["hooks"]["others"] and event not in dialect().tool_events:
        return f"`if` is tried on a tool call, and {code(event)} has none", "Remove the `if`."
    if SEVERAL_RULES.search(condition):
        reason = f"`if` takes one rule, and {code(condition)} joins several"
        return reason, "Write the hook once for each rule."
    if not ONE_RULE.fullmatch(condition.strip()):
        return f"{code(condition)} is no rule", "Write `if` as a tool's rule, like `Bash(git *)`."
    return None


def in_project(root: str) -> Launch:
    unset = (PLUGIN_ROOT, SKILL_DIR)
    return Launch(folders={PROJECT_DIR: root}, start=root, start_moves=True, unset=unset)


def in_plugin(root: str) -> Launch:
    return Launch(folders={PLUGIN_ROOT: root}, unset=(SKILL_DIR,))


def read_hooks(source: PartSource, events: Placed, outcome: str) -> tuple[Parts, bool]:
    """The hooks, and whether a guard is faulty. Then `outcome` follows, and none of them runs."""
    table = HookTable(source, dialect()).read(events)
    if fault := _guard_fault(table, events):
        return table.dropped(fault, outcome), True
    return table.parts, False


def read_hooks_file(source: PartSource, top: Placed, outcome: str) -> tuple[Parts, bool]:
    """As `read_hooks`, for a file that has its events under `hooks`."""
    stray = unwrapped_events(source, top, dialect())
    if stray and stray.is_guard:
        return HookTable(source, dialect()).dropped(stray, outcome), True
    parts, is_fatal = read_hooks(source, top.get("hooks"), outcome)
    if stray and not is_fatal:
        # They would still be faulty in their proper place.
        events = {key: value for key, value in top.value.items() if key in dialect().events}
        inner = HookTable(source, dialect()).read(top._replace(value=events)).parts.faults
        parts.faults += (stray, *(each._replace(is_certain=False) for each in inner))
    return parts, is_fatal


def _guard_fault(table: HookTable, events: Placed) -> PartFault | None:
    problem = None
    if isinstance(events.value, dict):
        problem = guard_problem(events.value)
    elif isinstance(events.value, list) and events.value:
        problem = f"`hooks` is {type_name(events.value)}, not a mapping"
    if not problem:
        return None
    first = next((each.fault for each in table.malformed if each.is_guard), None)
    line, fixes = (first.line, first.fixes) if first else (events.line, None)
    fault = Fault("bad-hooks", problem, line, line, HOOKS_SHAPE, fixes)
    return table.source.fault(PartKind.HOOK, fault, is_guard=isinstance(events.value, dict))
