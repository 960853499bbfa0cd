"""Hooks, servers and settings that a host drops or cannot start."""

from collections.abc import Iterator

from rules.analysis.parts.inventory import configured_parts, declared_parts
from rules.analysis.parts.script_faults import ScriptFault, script_faults
from rules.checks.parts.examples import guarded, with_server, with_settings
from rules.hosts.launches import masked
from rules.hosts.registry import host_label
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.parts import Part, PartFault, PartKind, Parts
from rules.model.rule import Reach, part_of, rule
from rules.model.view import View
from rules.model.words import code, sentences

HOOK_BROKEN = "hook-broken"
LETS_THROUGH = "The calls that it guards go ahead unchecked"


@rule(
    HOOK_BROKEN,
    Severity.ERROR,
    reach=Reach.TREE,
    revives=True,
    what="A hook never runs: its shape is wrong, its matcher cannot match, or its script cannot "
    "start.",
    why="Hosts say little or nothing about it, and when the hook is a guard, the calls that it "
    "should stop go ahead. A script must exist, be executable unless an interpreter is named, "
    "have LF line endings, and in a plugin be named from the plugin's root. A sure syntax error "
    "in the command, a variable such as `$TOOL_INPUT` that the host never sets, a file of hooks "
    "where no host looks, a script that is looked for in a home folder or given to the wrong "
    "interpreter, a guard that refuses with status 1, or a change that leaves a hook unread, "
    "is a warning. When a guard's script is missing, Claude Code and Codex let the call through, "
    "unless Python's exit status 2 blocks "
    "it. Copilot blocks every call, and so does Gemini CLI unless Node's exit status 1 lets it "
    "through. Only Copilot starts a plugin's relative path at the plugin, and was seen to run a "
    "script that is not executable.",
    bad=guarded("bash", "exit 2"),
    good=guarded("Bash", "exit 2"),
    fix="Corrects the shape, the event, the matcher, the path or the line endings.",
)
def hooks(view: View) -> Iterator[Hit]:
    return _hits(view, view.fact(configured_parts), PartKind.HOOK)


@part_of(HOOK_BROKEN, reach=Reach.FILE, kinds=Kind)
def hooks_of_definitions(view: View) -> Iterator[Hit]:
    return _hits(view, declared_parts(view), PartKind.HOOK)


@rule(
    "server-broken",
    Severity.ERROR,
    reach=Reach.TREE,
    revives=True,
    what="An MCP server never starts: its entry is refused, or its script cannot start.",
    why="Its tools are simply absent, and whatever relies on them does without. A change that "
    "takes a server away, and leaves its script or the names of its tools, gets a warning. "
    "So does a variable in a form that the host does not fill in.",
    bad=with_server(url="https://example.com/mcp"),
    good=with_server(type="http", url="https://example.com/mcp"),
    fix="Adds the `type`, or corrects the key or the path.",
)
def servers(view: View) -> Iterator[Hit]:
    return _hits(view, view.fact(configured_parts), PartKind.SERVER)


@part_of("server-broken", reach=Reach.FILE, kinds=Kind)
def servers_of_definitions(view: View) -> Iterator[Hit]:
    return _hits(view, declared_parts(view), PartKind.SERVER)


@rule(
    "settings-ignored",
    Severity.ERROR,
    reach=Reach.TREE,
    revives=True,
    what="A host ignores a whole settings file of the project.",
    why="Its deny rules and guards go with it, and the session runs on without them.",
    bad=with_settings('{"permissions": {"deny": ["WebFetch",]}}'),
    good=with_settings('{"permissions": {"deny": ["WebFetch"]}}'),
    fix="Corrects the JSON, where only one reading is possible.",
)
def settings(view: View) -> Iterator[Hit]:
    return _hits(view, view.fact(configured_parts), PartKind.SETTING)


def _hits(view: View, parts: Parts, kind: PartKind) -> Iterator[Hit]:
    # Where it costs definitions, the rule on manifests has said so.
    told = {(each.path, each.fault.cause) for each in view.fleet.manifest_faults}
    for each in parts.faults:
        if each.kind is kind and (each.path, each.fault.cause) not in told:
            told.add((each.path, each.fault.cause))  # by one host, and at its first place
            hit, entry = _entry_hit(each), view.fleet.sources.project.entries.get(each.path)
            # An empty file declares nothing that could be lost, unless the change emptied it.
            is_blank = entry and entry.size == 0 and each.path not in view.changed
            yield hit._replace(severity=Severity.NOTICE) if is_blank else hit
    seen = set()
    for part in (part for part in parts.found if part.kind is kind):
        for fault in script_faults(view, part):
            # Many hooks can share one script, and a guard among them matters most.
            if (key := (fault.path, fault.cause, bool(part.guard))) not in seen:
                seen.add(key)
                yield _script_hit(part, fault)


def _entry_hit(broken: PartFault) -> Hit:
    fault = broken.fault
    outcome = fault.outcome or f"drops this {broken.kind}"
    message = sentences(
        f"{host_label(broken.host)} {outcome}: {fault.reason}",
        LETS_THROUGH if broken.is_guard else "",
        fault.remedy,
    )
    severity = None if broken.is_certain else Severity.WARNING
    return Hit(
        broken.path,
        fault.line,
        fault.end_line,
        masked(message),
        subject=fault.cause,
        severity=severity,
        fixes=fault.fixes,
    )


def _script_hit(part: Part, fault: ScriptFault) -> Hit:
    noun = "guard" if part.guard else "hook"
    what = f"run the {code(part.name)} {noun}"
    if part.kind is PartKind.SERVER:
        what = f"start the MCP server {code(part.name)}"
    if part.phrase:
        what = f"start {part.phrase.partition(', ')[0]}"
    if fault.path != part.path:
        what += f" in {code(part.path)}"
    message = sentences(
        f"{host_label(part.host)} cannot {what}: {fault.reason}",
        _consequence(part, fault),
        fault.remedy,
    )
    doubted = Severity.NOTICE if part.is_mild else Severity.WARNING  # as a sample's server is
    return Hit(
        fault.path,
        fault.line,
        fault.line,
        masked(message),
        subject=fault.cause,
        severity=None if fault.is_certain else doubted,
        fixes=fault.fixes,
    )


def _consequence(part: Part, fault: ScriptFault) -> str:
    if part.guard is None:
        return ""
    has_fallback = part.launch and any(sign in part.launch.script for sign in ("||", ";"))
    if fault.exit_code is None or has_fallback:
        return "So it checks none of the calls that it guards"
    if part.guard.stops_on is None or fault.exit_code in part.guard.stops_on:
        return "That failure counts as a refusal, so every call that it guards is blocked"
    return LETS_THROUGH
