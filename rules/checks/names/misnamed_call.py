from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from rules.analysis.references import answering, bare, namesakes, plugin_names, renaming
from rules.checks.examples import agent
from rules.hosts.host import CallForm, ExplicitCall
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Kind, Scope
from rules.model.finding import Hit, Severity, subjects
from rules.model.fix import Fix, apply_fixes, fix_between
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code, series

PLUGIN = {
    ".claude-plugin/plugin.json": '{"name": "kit"}\n',
    "agents/reviewer.md": agent("reviewer", "Use to review a diff."),
}
CALL = '---\ndescription: Ship a change\n---\nCall the Agent tool with subagent_type: "{}".\n'


@rule(
    "misnamed-call",
    Severity.WARNING,
    reach=Reach.CALLS,
    kinds=ALL_PROMPTS,
    what="A call names a definition that exists, but not as its host knows it.",
    why="In Claude Code a plugin's agent is `plugin:folder:name`, and no shorter name finds it: "
    "the call fails, and a forked skill gets an agent with every tool instead. That is an error "
    "within one plugin. A Copilot hand-off takes the agent's `name`, not its file's.",
    fix="Writes the full name.",
    bad=PLUGIN | {"commands/ship.md": CALL.format("reviewer")},
    good=PLUGIN | {"commands/ship.md": CALL.format("kit:reviewer")},
)
def check(view: View) -> Iterator[Hit]:
    for caller in (d for d in view.sound() if in_project(d.path)):
        calls = host_of(caller).calls(caller)
        if wrong := {call: meant for call in calls if (meant := _meant(view, caller, call))}:
            yield _hit(caller, wrong)


def _meant(view: View, caller: Definition, call: ExplicitCall) -> Sequence[Definition]:
    """What a call that finds nothing was meant for. Empty if it may be for something elsewhere."""
    found = namesakes(view, caller.host, call)
    is_built_in = any(map(call.is_for, host_of(caller).built_in(call.kind)))
    if is_built_in or answering(view, caller.host, call):
        return []
    # A file of a collection gets its full name only when it is installed.
    if call.kind is not Kind.AGENT or ":" in call.name:
        found = [d for d in found if d.scope is not Scope.COLLECTION]
    own = [d for d in found if _are_together(caller, d)]
    prefix, colon, _ = call.name.partition(":")
    if not colon:
        return own or (found if call.kind is Kind.AGENT else [])
    if prefix in view.fact(plugin_names):
        return [d for d in found if d.label.startswith(f"{prefix}:")] or own or found
    return own if _is_own_prefix(view, caller, prefix) else []


def _are_together(one: Definition, other: Definition) -> bool:
    return (one.scope, one.root) == (other.scope, other.root)


def _is_own_prefix(view: View, caller: Definition, prefix: str) -> bool:
    """Whether a file calls itself by a prefix that no plugin here has, or two of its siblings."""
    calls = [call for call in host_of(caller).calls(caller) if call.name.startswith(f"{prefix}:")]
    named = {
        bare(d.label)
        for call in calls
        for d in namesakes(view, caller.host, call)
        if _are_together(caller, d)
    }
    return len(named) > 1 or bare(caller.label) in named


def _is_certain(caller: Definition, call: ExplicitCall, target: Definition) -> bool:
    is_exact_call = call.is_seen and call.form is CallForm.TOOL and call.kind is Kind.AGENT
    return is_exact_call and _are_together(caller, target)


def _hit(caller: Definition, wrong: Mapping[ExplicitCall, Sequence[Definition]]) -> Hit:
    """One for the file, on its gravest call."""
    call = max(wrong, key=lambda call: _is_certain(caller, call, wrong[call][0]))
    target, names = wrong[call][0], sorted({definition.label for definition in wrong[call]})
    outcome = f"and {call.instead}" if call.instead else "so a call by that name fails"
    message = (
        f"{host_of(caller).short_title} knows no {target.kind} {code(call.name)}, {outcome}. "
        f"Write {series([*map(code, names)], 'or', limit=3)}."
    )
    if others := sorted({each.name for each in wrong} - {call.name}):
        message += f" The same goes for {series([*map(code, others)], limit=4)}."
    return Hit(
        caller.path,
        call.line,
        call.line,
        message,
        subject=subjects(each.name for each in wrong),
        severity=Severity.ERROR if _is_certain(caller, call, target) else None,
        fixes=partial(_full_names, caller.document.data, wrong),
    )


def _full_names(data: bytes, wrong: Mapping[ExplicitCall, Sequence[Definition]]) -> list[Fix]:
    """Nothing unless each call can mean only one definition."""
    edited, touches = data, set[str]()
    for call, meant in wrong.items():
        if len({definition.label for definition in meant}) > 1:
            return []
        for step in renaming(edited, [call.line], call.name, meant[0].label):
            edited = apply_fixes(edited, [step])
            touches |= step.touches
    fix = fix_between("Write the full name", data, edited, touches)
    return [fix] if fix else []
