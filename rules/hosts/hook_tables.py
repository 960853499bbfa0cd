"""A table of hooks by event, in the shape that most hosts share: groups, each with a matcher."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from rules.formats.placed import Placed
from rules.formats.yaml import type_name
from rules.hosts.launches import HOOKS_SHAPE
from rules.hosts.matchers import MatcherSyntax, dead_matcher
from rules.hosts.part_source import PartSource, environment_of
from rules.model.definition import Fault
from rules.model.parts import Guard, Launch, PartFault, PartKind, Parts
from rules.model.words import code, nearest

NEVER_RUNS = "never runs this hook"
MOST_SECONDS_MEANT = 120  # a longer time-out may be meant as milliseconds


def typed_hook_problem(hook: Any) -> str | None:
    """Why a host that wants a `type` on every hook refuses this one, if it does."""
    if not isinstance(hook, dict) or not isinstance(hook.get("type"), str):
        return "a hook has no `type`"
    if hook["type"] == "command" and not isinstance(hook.get("command"), str):
        return "a `command` hook needs text in `command`"
    return None


class HookDialect(NamedTuple):
    events: Collection[str]
    guards: Collection[str]  # the events whose hooks can stop a tool call
    problem: Callable[[Any], str | None]  # why one hook is refused
    tool_events: Collection[str]  # those whose matcher is tried on a tool's name
    tools: Collection[str]
    syntax: MatcherSyntax
    occasions: Mapping[str, Collection[str]] = {}  # what other events' matchers are tried on
    guard: Guard = Guard()
    shape: str = HOOKS_SHAPE
    allows_flat: bool = False  # a hook may stand directly under its event
    is_unasked: bool = True  # False where users approve each hook before it first runs
    allows_lone_entry: bool = False  # an event may hold one entry that is in no list
    foreign_events: Mapping[str, str] = {}  # by another host's name for an event, this one's
    has_no_other_events: bool = False  # `events` is known to be all that this version has
    counts_milliseconds: bool = False  # in a hook's `timeout`
    # For an event and a hook's `if`, why that never holds, and the remedy.
    dead_condition: Callable[[str, str], tuple[str, str] | None] | None = None


@dataclass
class HookTable:
    """What a host makes of a table, if it passes over each faulty entry by itself."""

    source: PartSource
    dialect: HookDialect
    switched_off: Collection[str] = ()  # the names or commands of hooks
    parts: Parts = field(default_factory=Parts)
    # Those of its faults that are of shape, for which a host may drop more than the one entry.
    malformed: list[PartFault] = field(default_factory=list)

    def read(self, events: Placed) -> "HookTable":
        for event, groups in events.items():
            if event not in self.dialect.events and self._is_misspelt(event, groups, events):
                continue
            if isinstance(groups.value, list):
                for group in groups.entries():
                    self._group(event, group)
            elif isinstance(groups.value, dict) and self.dialect.allows_lone_entry:
                self._group(event, groups)
            elif groups.value is not None:
                self._refuse(event, groups, f"the value is {type_name(groups.value)}, not a list")
        return self

    def dropped(self, fault: PartFault, outcome: str) -> Parts:
        """The answer of a host that runs none of the table because of that fault."""
        is_guard = fault.is_guard or any(part.guard for part in self.parts.found)
        whole = fault._replace(fault=replace(fault.fault, outcome=outcome), is_guard=is_guard)
        return Parts(faults=[whole])

    def _is_misspelt(self, event: str, groups: Placed, events: Placed) -> bool:
        """One that is merely unknown may be a newer host's, so it still counts."""
        foreign = self.dialect.foreign_events.get(event)
        meant = foreign or nearest(event, self.dialect.events, cutoff=0.9)
        holds_hooks = any(group.get("hooks").value for group in groups.entries())
        if not meant and holds_hooks and self.dialect.has_no_other_events:
            reason, line = f"it has no event {code(event)}", groups.line
            remedy = "Use one of its events, unless a newer version has this one."
            fault = Fault(f"event:{event}", reason, line, line, remedy, outcome=NEVER_RUNS)
            self._note(event, fault, is_certain=False)
        if meant and groups.value:
            rename = self.source.rewording(groups.line, event, meant)
            fault = Fault(
                f"event:{event}",
                f"{code(event)} is no event",
                groups.line,
                groups.line,
                remedy=f"Write {code(meant)}.",
                fixes=None if meant in events.value else rename,
                outcome=NEVER_RUNS,
            )
            self._note(meant, fault, is_certain=bool(foreign) or _letters(event) == _letters(meant))
        return bool(meant)

    def _group(self, event: str, group: Placed) -> None:
        matcher, hooks = group.get("matcher"), group.get("hooks")
        if not isinstance(hooks.value, list) and not self.dialect.allows_flat:
            self._refuse(event, group, "an entry has no `hooks` list")
        elif not isinstance(matcher.value, str | None):
            self._refuse(event, matcher, f"a `matcher` is {type_name(matcher.value)}, not text")
        elif not self._never_matches(event, matcher):
            for hook in hooks.entries() if isinstance(hooks.value, list) else [group]:
                self._hook(event, matcher.text, hook)

    def _never_matches(self, event: str, matcher: Placed) -> bool:
        dialect = self.dialect
        are_tools = event in dialect.tool_events
        known = dialect.tools if are_tools else dialect.occasions.get(event)
        dead = known and dead_matcher(matcher.text, dialect.syntax, known, are_tools)
        if not dead:
            return False
        rewrite = self.source.rewording(matcher.line, matcher.text, dead.meant)
        fault = Fault(
            f"matcher:{event}:{' '.join(matcher.text.split())}",
            dead.reason,
            matcher.line,
            matcher.line,
            remedy=dead.remedy,
            fixes=rewrite if dead.meant else None,
            outcome=NEVER_RUNS,
        )
        self._note(event, fault, dead.is_certain)
        return dead.is_certain

    def _hook(self, event: str, matcher: str, hook: Placed) -> None:
        if problem := self.dialect.problem(hook.value):
            is_in_shape = hook.get("type").text == "command" and hook.get("command").text
            self._refuse(event, hook, problem, "Correct that value." if is_in_shape else "")
            return
        is_off = (hook.get("name").text or hook.get("command").text) in self.switched_off
        if is_off or self._never_holds(event, hook.get("if")):
            return
        self._check_timeout(event, hook.get("timeout"))
        at, launch = _launch(hook, self.source.setting)
        can_stop = event in self.dialect.guards and not hook.get("async").value
        condition = hook.get("if").text
        part = self.source.part(
            PartKind.HOOK,
            at,
            event,
            is_unasked=self.dialect.is_unasked,
            is_mild=launch.is_prompt,
            launch=launch,
            matcher=condition or ("" if matcher in ("*", ".*") else matcher),
            guard=self.dialect.guard if can_stop else None,
        )
        self.parts.found.append(part)

    def _never_holds(self, event: str, condition: Placed) -> bool:
        judge = self.dialect.dead_condition
        dead = judge(event, condition.text) if judge and condition.text else None
        if dead:
            reason, remedy = dead
            cause, line = f"if:{event}:{' '.join(condition.text.split())}", condition.line
            self._note(event, Fault(cause, reason, line, line, remedy, outcome=NEVER_RUNS), True)
        return bool(dead)

    def _check_timeout(self, event: str, timeout: Placed) -> None:
        is_short = type(timeout.value) is int and 0 < timeout.value <= MOST_SECONDS_MEANT
        if self.dialect.counts_milliseconds and is_short:
            fault = Fault(
                f"timeout:{event}",
                f"its `timeout` of {timeout.value} counts milliseconds",
                timeout.line,
                timeout.line,
                remedy=f"For seconds, write {timeout.value * 1000}.",
                outcome="stops this hook almost at once",
            )
            self._note(event, fault, is_certain=False)

    def _refuse(self, event: str, at: Placed, problem: str, remedy: str = "") -> None:
        if event in self.dialect.events:
            reason = f"under {code('hooks.' + event)}, {problem}"
            fixes = None if self.dialect.allows_flat else partial(self.source.reshaping, event)
            shape, cause = remedy or self.dialect.shape, f"shape:{event}:{problem}"
            fault = Fault(cause, reason, at.line, at.line, shape, fixes, NEVER_RUNS)
            self.malformed.append(self._note(event, fault, is_certain=True))

    def _note(self, event: str, fault: Fault, is_certain: bool) -> PartFault:
        is_guard = event in self.dialect.guards
        noted = self.source.fault(PartKind.HOOK, fault, is_guard=is_guard, is_certain=is_certain)
        self.parts.faults.append(noted)
        return noted


def _letters(event: str) -> str:
    return "".join(filter(str.isalpha, event.lower()))


def _launch(hook: Placed, setting: Launch) -> tuple[Placed, Launch]:
    """What a hook starts, and the field that says so."""
    setting = setting._replace(environment=environment_of(hook))
    if (folder := hook.get("cwd").text) and setting.start is not None:
        setting = setting._replace(start=f"{setting.start or '.'}/{folder}")
    command = hook.get("bash") if hook.get("bash").text else hook.get("command")
    others = [hook.get(key) for key in ("powershell", "url", "server", "tool", "prompt")]
    others = [other for other in others if other.text]
    other = " ".join(each.text for each in others)
    if not command.text:
        is_prompt = hook.get("type").text in ("prompt", "agent")
        return next(iter(others), hook), setting._replace(other=other, is_prompt=is_prompt)
    if isinstance(hook.get("args").value, list):
        words = (command.text, *(word.text for word in hook.get("args").texts()))
        return command, setting._replace(words=words)
    if hook.get("shell").text == "powershell":
        return command, setting._replace(other=command.text)
    # What it runs on Windows is a change to it too.
    windows = other or hook.get("commandWindows").text
    extra = (f"Windows={windows}",) if windows else ()
    return command, setting._replace(script=command.text, environment=setting.environment + extra)


def unwrapped_events(source: PartSource, top: Placed, dialect: HookDialect) -> PartFault | None:
    """The fault of a file whose events stand at its top, and not under `hooks`."""
    found = {key: each for key, each in top.items() if key in dialect.events and each.value}
    if not found:
        return None
    guards = [event for event in found if event in dialect.guards]
    event = (guards or [*found])[0]
    fault = Fault(
        "bad-hooks",
        f"{code(event)} stands at the top of the file, outside `hooks`",
        found[event].line,
        found[event].line,
        remedy='Put the events inside `"hooks": {...}`.',
        fixes=(lambda: source.wrapping("hooks")) if found.keys() == top.value.keys() else None,
        outcome="runs no hook that stands there",
    )
    return source.fault(PartKind.HOOK, fault, is_guard=bool(guards))


def unreadable_file(source: PartSource, kind: PartKind, fault: Fault, outcome: str) -> Parts:
    """The answer for a file that does not parse, whose text may show that it held a guard."""
    text = source.data.replace(b"\0", b"").lower()
    is_guard = b'"pretooluse"' in text or b'"deny"' in text
    return Parts(faults=[source.fault(kind, replace(fault, outcome=outcome), is_guard=is_guard)])
