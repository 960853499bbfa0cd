from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from rules.analysis.parts.inventory import configured_parts, declared_parts
from rules.analysis.parts.script_faults import script_faults
from rules.analysis.parts.scripts import ScriptUse, path_of, script_uses
from rules.checks.parts.examples import guarded
from rules.hosts import part_source
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix, apply_fixes, fix_between
from rules.model.parts import Launch, Part, PartKind, Parts
from rules.model.rule import Reach, part_of, rule
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code, count, sentences

UNQUOTED, RELATIVE = "unquoted", "relative"


@rule(
    "fragile-hook",
    Severity.WARNING,
    reach=Reach.TREE,
    revives=True,
    what="A hook's path is unquoted or relative, so it works only some of the time.",
    why="An unquoted folder splits at a space, and a relative path is taken from wherever the "
    "model last changed to. The hook then fails, and a guard lets the call through. In a project, "
    "a hook that is no guard gets a notice.",
    bad=guarded("Bash", "python3 $CLAUDE_PROJECT_DIR/guard.py"),
    good=guarded("Bash", 'python3 "$CLAUDE_PROJECT_DIR/guard.py"'),
    fix="Quotes the path, and starts it at the project's folder.",
)
def check(view: View) -> Iterator[Hit]:
    return _hits(view, view.fact(configured_parts))


@part_of("fragile-hook", reach=Reach.FILE, kinds=Kind)
def in_definitions(view: View) -> Iterator[Hit]:
    return _hits(view, declared_parts(view))


def _hits(view: View, parts: Parts) -> Iterator[Hit]:
    """One for each file and cause."""
    found: dict[tuple[str, str], list[tuple[Part, Launch, ScriptUse]]] = defaultdict(list)
    for part in parts.found:
        if part.kind is PartKind.HOOK and (launch := part.launch) and launch.script:
            is_broken = any(script_faults(view, part))  # which comes first
            for use in () if is_broken else script_uses(launch):
                if cause := _cause(view, launch, use):
                    found[part.path, cause].append((part, launch, use))
    for (_, cause), uses in found.items():
        yield _hit(view, cause, uses)


def _cause(view: View, launch: Launch, use: ScriptUse) -> str | None:
    if not view.fleet.sources.project.exists(path_of(use, launch) or ".."):
        return None  # it is broken outright, or none of the repository's
    is_escaped = launch.is_filled_in and launch.start is not None  # the host quotes it
    if use.may_split and launch.is_observed and not is_escaped:
        return UNQUOTED
    return RELATIVE if use.is_relative and launch.start_moves and launch.folders else None


def _hit(view: View, cause: str, uses: list[tuple[Part, Launch, ScriptUse]]) -> Hit:
    part, launch, use = min(uses, key=lambda each: not each[0].guard)
    when = "once the model has changed to another folder, as its path is relative"
    if cause == UNQUOTED:
        when = f"wherever {code('$' + use.variable)} holds a space, as it is not quoted"
    effect = "it checks no call" if use.runner else "the calls that it guards go ahead unchecked"
    others = len(uses) - 1
    message = sentences(
        f"This {code(part.name)} hook fails {when}",
        f"Then {effect}" if part.guard else "",
        f"The same goes for {count(others, 'more path')} in this file" if others else "",
        f"Write {code(_mended(launch, use), 200)}",
    )
    is_serious = part.guard or launch.start is None or part.owner.kind == "plugin"
    return Hit(
        part.path,
        part.line,
        part.line,
        message,
        subject=cause,
        severity=None if is_serious and not part.is_mild else Severity.NOTICE,
        fixes=lambda: _fixes(view, [(part, launch) for part, launch, _ in uses]),
    )


def _mended(launch: Launch, use: ScriptUse) -> str:
    if use.is_relative:
        return f'"${{{next(iter(launch.folders))}}}/{use.rest.removeprefix("./")}"'
    return f'"{use.text}"'


def _fixes(view: View, hooks: list[tuple[Part, Launch]]) -> Iterator[Fix]:
    with suppress(Unreadable):
        data = edited = view.fleet.sources.read(hooks[0][0].path)
        for part, launch in hooks:
            script = launch.script
            for use in sorted(script_uses(launch), key=lambda use: use.span, reverse=True):
                if _cause(view, launch, use):
                    script = script[: use.span[0]] + _mended(launch, use) + script[use.span[1] :]
            edited = apply_fixes(
                edited, part_source.reword(edited, part.line, launch.script, script)
            )
        if fix := fix_between("Write each path in full, in quotes", data, edited, ["hooks"]):
            yield fix
